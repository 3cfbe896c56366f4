"""One refresh: copy the last snapshot, bring it up to date, publish it once, and export it."""

import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from core.catalog.reader import Catalog
from core.files import replacing
from core.home import Home
from core.ledger.snapshots import current_snapshot, new_version, publish_snapshot
from core.pricing import Prices
from core.store import Snapshot, UnreadableFile
from core.warehouse.reader import EXPORT_NAME, Connection, NoWarehouse, warehouse_file
from pipelines.warehouse.costs import apply_prices
from pipelines.warehouse.draft import Draft, drafting
from pipelines.warehouse.ledger_copy import Loaded, load_ledger
from pipelines.warehouse.results import run_saved_queries
from pipelines.warehouse.saved import SavedQuery

log = logging.getLogger(__name__)

_TUTORIAL_COLUMNS = ["slug", "title", "primary_tag", "tags", "level", "minutes", "step_count"]


@dataclass(frozen=True)
class Refreshed:
    """`rows_read` is by table, and empty if the ledger was not read. `errors` is by a team's file."""

    snapshot: Snapshot
    rows_read: dict[str, int]
    errors: dict[str, str]


def refresh(home: Home, queries: Sequence[SavedQuery], only: Sequence[SavedQuery] | None = None) -> Refreshed:
    """Load the ledger and run the saved `queries`, or run `only` some of them over what is already loaded."""
    with (
        home.ledger.exclusive("warehouse"),
        drafting(home.folder("warehouse").with_suffix(".draft")) as draft,
    ):
        previous = current_snapshot(home.ledger, "warehouse")
        if draft.begin(_file_if_whole(home, previous)) and only is not None:
            rows_read, errors = {}, run_saved_queries(draft, only, keep_others=True)
        else:
            loaded = _load(home, draft)
            rows_read = loaded.rows_read
            errors = run_saved_queries(draft, queries, keep_others=False)
            if loaded.erased_someone:
                draft.rewrite()
        return Refreshed(_publish(home, draft, previous), rows_read, errors)


def _file_if_whole(home: Home, snapshot: Snapshot | None) -> Path | None:
    with suppress(NoWarehouse):
        return warehouse_file(home, snapshot) if snapshot else None
    return None


def _load(home: Home, draft: Draft) -> Loaded:
    with draft.open() as connection:
        loaded = load_ledger(home.ledger, connection, draft.folder / "rows.json")
        apply_prices(connection, Prices(home.config.pricing))
        try:
            _copy_tutorials(home, connection)
        except UnreadableFile as error:  # Spend does not depend on the catalog.
            log.warning("The warehouse keeps its last list of tutorials. %s", error)
    return loaded


def _copy_tutorials(home: Home, draft: Connection) -> None:
    snapshot = current_snapshot(home.ledger, "catalog")
    query = f"SELECT {', '.join(_TUTORIAL_COLUMNS)} FROM tutorials ORDER BY slug"
    rows = Catalog(home, snapshot).rows(query) if snapshot else []
    draft.execute("DELETE FROM tutorials")
    if rows:
        draft.append("tutorials", pd.DataFrame(rows, columns=_TUTORIAL_COLUMNS))


def _publish(home: Home, draft: Draft, previous: Snapshot | None) -> Snapshot:
    version = new_version()
    path = home.store.path(Snapshot("warehouse", version, None).name)
    draft.path.chmod(0o600)
    shutil.move(draft.path, path)
    snapshot = home.store.seal("warehouse", version)
    publish_snapshot(home.ledger, snapshot, replaces=previous)
    home.store.prune(snapshot)

    export = home.path / EXPORT_NAME
    with replacing(export, mode=0o444) as scratch:
        shutil.copyfile(path, scratch)
        # DuckDB would replay an analyst's log of the old file into the new one.
        Path(f"{export}.wal").unlink(missing_ok=True)
    return snapshot
