import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.chat.talk import QUESTION, ask, chat_calls, post, tool_results
from tests.support.provider import tool_calls
from tests.support.site import eventually


@contextmanager
def without_tables(site, *names):
    """The server's queries on them then fail, as they do when its database is down."""

    def rename(old, new):
        with site.ledger.write() as connection:
            for name in names:
                connection.exec_driver_sql(f"ALTER TABLE {old}{name} RENAME TO {new}{name}")

    rename("", "gone_")
    try:
        yield
    finally:
        rename("gone_", "")


def test_nothing_is_spent_while_requests_cannot_be_counted(site, learner, provider):
    with without_tables(site, "admissions"):
        assert post(learner).status_code == 503
    assert not provider.requests
    assert ask(learner).types[-1] == "done"


def test_a_reply_outlives_a_ledger_that_fails_under_it(site, learner, provider):
    site.set(ragEnabled=True)
    release = threading.Event()
    calls = ("searchTutorials", {"query": "git"}), ("getRelevantSteps", {"question": QUESTION})
    provider.queue(tool_calls(*calls, hold=release))
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(ask, learner)
        eventually(lambda: provider.requests)
        with without_tables(site, "progress", "chat_questions", "chat_settings", "model_calls"):
            release.set()
            assert running.result().types[-3:] == ["step-citations", "delta", "done"]
    assert tool_results(provider.requests[1])[0] == {"error": "search_failed", "hits": []}
    eventually(lambda: len(chat_calls(site, learner)) == 2)
