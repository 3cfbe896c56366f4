"""A site to grade against, and short ways to say what a learner, an author or the model does."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from sqlalchemy import select

from tests.support.provider import tool_call

SLUG = "git-first-commit"
CONTENT_KEY = "content-key-0123456789"
PUBLISHER = {"Authorization": f"Bearer {CONTENT_KEY}"}
SETTINGS = {
    "enabled": True,
    "validateAnswerEnabled": True,
    "codeCheckEnabled": True,
    "dailyTokenBudget": None,
    "modelName": "scripted",
}
# Spelled so that no other text shares a word with it.
MARKER = "zqxmarkerv"

_numbers = itertools.count(1)


def says(verdict="partial", summary="Close.", *, options=None, **fields):
    return tool_call("submitVerdict", {"verdict": verdict, "summary": summary, **fields}, **(options or {}))


def question(reference="the staging area", rule="text", *, step=1, id="q1", **fields):
    """A spec unlike any other, so that no verdict stored by another test serves for it."""
    spec = {"stepNumber": step, "questionId": id, "questionText": f"Question {next(_numbers)}?"}
    return spec | {"correctAnswer": reference, "ruleType": rule, "aiGrading": True} | fields


def publish(site, *specs, slug=SLUG):
    body = {"slug": slug, "specs": list(specs)}
    return post(site.anonymous, "/content/validate-answer-specs", body, PUBLISHER).raise_for_status()


def publish_code(site, reference="print('hi')", *, slug=SLUG, step=1, **fields):
    spec = {
        "slug": slug,
        "stepNumber": step,
        "goal": f"Goal {next(_numbers)}.",
        "referenceSolution": reference,
    }
    return post(
        site.anonymous, "/content/code-check-specs", {"specs": [spec | fields]}, PUBLISHER
    ).raise_for_status()


def learner(site):
    user_id = f"learner-{next(_numbers)}"
    client = site.client(user_id)
    client.user_id = user_id
    return client


def post(client, path, body, headers=None):
    """As a browser sends it: lone surrogates escaped."""
    return client.post(
        path, content=json.dumps(body), headers={"content-type": "application/json"} | (headers or {})
    )


def answer(client, text, *, slug=SLUG, step=1, id="q1"):
    body = {"tutorialSlug": slug, "stepNumber": step, "questionId": id, "submittedAnswer": text}
    return post(client, "/api/validate-answer", body)


def check(client, code, *, slug=SLUG, step=1, **fields):
    return post(
        client, "/api/codecheck", {"tutorialSlug": slug, "stepNumber": step, "submittedCode": code} | fields
    )


def ask_chat_to_check(client, provider, code, verdict, *, slug=SLUG, step=1):
    """The stream, and the tool's result as the chat model received it."""
    arguments = {"tutorialSlug": slug, "stepNumber": step, "submittedCode": code}
    provider.queue(tool_call("checkCode", arguments), *([verdict] if verdict else []))
    provider.queue(lambda request: json.dumps(request["messages"]))
    stream = post(client, "/chat/stream", {"messages": [{"role": "user", "content": "Check this."}]}).text
    return stream, json.loads(provider.requests[-1]["messages"][-1]["content"])


def together(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: call(), calls))


def rows(ledger, table, **equal):
    order = table.c.createdAt if "createdAt" in table.c else table.primary_key.columns[0]
    with ledger.read() as connection:
        return connection.execute(select(table).filter_by(**equal).order_by(order)).mappings().all()


def outcome(response):
    body = response.json()
    return response.status_code, body.get("errorReason") or body.get("error") or body["verdict"]


@contextmanager
def out_of_order(ledger, table):
    def rename(old, new):
        with ledger.write() as connection:
            connection.exec_driver_sql(f"ALTER TABLE {old} RENAME TO {new}")

    rename(table.name, "elsewhere")
    try:
        yield
    finally:
        rename("elsewhere", table.name)
