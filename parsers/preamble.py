"""The title, description, duration and prerequisites that a tutorial states in its body."""

import re

from parsers.document import Document, Heading
from parsers.front_matter import minutes_in
from parsers.inline import clean_title, decode_entities, first_references, links_in
from parsers.links import page_slug, tutorial_slug
from parsers.records import Reference

_PREREQUISITES = re.compile(r"(?i)[\W\d]*+pre-?requisites?\b")
_TIME_TO_COMPLETE = re.compile(r"(?i)\W*+time to complete\W*+$")


def take_title(document: Document, first_step: int, stated: str) -> str:
    """Removes the heading that gives or repeats the title."""
    headings = [heading for heading in document.headings if heading.top_level]
    main = next((heading for heading in headings if heading.level == 1 and heading.row < first_step), None)
    if main is None:
        first = headings[0] if headings and document.format == "markdown" else None
        return stated or (clean_title(first.text, first.row + 1) if first else "")
    title = clean_title(main.text, main.row + 1)
    if not stated or document.format == "v2" or title.casefold() == stated.casefold():
        document.rows[main.row] = ""
    return stated or title


def take_description(document: Document, first_step: int, stated: str) -> str:
    """Removes the text after `<!-- description -->`, unless it adds to the stated description."""
    marked = (row for row, comment in document.comments if comment.strip().lower() == "description")
    start = next(marked, first_step)
    taken = {heading.row for heading in document.headings} | document.code | document.markers.keys()
    rows = []
    for row in range(start, first_step):
        text = (document.rows[row] or "").strip()
        if row in taken or (row > start and text.startswith(("---", "- ", "* ", ">", "![", "<"))):
            break
        if text:
            rows.append(row)
        elif rows:
            break
    description = " ".join(decode_entities(" ".join(document.rows[row] or "" for row in rows)).split())
    if not stated or description == stated:
        for row in rows:
            document.rows[row] = ""
    return stated or description


def take_minutes(document: Document, first_step: int) -> int | None:
    """Removes a "Time to Complete" heading and the duration under it."""
    for heading in document.headings:
        if heading.row < first_step and _TIME_TO_COMPLETE.match(heading.text):
            row = next(
                (row for row in range(heading.row + 1, first_step) if (document.rows[row] or "").strip()), 0
            )
            text = (document.rows[row] or "").strip()
            minutes = None if text.startswith("#") else minutes_in(text)
            # A whole sentence says more than the number does.
            if minutes and len(text.split()) <= 4:
                document.rows[heading.row] = document.rows[row] = ""
            return minutes
    return None


def prerequisites(document: Document, first_step: int, slug: str, source_path: str) -> tuple[Reference, ...]:
    ordinary = document.format == "markdown"
    links = (
        (page_slug(destination, source_path) if ordinary else tutorial_slug(destination), line)
        for section in _prerequisite_sections(document, len(document.rows) if ordinary else first_step)
        for destination, line in links_in(document, section)
    )
    return first_references((target, line) for target, line in links if target != slug.lower())


def _prerequisite_sections(document: Document, end: int) -> list[range]:
    sections = []
    opened: Heading | None = None
    for heading in document.headings:
        if heading.row >= end:
            break
        if opened and heading.level <= max(opened.level, 2 if document.format == "markdown" else 3):
            sections.append(range(opened.row + 1, heading.row))
            opened = None
        if not opened and _PREREQUISITES.match(heading.text):
            opened = heading
    return [*sections, range(opened.row + 1, end)] if opened else sections
