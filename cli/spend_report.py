"""What `stepwise report` prints."""

from collections.abc import Mapping, Sequence
from typing import Any

from cli.reporting import counted, printable
from cli.tables import print_table

Record = Mapping[str, Any]

_COUNTS = {"calls": "Calls", "promptTokens": "Input", "cachedTokens": "Cached", "completionTokens": "Output"}
_AVOIDED = {"graded": "Verdicts", "avoidedCalls": "No model", "byRule": "Rule"}
_AVOIDED |= {"byStoredVerdict": "Stored", "byOverride": "Override"}


def print_spend(overview: Record) -> None:
    period, total = f"the last {counted(overview['days'], 'day')} (UTC)", overview["total"]
    if not total["calls"]:
        print(f"No model was called in {period}.")
    else:
        print(f"Tokens and dollars in {period}\n")
        _print_sums(["feature", "model"], [*overview["byModel"], {"feature": "Total", "model": "", **total}])
        print()
        _print_sums(["day"], overview["byDay"])
    if overview["avoided"]:
        print("\nModel calls avoided\n")
        rows = [[row["feature"], *(f"{row[key]:,}" for key in _AVOIDED)] for row in overview["avoided"]]
        print_table(["Grader", *_AVOIDED.values()], rows, right=range(1, 6))
    print()
    if total["estimatedCalls"]:
        print(f"Tokens are estimated for {counted(total['estimatedCalls'], 'call')} without reported usage.")
    if unpriced := sorted({row["model"] for row in overview["byModel"] if row["unpricedCalls"]}):
        calls = f"{counted(total['unpricedCalls'], 'call')} to {printable(', '.join(unpriced))}"
        print(f"No price is known for {calls}; give one under [pricing] in stepwise.toml.")


def _print_sums(labels: Sequence[str], records: Sequence[Record]) -> None:
    rows = [
        [*(record[label] for label in labels), *(f"{record[key]:,}" for key in _COUNTS), _dollars(record)]
        for record in records
    ]
    header = [*map(str.capitalize, labels), *_COUNTS.values(), "Cost"]
    print_table(header, rows, right=range(len(labels), len(header)))


def _dollars(record: Record) -> str:
    known = record["knownCostUsd"]
    amount = "<$0.0001" if 0 < known < 0.00005 else f"${known:,.4f}"
    if not record["unpricedCalls"]:
        return amount
    return f"over {amount}" if known >= 0.00005 else "unknown"
