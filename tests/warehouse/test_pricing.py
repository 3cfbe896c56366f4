import random
from datetime import UTC, date, datetime, timedelta

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from core.config import load_config
from core.errors import StepwiseError
from core.home import Home
from core.ledger.calls import model_calls
from core.models.chat import Usage
from core.models.embedding import LOCAL_MODEL
from core.pricing import Prices
from tests.support.site import write_config
from tests.warehouse.rows import PRICING, ask, call, call_row, column, insert, refresh, submission

DAY = date(2026, 6, 1)
MILLION_IN = Usage(1_000_000)


def prices(tmp_path, toml=""):
    (tmp_path / "stepwise.toml").write_text(toml)
    return Prices(load_config(tmp_path / "stepwise.toml").pricing)


def test_only_the_uncached_part_of_a_prompt_costs_full_price(tmp_path):
    cost = prices(tmp_path).cost("gpt-4o", Usage(17_903, 10, 17_817), DAY)
    assert cost == pytest.approx((86 * 2.5 + 17_817 * 1.25 + 10 * 10) / 1e6)


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        (" GPT-4o-mini-2024-07-18", 0.15),
        ("openai/gpt-4o-mini", 0.15),
        ("text-embedding-3-small", 0.02),
        ("anthropic--claude-4.6-sonnet", 3),
        (LOCAL_MODEL, 0),
        ("house-model", None),
        ("deepseek-r1:7b", None),
        ("whisper-1", None),
        ("", None),
    ],
)
def test_models_are_found_under_the_names_that_providers_give_them(tmp_path, model, dollars):
    assert prices(tmp_path).cost(model, MILLION_IN, DAY) == pytest.approx(dollars)


def test_a_call_that_used_no_tokens_is_free_whatever_its_model(tmp_path):
    assert prices(tmp_path).cost("mistyped", Usage(), DAY) == 0


def test_aliases_and_dated_prices_come_before_the_list(tmp_path):
    configured = prices(
        tmp_path,
        """
        [pricing.aliases]
        Prod-East = "gpt-4o"
        [[pricing.models."gpt-4o"]]
        since = 2026-07-01
        input = 1
        output = 1
        [[pricing.models."gpt-4o"]]
        since = 2026-06-02
        input = 2
        output = 2
        """,
    )
    days = (DAY, date(2026, 6, 2), date(2026, 7, 1))
    assert [configured.cost("prod-east", MILLION_IN, day) for day in days] == pytest.approx([2.5, 2, 1])


@pytest.mark.parametrize("price", ["input = -1, output = 1", "input = 1", "input = nan, output = 1"])
def test_a_bad_price_is_refused(tmp_path, price):
    with pytest.raises(StepwiseError, match=r"pricing\.models"):
        prices(tmp_path, f"pricing.models.own = {{{price}}}")


def test_the_warehouse_prices_every_listed_model_as_genai_prices_does(home):
    chance, rows, expected = random.Random(5), [], []
    makers = ("openai", "anthropic", "google", "deepseek", "mistral", "x-ai", "perplexity")
    listed = [(p, model) for p in get_snapshot().providers if p.id in makers for model in p.models]
    for provider, model in listed:
        if provider.find_model(model.id) is not model or ":" in model.id:
            continue
        for prompt in (1_000, 128_000, 128_001, 200_000, 200_001, 272_001):
            moment = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=30 * chance.randrange(36_000))
            if model.get_prices(moment).input_mtok is None:
                continue
            name = f"{provider.id}/{model.id}"
            rows.append(call_row(prompt, 70, 300, cache_write_tokens=200, model=name, created_at=moment))
            usage = genai_prices.Usage(
                input_tokens=prompt, output_tokens=70, cache_read_tokens=300, cache_write_tokens=200
            )
            expected.append(
                float(model.calc_price(usage, provider, genai_request_timestamp=moment).total_price)
            )
    insert(home, model_calls, *rows)
    refresh(home)
    assert len(expected) > 1_000
    assert column(home, "SELECT cost_usd FROM model_calls ORDER BY id") == pytest.approx(expected, abs=1e-11)


def test_an_off_peak_price_ends_on_the_minute(home):
    peak = datetime(2025, 3, 1, 0, 30, tzinfo=UTC)
    for moment in (peak - timedelta(microseconds=1), peak, peak + timedelta(hours=23, minutes=29)):
        call(home, 1_000_000, 0, model="deepseek-chat", created_at=moment)
    refresh(home)
    assert column(home, "SELECT cost_usd FROM model_calls ORDER BY id") == [0.135, 0.27, 0.135]


def test_a_changed_price_reaches_rows_that_were_loaded_before(home):
    submission(home, 1_000, 100, 500)
    costs = "SELECT c.cost_usd, s.cost_usd, d.cost_usd FROM model_calls c, submissions s, daily_spend d"
    for config, dollars in (({}, None), ({"pricing": PRICING}, 0.00075), ({}, None)):
        refresh(Home(write_config(home.path, **config)))
        assert ask(home, costs) == [(dollars,) * 3]
