"""Dropping what nothing uses any more: orphaned vectors, old snapshots and their images."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.catalog.database import Connection
from core.catalog.reader import Catalog
from core.home import Home
from core.ledger.snapshots import new_version, publish_snapshot
from core.store import Snapshot, UnreadableFile
from pipelines.ingest.freshness import read_state
from pipelines.ingest.rows import as_json
from pipelines.ingest.snapshot_file import new_file

_ORPHANS = "SELECT count(*) FILTER (hash NOT IN (SELECT vector_hash FROM chunks)), count(*) FROM vectors"
_IMAGES = "SELECT DISTINCT unnest(json_extract_string(images, '$.*.name')) FROM entries"


@dataclass(frozen=True)
class Cleaned:
    vectors: int = 0
    images: int = 0


def orphan_share(connection: Connection) -> float:
    orphans, total = connection.execute(_ORPHANS).fetchall()[0]
    return float(orphans / max(total, 1))


def compact(source: Path, target: Path, dimensions: int) -> None:
    """Rebuild rather than delete: the HNSW index only marks deleted rows, and has crashed on them."""
    with new_file(target, dimensions) as file:
        file.copy_live_rows(source)


def clean_up(home: Home) -> Cleaned:
    """Call while holding the ledger's ingest lock."""
    state, store = read_state(home), home.store
    if (current := state.snapshot) is None:
        return Cleaned()
    catalog = Catalog(home, current)
    if orphans := catalog.rows(_ORPHANS)[0][0]:
        version = new_version()
        target = store.path(Snapshot("catalog", version, None).name)
        compact(store.path(current.name), target, catalog.manifest.dimensions)
        current = store.seal("catalog", version)
        publish_snapshot(home.ledger, current, replaces=state.snapshot, receipt=as_json(state.receipt))
    store.prune(current)

    shown = {name for (name,) in catalog.rows(_IMAGES)}
    for older in store.older_snapshots(current):
        with suppress(UnreadableFile):
            shown.update(name for (name,) in Catalog(home, older).rows(_IMAGES))
    return Cleaned(orphans, store.keep_only("images", shown))
