"""Checks of the stores, the sources and the schedules."""

import os
import shutil
import time
from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from core.catalog.reader import Catalog
from core.errors import StepwiseError
from core.health import Check, Finding
from core.home import Home
from core.ledger.columns import now
from core.ledger.runs import last_run, newest_request
from core.ledger.snapshots import snapshots
from core.ledger.sources import list_sources
from core.warehouse.reader import NoWarehouse, open_warehouse
from pipelines.ingest.freshness import current_fingerprint, read_state
from pipelines.instance import open_instance
from pipelines.sources.fetch import SourceUnreachable, revision
from pipelines.supervisor import log_file

LOW_DISK_BYTES = 500_000_000
# The daemon writes a heartbeat every 30 seconds.
HEARTBEAT_SECONDS = 120


def _configuration(home: Home) -> Iterator[Finding]:
    _ = home.config
    if not home.path.is_dir():
        raise StepwiseError(f"There is no home at {home.path}.")
    yield Finding("ok", f"The home is {home.path}.")


def _ledger(home: Home) -> Iterator[Finding]:
    try:
        with home.ledger.write():
            _ = home.secret_key
        if home.ledger.file:
            with home.ledger.read() as connection:
                if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                    raise StepwiseError("The ledger's file is damaged.")
    except SQLAlchemyError as error:
        raise StepwiseError(f"The ledger cannot be read: {getattr(error, 'orig', error)}.") from error
    yield Finding("ok", f"The {'SQLite' if home.ledger.file else 'PostgreSQL'} ledger takes writes.")


def _storage(home: Home) -> Iterator[Finding]:
    probe = f"probes/{os.urandom(8).hex()}"
    home.store.path(probe).write_bytes(b"probe")
    try:
        home.store.put(probe)
    finally:
        home.store.keep_only("probes", ())
    free = shutil.disk_usage(home.path).free
    if free < LOW_DISK_BYTES:
        yield Finding("warning", f"Only {free / 1e6:,.0f} MB are free.", f"Make room for {home.path}.")
    else:
        yield Finding("ok", f"Published files can be written, and the disk has {free / 1e9:,.1f} GB free.")


def _sources(home: Home) -> Iterator[Finding]:
    if not (sources := list_sources(home.ledger)):
        yield Finding("failure", "There are no sources.", "Add one with `stepwise ingest SOURCE`.")
    for source in sources:
        try:
            revision(source, home.path)
            yield Finding("ok", f"{source.name} can be read.")
        except SourceUnreachable as error:
            fix = f"Restore access to it, or withdraw it with `stepwise sources remove {source.name}`."
            yield Finding("failure", str(error), fix)


def _catalog(home: Home) -> Iterator[Finding]:
    state, run = read_state(home), last_run(home.ledger)
    if run and run.status == "failed":
        yield Finding(
            "failure", f"The last run failed: {run.error}", "Mend that, then run `stepwise ingest`."
        )
    with home.ledger.read() as connection:
        moment = connection.scalar(select(snapshots.c.published_at).where(snapshots.c.kind == "catalog"))
    if not (state.receipt and moment):
        yield Finding("failure", "Nothing is published.", "Run `stepwise ingest SOURCE`.")
        return
    catalog, age = Catalog.current(home), _spoken((now() - moment).total_seconds())
    yield Finding(
        "ok", f"Catalog {catalog.version} was published {age} ago; tutorials: {len(catalog.tutorials):,}."
    )
    if current_fingerprint(home, state) != state.receipt.fingerprint:
        message = "A source, the configuration or the embedding model has changed since."
        yield Finding("warning", message, "Run `stepwise ingest`.")
    if held_back := state.receipt.report.findings.held_back:
        fix = "Mend the errors that `stepwise check SOURCE` lists."
        yield Finding("warning", f"Held back by errors: {', '.join(held_back)}.", fix)


def _warehouse(home: Home) -> Iterator[Finding]:
    try:
        with open_warehouse(home) as warehouse:
            refreshed_at, queries = warehouse.refreshed_at, warehouse.saved_queries()
    except NoWarehouse as error:
        yield Finding("warning", str(error), "Run `stepwise report`.")
        return
    yield Finding("ok", f"It was refreshed {_spoken((now() - refreshed_at).total_seconds())} ago.")
    for query in queries:
        if query.error:
            fix = "Correct its SQL, then run `stepwise report`."
            yield Finding("warning", f"The saved query {query.name} fails: {query.error}", fix)


def _schedules(home: Home) -> Iterator[Finding]:
    try:
        with open_instance(home) as instance:
            heartbeats, states = instance.get_daemon_heartbeats(), instance.all_instigator_state()
    except Exception as error:  # Dagster and each database driver raise errors of their own.
        raise StepwiseError(f"Dagster's storage cannot be opened ({type(error).__name__}).") from error
    silence = time.time() - heartbeats["SENSOR"].timestamp if "SENSOR" in heartbeats else None
    if silence is None or silence > HEARTBEAT_SECONDS:
        fix = "Run `stepwise up` instead of `serve`, or run `stepwise ingest` from a scheduler of your own."
        if request := newest_request(home.ledger):
            waited = _spoken((now() - request[1]).total_seconds())
            yield Finding("failure", f"A run was requested {waited} ago, and no daemon is running.", fix)
        else:
            yield Finding("warning", "No daemon is running, so changes are not published by themselves.", fix)
        return
    yield Finding("ok", f"The daemon reported {_spoken(silence)} ago.")
    if failing := sorted(name for name, heartbeat in heartbeats.items() if heartbeat.errors):
        yield Finding(
            "warning", f"The daemon reports errors in {', '.join(failing)}.", f"See {log_file(home)}."
        )
    if stopped := sorted(state.instigator_name for state in states if not state.is_running):
        yield Finding(
            "warning", f"Stopped: {', '.join(stopped)}.", "Start them under Automation in the Dagster UI."
        )


def _spoken(seconds: float) -> str:
    units = (("days", 86_400), ("hours", 3_600), ("minutes", 60))
    unit, size = next((each for each in units if seconds >= 2 * each[1]), ("s", 1))
    return f"{max(seconds, 0) // size:.0f} {unit}"


CHECKS = {
    "configuration": Check(
        _configuration, "Correct it, name the home with --home, or begin with `stepwise ingest SOURCE`.", True
    ),
    "ledger": Check(
        _ledger, "Check ledger_url, the database and the disk; restore a damaged file from a backup.", True
    ),
    "storage": Check(_storage, "Check storage_url, its credentials and the disk."),
    "sources": Check(_sources, "Check `stepwise sources list`."),
    "catalog": Check(_catalog, "Rebuild it with `stepwise ingest --force`."),
    "warehouse": Check(_warehouse, "Rebuild it with `stepwise report`."),
    "schedules": Check(_schedules, "Check dagster_url, and the home's dagster.yaml if there is one."),
}
