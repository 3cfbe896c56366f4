"""The condition language of branches, skip points and alternatives. It is parsed, never run as code."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from parsers.limits import MAX_CONDITION_CHARS, MAX_CONDITION_DEPTH

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|&&|==|!=|\|\||\w+: *[\w.-]+|[\w.-]+|\S""")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class ConditionError(ValueError):
    pass


@dataclass(frozen=True)
class Learner:
    """Slugs are in lower case."""

    completed: frozenset[str] = frozenset()
    completed_missions: frozenset[str] = frozenset()
    profile: Mapping[str, str] = field(default_factory=dict)


class Condition(Protocol):
    def holds(self, learner: Learner) -> bool: ...


@dataclass(frozen=True)
class _Constant:
    value: bool

    def holds(self, learner: Learner) -> bool:
        return self.value


@dataclass(frozen=True)
class _Completed:
    slug: str
    mission: bool

    def holds(self, learner: Learner) -> bool:
        return self.slug in (learner.completed_missions if self.mission else learner.completed)


@dataclass(frozen=True)
class _ProfileIn:
    name: str
    values: frozenset[str]

    def holds(self, learner: Learner) -> bool:
        return self.name in learner.profile and learner.profile[self.name].lower() in self.values


@dataclass(frozen=True)
class _Not:
    operand: Condition

    def holds(self, learner: Learner) -> bool:
        return not self.operand.holds(learner)


@dataclass(frozen=True)
class _All:
    operands: tuple[Condition, ...]

    def holds(self, learner: Learner) -> bool:
        return all(operand.holds(learner) for operand in self.operands)


def parse_condition(source: str) -> Condition:
    if len(source) > MAX_CONDITION_CHARS:
        raise ConditionError(f"The condition is longer than {MAX_CONDITION_CHARS:,} characters.")
    parser = _Parser(_TOKEN.findall(source.translate(_STRAIGHT_QUOTES).lower()))
    condition = parser.conjunction(0)
    if parser.tokens:
        raise parser.unexpected("`&&` or the end")
    return condition


def condition_fault(source: str) -> str | None:
    """Why the condition cannot be parsed, if it cannot."""
    try:
        parse_condition(source)
    except ConditionError as fault:
        return str(fault)
    return None


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens[::-1]

    def conjunction(self, depth: int) -> Condition:
        operands = [self.operand(depth)]
        while self.accept("&&") or self.accept("and"):
            operands.append(self.operand(depth))
        return _All(tuple(operands))

    def operand(self, depth: int) -> Condition:
        if depth > MAX_CONDITION_DEPTH:
            raise ConditionError(f"The condition is nested more than {MAX_CONDITION_DEPTH} levels deep.")
        if self.accept("!"):
            return _Not(self.operand(depth + 1))
        if self.accept("("):
            inner = self.conjunction(depth + 1)
            self.expect(")")
            return inner
        token = self.peek()
        if token in ("true", "false"):
            return _Constant(self.tokens.pop() == "true")
        if done := re.fullmatch(r"completed(mission)?: *(.+)", token):
            self.tokens.pop()
            return _Completed(done[2], mission=bool(done[1]))
        if re.fullmatch(r"profile\.\w+", token):
            return _ProfileIn(self.tokens.pop().removeprefix("profile."), self.compared_values())
        raise self.unexpected(
            "`completed:<slug>`, `completedMission:<slug>`, `profile.<field>`, `true` or `false`"
        )

    def compared_values(self) -> frozenset[str]:
        if self.accept("=="):
            return frozenset([self.string()])
        if not self.accept("in"):
            raise self.unexpected("`==` or `in`")
        self.expect("[")
        values = [self.string()]
        while self.accept(","):
            values.append(self.string())
        self.expect("]")
        return frozenset(values)

    def string(self) -> str:
        if len(self.peek()) < 2 or self.peek()[0] not in "'\"":
            raise self.unexpected("a value in quotes")
        return self.tokens.pop()[1:-1]

    def peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.tokens.pop())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"`{token}`")

    def unexpected(self, wanted: str) -> ConditionError:
        if self.peek() in ("||", "or"):
            return ConditionError("Conditions have no `or`; use `in [...]`, or write `!(!a && !b)`.")
        found = f"has `{self.peek()[:40]}`" if self.tokens else "ends"
        return ConditionError(f"The condition {found} where it needs {wanted}.")
