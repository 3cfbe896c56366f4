"""Chatting as a browser does, and reading what came of it."""

import json
from dataclasses import dataclass

from sqlalchemy import select

from core.ledger.calls import model_calls

QUESTION = "How do I stage a file in Git?"
OFF_TOPIC = "Which cheese melts best on a pizza?"
TUTORIAL = "git-first-commit"
STAGING_STEP = 3
RETRYABLE = {"type": "error", "retryable": True}


def body(*said, page=None):
    """The user and the assistant take turns, and the user begins."""
    roles = ("user", "assistant")
    messages = [{"role": roles[i % 2], "content": text} for i, text in enumerate(said or [QUESTION])]
    return {"messages": messages} | ({} if page is None else {"pageContext": page})


def post(client, sent=None):
    return client.post("/chat/stream", content=json.dumps(body() if sent is None else sent))


@dataclass
class Answer:
    frames: list

    @property
    def types(self):
        """With each run of deltas as one."""
        kinds = [frame["type"] for frame in self.frames]
        return [kind for i, kind in enumerate(kinds) if kind != "delta" or kinds[i - 1 : i] != ["delta"]]

    @property
    def text(self):
        return "".join(frame["content"] for frame in self.of("delta"))

    @property
    def cited(self):
        return [(hit["slug"], hit["stepNumber"]) for hit in self.of("step-citations")[0]["items"]]

    def of(self, kind):
        return [frame for frame in self.frames if frame["type"] == kind]


def ask(client, *said, page=None):
    response = post(client, body(*said, page=page))
    assert response.status_code == 200, response.text
    *events, rest = response.text.split("\n\n")
    events = [event for event in events if not event.startswith(": ping")]
    assert not rest
    assert all(event.startswith("data: ") and len(event.splitlines()) == 1 for event in events)
    return Answer([json.loads(event.removeprefix("data: ")) for event in events])


def system_prompt(request):
    assert request["messages"][0]["role"] == "system"
    return request["messages"][0]["content"]


def offered(request):
    return {tool["function"]["name"] for tool in request.get("tools") or ()}


def tool_results(request):
    return [json.loads(message["content"]) for message in request["messages"] if message["role"] == "tool"]


def chat_calls(site, client):
    """The ledger's rows for this client's model turns."""
    own = (model_calls.c.feature == "chat") & (model_calls.c.user_hash == client.user_hash)
    with site.ledger.read() as connection:
        return connection.execute(select(model_calls).where(own).order_by(model_calls.c.id)).all()
