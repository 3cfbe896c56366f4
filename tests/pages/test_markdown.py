import json
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.pages.article import render_article
from parsers.tutorial import parse_tutorial
from tests.pages.rendering import article, locate, page_of, prose, text, texts, tree
from tests.support.needs import shared

TABS = (
    "[OPTION BEGIN [Java]]\nUse Maven.\n[OPTION END]\n\n[OPTION BEGIN [Node.js, npm]]\nUse npm.\n[OPTION END]"
)
TAB = ".//div[@class='tab']"


def indented(lines, spaces):
    return "\n".join(" " * spaces + line for line in lines.split("\n"))


def test_adjacent_options_form_one_set_of_tabs():
    sets = prose(f"{TABS}\n\nBetween.\n\n{TABS}").findall("div[@class='tabs']")
    assert [texts(each, "div/p") for each in sets] == [["Java", "Use Maven.", "Node.js, npm", "Use npm."]] * 2


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("spaces", [3, 4, 8, 12])
def test_tabs_stay_in_their_list_item_however_they_are_indented(spaces, gap):
    first, second = prose(f"1. Choose:{gap}{indented(TABS, spaces)}\n\n1. Go on.").findall("ol/li")
    assert texts(first, f"{TAB}/p") == ["Java", "Use Maven.", "Node.js, npm", "Use npm."]
    assert text(second) == "Go on."


def test_a_marker_in_a_fence_is_code_and_an_unclosed_tab_runs_to_the_end():
    page = prose("[OPTION BEGIN [A]]\n```\n[OPTION END]\n```\nStill inside.")
    assert texts(page, f"{TAB}//code") == ["[OPTION END]"]
    assert texts(page, f"{TAB}/p") == ["A", "Still inside."]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_over_indented_fences_and_images_are_still_fences_and_images(gap):
    slipped = indented("```js\nif (a) {\n\n  b();\n}\n```\n\n![Shot](a.png)\n\n> **Note** this", 9)
    page = prose(f"1. Do it:{gap}{slipped}", images={"a.png": "images/abc.png"})
    assert texts(page, ".//pre") == ["if (a) {\n\n  b();\n}"]
    assert page.find(".//img").get("src") == "/tutorials/demo/abc.png"
    assert texts(page, ".//blockquote") == ["Note this"]


def test_indented_code_is_code():
    assert texts(prose("Run:\n\n    a = 1\n\n      b = 2\n\nDone."), ".//pre") == ["a = 1\n\n  b = 2"]
    assert texts(prose("Output:\n\n    > **x** y", format="markdown"), ".//pre") == ["> **x** y"]


@pytest.mark.parametrize("language", ["bash", "Shell/Bash", " Bash/Shell", "cf CLI", 'sh title="run.sh"'])
def test_loose_language_names_are_coloured(language):
    assert texts(prose(f"```{language}\necho hi # why\n```"), ".//span[@class='t-comment']") == ["# why"]


@pytest.mark.parametrize("info", ["yaml[2-3,5]", "yaml [5, 2 - 3, 3]", "[2-3,5-999999]", "yaml {2,3,5}"])
def test_listed_lines_are_marked(info):
    page = prose(f"```{info}\na: 1\nb: |\n  two\n  lines\nc: 3\n```")
    assert texts(page, ".//mark") == ["b: |", "two", "c: 3"]


@given(
    st.sampled_from(["python", "json", "xml", "http", "yaml", "console", "html", "kotlin", "raw", "nope"]),
    st.text("ab <>&\"'{}:/*#$\\\n\t\u2028é", max_size=60),
)
def test_colouring_never_changes_the_code(language, code):
    shown = prose(f"```{language}[2]\nx{code}x\n```").find(".//code")
    assert "".join(shown.itertext()) == f"x{code}x"


def test_tables_keep_their_alignment_and_forgive_a_long_ruler():
    table = prose("| A | B |\n|:-:|---|---|\n| 1 | 2 |").find("div[@class='table-frame']/table")
    assert [(text(cell), cell.get("align")) for cell in table.iter("td")] == [("1", "center"), ("2", None)]


@pytest.mark.parametrize(
    "callout", [":::warning Hot\nMind **it**.\n:::", '!!! warning "Hot"\n\n    Mind **it**.']
)
def test_callouts_of_documentation_sites(callout):
    page = prose(f"{callout}\n\nAfter.", format="markdown")
    assert texts(page, "div[@class='callout callout-warning']/p") == ["Hot", "Mind it."]
    assert texts(page, "p") == ["After."]


def test_images_are_stored_remote_or_missing():
    body = '![A](./my%20shot.png) <img src="my shot.png"> ![B](http://Pics.example/b.png) ![C](c.png)'
    page = prose(body, images={"my shot.png": "images/abc.png"})
    sources = [image.get("src") for image in page.iter("img")]
    assert sources == ["/tutorials/demo/abc.png"] * 2 + ["https://Pics.example/b.png"]
    assert texts(page, ".//span[@class='missing-image']") == ["Image not available: C"]
    assert article(body).image_origins == {"https://pics.example"}


def test_an_image_address_cannot_add_to_the_security_policy():
    assert not article('<img src="https://a.example;script-src */x.png"><img src="//* x">').image_origins


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("other", "/tutorials/other/"),
        ("Other#step-2", "/tutorials/other/#step-2"),
        ("../other/other.md", "/tutorials/other/"),
        ("https://developers.sap.com/tutorials/other.html", "/tutorials/other/"),
        ("group.basics", "/groups/basics/"),
        ("www.example.org/a", "https://www.example.org/a"),
        ("https://example.org/?a=1&b=2", "https://example.org/?a=1&b=2"),
        ("mailto:help@example.org", "mailto:help@example.org"),
        ("#step-3", "#step-3"),
        ("not-published", None),
        ("rules.vr", None),
    ],
)
def test_links_lead_to_what_is_published(written, address):
    assert prose(f"[Go]({written})").find(".//a").get("href") == address


def test_links_with_a_gap_and_bare_addresses_are_links():
    page = prose(
        "See [docs] (https://a.example/x), (https://b.example/?y=1&z=2). Not `[c] (https://c.example)`."
        "\n\nNor https://api.<region>.example/x."
    )
    links = [(text(link), link.get("href")) for link in page.iter("a")]
    assert links == [("docs", "https://a.example/x"), ("https://b.example/?y=1&z=2",) * 2]
    assert texts(page, ".//code") == ["[c] (https://c.example)"]


@pytest.mark.parametrize("written", ["../setup.md", "../setup", "../setup/"])
def test_links_between_ordinary_pages(written):
    page = prose(f"[Go]({written})", format="markdown", path="guide/deep/page.md")
    assert page.find(".//a").get("href") == "/tutorials/guide-setup/"


def test_only_youtube_is_framed_and_without_cookies():
    page = prose(
        '<div></div><iframe src="https://www.youtube.com/embed/abc_DEF-123?si=me&start=9" onload="x()">\n'
        'Then **this**.\n\n<iframe src="https://www.youtube.com.example.org/embed/abc"></iframe>'
    )
    sources = [frame.get("src") for frame in page.iter("iframe")]
    assert sources == ["https://www.youtube-nocookie.com/embed/abc_DEF-123?start=9"]
    assert texts(page, ".//strong") == ["this"]
    assert texts(page, ".//a") == ["https://www.youtube.com.example.org/embed/abc"]


@pytest.mark.parametrize(
    "written",
    ["<your initials>", "<table name>", "<code>", "<a name>", "List<T>", "<script>alert(1)</script>"],
)
def test_placeholders_and_script_are_shown_as_text(written):
    assert text(prose(f"Type {written} here.")) == f"Type {written} here."


def test_simple_html_works_around_markdown():
    page = prose(
        "<details open>\n<summary>More</summary>\nPress <kbd>F1</kbd> **now**.\n\n- One\n\n</details>"
    )
    assert [text(page.find(f"details//{tag}")) for tag in ("summary", "kbd", "strong", "li")] == [
        "More",
        "F1",
        "now",
        "One",
    ]


def test_a_title_cannot_end_the_data_script_or_start_a_shortcode():
    title = "</script><!--<script> {{< x >}} {{% y %}} `code`"
    html = article("{{< x >}} `{{`", title=title).html
    page = tree(html)
    assert json.loads(page.find("script").text)[0]["title"] == title
    assert texts(page, ".//h2/code") == ["code"]
    assert "{{" not in html


HOSTILE = st.lists(
    st.sampled_from(
        [
            *(
                "<div",
                "<a",
                "<img",
                "<span",
                "<iframe",
                "<svg",
                "<form",
                "<script",
                "<style",
                "<pre",
                "<embed",
            ),
            *("<sw-part", "<table>", "<td>", "<li>", "<details>", "<p>", "<textarea>", "<!--", "-->"),
            *("</div>", "</a>", "</span>", "</sw-part>", "</details>", "</pre>", "</table>", "</script>"),
            *(
                ' id="tutorial-data"',
                ' class="step-validation-mount"',
                ' data-step="7"',
                ' name="joule"',
                ' n="0"',
            ),
            *(
                ' style="color:red"',
                ' onerror="x()"',
                ' href="javascript:x()"',
                ' src="javascript:x()"',
                ' title="',
            ),
            *(
                "[x](javascript:x())",
                "![<b>](x)",
                ">",
                ">",
                '"',
                "'",
                " ",
                "\n",
                "\n\n",
                "\n- ",
                "\n> ",
                "\n    ",
            ),
            *(
                "\n```js\n",
                "\n```\n",
                "\n[OPTION BEGIN [<i>]]\n",
                "\n[OPTION END]\n",
                "\n:::note\n",
                "\n|a|\n|-|\n",
            ),
        ]
    ),
    max_size=25,
).map("".join)
OWN_CLASS = re.compile(r"tabs?|tab-label|code-(block|bar)|t-\w+|table-frame|missing-image|callout")
HARMLESS = {"class", "href", "title", "rel", "tabindex"}


@given(HOSTILE)
def test_raw_html_forges_nothing_and_stays_inside_its_step(body):
    page = tree(article(body).html)
    inside, actions = page.find("div/details/div[@class='step-body']")
    assert actions.get("class") == "step-actions"
    for element in inside.iterfind(".//*"):
        assert element.tag not in ("script", "style", "svg", "form", "iframe", "embed", "textarea", "sw-part")
        assert set(element.attrib) <= HARMLESS
        assert OWN_CLASS.fullmatch(element.get("class", "tab"))
        assert not element.get("href", "").lower().startswith("javascript")


@pytest.mark.parametrize(
    "body",
    [
        "```js\n" + "let a = 1;\n" * 40_000 + "```",
        ("```c\n" + ("/* " * 600 + "\n") * 25 + "```\n") * 20,
        "```[" + "1-999999," * 5_000 + "]\n" + "a\n" * 20_000 + "```",
        "[OPTION BEGIN [a]]\n" * 10_000,
        ":::note\n" * 10_000,
        "    code\n\n" * 20_000,
        "- item\n" * 20_000,
        "<div " * 50_000 + "</div>",
        "<div>" * 50_000 + "</div>",
        "<pre>\n" + "<div><b>" * 50_000 + "</b></div></pre>",
    ],
    ids=range(10),
)
def test_huge_input_does_not_hang(body):
    started = time.thread_time()
    assert "mark-done" in article(body).html
    assert time.thread_time() - started < 30


STRAY = re.compile(r"\[(OPTION|ACCORDION|BRANCH|VALIDATE_|DONE\])|!\[|\] ?\(http|```|<!--|\|-{3}")
SWALLOWED = re.compile(r"\[OPTION (BEGIN|END)|!\[[^\]]*\]\(|^\s*```", re.MULTILINE)


def test_the_corpus_renders_without_stray_markers():
    files = sorted(shared("corpus").rglob("*.md"))
    faults, tabs, frames = [], 0, 0
    for file in files:
        tutorial, _ = parse_tutorial(
            file.read_text("utf-8-sig"), slug=file.parent.name.lower(), path=str(file)
        )
        images = {image.target: "images/a.png" for image in tutorial.images}
        page = tree(render_article(page_of(tutorial, images), locate).html).find("div")
        for code in page.iter("code"):
            faults += [(file.name, found[0]) for found in SWALLOWED.finditer(text(code))]
            code.clear()
        faults += [(file.name, found[0]) for found in STRAY.finditer(text(page))]
        faults += [(file.name, each) for each in texts(page, ".//span[@class='missing-image']")]
        tabs += len(page.findall(TAB))
        frames += bool(page.findall(".//iframe"))
    assert faults == []
    assert (len(files), tabs, frames) == (459, 270, 64)
