"""Markdown reduced to its words. Approximate on purpose: it feeds search and excerpts, never a page."""

import html
import re

from parsers.markers import OPTION_BEGIN, OPTION_END

_TARGET = r"\((?:[^()\n]|\([^()\n]*\)){0,2000}\)"
_IMAGE = re.compile(rf"!\[[^\[\]\n]*\]{_TARGET}")
_LINK = re.compile(rf"\[([^\[\]\n]*)\]{_TARGET}")
_TAG = re.compile(
    r"</?(?:a|b|br|code|details|div|hr|i|iframe|img|kbd|li|ol|p|pre|span|strong|summary|ul)\b[^<>]*>"
)
_LINE_MARKUP = re.compile(r"^(?:[ \t>]|[-+*#]{1,6} |\d{1,3}[.)] )*(?:[-:|= ]+$)?", re.MULTILINE)
_INLINE_MARKUP = re.compile(r"`([^`\n]+)`|[*|]+|`|\\(?=\W)")


def without_decoration(line: str) -> str:
    """A line of prose without its images, tags and tab markers, which say nothing to a model."""
    if "OPTION" in line.upper():
        if tab := OPTION_BEGIN.match(line):
            return f"{tab[1]}:"
        if OPTION_END.match(line):
            return ""
    return _TAG.sub("", _IMAGE.sub("", line)).rstrip()


def plain(markdown: str) -> str:
    text = _INLINE_MARKUP.sub(r"\1", _LINE_MARKUP.sub("", _LINK.sub(r"\1", markdown)))
    return " ".join(html.unescape(text).split())
