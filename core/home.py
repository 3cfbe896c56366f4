"""The folder that holds one deployment, and the doors to its stores."""

import hmac
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from core.config import Config, load_config
from core.errors import StepwiseError
from core.files import private_folder, write_file
from core.store import Store

if TYPE_CHECKING:
    from core.ledger.database import Ledger
    from core.models.meter import Meter


class Home:
    """Opens each store on first use: a run with nothing to do must not pay for their imports."""

    def __init__(self, path: Path | str | None = None) -> None:
        self.path = Path(path or os.environ.get("STEPWISE_HOME") or "data").expanduser().resolve()

    @cached_property
    def config(self) -> Config:
        return load_config(self.path / "stepwise.toml")

    def folder(self, name: str) -> Path:
        """A folder of the home that only its owner can enter."""
        return private_folder(self.path / name)

    @property
    def ledger_file(self) -> Path:
        return self.path / "ledger" / "ledger.sqlite"

    @cached_property
    def ledger(self) -> "Ledger":
        from core.ledger.database import Ledger

        return Ledger.open(self.config.ledger_url or self.ledger_file)

    @cached_property
    def meter(self) -> "Meter":
        from core.models.meter import Meter

        return Meter(self.ledger)

    @cached_property
    def store(self) -> Store:
        return Store(self.path, self.config.storage_url)

    @cached_property
    def secret_key(self) -> str:
        """Signs cookies and CSRF tokens. Changing it signs everyone out, and loses nothing."""
        if key := os.environ.get("STEPWISE_SECRET_KEY"):
            return key
        if self.config.ledger_url:
            raise StepwiseError("Set STEPWISE_SECRET_KEY, the same on every machine that shares the ledger.")
        from filelock import FileLock

        path = self.folder("ledger") / "secret.key"
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                write_file(path, os.urandom(32).hex().encode())
        return path.read_text().strip()

    def user_hash(self, user_id: str) -> str:
        """How a user appears wherever their identity must not."""
        return hmac.digest(self._user_hash_key, user_id.encode(errors="surrogatepass"), "sha256").hex()[:32]

    @cached_property
    def _user_hash_key(self) -> bytes:
        from core.ledger.keys import user_hash_key

        return user_hash_key(self.ledger)
