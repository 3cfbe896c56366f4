"""Breadth-first walks over a graph given as each node's neighbours."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

Neighbours = Callable[[str], Iterable[str]]


def walk(start: str, neighbours: Neighbours) -> Iterator[tuple[str, str]]:
    """Each other node that can be reached, nearest first, with the node it was reached from."""
    seen, waiting = {start}, deque([start])
    while waiting:
        node = waiting.popleft()
        for neighbour in neighbours(node):
            if neighbour not in seen:
                seen.add(neighbour)
                waiting.append(neighbour)
                yield neighbour, node


def shortest_route(start: str, end: str, neighbours: Neighbours) -> list[str]:
    """The nodes from `start` to `end`, both included; empty if there is no route."""
    reached_from: dict[str, str] = {}
    steps = walk(start, neighbours)
    while end != start and end not in reached_from:
        if (step := next(steps, None)) is None:
            return []
        reached_from[step[0]] = step[1]
    route = [end]
    while route[-1] != start:
        route.append(reached_from[route[-1]])
    return route[::-1]
