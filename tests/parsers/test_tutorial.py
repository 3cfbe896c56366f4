import pytest

from parsers.limits import MAX_FILE_BYTES, MAX_STEPS
from parsers.markers import OPTION_BEGIN, OPTION_END
from tests.parsers.texts import V1, V2, error_of, parse, read, step_body, titles


def test_v2_takes_title_and_description_out_of_the_intro():
    tutorial = read(
        "---\nparser: v2\n---\n# Tea &amp; `cake`\n<!-- description -->\nBrew it.\n\n"
        "## You will learn\n- How\n\n---\n\n### Boil\nWater.\n\n---\n"
    )
    assert (tutorial.title, tutorial.description) == ("Tea & `cake`", "Brew it.")
    assert tutorial.intro == "## You will learn\n- How"
    assert [(step.number, step.title, step.body, step.line) for step in tutorial.steps] == [
        (1, "Boil", "Water.", 13)
    ]


@pytest.mark.parametrize(
    "heading",
    ["### B", "   ### B", "###\u00a0B", "### B ##", "### B <!-- x -->", "<div></div>\n### B", "### [B](x)"],
)
def test_a_level_three_heading_starts_a_step(heading):
    assert titles(V2 + f"### A\ntext\n{heading}\n") == ["A", "B"]


@pytest.mark.parametrize(
    "text",
    [
        "```\n### B\n```",
        "1. Run\n\n    ```\n    ### B\n    ```",
        "> ### B",
        "- item\n\n  ### B",
        "<!--\n### B\n-->",
        "text <!-- from here\n\n```\n### B\n-->",
        "<pre>\n\n### B\n</pre>",
        "#### B",
        "## B",
        "    ### B",
    ],
)
def test_other_headings_start_no_step(text):
    assert titles(V2 + f"### A\n\n{text}\n\n### C\n") == ["A", "C"]


@pytest.mark.parametrize(
    "marker",
    [
        "[ACCORDION-BEGIN [Step 9: ](Run (twice))]",
        "  [ACCORDION-BEGIN[Topic:](Run (twice))]  ",
        "[ACCORDION-BEGIN [**A: Step `A.2`:](Run (twice))]",
        "[ACCORDION-BEGIN\u00a0[1](Run (twice))]",
        "[accordion-begin [-----](Run (twice) )]",
    ],
)
def test_any_label_opens_a_v1_step(marker):
    assert titles(V1 + f"{marker}\n### Not a step\n[ACCORDION-END]\n") == ["Run (twice)"]


def test_v1_keeps_all_text_around_its_steps():
    tutorial = read(
        V1 + "### You will learn\nMuch.\n### Time to Complete\n**5 to 6 Hours**.\n\n"
        "[ACCORDION-BEGIN [1](A)]\na\n  [VALIDATE_7]\n[ACCORDION-END]\nbetween\n"
        "[ACCORDION-BEGIN [2](B)]\nb\n[DONE]\n[ACCORDION-END]\n## Next Steps\nMore."
    )
    assert (tutorial.intro, tutorial.minutes) == ("### You will learn\nMuch.", 300)
    assert [(step.body, step.question_markers) for step in tutorial.steps] == [
        ("a\n\nbetween", (7,)),
        ("b", ()),
    ]
    assert tutorial.outro == "## Next Steps\nMore."


def test_v1_markers_end_an_open_fence_and_an_open_step():
    tutorial, problems = parse(
        V1 + "[ACCORDION-BEGIN [1](A)]\n```\nx\n[ACCORDION-BEGIN [2](B)]\n![i](b.png)\n"
    )
    assert [step.title for step in tutorial.steps] == ["A", "B"]
    assert [image.target for image in tutorial.images] == ["b.png"]
    assert [problem.line for problem in problems] == [4, 5, 7]


@pytest.mark.parametrize(
    ("typed", "mended"),
    [
        ("```js\n}```\n\nText\n\n```sh\nls\n```", "```js\n}\n```\n\nText\n\n```sh\nls\n```"),
        ("- Run\n\n  ```\nif a:\n  b\n  ```", "- Run\n\n  ```\n  if a:\n    b\n  ```"),
        ("- Run\n\n  ```\n  [\n]\n```", "- Run\n\n  ```\n  [\n  ]\n  ```"),
        ("Text\n---\nMore", "Text\n\n---\nMore"),
    ],
)
def test_slips_that_commonmark_would_misread_are_mended(typed, mended):
    assert step_body(typed) == mended


def test_a_fence_that_swallows_a_step_is_reported():
    _, problems = parse(V2 + "### A\n```js\nx\n### B\n```sh\nls\n```\n")
    assert [(problem.line, problem.severity) for problem in problems] == [(6, "warning")]


def test_tab_markers_stay_and_match_their_patterns():
    begin, _, end = step_body("[OPTION BEGIN [Mac, Linux [x64]]]\nls\n[OPTION END]").split("\n")
    assert OPTION_BEGIN.match(begin)[1] == "Mac, Linux [x64]"
    assert OPTION_END.match(end)
    assert "[OPTION END]" in parse(V2 + "### A\n[OPTION BEGIN [x]]\n### B\n")[1][0].message


@pytest.mark.parametrize(
    ("typed", "shown", "target"),
    [
        ("<!-- border; size:540px --> ![a](./x/a.png)", "![a](./x/a.png)", "x/a.png"),
        ("!![a](a.png)", "![a](a.png)", "a.png"),
        ('![a](my shot (1).png "Hi")', '![a](my%20shot%20(1).png "Hi")', "my shot (1).png"),
        ("![a](img\\a.png)", "![a](img/a.png)", "img/a.png"),
        ("Text\n\n      <!-- border -->![a](a.png)", "Text\n\n      ![a](a.png)", "a.png"),
        ("[![a](a.png?raw=1)](b)", "[![a](a.png?raw=1)](b)", "a.png"),
        ("<IMG alt='x'\n  src='a%20b.png'>", "<IMG alt='x'\n  src='a%20b.png'>", "a b.png"),
    ],
)
def test_images_are_cleaned_and_listed(typed, shown, target):
    assert step_body(typed) == shown
    assert [image.target for image in read(V2 + f"### A\n{typed}").images] == [target]


def test_images_in_code_or_comments_or_elsewhere_are_not_listed():
    text = "`![a](a.png)`\n<!-- ![b](b.png) -->\n```\n![c](c.png)\n```\n![d](https://example.com/d.png)"
    assert read(V2 + f"### A\n{text}").images == ()


def test_each_step_gets_the_link_definitions_it_uses():
    tutorial = read(
        V2 + "### A\n![shot][One]\n### B\nSee [two].\n\n[one]: a.png\n[two]: /b 'B'\n[//]: # (note)\n"
    )
    assert [step.body for step in tutorial.steps] == [
        "![shot][One]\n\n[one]: a.png",
        "See [two].\n\n[two]: /b 'B'",
    ]
    assert [(image.target, image.line) for image in tutorial.images] == [("a.png", 6)]


def test_prerequisites_come_from_their_section_alone():
    tutorial = read(
        V2 + "## Prerequisites and Assumptions\n- [a](First-One) [g](group.basics) ![i](shot)\n"
        "<!-- [b](hidden) -->\n- [c](https://developers.sap.com/tutorials/second.html#top) [self](demo)\n"
        "## Intro\n[d](other)\n### Prerequisites\n[e](in-a-step)\n"
    )
    assert [(link.target, link.line) for link in tutorial.prerequisites] == [("first-one", 6), ("second", 8)]


def test_front_matter_slips_are_read_as_meant():
    tutorial = read(
        "\n---\ntitle: 1.10\nParser: V2\ntime: 30 mins\nauthor_ name: Docs team\n"
        "primary_tag:\tdb>x\\\\, lite\n"
        "tags:[ db>x\\,-lite,, topic>a; tutorial>advanced, tutorial>beginner, tutorial:how-to ]\n"
        "joule_scope: devtoberfest\nvideo:\n  url: https://example.com/v\n---\n### A\ntags:[a,,b]\n"
    )
    assert tutorial.tags == (
        "db>x,-lite",
        "topic>a",
        "tutorial>advanced",
        "tutorial>beginner",
        "tutorial>how-to",
    )
    assert (tutorial.title, tutorial.primary_tag, tutorial.level) == ("1.10", "db>x, lite", "advanced")
    assert (tutorial.minutes, tutorial.author, tutorial.scope) == (30, "Docs team", "devtoberfest")
    assert (tutorial.video_url, tutorial.steps[0].body) == ("https://example.com/v", "tags:[a,,b]")


@pytest.mark.parametrize(
    ("time", "minutes"),
    [("1.5 hours", 90), ("1h 15", 75), ("10-15", 10), ("1:30", None), ("-5", None), ("soon", None)],
)
def test_time_is_read_in_minutes_or_reported(time, minutes):
    tutorial, problems = parse(f"---\ntitle: T\ntime: {time}\n---\n")
    assert (tutorial.minutes, len(problems)) == (minutes, minutes is None)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "front matter"),
        ("---\ntitle: T\n", 1, "never closed"),
        ("---\ntitle: T\nx: a: b\n---\n", 3, "YAML is invalid"),
        ("---\n<<<<<<< HEAD\ntitle: T\n---\n", 2, "merge conflict"),
        ("---\ntitle: T\nparser: v3\n---\n", 3, "`parser`"),
        ("-\0-\0-\0", 1, "UTF-8"),
        (V1 + "[ACCORDION-BEGIN Step 1]\n", 4, "Write the marker"),
        pytest.param(V2 + "é" * (MAX_FILE_BYTES // 2), 1, "larger than", id="size"),
        pytest.param(V2 + "### A\n" * (MAX_STEPS + 1), MAX_STEPS + 5, "steps", id="steps"),
        pytest.param(V2 + "> " * 500 + "a", 5, "nested", id="nesting"),
        pytest.param("---\na: " + "[" * 50 + "]" * 50 + "\n---\n", 2, "nested", id="yaml-depth"),
    ],
)
def test_unreadable_input_is_an_error_naming_line_and_cause(text, line, cause):
    problem = error_of(parse(text))
    assert (problem.path, problem.line) == ("demo.md", line)
    assert cause in problem.message


@pytest.mark.parametrize(
    "unit", ["> # h\nx\n", "![a](" * 9 + "\n", "` `` <!-- -->" * 4 + "\n", "[a" * 20 + "\n"]
)
def test_long_repetitive_input_does_not_hang(unit):
    assert titles(V2 + "### A\n" + unit * 15_000 + "\n### B") == ["A", "B"]
