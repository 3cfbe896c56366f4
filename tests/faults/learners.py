"""Learners who keep a site busy while something goes wrong."""

import itertools
import threading
from contextlib import contextmanager

import httpx2

from tests.support.content import BREAD, secret_question, tutorial

FEATURES = {"enabled": True, "ragEnabled": True, "validateAnswerEnabled": True}
_numbers = itertools.count()


def write_bread(source, edition=0):
    steps = BREAD | {"Note": f"This is edition {edition}."}
    return tutorial(source, "bread", steps, quiz=secret_question(1, "To develop the gluten network."))


def chat(client):
    return client.post(
        "/chat/stream", json={"messages": [{"role": "user", "content": "How do I mix the dough?"}]}
    )


def answer(client):
    text = f"Answer number {next(_numbers)}"
    body = {"tutorialSlug": "bread", "stepNumber": 1, "questionId": "validate-1", "submittedAnswer": text}
    return text, client.post("/api/validate-answer", json=body)


def works(site):
    """Whether a new learner gets a page, a cited reply and a verdict."""
    client = site.client(f"learner-{next(_numbers)}")
    try:
        reply, verdict = chat(client).text, answer(client)[1].json().get("verdict")
        page = client.get("/tutorials/bread/")
        return page.is_success and '"step-citations"' in reply and '"done"' in reply and verdict == "pass"
    finally:
        client.close()


@contextmanager
def busy(action, threads=3):
    """Repeat `action` until the block ends, and collect its results. None is a lost connection."""
    outcomes, stopping = [], threading.Event()

    def repeat():
        while not stopping.wait(0.01):
            try:
                outcomes.append(action())
            except httpx2.HTTPError:
                outcomes.append(None)

    workers = [threading.Thread(target=repeat) for _ in range(threads)]
    for worker in workers:
        worker.start()
    try:
        yield outcomes
    finally:
        stopping.set()
        for worker in workers:
            worker.join()
