import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import select, update

from core.ledger.columns import now
from core.ledger.questions import (
    Lookup,
    chat_questions,
    forget_old_questions,
    record_lookups,
    unanswered_questions,
)
from tests.chat.talk import TUTORIAL, ask, body, chat_calls
from tests.support.provider import stall, text
from tests.support.site import eventually


def miss(ledger, question, user="hash-1", slug=None):
    record_lookups(ledger, [Lookup(question, found=False)], user, slug)


def stored(ledger):
    with ledger.read() as connection:
        rows = connection.execute(select(chat_questions).order_by(chat_questions.c.id))
        return [(row.found, row.user_hash, row.question) for row in rows]


def test_only_a_question_that_found_nothing_keeps_its_text(ledger):
    record_lookups(ledger, [Lookup("Known", found=True), Lookup("x" * 900, found=False)], "hash-1", None)
    assert stored(ledger) == [(True, None, None), (False, "hash-1", "x" * 500)]


def test_questions_are_grouped_and_paged(ledger):
    miss(ledger, "What is Helm?", slug="b")
    miss(ledger, " what  is\nhelm", slug="a")
    miss(ledger, "WHAT IS HELM ?", user="hash-2")
    miss(ledger, "Older")
    miss(ledger, "Newer \0 Ü", slug="c")
    (helm, newer), total = unanswered_questions(ledger, limit=2, offset=0)
    assert (total, helm.count, helm.learners, helm.tutorial_slugs) == (3, 3, 2, ["a", "b"])
    assert (newer.question, newer.tutorial_slugs) == ("Newer \0 Ü", ["c"])
    assert helm.last_asked_at < newer.last_asked_at <= now()
    assert [each.question for each in unanswered_questions(ledger, limit=2, offset=2)[0]] == ["Older"]
    assert unanswered_questions(ledger, limit=2, offset=4) == ([], 3)


def test_questions_are_forgotten_after_ninety_days(ledger):
    for question, days in (("Old", 91), ("Recent", 89)):
        miss(ledger, question)
        with ledger.write() as connection:
            aged = update(chat_questions).values(created_at=now() - timedelta(days))
            connection.execute(aged.where(chat_questions.c.question == question))
    assert unanswered_questions(ledger, limit=5, offset=0)[1] == 1
    assert [forget_old_questions(ledger) for _ in range(2)] == [1, 0]
    assert stored(ledger) == [(False, None, None), (False, "hash-1", "Recent")]


def test_admins_see_what_chat_could_not_find(site, learner):
    site.set(ragEnabled=True)
    admin, question = site.client(admin=True), "Who won the 1998 World Cup?"
    ask(learner, question, page={"kind": "tutorial", "slug": TUTORIAL})
    ask(learner, question, page={"kind": "tutorial", "slug": "not-published"})
    ask(admin, question, page={"kind": "admin"})
    [item] = [item for item in admin.get("/admin/unanswered").json()["items"] if item["question"] == question]
    assert item.pop("lastAskedAt").endswith("Z")
    assert item == {"question": question, "count": 2, "learners": 1, "tutorialSlugs": [TUTORIAL]}
    assert admin.get("/admin/unanswered", params={"offset": 10**30}).status_code == 400
    assert learner.get("/admin/unanswered").status_code == 403
    assert site.client().get("/admin/unanswered").status_code == 401


def test_a_question_is_recorded_although_its_asker_left(site, learner, provider):
    site.set(ragEnabled=True)
    provider.queue(stall())
    with learner.stream("POST", "/chat/stream", json=body("How tall is a giraffe?")):
        eventually(lambda: provider.requests)
    eventually(lambda: (False, learner.user_hash, "How tall is a giraffe?") in stored(site.ledger))


def test_an_erasure_covers_a_reply_that_is_under_way(site, learner, provider):
    site.set(ragEnabled=True)
    learner.post("/api/setLearningPreferences", json={"role": "student"}).raise_for_status()
    erasure, release = {"sapId": learner.get("/auth/user").json()["id"]}, threading.Event()
    provider.queue(text("No idea.", hold=release))
    with ThreadPoolExecutor() as background:
        reply = background.submit(ask, learner, "How tall is an okapi?")
        eventually(lambda: provider.requests)
        erased = site.client(admin=True).post("/admin/anonymizeUser", json=erasure)
        release.set()
    assert (erased.status_code, reply.result().text) == (200, "No idea.")
    assert stored(site.ledger)[-1] == (False, None, None)
    assert chat_calls(site, learner) == []
