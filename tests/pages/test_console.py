"""The admin console, and how every screen holds up on a phone and in the dark."""

import pytest
from playwright.sync_api import expect

from core.ledger.settings import read_settings
from serving.web.console import SCREENS
from tests.pages.conftest import ATTACK
from tests.pages.visiting import tab_to, visit_as_admin
from tests.support.browser import DESKTOP, PHONE, serious_axe_findings
from tests.support.provider import http_error, tool_call
from tests.support.site import eventually, stepwise

QUESTION = {"tutorialSlug": "git-first-commit", "stepNumber": 3, "questionId": "validate-3"}
OFF_TOPIC = f"Wer gewann die Fussballweltmeisterschaft? {ATTACK}"


def answer(site, provider, user, text):
    provider.queue(tool_call("submitVerdict", {"verdict": "fail", "summary": "No.", "hint": "<b>Think</b>"}))
    client = site.client(user)
    client.post("/api/validate-answer", json=QUESTION | {"submittedAnswer": text}).raise_for_status()
    return client


@pytest.fixture(scope="module", autouse=True)
def activity(site, provider):
    """A graded answer, a question that no step matches, and a warehouse that has them."""
    client = answer(site, provider, "busy-1", "The newest one.")
    provider.queue("I do not know.")
    site.set(embeddingMinScore=0.99)
    client.post(
        "/chat/stream", json={"messages": [{"role": "user", "content": OFF_TOPIC}]}
    ).raise_for_status()
    site.set(embeddingMinScore=None)
    eventually(lambda: site.client(admin=True).get("/admin/unanswered").json()["total"])
    assert stepwise("report", "--home", site.home).returncode == 0


def test_settings_are_saved_by_keyboard_and_only_what_changed(site, page):
    visit_as_admin(page, site, "/admin/")
    expect(page.get_by_role("switch", name="Cite steps")).to_be_checked()
    site.set(maxTokens=777)
    tab_to(page, page.get_by_label("Banner"))
    page.keyboard.type(ATTACK)
    page.keyboard.press("Enter")
    expect(page.locator(".outcome")).to_have_text("Saved.")
    saved = read_settings(site.ledger)
    assert (saved.banner_text, saved.max_tokens) == (ATTACK, 777)
    page.get_by_label("Banner").fill("")
    page.get_by_label("Longest reply").fill("99999999999")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".outcome")).to_contain_text("maxTokens")
    page.get_by_label("Longest reply").fill("")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".outcome")).to_have_text("Saved.")
    assert read_settings(site.ledger).banner_text is None


def test_the_connection_test_shows_the_outcome(site, page, provider):
    visit_as_admin(page, site, "/admin/")
    provider.queue("Hello.", http_error(401))
    page.get_by_role("button", name="Test connection").click()
    expect(page.locator(".outcome")).to_have_text("The model answered.")
    page.get_by_role("button", name="Test connection").click()
    expect(page.locator(".outcome")).to_have_attribute("data-tone", "bad")


def test_statistics_are_shown_and_seeding_is_queued(site, page):
    visit_as_admin(page, site, "/admin/content/")
    expect(page.locator(".figures")).to_contain_text("29 fully embedded")
    page.get_by_role("button", name="Seed embeddings").click()
    expect(page.locator(".outcome")).to_contain_text("Queued")


def test_spend_is_charted_as_the_api_reports_it(site, page):
    total = site.client(admin=True).get("/admin/spend").json()["total"]
    visit_as_admin(page, site, "/admin/costs/")
    page.get_by_label("Measure").select_option("calls")
    expect(page.get_by_role("img", name="Calls per day")).to_be_visible()
    bars = page.locator(".chart rect title").all_text_contents()
    assert sum(int(bar.rpartition(" ")[2]) for bar in bars) == total["calls"] > 0


def test_a_flagged_answer_stays_text_and_is_overridden(site, page, provider):
    learner = answer(site, provider, "flagger-1", ATTACK)
    learner.post("/api/flagVerdict", json=QUESTION).raise_for_status()
    visit_as_admin(page, site, "/admin/review/")
    page.get_by_label("Show").select_option("flagged")
    card = page.locator(".submission")
    expect(card).to_have_count(1)
    expect(card).to_contain_text(ATTACK)
    expect(card).to_contain_text("<b>Think</b>")
    card.locator("summary").click()
    card.get_by_role("button", name="Save override").click()
    expect(card).to_contain_text("overridden to pass")
    expect(page.get_by_role("group", name="Override rates")).to_contain_text("validate-3")
    again = learner.post("/api/validate-answer", json=QUESTION | {"submittedAnswer": ATTACK})
    assert again.json()["verdict"] == "pass"


def test_older_submissions_follow_on_request(site, page):
    for number in range(21):
        body = {"slug": "hostile", "stepNumber": 1, "qi": "0", "learnerAnswer": "no"}
        site.client(f"many-{number}").post("/api/validate-answer", json=body).raise_for_status()
    visit_as_admin(page, site, "/admin/review/")
    page.get_by_label("Tutorial").fill("hostile")
    with page.expect_response("**tutorialSlug=hostile**"):
        page.keyboard.press("Enter")
    expect(page.locator('[aria-busy="true"]')).to_have_count(0)
    page.get_by_role("button", name="Show older").click()
    expect(page.locator(".submission")).to_have_count(21)


def test_unanswered_questions_are_listed_as_text(site, page):
    visit_as_admin(page, site, "/admin/questions/")
    expect(page.get_by_role("cell", name=OFF_TOPIC)).to_be_visible()


def test_a_user_is_erased_after_a_confirmation(site, page, provider):
    answer(site, provider, "leaver-1", "Forget me.")
    visit_as_admin(page, site, "/admin/privacy/")
    page.on("dialog", lambda dialog: dialog.accept())
    for outcome in ("Erased leaver-1.", "Nothing is stored about this user."):
        page.get_by_label("User ID").fill("leaver-1")
        page.keyboard.press("Enter")
        expect(page.locator(".outcome")).to_have_text(outcome)


def test_a_screen_that_cannot_load_says_so_and_recovers(site, page):
    page.route("**/admin/ChatSettings", lambda route: route.abort(), times=1)
    visit_as_admin(page, site, "/admin/")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_label("Banner")).to_be_visible()


def test_the_chat_is_told_which_screen_is_open(site, page, provider):
    visit_as_admin(page, site, "/admin/costs/")
    provider.queue("Not much.")
    with page.expect_request("**/chat/stream") as sent:
        page.evaluate("joule.openWithMessage('What did we spend?')")
    assert sent.value.post_data_json["pageContext"] == {
        "kind": "admin",
        "tool": "costs",
        "toolTitle": "Spend",
    }
    expect(page.locator("#joule-panel")).to_contain_text("Not much.")


READER = [
    "/",
    "/tutorials/deploy-a-python-service/",
    "/tutorials/regular-expressions/",
    "/tutorials/hostile/",
]
READER += ["/missions/ship-a-python-service/", "/groups/git-essentials/", "/devtoberfest/", "/nowhere"]
CONTROLS = "a[href], button:enabled, input, select, textarea, summary"
UNREACHABLE = f"""[...document.querySelectorAll("{CONTROLS}")]
    .filter((node) => node.checkVisibility() && node.tabIndex < 0 && node.role !== "tab").length"""


@pytest.mark.parametrize(
    ("viewport", "scheme"),
    [(PHONE, "light"), (PHONE, "dark"), (DESKTOP, "light"), (DESKTOP, "dark")],
    ids=["phone-light", "phone-dark", "desktop-light", "desktop-dark"],
)
def test_every_screen_fits_and_is_accessible(site, new_page, viewport, scheme):
    page = new_page(viewport=viewport, color_scheme=scheme)
    visit_as_admin(page, site, "/")
    for path in [*READER, *(f"/admin/{screen}/" for screen in SCREENS)]:
        page.goto(site.url + path)
        expect(page.locator("#joule-trigger")).to_be_visible()
        expect(page.locator('[aria-busy="true"], .step-validation-mount:empty')).to_have_count(0)
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        page.keyboard.press("Tab")
        expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
        assert page.evaluate(UNREACHABLE) == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], path
        assert serious_axe_findings(page) == [], path
