"""Following the ledger's current catalog, for a process that outlives publishes."""

import logging
import threading

from core.catalog.reader import Catalog
from core.errors import StepwiseError
from core.home import Home
from core.ledger.snapshots import current_snapshot

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
RETRY_SECONDS = 1.0


class CatalogWatcher:
    """`current` is None until a catalog loads. One that fails to load leaves the last one serving."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="catalog-watcher", daemon=True)
        self.current: Catalog | None = None
        self.trouble: str | None = None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def refresh(self) -> None:
        snapshot, old = current_snapshot(self._home.ledger, "catalog"), self.current
        if snapshot is None or (old and old.snapshot == snapshot):
            return
        catalog = Catalog(self._home, snapshot)
        catalog.warm_up()
        self.current = catalog
        log.info("Serving catalog %s with %d tutorials.", catalog.version, len(catalog.tutorials))
        self._home.store.drop_copies("catalog", keep=snapshot.name)

    def _follow(self) -> None:
        while True:
            try:
                self.refresh()
                self.trouble = None
            except Exception as error:  # Whatever went wrong, the next publish may mend it.
                if str(error) != self.trouble:
                    log.error("%s", error, exc_info=not isinstance(error, StepwiseError | OSError))
                self.trouble = str(error)
            if self._stopping.wait(RETRY_SECONDS if self.trouble else POLL_SECONDS):
                return
