import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import dagster as dg
import pytest

from core.ledger.runs import last_run, newest_request, request_run
from pipelines.defs.ingest import ingest_definitions, run_requested, sources_changed
from pipelines.ingest.run import ingest
from pipelines.instance import open_instance
from tests.support.content import BICYCLE, tutorial
from tests.support.site import write_config


def run_alone(publish, selection):
    definitions = ingest_definitions(publish.home)
    job = dg.define_asset_job("alone", selection).resolve(
        definitions.resolve_asset_graph(), resource_defs=definitions.resources
    )
    return job.execute_in_process()


def tick(sensor, publish):
    with (
        dg.instance_for_test() as instance,
        dg.build_sensor_context(instance, resources={"home": publish.home}) as context,
    ):
        return sensor(context)


def test_everything_is_described_and_on_by_default(publish):
    definitions = ingest_definitions(publish.home)
    assert all(spec.description for spec in definitions.resolve_all_asset_specs())
    assert [(each.cron_schedule, each.default_status.value) for each in definitions.schedules] == [
        ("17 * * * *", "RUNNING"),
        ("30 3 * * *", "RUNNING"),
    ]
    assert {sensor.default_status.value for sensor in definitions.sensors} == {"RUNNING"}
    with open_instance(publish.home) as instance:
        assert not instance.telemetry_enabled


def test_each_asset_runs_alone_and_only_the_catalog_publishes(publish, source):
    publish(source)
    tutorial(source, "tea", BICYCLE)
    keys = ingest_definitions(publish.home).resolve_all_asset_keys()
    for key in sorted(keys, key=lambda key: key.path == ["catalog"]):
        assert "tea" not in publish.catalog.tutorials
        result = run_alone(publish, dg.AssetSelection.assets(key))
        assert [event.asset_key for event in result.get_asset_materialization_events()] == [key]
    assert "tea" in publish.catalog.tutorials


def test_the_drift_check_sees_unpublished_changes(publish, source):
    def outcomes():
        result = run_alone(publish, dg.AssetSelection.checks_for_assets("catalog"))
        return {check.check_name: check.passed for check in result.get_asset_check_evaluations()}

    publish(source)
    assert outcomes() == {"coverage": True, "drift": True, "sources_read": True}
    tutorial(source, "bread", BICYCLE)
    assert outcomes() == {"coverage": True, "drift": False, "sources_read": True}


def test_a_check_run_alone_is_not_recorded_as_a_failed_ingest(publish, source):
    publish(source)
    job = ingest_definitions(publish.home).resolve_job_def("ingest")
    drift = dg.AssetCheckKey(dg.AssetKey("catalog"), "drift")
    assert job.get_subset(asset_selection=set(), asset_check_selection={drift}).execute_in_process().success
    assert last_run(publish.home.ledger) is None


def test_the_sensor_asks_for_one_run_per_change(publish, source):
    publish(source)
    assert isinstance(tick(sources_changed, publish), dg.SkipReason)
    tutorial(source, "tea", BICYCLE)
    first = tick(sources_changed, publish).run_key
    assert tick(sources_changed, publish).run_key == first
    tutorial(source, "coffee", BICYCLE)
    assert tick(sources_changed, publish).run_key != first


def test_a_run_answers_all_waiting_requests(publish, source):
    publish(source)
    assert isinstance(tick(run_requested, publish), dg.SkipReason)
    for initiator in ("publisher", "admin"):
        request_run(publish.home.ledger, initiator)
    assert tick(run_requested, publish).tags["stepwise/initiator"] == "admin"
    ingest(publish.home, force=True)
    assert newest_request(publish.home.ledger) is None
    assert last_run(publish.home.ledger).status == "succeeded"


@pytest.fixture
def alerts(publish):
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write_config(publish.path, alert_url=f"http://127.0.0.1:{server.server_port}/hook")
        yield received
        server.shutdown()


def test_a_held_back_tutorial_alerts_once_and_a_failed_run_alerts(publish, source, alerts):
    publish(source)
    tutorial(source, "bread", BICYCLE, front="tags: [unclosed")
    ingest(publish.home)
    ingest(publish.home, force=True)
    source.rename(source.with_name("moved"))
    ingest(publish.home)
    assert [alert["event"] for alert in alerts] == ["held_back", "run_failed"]
    assert "bread.md" in alerts[0]["text"]
