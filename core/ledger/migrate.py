import os
from typing import TYPE_CHECKING

from core.ledger.keys import keys
from core.ledger.schema import whole_schema

if TYPE_CHECKING:
    from core.ledger.database import Ledger


def migrate(ledger: "Ledger") -> None:
    with ledger.write("migrate") as connection:
        whole_schema().create_all(connection)
        connection.execute(
            ledger.insert(keys).values(name="user_hash", value=os.urandom(32).hex()).on_conflict_do_nothing()
        )
