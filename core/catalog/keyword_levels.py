from core.catalog.database import Connection


def build_keyword_indexes(connection: Connection) -> list[tuple[str, bytes]]:
    return []
