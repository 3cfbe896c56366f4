"""The keyboard, small screens, both colour schemes and axe-core."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, serious_axe_findings
from tests.support.provider import http_error, tool_call
from tests.widgets.driving import TEA, Step, ask_and_wait, message_box, open_panel, verdict

RICH_REPLY = """### Green tea
Let the kettle **cool** [brew-tea #2], as in [the guide](https://docs.example/tea) [git-first-commit #3].

1. Start `timer`:
   ```sh
   timer --minutes 3 --label 'a line that is far too long for a narrow screen to show'
   ```
2. Pour.

| Leaf | Water | Minutes | Second infusion | Third infusion |
|---|---|--:|--:|--:|
| Sencha | 70 °C | 2 | 1 | 3 |

> Averyveryveryveryveryveryveryveryveryveryveryverylongword
"""


def overflows_sideways(locator):
    return locator.evaluate("node => node.scrollWidth > node.clientWidth")


def tab_to(page, target):
    for _ in range(30):
        page.keyboard.press("Tab")
        if target.evaluate("node => node === document.activeElement"):
            return
    pytest.fail("Tab never reaches it")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_every_state_fits_and_passes_axe(new_page, visit, site, provider, scheme, viewport):
    site.set(bannerText="The assistant is on trial.")
    page = visit(TEA, on=new_page(viewport=viewport, color_scheme=scheme))
    choices, judged, several, both = (Step(page, number) for number in range(1, 5))
    choices.quiz.get_by_label("green_leaves").check()
    choices.answer()
    provider.queue(verdict("partial", hint="Think of the taste."), verdict("pass", correctAspects=["Short."]))
    judged.answer(f"Too hot for a {scheme} screen of {viewport['width']}")
    judged.expect_quiz("partial")
    both.submit_code(f"seconds = lambda m: 60 * m  # {scheme} {viewport['width']}")
    both.expect_code("correct")
    site.set(validateAnswerEnabled=False)
    several.answer("the teapot", "Warmth", "three")
    several.expect_quiz("disabled")
    assert not overflows_sideways(page.locator("html"))
    assert serious_axe_findings(page) == []

    panel = open_panel(page)
    assert serious_axe_findings(page) == []
    provider.queue(tool_call("searchTutorials", {"query": "git"}), RICH_REPLY, http_error(400))
    ask_and_wait(page, "Why let the kettle cool?")
    ask_and_wait(page, "And then?")
    assert not overflows_sideways(panel.locator(".sw-scroller"))
    assert serious_axe_findings(page) == []
    is_dark = panel.evaluate("node => parseInt(getComputedStyle(node).backgroundColor.slice(4)) < 128")
    assert is_dark == (scheme == "dark")


def test_on_a_phone_the_panel_covers_the_page_and_gives_way_to_a_cited_step(new_page, visit, provider):
    page = visit(TEA, on=new_page(viewport=PHONE))
    panel = open_panel(page)
    assert panel.bounding_box() == {"x": 0, "y": 0, **PHONE}
    for _ in range(12):
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.matches('body, #joule-panel *')")
    provider.queue("Strain it [brew-tea #5].")
    ask_and_wait(page, "How do I pour?").locator(".sw-citation").click()
    expect(panel).to_be_hidden()
    expect(page.locator("#step-5 .step-body")).to_be_in_viewport()


def test_widening_the_window_frees_the_page_behind_the_panel(new_page, visit):
    page = visit(TEA, on=new_page(viewport=PHONE))
    panel = open_panel(page)
    page.set_viewport_size(DESKTOP)
    page.get_by_label("Sencha").check()
    expect(panel).to_be_visible()


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_the_panel_works_by_keyboard(new_page, visit, viewport):
    page = visit(TEA, on=new_page(viewport=viewport))
    trigger = page.locator("#joule-trigger")
    tab_to(page, trigger)
    page.keyboard.press("Enter")
    expect(message_box(page)).to_be_focused()
    expect(trigger).to_have_attribute("aria-expanded", "true")
    page.keyboard.type("One")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("two\n")
    expect(page.locator(".sw-message")).to_contain_text(["One\ntwo", "A scripted reply."])
    page.keyboard.press("Escape")
    expect(page.locator("#joule-panel")).to_be_hidden()
    expect(trigger).to_be_focused()


def test_a_quiz_works_by_keyboard_and_keeps_the_focus(page, site):
    page.goto(site.url + TEA)
    step = Step(page, 1)
    tab_to(page, step.quiz.get_by_role("radio").first)
    for key in ("ArrowDown", "Tab", "Space", "Tab", "Tab", "Space", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(step.quiz.get_by_role("status")).to_be_focused()
    page.keyboard.press("Tab")
    expect(step.done).to_be_focused()
