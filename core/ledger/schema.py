"""All of the ledger's tables. Each is declared in the module of the feature that writes it."""

import importlib
import pkgutil

from sqlalchemy import MetaData

import core.ledger
from core.ledger.columns import metadata


def whole_schema() -> MetaData:
    for module in pkgutil.iter_modules(core.ledger.__path__, "core.ledger."):
        importlib.import_module(module.name)
    return metadata
