"""The metadata at the top of a tutorial, with the slips that authors make in it."""

import re
import tomllib
from typing import Any

from parsers.limits import MAX_YAML_CHARS, MAX_YAML_DEPTH
from parsers.records import Level
from parsers.report import Report, Unreadable
from parsers.yaml_tree import Node, fold_key, load_yaml

LEVELS: tuple[Level, ...] = ("beginner", "intermediate", "advanced")

# Stands in for `\,` while YAML splits the list, and is a private-use character.
_TAG_COMMA = "\ue000"
_TAG_KEY = re.compile(r"(?i)(?:primary_)?tags?\s*:")
_KEY = re.compile(r"^([A-Za-z_][\w-]*+):(?:\t++|(?=[^\s/]))")
_CONFLICT = re.compile(r"(?:<{7}|>{7})(?: |$)")
_NO_DURATION = re.compile(r"(?i)^-\d|\d[:/]\d|\d{4}|\d *(?:day|week|sec)")
_DURATION = re.compile(
    r"(?i)(?<![\d.,])(\d{1,5}(?:[.,]\d{1,2})?)(?![\d.,]?\d)"
    r"(?:\s*+(?:to|-|–)\s*+\d{1,5}(?:[.,]\d{1,2})?)?\s*+(h[a-z]*+\s*+(\d{1,2})?)?"
)


def read_front_matter(lines: list[str], report: Report, *, required: bool) -> tuple[Node, int]:
    """The front matter, and the number of lines that it takes up."""
    start = next((index for index, line in enumerate(lines) if line.strip()), 0)
    fence = lines[start].strip()
    absent = Node({}, 1), 0
    if fence != "---" and (required or fence != "+++"):
        if required:
            raise Unreadable(start + 1, "A tutorial starts with front matter between two `---` lines.")
        return absent
    indent = len(lines[start]) - len(lines[start].lstrip())
    closers = (lines[start][:indent] + fence, fence, "...")
    end = next((i for i in range(start + 1, len(lines)) if lines[i].rstrip() in closers), None)
    block = lines[start + 1 : end]
    first = next((line for line in block if line.strip() and not line.lstrip().startswith("#")), None)
    if (
        not required
        and first is not None
        and not re.match(r"""\s*(?:["']?[\w.-]+["']? *[:=]|[\[{<])""", first)
    ):
        return absent  # The page merely opens with a horizontal rule.
    if end is None:
        raise Unreadable(start + 1, f"The front matter is never closed by a `{fence}` line.")
    for number, line in enumerate(block, start + 2):
        if _CONFLICT.match(line):
            raise Unreadable(number, "The front matter holds an unresolved merge conflict.")
    if fence == "+++":
        return _load_toml("\n".join(block), start + 2), end + 1
    front = load_yaml("\n".join(_repaired(block)), report, first_line=start + 2)
    if front.value and not isinstance(front.value, dict):
        raise Unreadable(start + 2, "The front matter must be `key: value` lines.")
    return front, end + 1


def _repaired(block: list[str]) -> list[str]:
    repaired = []
    in_tags = False
    for line in block:
        if line[:1].isalpha():
            in_tags = bool(_TAG_KEY.match(line))
            line = _KEY.sub(r"\1: ", line)
        if in_tags:
            line = re.sub(r"\\{1,2},", _TAG_COMMA, line)
            line = re.sub(r"([\[,])(?:\s*+,)++", r"\1", line)
        repaired.append(line)
    return repaired


def _load_toml(text: str, line: int) -> Node:
    def convert(value: Any, depth: int) -> Node:
        if depth > MAX_YAML_DEPTH:
            raise RecursionError
        if isinstance(value, dict):
            return Node({fold_key(key): convert(item, depth + 1) for key, item in value.items()}, line)
        return Node(
            [convert(item, depth + 1) for item in value] if isinstance(value, list) else str(value), line
        )

    if len(text) > MAX_YAML_CHARS:
        raise Unreadable(line, f"The TOML is longer than the limit of {MAX_YAML_CHARS:,} characters.")
    try:
        # tomllib takes quadratic time over the parts of one dotted key.
        if re.search(rf"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){{{MAX_YAML_DEPTH}}}""", text):
            raise RecursionError
        return convert(tomllib.loads(f"{text}\n"), 0)
    except RecursionError:
        raise Unreadable(line, f"The TOML is nested more than {MAX_YAML_DEPTH} levels deep.") from None
    except ValueError as fault:
        where = re.search(r" \(at line (\d+).*", str(fault))
        reason = str(fault)[: where.start() if where else None]
        raise Unreadable(
            line + (int(where[1]) - 1 if where else 0), f"The TOML is invalid: {reason}."
        ) from None


def words(node: Node) -> list[str]:
    """The text of a scalar or of a list's items. Other shapes, which other tools use, are ignored."""
    items = node.value if isinstance(node.value, list) else [node]
    return [
        " ".join(item.value.split()) for item in items if isinstance(item.value, str) and item.value.strip()
    ]


def read_tags(node: Node, *, split: bool = True) -> tuple[str, ...]:
    separator = "[;,]" if split and isinstance(node.value, str) else ";"
    parts = (
        part.replace(_TAG_COMMA, ",").strip() for word in words(node) for part in re.split(separator, word)
    )
    tags = (re.sub(r"(?i)^tutorial: ?", "tutorial>", re.sub(" ?> ?", ">", part)) for part in parts if part)
    return tuple(dict.fromkeys(tags))


def level_of(tags: tuple[str, ...]) -> Level:
    return next((level for tag in tags for level in LEVELS if tag.lower() == f"tutorial>{level}"), "beginner")


def minutes_in(text: str) -> int | None:
    """Reads `20`, `30 mins`, `1h 30` and `5 to 6 Hours`, a range counting as its lower end."""
    found = _DURATION.search(text)
    if not found or _NO_DURATION.search(text):
        return None
    amount = float(found[1].replace(",", "."))
    return round(amount * 60 + int(found[3] or 0) if found[2] else amount) or None
