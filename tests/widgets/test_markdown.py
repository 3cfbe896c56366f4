import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from tests.widgets.driving import TEA, ask_and_wait, open_panel

# Shows structure alone: attributes other than href, and the bar of a code block, are left out.
HELPERS = """async () => {
    const { MarkdownStream } = await import("/static/widgets/markdown/stream.js");
    window.draw = (pieces, unfinished) => {
        const box = document.createElement("div");
        const stream = new MarkdownStream(box, { cite: (slug, step) => `{${slug} ${step}}` });
        for (const piece of pieces) {
            stream.append(piece);
            if (pieces.length > 1) stream.draw({ unfinished: true });
        }
        stream.draw({ unfinished });
        return box;
    };
    const outline = (node) => {
        if (node.nodeType === Node.TEXT_NODE) return node.data;
        if (node.matches(".sw-code-bar")) return "";
        const inside = [...node.childNodes].map(outline).join("");
        if (node.matches("div, thead, tbody")) return inside;
        return `${node.localName}${node.href ? `=${node.href}` : ""}(${inside})`;
    };
    window.render = (pieces, unfinished) => outline(draw(pieces, unfinished));
}"""


@pytest.fixture(scope="module")
def lab(bare_page):
    bare_page.evaluate(HELPERS)
    return bare_page


def render(lab, *pieces, unfinished=False):
    return lab.evaluate("([pieces, unfinished]) => render(pieces, unfinished)", [list(pieces), unfinished])


FINISHED = {
    "One\r\ntwo\n\nThree": "p(Onebr()two)p(Three)",
    "# Big\n### Small\n#1 stays": "h3(Big)h4(Small)p(#1 stays)",
    "**a *b* c** ***d*** ~~e~~ _f_": "p(strong(a em(b) c) em(strong(d)) del(e) em(f))",
    "**a*b*c** **`x`** **Note:** y": "p(strong(aem(b)c) strong(code(x)) strong(Note:) y)",
    "2 * 3, a_b_c, __init__.py, ~/x, *.py and *.md": "p(2 * 3, a_b_c, __init__.py, ~/x, *.py and *.md)",
    "`a *b*` `` ` `` \\*c\\* C:\\dir": "p(code(a *b*) code(`) *c* C:\\dir)",
    "**open and `open": "p(**open and `open)",
    "<b>x</b> &amp; <name>": "p(<b>x</b> &amp; <name>)",
    "Do:\n- a\n  - b\n- c\n\nEnd": "p(Do:)ul(li(p(a)ul(li(p(b))))li(p(c)))p(End)",
    "1. Run:\n\n   ```sh\n   ls\n     -l\n   ```\n\n2. Look": "ol(li(p(Run:)pre(code(ls\n  -l)))li(p(Look)))",
    "````\n```\n# x\n````\n---": "pre(code(```\n# x))hr()",
    "> a\n> - b": "blockquote(p(a)ul(li(p(b))))",
    "a | b\n--|--:\n`x\\|y` | 2 | 3\n| 4 |": "table(tr(th(a)th(b))tr(td(code(x|y))td(2))tr(td(4)td()))",
    "[A-b #2] [a #1, #3; c #4] [a #1-2] `[a #1]` [a #1 of 2] x[0]": (
        "p({a-b 2} {a 1} {a 3} {c 4} {a 1} {a 2} code([a #1]) [a #1 of 2] x[0])"
    ),
    '[**a**](https://x.example/a_(b) "T")': "p(a=https://x.example/a_(b)(strong(a)))",
    "See https://x.example/a_b_c.": "p(See a=https://x.example/a_b_c(https://x.example/a_b_c).)",
    "[https://x.example/](https://x.example/)": "p(a=https://x.example/(https://x.example/))",
    "![cat](https://x.example/c.png)": "p(a=https://x.example/c.png(cat))",
    "[a](javascript:alert(1)) [b](JaVaScript:x) [c](data:text/html,x) [d](\x01javascript:x)": "p(a b c d)",
}
UNFINISHED = {
    "It is **very imp": "p(It is strong(very imp))",
    "It is **": "p(It is )",
    "It is **done*": "p(It is strong(done))",
    "Run `git ad": "p(Run code(git ad))",
    "See [the docs](https://x.exa": "p(See the docs)",
    "```py\nx = 1\n``": "pre(code(x = 1))",
    "| a | b |\n|--": "table(tr(th(a)th(b)))",
    "*one\n\ntwo": "p(*one)p(two)",
}


@pytest.mark.parametrize(("markdown", "outline"), FINISHED.items())
def test_markdown_becomes_these_nodes_whole_or_a_character_at_a_time(lab, markdown, outline):
    assert render(lab, markdown) == outline
    assert render(lab, *markdown) == outline


@pytest.mark.parametrize(("markdown", "outline"), UNFINISHED.items())
def test_what_is_still_arriving_shows_no_stray_marks(lab, markdown, outline):
    assert render(lab, markdown, unfinished=True) == outline


PIECES = [
    *[
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        " ",
        "  ",
        "\t",
        "word",
        "*",
        "**",
        "_",
        "`",
        "```",
        "~~",
        "- ",
        "1. ",
        "1",
    ],
    *["> ", "# ", "|", "|-|", "-", "[", "]", "](", ")", "![", "[a #1]", "\\", "javascript:x", "<img src=x>"],
]


@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_streaming_never_changes_the_result_and_nothing_active_appears(lab, pieces):
    markdown = "".join(pieces)
    whole = render(lab, markdown)
    assert render(lab, *markdown) == whole
    assert "img(" not in whole
    assert "a=javascript" not in whole


@pytest.mark.parametrize(
    "unit",
    [
        "[",
        "](",
        "[a](",
        "*a ",
        "**a_",
        "a* ",
        "`a``",
        "> ",
        "- ",
        " ",
        "|",
        "a|\n-|\n",
        "[a #1",
        "<http://",
        "-\n",
    ],
)
def test_hostile_repetition_does_not_hang(lab, unit):
    seconds = lab.evaluate(
        """unit => {
            const start = performance.now();
            draw([unit.repeat(200_000 / unit.length) + "x"], true);
            return (performance.now() - start) / 1000;
        }""",
        unit,
    )
    assert seconds < 15


def test_a_code_block_can_be_copied(visit, provider):
    page = visit(TEA)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_panel(page)
    provider.queue("```sh\necho '<b>' &&\n  ls\n```")
    reply = ask_and_wait(page, "Show me")
    reply.get_by_role("button", name="Copy").click()
    expect(reply.get_by_role("button")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "echo '<b>' &&\n  ls"
