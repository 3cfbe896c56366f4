"""Compiles the Java-style patterns of `regex` questions."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from parsers.limits import MAX_PATTERN_CHARS, MAX_PATTERN_DEPTH, MAX_PATTERN_EXPANSION

if TYPE_CHECKING:
    import regex

_ESCAPE = re.compile(
    r"\\(?:Q(?P<quoted>.*?)(?:\\E|\Z)|(?P<sign>[pP])\{(?P<property>[\w =&]+)\}|x\{(?P<hex>[0-9a-fA-F]{1,6})\}"
    r"|0(?P<octal>[0-3]?[0-7]{1,2})|k<(?P<name>\w+)>|c(?P<control>[A-Z])|N\{[\w -]+\}|.)",
    re.DOTALL,
)
_GROUP = re.compile(
    r"\((?:\?(?:<?[=!]|>|P?<\w+>|(?P<on>[idmsuxU]*)(?:-(?P<off>[idmsuxU]*))?(?P<end>[:)]))|(?![?*]))"
)
_REPEAT = re.compile(r"(?:\{(?P<least>[0-9]+)(?:,[0-9]*)?\}|(?P<plus>\+)|[*?])[?+]?")
# Java keeps these to ASCII unless the U flag is set.
_SHORTHANDS = {"d": "0-9", "w": "a-zA-Z0-9_", "s": r"\t-\r\x20"}
_SPACES = {"h": r"\t\p{Zs}", "v": r"\n-\r\x85\u2028\u2029"}
_POSIX = {
    "Lower": "a-z",
    "Upper": "A-Z",
    "Alpha": "a-zA-Z",
    "Digit": "0-9",
    "Alnum": "a-zA-Z0-9",
    "Punct": r"!-/:-@\[-`{-~",
    "Graph": "!-~",
    "Print": r"\x20-~",
    "Blank": r"\x20\t",
    "Cntrl": r"\x00-\x1f\x7f",
    "XDigit": "0-9a-fA-F",
    "Space": _SHORTHANDS["s"],
}
_RENAMED = {r"\z": r"\Z", r"\Z": r"(?=\n?\Z)", r"\e": r"\x1b"}


class PatternError(ValueError):
    """Its message never quotes the pattern, which is a secret answer."""


@lru_cache(maxsize=256)
def compile_pattern(java_pattern: str) -> "regex.Pattern[str]":
    """Match with a `timeout`: a pattern that compiles can still backtrack without end."""
    import regex

    if len(java_pattern) > MAX_PATTERN_CHARS:
        raise PatternError(f"The pattern is longer than {MAX_PATTERN_CHARS:,} characters.")
    translated = _Translation(java_pattern).run()
    try:
        return regex.compile(f"(?-f){translated}", regex.VERSION1)
    except (regex.error, OverflowError):
        raise PatternError("The pattern is not a valid regular expression.") from None


class _Translation:
    """Rewrites a pattern for the `regex` package, adding up its size once repeats are written out."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.position = 0
        self.flags: set[str] = set()
        self.outer: list[tuple[int, set[str]]] = []
        self.size = 0
        self.last_size = 0

    def run(self) -> str:
        parts = []
        while self.position < len(self.pattern):
            parts.append(self.element())
            if self.size > MAX_PATTERN_EXPANSION:
                raise PatternError(f"The pattern's repeats expand past {MAX_PATTERN_EXPANSION:,} elements.")
        if self.outer:
            raise PatternError("The pattern has a `(` that is never closed.")
        return "".join(parts)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.pattern, self.position):
            self.position = found.end()
        return found

    def element(self) -> str:
        if "x" in self.flags and self.take(re.compile(r"\s+|#.*")):
            return ""
        if repeat := self.take(_REPEAT):
            copies = int(repeat["least"] or bool(repeat["plus"]))
            self.size += self.last_size * copies
            self.last_size *= copies + 1
            return repeat[0]
        char = self.pattern[self.position]
        if char == "(":
            return self.open_group()
        start = self.position
        text = self.character_class(0) if char == "[" else self.character()
        if char == ")":
            if not self.outer:
                raise PatternError("The pattern has a `)` that closes nothing.")
            self.last_size = self.size + 1
            self.size, self.flags = self.outer.pop()
        else:
            self.last_size = 1 + (self.position - start) // 8 if text else self.last_size
        self.size += self.last_size
        return r"\{" if char == "{" else text

    def open_group(self) -> str:
        group = self.take(_GROUP)
        if not group:
            raise PatternError("The pattern has a kind of group that Java does not know.")
        if group["end"] != ")":
            self.outer.append((self.size, self.flags))
            self.size = self.last_size = 0
            self.check_depth(len(self.outer))
        if not group["end"]:
            return group[0]
        self.flags = (self.flags | set(group["on"])) - set(group["off"] or "")
        on, off = (re.sub("[^ims]", "", flags or "") for flags in group.group("on", "off"))
        flags = f"{on}-{off}" if off else on
        return f"(?{flags}{group['end']}" if flags or group["end"] == ":" else ""

    def character_class(self, depth: int) -> str:
        self.check_depth(depth)
        opening = self.take(re.compile(r"\[\^?\]?"))
        parts = [opening[0] if opening else ""]
        while self.position < len(self.pattern):
            char = self.pattern[self.position]
            text = self.character_class(depth + 1) if char == "[" else self.character()
            # Doubled, these are set operators to `regex` but not to Java.
            parts.append(f"\\{char}" if char in "|~:" or (char == "-" and parts[-1] == "-") else text)
            if char == "]":
                return "".join(parts)
        raise PatternError("The pattern has a `[` that is never closed.")

    def character(self) -> str:
        escape = self.take(_ESCAPE)
        if not escape:
            self.position += 1
            return self.pattern[self.position - 1]
        if escape["quoted"] is not None:
            return re.escape(escape["quoted"])
        if escape["hex"] or escape["octal"]:
            return f"\\U{int(escape['hex'], 16) if escape['hex'] else int(escape['octal'], 8):08x}"
        if escape["control"]:
            return f"\\x{ord(escape['control']) ^ 64:02x}"
        if escape["name"]:
            return f"(?P={escape['name']})"
        ascii_only = "U" not in self.flags
        letter = escape[0][1]
        if name := escape["property"]:
            members = _POSIX.get(name) if ascii_only else None
            if not members:
                return f"\\{letter}{{{re.sub('^java|^Is', '', name)}}}"
        else:
            members = (_SHORTHANDS | _SPACES if ascii_only else _SPACES).get(letter.lower())
        if members:
            return f"[{'^' if letter.isupper() else ''}{members}]"
        return _RENAMED.get(escape[0], escape[0])

    def check_depth(self, depth: int) -> None:
        if depth > MAX_PATTERN_DEPTH:
            raise PatternError(f"The pattern is nested more than {MAX_PATTERN_DEPTH} levels deep.")
