import runpy
from datetime import timedelta

import dagster as dg
import pytest

from core.home import Home
from core.ledger.columns import now
from core.warehouse.reader import open_warehouse
from pipelines.defs.failures import run_failed
from pipelines.defs.resources import ALERTED_TAG
from pipelines.defs.warehouse import WAREHOUSE_JOB, run_refresh, warehouse_assets
from pipelines.warehouse import ledger_copy
from pipelines.warehouse.checks import CHECKS
from pipelines.warehouse.saved import find_saved_queries
from tests.support.loopback import LoopbackServer
from tests.support.site import write_config
from tests.warehouse.rows import PRICING, ask, call, days_ago, refresh, submission, team_query


def materialize(home, *tables, **options):
    selection = dg.AssetSelection.assets(*(["warehouse", table] for table in tables)) if tables else None
    assets = [warehouse_assets(find_saved_queries(home))]
    return dg.materialize(
        assets, selection=selection, resources={"home": home}, raise_on_error=False, **options
    )


def metadata(result):
    made = (
        event.step_materialization_data.materialization for event in result.get_asset_materialization_events()
    )
    return {each.asset_key.path[-1]: {name: v.value for name, v in each.metadata.items()} for each in made}


def findings(home, name):
    refresh(home)
    with open_warehouse(home) as warehouse:
        return warehouse.records(next(check.sql for check in CHECKS if check.name == name))


def test_the_definitions_load_whatever_a_team_puts_in_its_folder(home, monkeypatch):
    for file in ("catalog.sql", "model_calls.sql", "é.sql", "è.sql", "class.sql"):
        team_query(home, file, "FROM class JOIN catalog")
    monkeypatch.setenv("STEPWISE_HOME", str(home.path))
    defs = runpy.run_module("pipelines.definitions")["defs"]
    dg.Definitions.validate_loadable(defs)
    graph, schedule = defs.resolve_asset_graph(), defs.resolve_schedule_def("hourly_warehouse")
    assert len(graph.asset_keys_for_group("team_queries")) == 5
    parents = graph.get(dg.AssetKey(["warehouse", "abandoned_steps"])).parent_keys
    assert {key.path[-1] for key in parents} == {"progress", "tutorials"}
    assert (schedule.cron_schedule, schedule.default_status.name) == ("5 * * * *", "RUNNING")
    assert defs.resolve_sensor_def("run_failed").default_status.name == "RUNNING"
    assert defs.resolve_job_def(WAREHOUSE_JOB).executor_def.name == "in_process"


def test_a_run_publishes_once_with_previews_and_totals_while_a_broken_query_fails(home):
    home = Home(write_config(home.path, pricing=PRICING))
    call(home, 1_000, 100, user_hash="feedface")
    call(home, 5, 0, model="![x](y)|")
    team_query(home, "broken.sql", "SELECT nothing")
    team_query(
        home, "users.sql", "-- totals: Calls, gone, m\nSELECT user_hash, 2 AS calls, model m FROM model_calls"
    )
    result = materialize(home)
    shown = metadata(result)
    assert not result.success
    assert {query.table for query in find_saved_queries(home)} - shown.keys() == {"broken"}
    assert len(home.store.names("warehouse")) == 1
    assert [check.passed for check in result.get_asset_check_evaluations()] == [True] * 3
    spend = shown["daily_spend"]
    assert (spend["total sum_total_tokens"], spend["total known_cost_usd"]) == (1_105, 0.0012)
    assert "| priced | 1 | 0 | 1000 | 0 | 100 | 1100 | 0.0012 | 0.0012 | 0 |" in spend["preview"]
    assert r"!\[x\](y)\|" in spend["preview"]
    assert shown["users"]["total Calls"] == 4
    assert "feedface" not in str(shown)


def test_a_query_is_materialised_alone_over_what_is_loaded(home):
    call(home)
    team_query(home, "mine.sql", "SELECT count(*) FROM model_calls")
    team_query(home, "broken.sql", "SELECT nothing")
    first = materialize(home, "daily_spend")
    assert first.success
    assert metadata(first).keys() == {"daily_spend"}
    call(home)
    team_query(home, "mine.sql", "SELECT 10 * count(*) FROM model_calls")
    assert materialize(home, "mine").success
    assert ask(home, "SELECT *, (SELECT calls FROM daily_spend) FROM mine") == [(10, 1)]
    assert materialize(home, "model_calls").success
    assert ask(home, "FROM mine") == [(20,)]


def test_a_load_that_loses_a_row_fails_the_run_and_the_next_one_mends_it(home, monkeypatch):
    call(home)
    call(home)
    with monkeypatch.context() as patched:
        patched.setattr(ledger_copy, "starmap", lambda record, rows: [record(*row) for row in rows[1:]])
        outcome = run_refresh(home)
    assert "totals_match_ledger" in outcome.failure
    assert outcome.warnings == [
        "The table model_calls does not add up to the ledger's 2 rows and their tokens."
    ]
    assert run_refresh(home).failure is None


@pytest.mark.parametrize(
    ("model", "usual", "today", "spikes"),
    [
        ("priced", 1_000_000, 3_000_000, False),
        ("priced", 1_000_000, 3_100_000, True),
        ("priced", 1_000, 900_000, False),
        ("unpriced", 1_000_000, 3_100_000, True),
        ("priced", None, 9_000_000, False),
    ],
)
def test_a_spend_spike_is_measured_against_the_week_before(home, model, usual, today, spikes):
    home = Home(write_config(home.path, pricing=PRICING))
    for days in range(1, 8) if usual else ():
        call(home, usual, 0, model=model, created_at=days_ago(days))
    call(home, today, 0, model=model)
    assert len(findings(home, "no_spend_spike")) == spikes


def test_warnings_name_the_cause_and_do_not_fail_the_run(home):
    refused = {"verdict": "error", "error_reason": "wrong_question_type"}
    for step, hours in ((1, 1), (1, 2), (1, 23), (2, 1), (2, 2), (2, 25)):
        submission(home, step_number=step, created_at=now() - timedelta(hours=hours), **refused)
    call(home, 100_000, 0, model="gpt-4o", created_at=days_ago(2))
    call(home, 2_000_000, 0, model="gpt-4o")
    outcome = run_refresh(home)
    assert outcome.failure is None
    spike, refusals = outcome.warnings
    assert "$5.00 and 0 unpriced tokens, against a usual $0.25" in spike
    assert refusals.startswith("Step 1 of git")
    assert "Step 2" not in refusals


class Webhook(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.alerts = []

    async def handle(self, request, connection):
        self.alerts.append(request.json)
        connection.respond(200, {})


@pytest.mark.parametrize("tags", [{}, {ALERTED_TAG: "true"}])
def test_a_failed_run_is_reported_unless_it_reported_itself(home, tags):
    team_query(home, "broken.sql", "DROP TABLE prices")
    with Webhook() as webhook, dg.instance_for_test() as instance:
        home = Home(write_config(home.path, alert_url=webhook.origin))
        result = materialize(home, "broken", instance=instance, tags=tags)
        context = dg.build_run_status_sensor_context(
            "run_failed",
            result.get_run_failure_event(),
            instance,
            result.dagster_run,
            resources={"home": home},
        )
        run_failed(context.for_run_failure())
    reason = "queries/broken.sql failed: The query must be exactly one SELECT statement."
    assert [(a["event"], a["text"].endswith(reason)) for a in webhook.alerts] == [("run_failed", True)] * (
        not tags
    )
