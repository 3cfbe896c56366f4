"""Saved queries: one `.sql` file each, described by its leading comment."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from core.home import Home

SCHEMA = Path(__file__).with_name("schema.sql").read_text("utf-8")
BASE_TABLES = dict(re.findall(r"COMMENT ON TABLE (\w+) IS '(.+)';", SCHEMA.replace("''", "'")))
MOST_BYTES = 100_000

# These mean the same in every query, so no file needs to explain them.
COMMON_COLUMNS = {
    "day": "The UTC day.",
    "sum_prompt_tokens": "Input tokens, cached ones included.",
    "sum_completion_tokens": "Output tokens.",
    "sum_total_tokens": "Input plus output tokens.",
    "cost_usd": "Dollars; NULL if any part has no known price.",
    "known_cost_usd": "Dollars for the part whose price is known.",
    "unpriced_calls": "Model calls whose price is unknown.",
}

_TABLE_NAME = re.compile(r"[a-z][a-z0-9_]{0,62}")
_LABELLED = re.compile(r"(name|totals|column (\w+)) ?:(.*)", re.IGNORECASE)
_READ_TABLE = re.compile(r'--.*|\b(?:from|join|pivot|unpivot)\s+"?(\w+)', re.IGNORECASE)


@dataclass(frozen=True)
class SavedQuery:
    """With a `fault` it cannot run. It has no `table` if the fault is its file's name."""

    file: str
    table: str | None
    built_in: bool
    name: str
    description: str = ""
    sql: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    totals: tuple[str, ...] = ()
    fault: str | None = None

    @property
    def reads(self) -> set[str]:
        return {name.lower() for name in _READ_TABLE.findall(self.sql)} - {"", self.table}

    def column_comment(self, column: str) -> str:
        return (COMMON_COLUMNS | self.columns).get(column.lower(), f"See {self.file}.")


def find_saved_queries(home: Home) -> list[SavedQuery]:
    """The built-in ones, then the team's. Whatever is wrong with a file is its query's `fault` alone."""
    queries: list[SavedQuery] = []
    for folder, built_in in ((Path(__file__).with_name("queries"), True), (home.path / "queries", False)):
        # Editors and macOS leave hidden companions beside the real files.
        for path in sorted(folder.glob("[!.]*.[sS][qQ][lL]")):
            queries.append(_read(path, built_in, {*BASE_TABLES, *(query.table for query in queries)}))
    return queries


def _read(path: Path, built_in: bool, taken: Collection[str | None]) -> SavedQuery:
    file = path.name.encode(errors="replace").decode()
    table = re.sub(r"[ -]+", "_", path.stem.strip().lower())
    if not _TABLE_NAME.fullmatch(table):
        rule = "start with a letter and have at most 63 letters, digits, hyphens or underscores"
        return SavedQuery(file, None, built_in, file, fault=f"The file's name must {rule}.")
    if table in taken:
        return SavedQuery(
            file, None, built_in, file, fault=f"There is already a table {table}; rename the file."
        )
    query = SavedQuery(file, table, built_in, table, f"The result of {file}.")
    try:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            return replace(query, fault=f"It must be a file of at most {MOST_BYTES:,} bytes.")
        sql = path.read_text("utf-8-sig")
    except OSError as error:
        return replace(query, fault=f"The file cannot be read: {error.strerror}.")
    except UnicodeError:
        sql = "\0"
    return replace(query, fault="The file must be saved as UTF-8.") if "\0" in sql else described(query, sql)


def described(query: SavedQuery, sql: str) -> SavedQuery:
    """Read `name:`, `totals:` and `column x:` lines from the leading comment; the rest describes a row."""
    lines = takewhile(lambda line: not line or line.startswith("--"), map(str.strip, sql.split("\n")))
    labels, columns, prose = {}, {}, []
    for line in (" ".join(line.lstrip("-").split()) for line in lines):
        if not (labelled := _LABELLED.fullmatch(line)):
            prose += line.split()
        elif labelled[2]:
            columns[labelled[2].lower()] = labelled[3].strip()
        else:
            labels[labelled[1].lower()] = labelled[3].strip()
    return replace(
        query,
        name=labels.get("name") or query.name,
        description=" ".join(prose) or query.description,
        sql=sql.strip(),
        columns=columns,
        totals=tuple(re.findall(r"\w+", labels.get("totals", ""))),
    )
