"""Pages on another origin: one written by hand, and the Hugo example."""

import json
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.needs import ROOT, program
from tests.support.site import running_site, stepwise, write_config
from tests.widgets.driving import (
    GIT,
    SETTINGS,
    SOURCE,
    TEA,
    Step,
    ask_and_wait,
    open_panel,
    sent_body,
    sign_in_through_the_form,
    verdict,
)

PLAIN_PAGE = """<!doctype html>
<html lang="en" data-page-kind="tutorial" data-page-slug="Brew-Tea">
<meta charset="utf-8">
<meta http-equiv="content-security-policy" content="default-src 'self' {stepwise}">
<title>Tea</title>
<main id="main">
<h1>Tea</h1><p class="sw-fine">Our <a href="/">own</a> <code>text</code>.</p><button>Ours</button>
<details class="tutorial-step" data-step="2" id="step-2"><summary>Heat the water</summary>
  <div class="step-validation-mount" data-step="2"></div>
  <button data-action="mark-done" data-step="2">Done</button>
</details>
</main>
<script id="tutorial-data" type="application/json">{steps}</script>
<script type="module" src="{stepwise}/static/stepwise.js"></script>
"""
OVERBEARING_CSS = """
html { font-size: 62.5% }
body { color: teal; font: italic 30px/3 serif; letter-spacing: 4px;
  text-align: center; text-transform: uppercase }
#main form, #main fieldset, #main p, #main button, #main textarea, dialog, dialog *, body > button, svg {
  margin: 40px; padding: 30px; border: 9px dotted red; background: yellow; color: lime; float: left;
  width: 900px; font-size: 3rem; display: table; position: static; opacity: 0.3 }
"""
STYLES = """selector => [...document.querySelectorAll(selector)].map(node => {
    const style = getComputedStyle(node);
    const names = ["color", "background-color", "font", "letter-spacing", "text-transform", "text-align",
        "margin", "padding", "border", "display", "float", "opacity", "box-sizing", "color-scheme"];
    return names.map(name => style.getPropertyValue(name)).join("; ");
})"""


@pytest.fixture
def plain_page(host, site):
    steps = site.client().get("/api/tutorials/brew-tea").json()["steps"]
    encoded_twice = json.dumps(json.dumps(steps)).replace("<", "\\u003c")
    (host.folder / "tea.html").write_text(PLAIN_PAGE.format(stepwise=site.url, steps=encoded_twice))
    return f"{host.url}/tea.html"


def test_sign_in_chat_and_citations_work_from_another_origin(page, plain_page, site, provider, user):
    page.goto(plain_page)
    page.get_by_role("button", name="Ask Joule").click()
    sign_in_through_the_form(page, user)
    expect(page.locator("#joule-panel")).to_contain_text(f"Hello, {user}")
    expect(page).to_have_url(plain_page)
    provider.queue("Let it cool [brew-tea #2], then commit [git-first-commit #3].")
    citations = ask_and_wait(page, "Why let the kettle cool?").locator(".sw-citation")
    citations.first.click()
    expect(page).to_have_url(f"{plain_page}#step-2")
    expect(page.locator("#step-2 textarea")).to_be_visible()
    citations.last.click()
    expect(page).to_have_url(f"{site.url}{GIT}#step-3")


def test_grading_works_from_another_origin(page, plain_page, provider, user):
    page.goto(plain_page)
    step = Step(page, 2)
    expect(step.done).to_be_disabled()
    step.answer("Or it turns bitter")
    step.quiz.get_by_role("button", name="Sign in").click()
    sign_in_through_the_form(page, user)
    provider.queue(verdict("pass"))
    step.answer()
    step.expect_quiz("correct")
    expect(step.done).to_be_enabled()


def test_an_origin_that_is_not_listed_gets_nothing(page, plain_page):
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/stepwise.js")):
        page.goto(plain_page.replace("127.0.0.1", "localhost"))
    assert page.evaluate("window.joule") is None


def test_styles_cross_neither_way(visit, plain_page, host):
    (host.folder / "overbearing.css").write_text(OVERBEARING_CSS)
    page = visit(plain_page)
    Step(page, 2)
    open_panel(page)
    ask_and_wait(page, "Why let the kettle cool?")
    ours, theirs = ".sw, .sw :not(svg *)", "html, body, main, main > *, main > p > *"
    ours_before, theirs_before = page.evaluate(STYLES, ours), page.evaluate(STYLES, theirs)
    page.evaluate("document.styleSheets[0].disabled = true")
    assert page.evaluate(STYLES, theirs) == theirs_before
    page.evaluate("document.styleSheets[0].disabled = false")
    page.add_style_tag(url="/overbearing.css")
    assert page.evaluate(STYLES, theirs) != theirs_before
    assert page.evaluate(STYLES, ours) == ours_before


def test_the_hugo_example_builds_and_works(page, host, provider, tmp_path):
    example = shutil.copytree(ROOT / "docs" / "hugo", tmp_path / "site")
    home = write_config(tmp_path / "home", allowed_origins=[host.url])
    pattern = host.url + "/tutorials/{slug}/#step-{step}"
    for command in (
        ["sources", "add", SOURCE, "--url-pattern", pattern],
        ["ingest"],
        ["export", example / "content" / "tutorials"],
    ):
        finished = stepwise(*command, "--home", home)
        assert finished.returncode == 0, finished.stderr
    with running_site(home, env=provider.env, settings=SETTINGS) as site:
        build = [program("hugo"), "--quiet", "--baseURL", host.url, "--destination", host.folder]
        subprocess.run(build, cwd=example, env={"HUGO_PARAMS_STEPWISE": site.url}, check=True)
        page.goto(f"{site.url}/login?user=learner-1&returnTo={host.url}/")
        open_panel(page)
        provider.queue("Let it cool [brew-tea #2].")
        ask_and_wait(page, "Why does green tea turn bitter?").locator(".sw-citation").click()
        expect(page).to_have_url(f"{host.url}{TEA}#step-2")
        context = sent_body(page)["pageContext"]
        assert (context["title"], context["stepCount"]) == ("Brew a Pot of Tea", 5)
        assert all(re.fullmatch(r"\w+>\w+", tag) for tag in context["tags"])
        page.keyboard.press("Escape")
        step = Step(page, 2)
        provider.queue(verdict("pass"))
        step.answer("Or it turns bitter")
        with page.expect_response("**/api/completeStep") as completed:
            step.done.click()
        assert completed.value.ok
