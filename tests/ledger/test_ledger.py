import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from core.errors import StepwiseError
from core.ledger.calls import model_calls, tokens_spent_today
from core.ledger.database import Ledger, LedgerUnavailable
from core.ledger.limits import Limit, LimitReached, drop_expired_admissions, give_back, take
from core.ledger.runs import finish_run, last_run, runs, start_run
from core.ledger.settings import InvalidSettings, read_settings, update_settings
from core.ledger.snapshots import Superseded, current_snapshot, publish_snapshot
from core.models.chat import ChatRequest, ProviderError, Usage
from core.models.meter import BudgetExhausted, Meter, Purpose
from core.store import Snapshot

HOUR = timedelta(hours=1)
REQUEST = ChatRequest([{"role": "user", "content": "x" * 400}])


@pytest.fixture
def anyio_backend():
    return "asyncio"


def second_process(ledger):
    return Ledger.open(ledger.file or ledger.engine.url.render_as_string())


def test_settings_change_in_part_and_a_bad_change_changes_nothing(ledger):
    assert not read_settings(ledger).enabled
    update_settings(ledger, {"enabled": True, "bannerText": "a\0'b"})
    update_settings(ledger, {"temperature": "0.5", "maxTokens": "null"}, from_text=True)
    for wrong in ({"enabled": False, "embeddingTopK": 11}, {"enable": True}, {"bannerText": "\ud800"}):
        with pytest.raises(InvalidSettings):
            update_settings(ledger, wrong)
    settings = read_settings(ledger)
    assert (settings.enabled, settings.banner_text, settings.temperature) == (True, "a\0'b", 0.5)


def test_a_limit_admits_exactly_its_number_under_contention(ledger):
    def admitted(each):
        try:
            return bool(take(each, [Limit("wide", 30, HOUR), Limit("narrow", 5, HOUR)]))
        except LimitReached:
            return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(admitted, [ledger, second_process(ledger)] * 20)) == 5
    take(ledger, [Limit("wide", 6, HOUR)])
    with pytest.raises(LimitReached) as refusal:
        take(ledger, [Limit("wide", 6, HOUR)])
    assert 3500 < refusal.value.retry_after <= 3600


def test_admissions_slide_out_and_can_be_given_back(ledger):
    give_back(ledger, take(ledger, [Limit("one", 1, HOUR)]))
    take(ledger, [Limit("one", 1, timedelta(milliseconds=10))])
    time.sleep(0.02)
    take(ledger, [Limit("one", 1, HOUR)])
    assert drop_expired_admissions(ledger) == 1
    with pytest.raises(LimitReached):
        take(ledger, [Limit("none", 0, HOUR)])


def test_publishing_is_a_compare_and_swap(ledger):
    first, second, late = (Snapshot("catalog", version, "0") for version in "abc")
    publish_snapshot(ledger, first, replaces=None)
    publish_snapshot(ledger, second, replaces=first)
    for replaces in (None, first):
        with pytest.raises(Superseded):
            publish_snapshot(ledger, late, replaces=replaces)
    assert current_snapshot(ledger, "catalog") == second


def test_any_text_comes_back_as_it_went_in(ledger):
    text = "'\"\0\ud800\ufdd00041 日本語"
    finish_run(ledger, start_run(ledger, "test"), text)
    assert last_run(ledger).error == text


def test_a_killed_run_is_marked_by_the_next(ledger):
    start_run(ledger, "killed")
    start_run(ledger, "next")
    with ledger.read() as connection:
        assert connection.scalars(select(runs.c.status).order_by(runs.c.id)).all() == ["failed", "running"]


@pytest.mark.anyio
async def test_the_meter_records_every_outcome_and_holds_the_budget(ledger):
    meter, chat = Meter(ledger), Purpose("chat")
    async with meter.chat("m", REQUEST, chat) as reply:
        reply.usage = Usage(100, 20, cached_tokens=60)
    for accepted in (False, True):
        with pytest.raises(ProviderError):
            async with meter.chat("m", REQUEST, chat) as reply:
                reply.accepted = accepted
                raise ProviderError("failed")
    async with meter.chat("m", REQUEST, Purpose("connection-test"), daily_budget=0) as reply:
        reply.usage = Usage(1000, 1)

    with ledger.read() as connection:
        rows = connection.execute(
            select(model_calls.c["outcome", "prompt_tokens", "estimated"]).order_by(model_calls.c.id)
        ).all()
    estimate = rows[2].prompt_tokens
    assert 100 <= estimate < 120
    assert rows == [("ok", 100, False), ("error", 0, False), ("error", estimate, True), ("ok", 1000, False)]
    assert tokens_spent_today(ledger) == 120 + estimate
    meter.check_budget(121 + estimate)
    with pytest.raises(BudgetExhausted):
        meter.check_budget(120 + estimate)


def test_a_damaged_file_is_said_to_be_the_ledgers_fault(tmp_path):
    (tmp_path / "ledger.sqlite").write_text("Not a database. " * 500)
    with pytest.raises(LedgerUnavailable, match="not a database"):
        Ledger.open(tmp_path / "ledger.sqlite")


@pytest.mark.parametrize("address", ["postgresql:ledger", "mysql://127.0.0.1/ledger"])
def test_a_mistyped_address_is_refused_by_name(address):
    with pytest.raises(StepwiseError, match="ledger_url must be"):
        Ledger.open(address)
