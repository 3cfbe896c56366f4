import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.provider import http_error
from tests.support.site import ingested_home, running_site
from tests.widgets.driving import (
    ATTACK,
    SOURCE,
    TEA,
    Step,
    assert_stayed_text,
    sign_in_through_the_form,
    verdict,
)


def posted_answers(page):
    posts = []
    page.on("request", lambda sent: "validate-answer" in sent.url and posts.append(sent.post_data_json))
    return posts


def stored_pass(page, number):
    return json.loads(page.evaluate(f"localStorage.getItem('tutorial-validation-brew-tea-{number}')") or "0")


def choose(step, *labels):
    for label in labels:
        step.quiz.get_by_label(label).click()
    step.answer()


def test_choices_are_judged_separately_in_the_browser_and_open_the_gate(page, site):
    page.goto(site.url + TEA)
    step, posts = Step(page, 1), posted_answers(page)
    page.evaluate("document.addEventListener('step-validated', event => window.heard = event.detail)")
    expect(step.quiz.locator(":checked")).to_have_count(0)
    choose(step, "green_leaves", "Sencha")
    step.expect_quiz("incorrect", "pass", "fail")
    expect(step.done).to_be_disabled()
    choose(step, "Assam")
    step.expect_quiz("correct", "pass", "pass")
    expect(step.done).to_be_enabled()
    expect(step.quiz.locator(":checked:disabled")).to_have_count(3)
    expect(step.element).to_have_attribute("data-validated", "true")
    assert page.evaluate("window.heard") == {"stepNumber": 1}
    assert stored_pass(page, 1) == {"correct": True, "timestamp": pytest.approx(page.evaluate("Date.now()"))}
    assert posts == []


def test_a_stored_pass_is_repeated_on_reload_without_its_answers(page, site):
    page.goto(site.url + TEA)
    choose(Step(page, 1), "green_leaves", "Sencha", "Assam")
    page.add_init_script("document.addEventListener('step-validated', event => window.heard = event.detail)")
    page.reload()
    step = Step(page, 1)
    step.expect_quiz("correct")
    expect(step.done).to_be_enabled()
    expect(step.element).to_have_attribute("data-validated", "true")
    expect(step.quiz.locator(":checked")).to_have_count(0)
    assert page.evaluate("window.heard") == {"stepNumber": 1}
    step.quiz.get_by_role("button", name="Answer again").click()
    expect(step.quiz.get_by_role("radio").first).to_be_focused()


def test_blocked_storage_breaks_nothing(page, site):
    page.add_init_script("""for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(window, name, {get() { throw new Error("blocked") }})""")
    page.goto(site.url + TEA)
    step = Step(page, 1)
    choose(step, "green_leaves", "Sencha", "Assam")
    expect(step.done).to_be_enabled()
    expect(page.locator("#joule-trigger")).to_be_visible()


def test_either_signal_alone_enables_done(page, site):
    page.goto(site.url + TEA)
    first, second = Step(page, 1), Step(page, 2)
    page.evaluate("document.dispatchEvent(new CustomEvent('step-validated', {detail: {stepNumber: 1}}))")
    expect(first.done).to_be_enabled()
    expect(second.done).to_be_disabled()
    second.element.evaluate("step => step.dataset.validated = 'true'")
    expect(second.done).to_be_enabled()


def test_questions_show_markdown_and_keep_placeholders(page, site):
    page.goto(site.url + TEA)
    question = Step(page, 1).questions.first
    expect(question.locator("legend strong")).to_have_text("green")
    expect(question.locator("label")).to_have_text(
        ["<shelf>/<img src=x onerror=window.attacked=1>", "<shelf>/<tin_name>/green_leaves", "tins/*/black"]
    )
    expect(Step(page, 4).quiz.get_by_label("Answer the question in this step.")).to_be_visible()


def test_a_judged_answer_goes_from_pending_through_a_hint_to_a_pass(visit, provider):
    page, hold = visit(TEA), threading.Event()
    step, posts = Step(page, 2), posted_answers(page)
    expect(step.quiz).to_contain_text("stored with your account")
    provider.queue(verdict("partial", hint="What does the heat draw out?", hold=hold), verdict("pass"))
    step.answer("  It is too hot \n")
    step.expect_quiz("checking", "pending")
    step.quiz.locator("textarea").press("Control+Enter")
    hold.set()
    step.expect_quiz("partial", "partial")
    expect(step.quiz.locator(".sw-hint")).to_have_text("What does the heat draw out?")
    expect(step.quiz.locator("textarea")).to_have_value("  It is too hot \n")
    expect(step.done).to_be_disabled()
    step.answer("Heat draws out bitterness")
    step.expect_quiz("correct", "pass")
    expect(step.quiz.locator("textarea")).not_to_be_editable()
    assert [post["submittedAnswer"] for post in posts] == ["It is too hot", "Heat draws out bitterness"]
    with page.expect_response("**/api/completeStep") as completed:
        step.done.click()
    assert completed.value.ok


def test_a_failure_without_a_hint_is_incorrect(visit, provider):
    step = Step(visit(TEA), 2)
    provider.queue(verdict("fail"))
    step.answer("No idea")
    step.expect_quiz("incorrect", "fail")


def test_only_what_is_left_is_posted_and_never_after_a_local_failure(visit, provider):
    page = visit(TEA)
    step, posts = Step(page, 3), posted_answers(page)
    step.answer("the cup", "It keeps the heat", "three")
    step.expect_quiz("incorrect", "fail", "pending", "pending")
    provider.queue(verdict("pass"))
    step.answer(" THE  tea pot", None, " ")
    step.expect_quiz("partial", "pass", "pass", "fail")
    expect(step.questions.last).to_contain_text("Write an answer first.")
    step.answer(None, None, "three")
    step.expect_quiz("correct", "pass", "pass", "pass")
    assert [post["questionId"] for post in posts] == ["validate-3-2", "validate-3-3"]


@pytest.mark.parametrize("cause", ["switched off", "failing"])
def test_without_a_grader_done_is_released_and_nothing_is_stored(visit, site, provider, cause):
    site.set(validateAnswerEnabled=cause != "switched off")
    provider.default = http_error(400)
    page = visit(TEA)
    step, posts = Step(page, 3), posted_answers(page)
    step.answer("the teapot", "So it stays warm", "three")
    step.expect_quiz("disabled", "pass", "error", "pending")
    expect(step.quiz.get_by_role("status")).to_contain_text("temporarily unavailable")
    expect(step.done).to_be_enabled()
    assert len(posts) == 1
    assert not stored_pass(page, 3)
    # The server still wants the question that a rule can grade, so a retry has to reach it.
    step.answer()
    step.expect_quiz("disabled", "pass", "error", "pass")
    with page.expect_response("**/api/completeStep") as completed:
        step.done.click()
    assert completed.value.ok


def test_the_rate_limit_the_network_and_a_long_answer_are_never_shown_as_wrong(visit, provider):
    page = visit(TEA)
    step = Step(page, 2)

    def expect_error(answer, message):
        step.answer(answer)
        expect(step.quiz.get_by_role("status")).to_contain_text(re.compile(message))
        step.expect_quiz("error", "error")
        expect(step.done).to_be_disabled()

    expect_error("語" * 2000, "too long")
    page.context.set_offline(True)
    expect_error("Offline", "Check your network")
    page.context.set_offline(False)
    page.route("**/api/validate-answer", lambda route: route.fulfill(status=500), times=1)
    expect_error("Broken", "Something went wrong")
    provider.default = verdict("fail")
    for attempt in range(5):
        step.answer(f"Guess {attempt}")
        step.expect_quiz("incorrect")
    expect_error("One more", r"Too many attempts.*in \d minutes")


def test_signing_in_keeps_what_was_typed(page, site, user, provider):
    page.goto(site.url + TEA)
    step = Step(page, 3)
    step.answer("the teapot", "Cold china cools it", "three")
    step.quiz.get_by_role("button", name="Sign in").click()
    sign_in_through_the_form(page, user)
    expect(step.quiz.locator("textarea").nth(1)).to_have_value("Cold china cools it")
    provider.queue(verdict("pass"))
    step.answer()
    step.expect_quiz("correct")


def test_script_in_an_answer_and_in_feedback_stays_text(visit, provider):
    page = visit(TEA)
    step, code_step = Step(page, 2), Step(page, 4)
    provider.queue(verdict("fail", ATTACK, hint=ATTACK))
    provider.queue(verdict("partial", ATTACK, correctAspects=[ATTACK], suggestions=[ATTACK]))
    step.answer(ATTACK)
    assert_stayed_text(page, step.quiz.locator(".sw-hint"))
    assert_stayed_text(page, step.quiz)
    code_step.submit_code(ATTACK)
    assert_stayed_text(page, code_step.code)
    expect(step.quiz.locator("textarea")).to_have_value(ATTACK)


def test_a_flagged_verdict_that_an_admin_overturns_becomes_a_pass(visit, site, provider, user):
    page, admin = visit(TEA), site.client(admin=True)
    step = Step(page, 2)
    provider.queue(verdict("fail"))
    step.answer("It would scald the leaves")
    step.quiz.get_by_role("button", name="Ask for a review").click()
    expect(step.quiz).to_contain_text("Flagged for review")
    [flagged] = admin.get("/admin/submissions", params={"flagged": True, "user": user}).json()["submissions"]
    admin.post(f"/admin/submissions/{flagged['ID']}/override", json={"verdict": "pass"}).raise_for_status()
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    step.expect_quiz("correct", "pass")
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(Step(page, 2).done).to_be_enabled()


def test_a_step_with_a_question_and_a_code_check_needs_both(visit, provider):
    page = visit(TEA)
    step = Step(page, 4)
    page.evaluate(
        "heard = []; document.addEventListener('tutorial:codecheck-verdict', e => heard.push(e.detail))"
    )
    step.answer("180")
    step.expect_quiz("correct")
    step.submit_code(" \n")
    expect(step.code).to_contain_text("Write or paste your code first.")
    provider.queue(verdict("fail"), verdict("partial", suggestions=["Hand it back."]), verdict("pass"))
    for code, state in [("pass", "incorrect"), ("def seconds(m): m * 60", "partial")]:
        step.submit_code(code)
        step.expect_code(state)
        expect(step.done).to_be_disabled()
    expect(step.code.get_by_role("status").get_by_role("listitem")).to_have_text(["Hand it back."])
    step.submit_code("def seconds(m): return 60 * m")
    step.expect_code("correct")
    expect(step.done).to_be_enabled()
    assert page.evaluate("heard") == [
        {"slug": "brew-tea", "stepNumber": 4, "verdict": name} for name in ("fail", "partial", "pass")
    ]
    page.reload()
    expect(Step(page, 4).done).to_be_enabled()


def test_an_unavailable_code_check_releases_only_its_own_half_of_the_gate(visit, site):
    site.set(codeCheckEnabled=False)
    page = visit(TEA)
    step = Step(page, 4)
    step.submit_code("def seconds(m): ...")
    step.expect_code("disabled")
    expect(step.done).to_be_disabled()
    step.answer("180")
    expect(step.done).to_be_enabled()
    page.reload()
    expect(Step(page, 4).done).to_be_disabled()


def test_with_answers_on_the_server_choices_are_graded_there(page, tmp_path):
    with running_site(ingested_home(tmp_path, SOURCE, answers="server")) as site:
        page.goto(f"{site.url}/login?user=learner-1&returnTo={TEA}")
        step, posts = Step(page, 1), posted_answers(page)
        assert "correctAnswer" not in page.content()
        choose(step, "green_leaves", "Sencha")
        step.expect_quiz("incorrect", "pass", "fail")
        choose(step, "Assam")
        step.expect_quiz("correct", "pass", "pass")
    answers = [post["submittedAnswer"] for post in posts]
    assert answers == ["<shelf>/<tin_name>/green_leaves", "Sencha", "Sencha\nAssam"]
