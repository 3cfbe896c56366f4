import pytest

from parsers.links import local_path, slug_of_path, tutorial_slug
from parsers.tutorial import is_draft
from tests.parsers.texts import error_of, parse, read


def page(text, **options):
    return read(text, ordinary=True, **options)


def test_level_two_headings_are_the_steps():
    tutorial = page("Guide\n=====\nHello.\n\n## One\n### Part\n\nTwo\n---\nText")
    assert (tutorial.format, tutorial.title, tutorial.intro) == ("markdown", "Guide", "Hello.")
    assert [(step.title, step.body) for step in tutorial.steps] == [("One", "### Part"), ("Two", "Text")]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("---\ntitle: Front\n---\n# Heading", "Front"),
        ("+++\ntitle = 'Front'\n[params]\nx = 1\n+++\n", "Front"),
        ("## First\n", "First"),
        ("---\nJust a rule above.\n", "demo"),
        ("", "demo"),
    ],
)
def test_the_title_has_fallbacks(text, title):
    assert page(text).title == title


def test_anchors_are_unique_among_all_headings():
    tutorial = page("# Set up\n## Set up\n### Set up\n## Set up\n## What's `a_b` & _é_?\n## Mine {#own-id}\n")
    assert [step.anchor for step in tutorial.steps] == ["set-up-1", "set-up-3", "whats-a_b--é", "own-id"]
    assert tutorial.steps[-1].title == "Mine"


def test_mdx_statements_and_comments_are_dropped():
    text = "import Tabs from '@theme/Tabs';\nexport const a = {\n\n  b: 1,\n};\n\n"
    text += "import the data {/* x */}first."
    assert page(text, path="demo.mdx").intro == "import the data first."


def test_a_lone_cell_magic_is_no_note():
    text = "Use %%time or %%timeit here.\n\nIn R, %% is the remainder."
    assert page(text).intro == text
    assert page("Text %% a\nnote %% goes on.").intro == "Text goes on."


def test_prerequisites_resolve_against_the_page():
    text = (
        "## Prerequisites\n[a](../Intro.md#x) [b](./b%20c.mdx) [c](../../out.md) [d](word)\n## Go\n[e](e.md)"
    )
    assert [link.target for link in page(text, source_path="guide/run.md").prerequisites] == [
        "intro",
        "guide-b-c",
    ]


def test_drafts_are_recognised():
    assert is_draft("\ufeff---\r\ndraft: True\r\n---\r\n")
    assert is_draft("+++\ndraft = true\n+++\n")
    assert not is_draft("---\ndraft: false\n---\ndraft: true\n")
    assert error_of(parse("---\ndraft: ture\n---\n", ordinary=True)).line == 2


def test_bad_toml_names_its_line():
    assert error_of(parse("+++\na = 1\nb = \n+++\n", ordinary=True)).line == 3


@pytest.mark.parametrize(
    ("path", "slug"),
    [("Guide/First steps.MD", "guide-first-steps"), ("v1.2\\a_b.mdx", "v1.2-a_b"), ("../a?b#.md", "a-b")],
)
def test_a_path_gives_a_safe_slug(path, slug):
    assert slug_of_path(path) == slug


def test_overlong_and_wordless_paths_keep_distinct_slugs():
    slugs = {slug_of_path(path) for path in ("é" * 300 + "a.md", "é" * 300 + "b.md", "?.md", "!.md")}
    assert len(slugs) == 4
    assert all(0 < len(slug.encode()) < 200 for slug in slugs)


@pytest.mark.parametrize(
    "destination", ["https://example.com/a.png", "//example.com/a", "data:image/png,x", "#top"]
)
def test_remote_destinations_are_not_local(destination):
    assert local_path(destination) is None


@pytest.mark.parametrize(
    ("destination", "slug"),
    [
        ("My_Slug#step", "my_slug"),
        ("one.md", "one"),
        ("../one/one-typo.md", "one"),
        ("http://www.sap.com/developer/how-tos/2017/02/one.html", "one"),
        ("https://developers.sap.com/group.one.html", None),
        ("https://example.com/tutorials/one.html", None),
        ("notes.pdf", None),
        ("#one", None),
    ],
)
def test_links_to_tutorials_give_their_slug(destination, slug):
    assert tutorial_slug(destination) == slug
