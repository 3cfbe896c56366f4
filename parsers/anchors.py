"""Heading anchors, as GitHub, Docusaurus and Hugo make them."""

import re
import unicodedata
from dataclasses import replace

from parsers.document import Document
from parsers.inline import clean_title

_CUSTOM_ID = re.compile(r"\\?\{:? *+#([^\s{}]++)[^{}]*+\}$")
_MARKUP = re.compile(r"(`[^`]*+`)|</?[A-Za-z][^<>]*+>|(?<!\w)_{1,2}([^_]++)_{1,2}(?!\w)")


def assign_anchors(document: Document) -> dict[int, str]:
    """The anchor of the heading on each row. A `{#custom-id}` is used as given and leaves the text."""
    anchors: dict[int, str] = {}
    repeats: dict[str, int] = {}
    for position, heading in enumerate(document.headings):
        if custom := _CUSTOM_ID.search(heading.text):
            document.headings[position] = replace(heading, text=heading.text[: custom.start()].rstrip())
            document.rows[heading.row] = (document.rows[heading.row] or "").replace(custom[0], "").rstrip()
        anchor = base = custom[1] if custom else _slugify(clean_title(heading.text, heading.row + 1))
        while anchor in repeats:
            repeats[base] += 1
            anchor = f"{base}-{repeats[base]}"
        repeats[anchor] = 0
        anchors[heading.row] = anchor
    return anchors


def _slugify(title: str) -> str:
    text = _MARKUP.sub(lambda markup: markup[1] or markup[2] or "", title).strip().lower()
    kept = (char for char in text if char in " -_" or unicodedata.category(char)[0] in "LMN")
    return "".join(kept).replace(" ", "-")
