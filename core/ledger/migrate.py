"""Bringing a ledger's tables up to date."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text

from core.errors import StepwiseError

if TYPE_CHECKING:
    from core.ledger.database import Ledger

MIGRATIONS = Path(__file__).with_name("migrations")


def migrate(ledger: "Ledger") -> None:
    # Files are named after their revision, so the usual case needs no import of Alembic.
    known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    with ledger.read() as connection:
        revision = _revision(connection)
    if revision == known[-1]:
        return
    if revision and revision not in known:
        raise StepwiseError(f"The ledger is at revision {revision}, from a newer Stepwise; upgrade this one.")

    from alembic import command
    from alembic.config import Config

    with ledger.write("migrate") as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision
