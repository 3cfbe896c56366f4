import importlib
import pkgutil
from typing import TYPE_CHECKING

import core.ledger
from core.ledger.columns import metadata

if TYPE_CHECKING:
    from core.ledger.database import Ledger


def migrate(ledger: "Ledger") -> None:
    for module in pkgutil.iter_modules(core.ledger.__path__, "core.ledger."):
        importlib.import_module(module.name)
    with ledger.write("migrate") as connection:
        metadata.create_all(connection)
