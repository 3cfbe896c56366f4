"""Dollars for every call and submission: one price lookup per model and day, and the rest in SQL."""

from importlib.resources import files

import pandas as pd

from core.pricing import Prices
from core.warehouse.reader import Connection


def apply_prices(draft: Connection, prices: Prices) -> None:
    called = draft.execute("SELECT DISTINCT model, created_at::DATE FROM model_calls ORDER BY ALL").fetchall()
    rates = [
        {"model": model, "day": day, **vars(rate)}
        for model, day in called
        for rate in prices.rates(model, day)
    ]
    draft.execute("DELETE FROM prices")
    if rates:
        draft.append("prices", pd.DataFrame(rates), by_name=True)
    draft.execute((files(__package__) / "costs.sql").read_text("utf-8"))
