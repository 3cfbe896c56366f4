import re

from playwright.sync_api import expect

from tests.pages.conftest import ATTACK
from tests.pages.visiting import done_button, tab_to, visit_as_learner

ENVIRONMENTS = "/tutorials/python-virtual-environments/"
DEPLOY = "/tutorials/deploy-a-python-service/"
MISSION = "/missions/ship-a-python-service/"


def test_script_in_a_tutorial_and_its_title_stays_text(site, page):
    page.goto(f"{site.url}/?q=alert")
    page.get_by_role("link", name=ATTACK).click()
    expect(page.locator("h1")).to_have_text(f'"></title>{ATTACK}')
    expect(page.locator(".step-title")).to_have_text(f"Step {ATTACK}")
    expect(page.locator("#step-1 .prose")).to_contain_text('<script>alert("from the body")</script>')
    for selector in ("#tutorial-data", ".step-validation-mount", "main script", "main img"):
        expect(page.locator(selector)).to_have_count(1)


def test_the_catalog_follows_typing_and_ticking_by_keyboard(site, page):
    page.goto(site.url)
    tab_to(page, page.get_by_role("searchbox"))
    page.keyboard.type("git")
    expect(page.locator("#result-count")).to_contain_text("for “git”")
    groups = page.get_by_role("checkbox", name="Group")
    tab_to(page, groups)
    page.keyboard.press("Space")
    expect(page.locator(".card-tutorial")).to_have_count(0)
    expect(groups).to_be_focused()
    expect(page).to_have_url(f"{site.url}/?q=git&type=group")
    tab_to(page, page.get_by_role("link", name="Git Essentials"))
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Git Essentials")


def test_an_address_opens_its_step(site, page):
    page.goto(f"{site.url}{ENVIRONMENTS}#step-4")
    expect(page.locator("#step-4 .step-body")).to_be_in_viewport()
    expect(page.locator(".tutorial-step[open]")).to_have_count(1)
    page.evaluate("location.hash = '#install-a-package'")
    expect(page.locator("#step-3 .step-body")).to_be_in_viewport()
    for _ in range(2):
        page.locator(".outline").get_by_text("Leave the environment").click()
        expect(page.locator("#step-5 .step-body")).to_be_visible()
        page.locator("#step-5 summary").click()


def test_tabs_work_by_keyboard_follow_each_other_and_code_is_copied(site, new_page):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(site.url + ENVIRONMENTS)
    tab_to(page, page.get_by_role("tab", name="macOS and Linux"))
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tab", name="Windows", selected=True)).to_be_focused()
    panel = page.get_by_role("tabpanel", name="Windows")
    tab_to(page, panel.get_by_role("button").first)
    page.keyboard.press("Enter")
    expect(panel.get_by_role("button").first).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == panel.locator("pre").first.text_content()
    page.reload()
    page.locator("#step-2 summary").click()
    expect(page.locator("#step-2").get_by_role("tab", selected=True)).to_have_text("Windows")


def test_progress_is_kept_shown_in_the_catalog_and_reset(site, page):
    visit_as_learner(page, site, "/tutorials/z1/")
    tab_to(page, done_button(page, 1))
    page.keyboard.press("Enter")
    expect(page.locator("#step-2 summary")).to_be_focused()
    page.goto(f"{site.url}/?q=zebra+1")
    expect(page.locator('.status[data-slug="z1"]')).to_have_text("50% done")
    page.goto(f"{site.url}/tutorials/z1/")
    done_button(page, 2).click()
    expect(page.get_by_text("You have finished")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    with page.expect_response("**/api/progress/z1"):
        page.get_by_role("button", name="Start over").click()
    expect(page.locator("#progress")).to_contain_text("0 of 2 done")


def test_steps_done_before_signing_in_are_saved_afterwards_and_not_shown_after_signing_out(site, page):
    page.goto(f"{site.url}/tutorials/z2/")
    done_button(page, 1).click()
    expect(page.get_by_role("button", name="Sign in to keep it")).to_be_visible()
    with page.expect_response("**/api/completeStep"):
        user = visit_as_learner(page, site, "/tutorials/z2/")
    assert site.client(user).get("/api/progress/z2").json()["completedSteps"] == [1]
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    expect(page.locator("#joule-trigger")).to_be_visible()
    expect(page.locator("#progress")).to_contain_text("0 of 2 done")


def test_a_step_that_the_server_refuses_or_cannot_save_is_not_done(site, page):
    # As if somebody else had passed the check in this browser.
    visit_as_learner(page, site, "/")
    page.evaluate("""localStorage["tutorial-validation-hostile-1"] = '{"correct":true,"timestamp":1}'""")
    page.goto(f"{site.url}/tutorials/hostile/")
    done_button(page, 1).click()
    expect(page.locator(".step-notice")).to_contain_text("check has not been passed")
    page.route("**/api/completeStep", lambda route: route.abort())
    done_button(page, 1).click()
    expect(page.locator(".step-notice")).to_contain_text("could not be saved")
    expect(page.locator("#progress")).to_contain_text("0 of 1 done")


def test_a_branch_is_recommended_from_preferences_until_the_learner_chooses(site, page):
    visit_as_learner(page, site, f"{DEPLOY}#step-4")
    step = page.locator("#step-4")
    page.get_by_label("I deploy to").select_option("onprem")
    page.get_by_label("My role").select_option("sysadmin")
    expect(step.get_by_role("tab", selected=True)).to_have_text(re.compile("Under systemd.*Recommended"))
    step.get_by_role("tab", name="In a container").click()
    page.reload()
    expect(step).to_have_attribute("data-branch-recommended", "systemd")
    expect(step).to_have_attribute("data-branch-current", "container")
    expect(page.get_by_label("My role")).to_have_value("sysadmin")


def test_a_finished_tutorial_shortens_the_path_and_offers_a_skip(site, page):
    user = visit_as_learner(page, site, DEPLOY)
    expect(page.locator("#learning-path")).to_contain_text("Virtual Environment")
    client = site.client(user)
    site.set(validateAnswerEnabled=False, codeCheckEnabled=False)
    try:
        for step in client.get("/api/tutorials/python-testing-with-pytest").json()["steps"]:
            body = {"slug": "python-testing-with-pytest", "stepNumber": step["number"]}
            client.post("/api/completeStep", json=body).raise_for_status()
    finally:
        site.set(validateAnswerEnabled=True, codeCheckEnabled=True)
    page.reload()
    page.locator("#step-2 summary").click()
    page.get_by_role("button", name="Skip the tests").click()
    expect(page.locator("#step-2")).to_have_attribute("data-done", "true")
    expect(page.locator("#learning-path")).not_to_contain_text("pytest")
    page.goto(site.url + MISSION)
    expect(page.locator("#progress")).to_contain_text("1 of 6 done")


def test_a_mission_recommends_an_alternative(site, page):
    visit_as_learner(page, site, MISSION)
    page.get_by_label("My role").select_option("sysadmin")
    expect(page.locator('.stop[data-slug="regular-expressions"]')).to_contain_text("Recommended")
    page.get_by_role("link", name="Start", exact=True).click()
    expect(page).to_have_url(f"{site.url}/tutorials/git-first-commit/")
