import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serving.chat.citations import CitationFilter

STEP_COUNTS = {"git-basics": 4, "sql": 2, "größe_1.x": 1}


def has_step(slug, number):
    return number <= STEP_COUNTS.get(slug, -1)


def filtered(*fragments):
    citations = CitationFilter(has_step)
    return "".join(map(citations.feed, fragments)) + citations.finish()


@pytest.mark.parametrize(
    "text",
    [
        "See [git-basics #4], [Git-Basics#0] and [größe_1.x #1].",
        "[git-basics #1, #2; sql #1-2]",
        "[git-basics #2](/tutorials/git-basics/#step-2)",
        "[The manual](https://example.test/#2), [issue #12](https://example.test/12), [x] and [1]",
        "Write `a[i #1]` or ``b[j #2]``.",
        "```python\na[i #1]\nb[my-list #2]\n```",
        "1. Run:\n\n   ~~~\n   ```\n   a[i #1]\n   ~~~",
        "````\n```\na[i #1]\n````",
        "An open [git-basics #9",
    ],
)
def test_real_citations_code_and_links_are_kept(text):
    assert filtered(text) == filtered(*text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("A [git-basics #5] B[ghost #1]C [ no-such#2 ]", "A  BC "),
        ("[git-basics #2, #9; ghost #1, sql #1]", "[git-basics #2] [sql #1]"),
        ("[git-basics #3-8]", "[git-basics #3]"),
        ("A [no-such #1](/tutorials/no-such/#step-1) B [sql #3](/x)", "A  B "),
        ("[ghost #1](as I said)", "(as I said)"),
        ("See `[no-such #1]`.", "See `…`."),
        ("```\ncode\n```\r\n[ghost #1]", "```\ncode\n```\r\n"),
        ("```a``` then\n[ghost #1]", "```a``` then\n"),
        ("A stray `\n[ghost #1]", "A stray `\n"),
        ("[ghost [ghost #1]#2]", "[ghost …#2]"),
        ("[sql #99999999999999999999]", ""),
    ],
)
def test_invented_citations_are_removed(text, shown):
    assert filtered(text) == filtered(*text) == shown


def test_only_what_may_become_a_citation_is_held_back():
    citations = CitationFilter(has_step)
    assert citations.feed("See [sql") == "See "
    assert citations.feed(" #1]") == "[sql #1]"
    assert citations.feed(" and [two words") == " and [two words"


@pytest.mark.parametrize(("start", "more"), [("[", "a"), ("[a #", "1"), ("[a #1", ", #1"), ("[a #1](", "x")])
def test_nothing_is_held_back_for_long(start, more):
    citations = CitationFilter(has_step)
    assert any(map(citations.feed, [start, *[more] * 310]))


PROSE = ["[", "]", " ", "#", "1", "9", ", ", "-", "sql", "no-such", "\n", "[sql #1]", "[sql #3]", "[x #1]"]
MARKUP = ["`", "```", "~~~", "(", ")", "(/x)", "\r\n", "> "]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PROSE + MARKUP), max_size=30).map("".join), st.sets(st.integers(0, 120)))
def test_any_fragmentation_gives_the_same_text(text, cuts):
    edges = [0, *sorted(cuts), None]
    fragments = [text[start:end] for start, end in pairwise(edges)]
    assert filtered(*fragments) == filtered(*text) == filtered(text)


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PROSE), max_size=30).map("".join))
def test_prose_keeps_every_real_citation_and_no_other(text):
    shown = filtered(text)
    assert all(has_step(slug, int(n)) for slug, n in re.findall(r"\[(\w[\w-]*) #(\d+)\]", shown))
    assert shown.count("[sql #1]") >= text.count("[sql #1]")


@given(st.text().filter(lambda text: "#" not in text))
def test_text_without_citations_is_untouched(text):
    assert filtered(*text) == text
