"""Text in DuckDB statements, for the places that take no parameter."""


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(text: object) -> str:
    """For the few statements, such as ATTACH and COMMENT, that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"
