"""Vector search through the snapshot's HNSW index."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from core.catalog.database import Connection, load_vss
from core.models.embedding import Vectors


def open_index(cursor: Connection, vector_count: int) -> None:
    load_vss(cursor)
    # A larger graph needs a wider beam to return 98% of what an exact search would.
    cursor.execute(f"SET GLOBAL hnsw_ef_search = {min(max(vector_count // 60, 200), 1_000)}")


def nearest_query(vector: Vectors, limit: int) -> str:
    # DuckDB uses the index for exactly this shape: a join, a filter or a second sort key makes it scan.
    # The vector is inlined because binding any parameter makes DuckDB import pandas.
    numbers = msgspec.json.encode(vector.astype(np.float64).round(5).tolist()).decode()
    distance = f"array_cosine_distance(embedding, '{numbers}'::FLOAT[{len(vector)}])"
    return f"SELECT id FROM vectors ORDER BY {distance} LIMIT {limit}"


def nearest_live(
    cursor: Connection, vector: Vectors, count: int, live: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """The ids of `count` near vectors that chunks still use. Orphans make it look further."""
    limit = count
    while True:
        ids = np.array(cursor.execute(nearest_query(vector, limit)).fetchall(), np.int64).ravel()
        kept: NDArray[np.int64] = ids[live[ids]]
        if len(kept) >= count * 0.75 or limit >= len(live):
            return kept
        limit *= 4
