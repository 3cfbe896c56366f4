import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.provider import filtered_prompt, http_error, text, tool_call, tool_calls
from tests.widgets.driving import (
    ATTACK,
    GIT,
    TEA,
    ask,
    ask_and_wait,
    assert_stayed_text,
    history,
    message_box,
    open_panel,
    sent_body,
    sign_in_through_the_form,
)


def answer_with_frames(page, *frames):
    """For frames that the server never sends."""
    body = "".join(f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n" for each in frames)
    page.route("**/chat/stream", lambda route: route.fulfill(body=body, content_type="text/event-stream"))


@pytest.mark.parametrize("cause", ["off", "unreachable"])
def test_there_is_no_trigger_without_chat(page, site, cause):
    if cause == "off":
        site.set(enabled=False)
    else:
        page.route("**/api/ChatConfig", lambda route: route.abort())
    page.goto(site.url + TEA)
    page.evaluate("window.joule.open()")
    expect(page.locator("#joule-trigger, #joule-panel")).to_have_count(0)


def test_signing_in_returns_to_the_open_panel_which_greets_by_name(page, site, user):
    page.goto(f"{site.url}{TEA}?from=mail#step-2")
    page.locator("#joule-trigger").click()
    expect(page).to_have_url(re.compile(r"/login\?returnTo=%2Ftutorials.*joule%3Dopen"))
    sign_in_through_the_form(page, user)
    panel = page.get_by_role("dialog", name="Chat with Sage")
    expect(panel.get_by_role("heading", name=f"Hello, {user}")).to_be_visible()
    expect(panel.locator(".sw-starter")).to_have_count(3)
    expect(panel).to_contain_text("stored for 90 days")
    expect(message_box(page)).to_be_focused()
    expect(page).to_have_url(f"{site.url}{TEA}?from=mail#step-2")


def test_a_login_that_does_not_stick_is_not_tried_for_ever(page, site):
    page.goto(site.url + TEA)
    page.locator("#joule-trigger").click()
    page.wait_for_url("**/login?*")
    page.goto(f"{site.url}{TEA}?joule=open")
    expect(page.locator("#joule-panel")).to_contain_text("You are not signed in")


def test_the_configuration_and_the_user_are_cached_for_a_minute(visit, site):
    page = visit(TEA)
    open_panel(page)
    for key in ("joule.config.v1", "joule.user.v1"):
        assert set(json.loads(page.evaluate("key => sessionStorage.getItem(key)", key))) == {"ts", "value"}
    site.set(enabled=False)
    page.reload()
    expect(page.locator("#joule-trigger")).to_be_visible()
    page.clock.set_fixed_time(page.evaluate("Date.now()") / 1000 + 61)
    page.reload()
    page.evaluate("window.joule.open()")
    expect(page.locator("#joule-trigger")).to_have_count(0)


def test_tokens_show_as_they_come_and_stop_cancels_the_model(visit, provider):
    page, hold = visit(TEA), threading.Event()
    panel = open_panel(page)
    provider.queue(text("Let the **kettle co", hold=hold, then="stall"))
    reply = ask(page, "How hot?")
    expect(reply.locator(".sw-typing")).to_be_visible()
    hold.set()
    expect(reply.locator("strong")).to_have_text("kettle co")
    expect(reply.locator(".sw-typing")).to_have_count(0)
    expect(panel.get_by_role("status")).to_have_text("Writing an answer.")
    panel.get_by_role("button", name="Stop", exact=True).click()
    expect(reply).to_contain_text("Stopped.")
    expect(message_box(page)).to_be_focused()
    provider.wait_until(lambda: provider.closed_early == 1)
    assert history(page) == [("user", "How hot?")]


def test_a_finished_reply_is_announced_saved_restored_and_cleared(visit, provider):
    page = visit(TEA)
    panel = open_panel(page)
    provider.queue("It is about *tea*.")
    panel.get_by_role("button", name="Summarise this tutorial").click()
    expect(panel.get_by_role("status")).to_have_text("It is about tea.")
    assert history(page) == [("user", "Summarise this tutorial"), ("assistant", "It is about *tea*.")]
    page.reload()
    expect(open_panel(page).locator("em")).to_have_text("tea")
    assert [set(message) for message in sent_body(page)["messages"]] == [{"role", "content"}] * 3
    panel.get_by_role("button", name="Clear chat").click()
    expect(panel.locator(".sw-message")).to_have_count(0)
    expect(panel.locator(".sw-starter")).to_have_count(3)
    assert history(page) == []


def test_a_newer_question_abandons_the_older_stream(visit, provider):
    page = visit(TEA)
    open_panel(page)
    provider.queue(text("The first ", then="stall"), "The second.")
    expect(ask(page, "One?")).to_contain_text("The first")
    expect(ask_and_wait(page, "Two?")).to_contain_text("The second.")
    provider.wait_until(lambda: provider.closed_early == 1)
    assert history(page) == [("user", "One?"), ("user", "Two?"), ("assistant", "The second.")]


def test_a_search_shows_its_chip_then_cards_and_a_new_paragraph(visit, site, provider):
    page, hold = visit("/"), threading.Event()
    open_panel(page)
    search = ("searchTutorials", {"query": "git essentials"})
    provider.queue(tool_calls(search, say="Let me look."), text("Try these.", hold=hold))
    reply = ask(page, "Anything on git?")
    expect(reply.locator(".sw-searching")).to_have_text("Searching for “git essentials”")
    hold.set()
    expect(reply.locator(".sw-markdown p")).to_have_text(["Let me look.", "Try these."])
    expect(reply.locator(".sw-searching")).to_have_count(0)
    links = reply.locator(".sw-card").evaluate_all("cards => cards.map(card => card.href)")
    assert {site.url + GIT, f"{site.url}/groups/git-essentials/"} <= set(links)


def test_a_citation_leads_to_its_step_and_the_chat_comes_along(visit, site, provider):
    page = visit(TEA)
    open_panel(page)
    provider.queue("Stage it [git-first-commit #3]. See [git-first-commit #0] and [no-such #1].")
    reply = ask_and_wait(page, "How do I stage a file with git add?")
    expect(reply.locator(f'.sw-source[href^="{site.url}{GIT}#step-"]').first).to_be_visible()
    expect(reply.locator(".sw-citation")).to_have_count(2)
    expect(reply.locator(".sw-citation").last).to_have_attribute("href", site.url + GIT)
    reply.locator(".sw-citation").first.click()
    expect(page).to_have_url(f"{site.url}{GIT}#step-3")
    expect(page.locator("#step-3 .step-body")).to_be_in_viewport()
    expect(page.locator("#joule-panel .sw-citation").first).to_be_visible()


def test_a_citation_of_the_open_tutorial_expands_the_step_in_place(visit, provider):
    page = visit(TEA)
    open_panel(page)
    provider.queue("Strain it [brew-tea #5].")
    link = ask_and_wait(page, "How do I pour?").locator(".sw-citation")
    for _ in range(2):
        page.locator("#step-5").evaluate("step => step.open = false")
        link.click()
        expect(page.locator("#step-5 .step-body")).to_be_in_viewport()


def test_hits_with_their_own_address_are_linked_there_and_odd_frames_are_skipped(visit):
    page = visit(TEA)
    open_panel(page)
    hit = {"slug": "guide", "tutorialTitle": "Guide", "stepNumber": 2, "url": "https://docs.example/g/#setup"}
    cards = [{"slug": "a", "url": "https://docs.example/a/"}, {"slug": "b", "url": "javascript:alert(1)"}]
    answer_with_frames(
        page,
        *["{not json", "null", {"type": "novel"}, {"type": "delta"}, {"type": "tutorial-cards", "items": 3}],
        {"type": "step-citations", "items": [None, hit]},
        {"type": "tutorial-cards", "items": cards},
        {"type": "delta", "content": "See [guide #2, #3]."},
        {"type": "done"},
    )
    links = ask_and_wait(page, "Where?").locator("a").evaluate_all("links => links.map(link => link.href)")
    own = page.url.replace("brew-tea", "b")
    assert links == [hit["url"], "https://docs.example/g/", cards[0]["url"], own, hit["url"]]


def test_analytics_appear_as_a_table(visit):
    page = visit(TEA)
    open_panel(page)
    rows = [{"day": "2026-10-01", "total_tokens": 12345, "cost_usd": None}]
    result = {"type": "analytics-result", "name": "Spend", "rows": rows, "totalRows": 80}
    answer_with_frames(page, result, {"type": "delta", "content": "Here."}, {"type": "done"})
    reply = ask_and_wait(page, "What did it cost?")
    expect(reply.locator("th")).to_have_text(["day", "total tokens", "cost usd"])
    expect(reply.locator("td")).to_have_text(["2026-10-01", "12,345", "–"])
    expect(reply).to_contain_text("The first 1 of 80 rows.")


def test_the_limit_and_the_kill_switch_show_their_messages(visit, site):
    site.set(maxRequestsPerUser=1)
    page = visit(TEA)
    open_panel(page)
    ask_and_wait(page, "One?")
    expect(ask(page, "Two?")).to_contain_text(re.compile("daily limit.*in 24 hours"))
    site.set(enabled=False)
    expect(ask(page, "Three?")).to_contain_text("unavailable right now")


def test_a_filtered_question_is_declined_and_not_sent_again(visit, provider):
    page = visit(TEA)
    open_panel(page)
    provider.queue(filtered_prompt())
    expect(ask(page, "Something rude")).to_contain_text("I cannot help with that")
    assert sent_body(page, "Sorry")["messages"] == [{"role": "user", "content": "Sorry"}]


def test_a_failed_reply_is_not_saved_and_can_be_retried(visit, provider):
    page = visit(TEA)
    open_panel(page)
    provider.queue(text("Half an", then="break"), http_error(400), "Whole.")
    reply = ask(page, "Why?")
    for _ in range(2):
        expect(reply).to_contain_text("Something went wrong")
        assert history(page) == [("user", "Why?")]
        reply.get_by_role("button", name="Try again").click()
    expect(page.locator("#joule-panel").get_by_role("status")).to_have_text("Whole.")
    assert history(page) == [("user", "Why?"), ("assistant", "Whole.")]


def test_a_lost_connection_is_told_apart_from_other_failures(visit):
    page = visit(TEA)
    open_panel(page)
    page.context.set_offline(True)
    expect(ask(page, "Hello?")).to_contain_text("Check your network")
    page.context.set_offline(False)
    answer_with_frames(page, {"type": "delta", "content": "Cut o"})
    expect(ask(page, "Again?")).to_contain_text(re.compile("Cut o.*Check your network"))
    assert [role for role, _ in history(page)] == ["user", "user"]


def test_an_ended_login_empties_the_history_and_keeps_the_question(visit, user):
    page = visit(TEA)
    open_panel(page)
    ask_and_wait(page, "First")
    page.context.clear_cookies()
    ask(page, "Second")
    sign_in_through_the_form(page, user)
    expect(message_box(page)).to_have_value("Second")
    assert history(page) == []


def test_another_user_in_the_same_tab_sees_nothing_of_the_first(visit):
    page = visit(TEA)
    open_panel(page)
    ask_and_wait(page, "Private matter")
    page.clock.set_fixed_time(page.evaluate("Date.now()") / 1000 + 61)
    visit(TEA, user="learner-other")
    expect(open_panel(page)).to_contain_text("Hello, learner-other")
    assert history(page) == []


def test_a_stale_csrf_token_is_fetched_again(visit, user):
    page = visit(TEA)
    open_panel(page)
    ask_and_wait(page, "First")
    page.context.clear_cookies()
    page.request.get(page.url.replace(TEA, f"/login?user={user}"))
    statuses = []
    page.on("response", lambda response: "/chat/" in response.url and statuses.append(response.status))
    expect(ask_and_wait(page, "Second")).to_contain_text("A scripted reply.")
    assert statuses == [403, 200]


def test_a_long_conversation_sends_only_the_newest_messages_that_fit(visit):
    page = visit(TEA)
    turns = [
        {"role": role, "content": f"{n} {'語' * 3000}"} for n in range(9) for role in ("user", "assistant")
    ]
    page.evaluate("turns => sessionStorage.setItem('joule.history', JSON.stringify(turns))", turns)
    panel = open_panel(page)
    assert sent_body(page, "Last")["messages"] == [*turns[-6:], {"role": "user", "content": "Last"}]
    assert history(page)[-1] == ("assistant", "A scripted reply.")
    ask(page, "語" * 22_000)
    expect(panel.get_by_role("alert")).to_contain_text("too long")
    expect(message_box(page)).to_have_value("語" * 22_000)


def test_script_in_a_banner_a_question_a_search_and_a_reply_stays_text(visit, site, provider):
    site.set(bannerText=ATTACK)
    page, hold = visit(TEA), threading.Event()
    panel = open_panel(page)
    markdown = f"{ATTACK} [click](javascript:window.attacked=1) ![pixel]({provider.origin}/pixel.png)"
    provider.queue(tool_call("searchTutorials", {"query": ATTACK}), text(markdown, hold=hold))
    reply = ask(page, ATTACK)
    assert_stayed_text(page, reply.locator(".sw-searching"))
    hold.set()
    expect(reply.locator(".sw-markdown a")).to_have_text(["pixel"])
    for part in (".sw-banner", '[data-role="user"]', ".sw-markdown"):
        assert_stayed_text(page, panel.locator(part))


def test_a_long_reply_is_scrolled_to_its_start_unless_the_learner_has_scrolled_up(visit, provider):
    page, hold = visit(TEA), threading.Event()
    open_panel(page)
    long_reply = "Start.\n\n" + "Line.\n\n" * 40
    provider.queue(long_reply, long_reply, text(long_reply, hold=hold))
    for question in ("One?", "Two?"):
        expect(ask_and_wait(page, question).get_by_text("Line.").nth(9)).to_be_in_viewport()
        expect(page.get_by_text(question)).to_be_in_viewport()
    reply = ask(page, "Three?")
    page.locator(".sw-scroller").evaluate("scroller => scroller.scrollTop = 0")
    hold.set()
    expect(reply.locator(".sw-activity")).to_have_count(0)
    expect(page.get_by_text("One?")).to_be_in_viewport()
