"""The bracketed lines that structure a tutorial. Each pattern matches one whole line."""

import re


def _line(pattern: str) -> re.Pattern[str]:
    """`pattern` follows the opening bracket; ` *+` in it stands for any spacing, no-break spaces included."""
    return re.compile(rf"^ *+\[ *+{pattern} *+$".replace(" *+", r"[^\S\n]*+"), re.IGNORECASE)


OPTION_BEGIN = _line(r"OPTION[\s_-]*+BEGIN *+\[ *+(.*?\S|) *+\] *+\]")
OPTION_END = _line(r"OPTION[\s_-]*+END *+\]")
ACCORDION_BEGIN = _line(r"ACCORDION[\s_-]*+BEGIN\b(.*)")
ACCORDION_END = _line(r"ACCORDION[\s_-]*+END *+\]")
BRANCH_BEGIN = _line(r"BRANCH[\s_-]*+BEGIN\b(.*)")
BRANCH_END = _line(r"BRANCH[\s_-]*+END *+\]")
DONE = _line(r"DONE *+\]")
VALIDATE = _line(r"VALIDATE[\s_-]*+([0-9]{1,6}) *+\]")


def _any_of(*patterns: re.Pattern[str]) -> re.Pattern[str]:
    return re.compile("|".join(pattern.pattern for pattern in patterns), re.IGNORECASE)


V1_MARKER = _any_of(ACCORDION_BEGIN, ACCORDION_END, DONE, VALIDATE)
MARKER = _any_of(V1_MARKER, OPTION_BEGIN, OPTION_END, BRANCH_BEGIN, BRANCH_END)
