"""The one YAML reader. It keeps line numbers, bounds its work, and leaves scalars as the text typed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from parsers.limits import MAX_YAML_CHARS, MAX_YAML_DEPTH, MAX_YAML_EXPANSION
from parsers.report import Report, Unreadable, suggestion

_NULLS = {"", "~", "null", "Null", "NULL"}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NO_BREAK_SEPARATOR = re.compile(r"(?m)^([ -]*+\w++:| *+-)\u00a0")
# YAML would take the `!` that negates a condition for a type tag.
_NEGATION = re.compile(r"(?im)^([ -]*+(?:skip_?If|alt_?Condition): ++)(![^#\n]*)")


@dataclass(frozen=True, slots=True)
class Node:
    """A value and its line. Keys are folded by `fold_key`; a null is the empty string."""

    value: "str | list[Node] | dict[str, Node]"
    line: int

    def get(self, key: str) -> "Node":
        found = self.value.get(fold_key(key)) if isinstance(self.value, dict) else None
        return found or Node("", self.line)

    def text(self, key: str) -> str:
        node = self.get(key)
        if not isinstance(node.value, str):
            raise Unreadable(node.line, f"`{key}` must be text; put it in quotes.")
        return node.value.strip()

    def flag(self, key: str, *, default: bool) -> bool:
        word = self.text(key).lower()
        if word and word not in _FLAGS:
            raise Unreadable(self.get(key).line, f"`{key}` must be true or false.")
        return _FLAGS.get(word, default)

    def entries(self, key: str) -> "list[Node]":
        node = self.get(key)
        if node.value and not isinstance(node.value, list):
            raise Unreadable(node.line, f"`{key}` must be a list.")
        return node.value if isinstance(node.value, list) else []

    def expect_keys(self, what: str, known: tuple[str, ...], report: Report) -> None:
        if not isinstance(self.value, dict):
            raise Unreadable(self.line, f"{what} must be a mapping with keys such as `{known[0]}`.")
        folded = {fold_key(key) for key in known}
        for key, node in self.value.items():
            if key not in folded:
                report.warn(
                    node.line, f"The key `{key[:60]}` is unknown and ignored.{suggestion(key, known)}"
                )


def fold_key(key: str) -> str:
    """`primary_tag`, `primaryTag` and `Primary Tag` are one key."""
    return re.sub(r"[\s_-]", "", key).lower()


def load_yaml(text: str, report: Report, *, first_line: int = 1) -> Node:
    if len(text) > MAX_YAML_CHARS:
        raise Unreadable(first_line, f"The YAML is longer than the limit of {MAX_YAML_CHARS:,} characters.")
    text = _NO_BREAK_SEPARATOR.sub(r"\1 ", text)
    text = _NEGATION.sub(lambda m: f"{m[1]}{json.dumps(m[2].strip(), ensure_ascii=False)} ", text)
    builder = _Builder(text, report, first_line)
    try:
        return builder.document()
    except yaml.MarkedYAMLError as fault:
        # What was left open is noticed only later, but must be mended where it starts.
        left_open = re.search("flow|quoted|simple key", fault.context or "")
        mark = fault.context_mark if left_open else fault.problem_mark
        line = builder.line_at(mark.line if mark else 0)
        raise Unreadable(line, f"The YAML is invalid: {fault.problem}.") from None
    except (yaml.YAMLError, UnicodeDecodeError):
        raise Unreadable(first_line, "The YAML holds a character that is not allowed.") from None


class _Builder:
    def __init__(self, text: str, report: Report, first_line: int) -> None:
        self.events: Iterator[yaml.Event] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self.report = report
        self.first_line = first_line
        self.anchors: dict[str, tuple[Node, int]] = {}
        self.size = 0
        self.last_row = text.count("\n")

    def line_at(self, row: int) -> int:
        return self.first_line + min(row, self.last_row)

    def document(self) -> Node:
        root = Node("", self.first_line)
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                node = self.node(event, 0)
                if root.value and node.value:
                    raise Unreadable(node.line, "The file holds a second YAML document; keep one.")
                root = node if node.value else root
        return root

    def node(self, event: yaml.NodeEvent, depth: int) -> Node:
        line = self.line_at(event.start_mark.line if event.start_mark else 0)
        if depth > MAX_YAML_DEPTH:
            raise Unreadable(line, f"The YAML is nested more than {MAX_YAML_DEPTH} levels deep.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise Unreadable(line, "The YAML uses an undefined alias; quote text that starts with `*`.")
            node, size = self.anchors[event.anchor]
            self.grow(size, line)
            return node
        before = self.size
        self.grow(1, line)
        if isinstance(event, yaml.ScalarEvent):
            self.grow(len(event.value), line)
            node = Node("" if not event.style and event.value in _NULLS else event.value, line)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node(list(self.children(depth)), line)
        else:
            node = Node(self.mapping(self.children(depth)), line)
        if event.anchor:
            self.anchors[event.anchor] = node, self.size - before
        return node

    def children(self, depth: int) -> Iterator[Node]:
        while isinstance(event := next(self.events), yaml.NodeEvent):
            yield self.node(event, depth + 1)

    def mapping(self, children: Iterator[Node]) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        own: dict[str, Node] = {}
        for key, value in zip(children, children, strict=True):
            if not isinstance(key.value, str):
                continue  # Template placeholders such as {{ name }} parse as mappings with such keys.
            name = fold_key(key.value)
            if name == "<<" and isinstance(value.value, dict):
                merged |= value.value
                continue
            if name in own and own[name].value != value.value:
                self.report.warn(key.line, f"The key `{key.value[:60]}` is given twice; the last one counts.")
            own[name] = value
        return merged | own

    def grow(self, size: int, line: int) -> None:
        self.size += size
        if self.size > MAX_YAML_EXPANSION:
            raise Unreadable(line, f"The YAML's aliases expand past {MAX_YAML_EXPANSION:,} characters.")
