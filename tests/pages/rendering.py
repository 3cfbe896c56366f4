"""Renders Markdown the way a published tutorial is, and reads the result as a tree."""

from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

from core.catalog.records import Page
from core.pages.article import render_article
from core.pages.targets import reader_path
from parsers.records import Step, Tutorial

PUBLISHED = {("tutorial", "other"), ("tutorial", "guide-setup"), ("group", "basics")}
_VOID = {"br", "hr", "img", "wbr", "col", "meta", "link", "input"}


def locate(kind, slug):
    return reader_path(kind, slug) if (kind, slug) in PUBLISHED else None


def page_of(tutorial, images=None, path="tutorials/demo/demo.md"):
    public = tuple({"number": step.number, "title": step.title} for step in tutorial.steps)
    return Page(tutorial, public, images or {}, path)


def article(body, *, title="Step", format="v2", **page):
    tutorial = Tutorial(
        slug="demo", format=format, title="Demo", steps=(Step(number=1, title=title, body=body, line=1),)
    )
    return render_article(page_of(tutorial, **page), locate, "/tutorials/demo/")


def prose(body, **options):
    return tree(article(body, **options).html).find(".//div[@class='step-body']/div")


def text(element):
    return "".join(element.itertext()).strip()


def texts(element, path):
    return [text(each) for each in element.iterfind(path)]


def tree(html):
    """Fails on tags that are not balanced."""
    reader = _Reader()
    reader.feed(f"<root>{html}</root>")
    return reader.builder.close()


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, {name: value or "" for name, value in attributes})
        if tag in _VOID:
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)
