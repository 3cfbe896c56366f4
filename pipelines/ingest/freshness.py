"""Telling that nothing has changed, without loading Dagster, DuckDB or SQLAlchemy."""

import hashlib
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from core.home import Home
from core.models.embedding import EmbeddingModel
from core.settings import ChatSettings
from core.source import Source
from core.store import Snapshot, UnreadableFile
from pipelines.ingest.report import Receipt, Report
from pipelines.sources.fetch import UNREACHABLE, SourceUnreachable, revision

# One statement, so that it is one consistent view on either database.
_STATE = """
    SELECT 'source', options, NULL, NULL FROM sources
    UNION ALL SELECT 'settings', changes, NULL, NULL FROM chat_settings
    UNION ALL SELECT 'snapshot', receipt, version, checksum FROM snapshots WHERE kind = 'catalog'
"""
_CODE_THAT_SHAPES_CATALOGS = (
    "parsers",
    "core/catalog",
    "core/learning",
    "pipelines/ingest",
    "pipelines/sources",
    "pipelines/graph",
)


@dataclass
class State:
    """What the ledger says an ingest should do, and what the last one did."""

    sources: list[Source]
    model: EmbeddingModel
    snapshot: Snapshot | None = None
    receipt: Receipt | None = None


def read_state(home: Home) -> State:
    state = State([], EmbeddingModel())
    for kind, text, version, checksum in _state_rows(home):
        if kind == "source":
            state.sources.append(msgspec.json.decode(text, type=Source))
        elif kind == "settings":
            state.model = msgspec.json.decode(text, type=ChatSettings).embedding
        else:
            state.snapshot = Snapshot("catalog", version, checksum)
            state.receipt = msgspec.json.decode(text, type=Receipt)
    state.sources.sort(key=lambda source: source.name.lower())
    return state


def _state_rows(home: Home) -> list[Any]:
    if not home.config.ledger_url:
        try:
            with closing(sqlite3.connect(f"{home.ledger_file.as_uri()}?mode=rw", uri=True)) as connection:
                return connection.execute(_STATE).fetchall()
        except sqlite3.Error:
            pass  # Opening the ledger properly creates it, migrates it or says what is wrong.
    with home.ledger.read() as ledger:
        return list(ledger.exec_driver_sql(_STATE))


@cache
def code_digest() -> str:
    """Stands for the product's version, and also tells apart two installs from git of one version."""
    root = Path(__file__).parents[2]
    files = sorted(path for folder in _CODE_THAT_SHAPES_CATALOGS for path in (root / folder).glob("*.*"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def fingerprint(home: Home, state: State, revisions: Mapping[str, str]) -> str:
    shaping = [
        code_digest(),
        home.config.answers,
        home.config.storage_url,
        state.model,
        state.sources,
        revisions,
    ]
    return hashlib.sha256(msgspec.json.encode(shaping, order="sorted")).hexdigest()


def current_fingerprint(home: Home, state: State) -> str:
    revisions = {}
    for source in state.sources:
        try:
            revisions[source.name] = revision(source, home.path)
        except SourceUnreachable:
            revisions[source.name] = UNREACHABLE
    return fingerprint(home, state, revisions)


def is_whole(home: Home, snapshot: Snapshot) -> bool:
    try:
        home.store.fetch(snapshot.name, snapshot.checksum)
    except UnreadableFile:
        return False
    return True


def report_if_unchanged(home: Home) -> Report | None:
    state = read_state(home)
    if not (state.snapshot and state.receipt) or state.receipt.report.findings.failures:
        return None
    if current_fingerprint(home, state) != state.receipt.fingerprint or not is_whole(home, state.snapshot):
        return None
    last = state.receipt.report
    return Report(state.snapshot.version, last.tutorials, last.steps, 0, last.steps, 0, False, last.findings)
