"""Reads a tutorial in the v1 or v2 format, or a page of ordinary Markdown."""

from functools import partial

from parsers import preamble
from parsers.anchors import assign_anchors
from parsers.blocks import scan
from parsers.front_matter import level_of, minutes_in, read_front_matter, read_tags, words
from parsers.hidden import hide_qa_blocks
from parsers.inline import clean_title, decode_entities, lift_definitions, local_images, repair_images
from parsers.records import Format, Problem, Tutorial
from parsers.report import Report, Unreadable, run
from parsers.steps import build_steps, find_spans
from parsers.yaml_tree import Node


def parse_tutorial(
    text: str, *, slug: str, path: str, ordinary: bool = False, show_qa: bool = False, source_path: str = ""
) -> tuple[Tutorial | None, list[Problem]]:
    """The tutorial is None exactly when a problem is an error.

    `path` names the file in problems; `source_path`, its place in the source, resolves links between
    ordinary pages. `show_qa` keeps `:::qa-only` blocks, for an author's preview.
    """
    return run(
        partial(_read, slug=slug, ordinary=ordinary, show_qa=show_qa, source_path=source_path), text, path
    )


def is_draft(text: str) -> bool:
    """Whether ordinary Markdown says `draft: true`. An unreadable page is none, so that it is reported."""

    def read(lines: list[str], report: Report) -> bool:
        return read_front_matter(lines, report, required=False)[0].flag("draft", default=False)

    return bool(run(read, text, "")[0])


def _read(
    lines: list[str], report: Report, *, slug: str, ordinary: bool, show_qa: bool, source_path: str
) -> Tutorial:
    front, front_lines = read_front_matter(lines, report, required=not ordinary)
    if ordinary:
        front.flag("draft", default=False)  # A mistyped value must not publish a draft.
    document = scan(lines, front_lines, "markdown" if ordinary else _format(front), report)
    hide_qa_blocks(document, show=show_qa)
    for row, comment in document.comments:
        if "<!--" in comment:
            report.warn(row + 1, "This comment runs on into another; if it should end sooner, add `-->`.")
    lift_definitions(document)
    repair_images(document)
    anchors = assign_anchors(document) if ordinary else {}
    spans = find_spans(document, report)
    first_step = spans[0].start if spans else len(lines)

    stated_title = clean_title(front.text("title"), front.get("title").line)
    title = preamble.take_title(document, first_step, stated_title)
    if not title and not ordinary:
        report.warn(1, "The tutorial has no title; add `title` to the front matter, or a `#` heading.")
    description = preamble.take_description(
        document, first_step, decode_entities(_text(front, "description"))
    )
    minutes = None if ordinary else preamble.take_minutes(document, first_step)
    if document.format == "v2" and not spans:
        report.warn(1, "The tutorial has no steps; each starts at a `###` heading.")
    tags = read_tags(front.get("tags"))
    return Tutorial(
        slug=slug,
        format=document.format,
        title=title or slug,
        description=description,
        tags=tags,
        primary_tag=next(iter(read_tags(front.get("primary_tag"), split=False)), ""),
        level=level_of(tags),
        minutes=_stated_minutes(front, report) or minutes,
        keywords=_text(front, "keywords"),
        author=_text(front, "author_name") or _text(front, "author"),
        video_url=_video_url(front, report),
        scope=_text(front, "joule_scope").lower() or None,
        intro=document.markdown(range(first_step)),
        steps=tuple(build_steps(document, spans, anchors, report)),
        outro=document.markdown(range(spans[-1].stop, len(lines))) if spans else "",
        prerequisites=preamble.prerequisites(document, first_step, slug, source_path),
        images=local_images(document),
    )


def _format(front: Node) -> Format:
    match front.text("parser").lower():
        case "v2":
            return "v2"
        case "v1" | "":
            return "v1"
    raise Unreadable(front.get("parser").line, "`parser` must be v2, or be left out for v1.")


def _text(front: Node, key: str) -> str:
    return ", ".join(words(front.get(key)))


def _stated_minutes(front: Node, report: Report) -> int | None:
    stated = _text(front, "time")
    minutes = minutes_in(stated)
    if stated and not minutes:
        report.warn(front.get("time").line, "`time` is ignored; give it in minutes, as in `time: 20`.")
    return minutes


def _video_url(front: Node, report: Report) -> str | None:
    url = _text(front.get("video"), "url") or _text(front, "video")
    if url and not url.lower().startswith(("https://", "http://")):
        report.warn(front.get("video").line, "The video is ignored; its address must start with https://.")
        return None
    return url or None
