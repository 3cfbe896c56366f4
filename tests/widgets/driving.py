"""What a learner does with the panel and the widgets."""

import json
from pathlib import Path

from playwright.sync_api import expect

from tests.support.provider import tool_call

SOURCE = Path(__file__).with_name("source")
TEA = "/tutorials/brew-tea/"
GIT = "/tutorials/git-first-commit/"
ATTACK = "<img src=x onerror=window.attacked=1><script>window.attacked=1</script>"
SETTINGS = {
    "enabled": True,
    "modelName": "scripted",
    "ragEnabled": True,
    "validateAnswerEnabled": True,
    "codeCheckEnabled": True,
    "branchingEnabled": True,
    "maxRequestsPerUser": 100,
    "bannerText": None,
}


def open_panel(page):
    page.locator("#joule-trigger").click()
    panel = page.locator("#joule-panel")
    expect(panel).to_be_visible()
    return panel


def ask(page, question):
    message_box(page).fill(question)
    message_box(page).press("Enter")
    return page.locator('.sw-message[data-role="assistant"]').last


def ask_and_wait(page, question):
    reply = ask(page, question)
    expect(reply.locator(".sw-activity")).to_have_count(0)
    return reply


def message_box(page):
    return page.locator("#joule-panel textarea")


def history(page):
    stored = json.loads(page.evaluate("sessionStorage.getItem('joule.history')") or "[]")
    return [(message["role"], message["content"]) for message in stored]


def sent_body(page, question="Where am I?"):
    with page.expect_request("**/chat/stream") as sent:
        ask_and_wait(page, question)
    return sent.value.post_data_json


def sign_in_through_the_form(page, user):
    page.locator("input[name=user]").fill(user)
    page.locator("input[name=user]").press("Enter")


def assert_stayed_text(page, where):
    expect(where).to_contain_text(ATTACK)
    expect(where.locator("img, script")).to_have_count(0)
    assert page.evaluate("window.attacked") is None


class Step:
    def __init__(self, page, number):
        self.element = page.locator(f'.tutorial-step[data-step="{number}"]')
        self.quiz = self.element.locator(".step-validation-mount form")
        self.code = self.element.locator(".step-codecheck-mount form")
        self.questions = self.quiz.locator("fieldset")
        self.done = self.element.locator('button[data-action="mark-done"]')
        self.quiz.or_(self.code).first.wait_for(state="attached")
        self.element.evaluate("step => step.open = true")

    def answer(self, *texts):
        for box, text in zip(self.quiz.locator("textarea").all(), texts, strict=False):
            if text is not None:
                box.fill(text)
        self.quiz.locator("[type=submit]").click()

    def submit_code(self, code):
        self.code.locator("textarea").fill(code)
        self.code.locator("[type=submit]").click()

    def expect_quiz(self, state, *statuses):
        expect(self.quiz).to_have_attribute("data-state", state)
        for index, status in enumerate(statuses):
            expect(self.questions.nth(index)).to_have_attribute("data-status", status)

    def expect_code(self, state):
        expect(self.code).to_have_attribute("data-state", state)


def verdict(name, summary="Judged.", hold=None, **fields):
    """The model's reply to whichever grader asks."""

    def reply(request):
        tool = request["tools"][0]["function"]
        lists = {"correctAspects": [], "suggestions": []}
        blanks = {key: value for key, value in lists.items() if key in tool["parameters"]["properties"]}
        return tool_call(tool["name"], blanks | {"verdict": name, "summary": summary} | fields, hold=hold)

    return reply
