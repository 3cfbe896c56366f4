"""Embedding the chunks that have no vector yet."""

import sqlite3
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from core.catalog.token_match import token_signs
from core.errors import StepwiseError
from core.home import Home
from core.models.embedding import EmbeddingModel, open_embedder
from core.models.meter import Purpose

Progress = Callable[[int, int], None]


class StoredVector(NamedTuple):
    embedding: bytes
    token_signs: bytes

    @property
    def dimensions(self) -> int:
        return len(self.embedding) // 4


@dataclass(frozen=True)
class NewVectors:
    """Vectors that the published snapshot lacks. `embedded` names those that this run paid for."""

    by_hash: dict[str, StoredVector]
    embedded: frozenset[str]


def embed_missing(
    home: Home, model: EmbeddingModel, texts: Mapping[str, str], progress: Progress
) -> NewVectors:
    """`texts` are keyed by vector hash. Each batch is saved as it finishes, in case the run fails."""
    if not texts:
        return NewVectors({}, frozenset())
    try:
        with closing(_open_unpublished(home)) as saved:
            rows = saved.execute(
                "SELECT hash, embedding, token_signs FROM vectors WHERE model = ?", [repr(model)]
            )
            vectors = {key: StoredVector(*blobs) for key, *blobs in rows if key in texts}
            missing = {text: key for key, text in texts.items() if key not in vectors}
            if missing:
                vectors |= _embed(home, model, missing, saved, progress)
    except sqlite3.OperationalError as error:
        raise StepwiseError(f"New vectors cannot be saved in {home.path}: {error}.") from error
    return NewVectors(vectors, frozenset(missing.values()))


def forget_unpublished(home: Home) -> None:
    for path in home.folder("cache").glob("vectors.sqlite*"):
        path.unlink()


def _embed(
    home: Home, model: EmbeddingModel, hashes: dict[str, str], saved: sqlite3.Connection, progress: Progress
) -> dict[str, StoredVector]:
    embedder, meter = open_embedder(home, model), home.meter

    def embed_batch(texts: list[str]) -> dict[str, StoredVector]:
        # Reduced here, or each future would hold its token vectors, thirty times the size, to the end.
        embeddings = meter.embed(embedder, texts, Purpose("embedding"))
        return {
            hashes[text]: StoredVector(embedding.vector.tobytes(), token_signs(embedding))
            for text, embedding in zip(texts, embeddings, strict=True)
        }

    vectors: dict[str, StoredVector] = {}
    failure: BaseException | None = None
    progress(0, len(hashes))
    pool = ThreadPoolExecutor(embedder.concurrency)
    try:
        batches = [pool.submit(embed_batch, batch) for batch in embedder.batches(list(hashes))]
        # After a failure, the batches under way are still waited for: they are paid for.
        for future in as_completed(batches):
            if future.cancelled():
                continue
            if error := future.exception():
                failure = failure or error
                for waiting in batches:
                    waiting.cancel()
                continue
            finished = future.result()
            with saved:
                rows = [(repr(model), key, *vector) for key, vector in finished.items()]
                saved.executemany("INSERT INTO vectors VALUES (?, ?, ?, ?)", rows)
            vectors |= finished
            progress(len(vectors), len(hashes))
    finally:
        pool.shutdown(cancel_futures=True)
        meter.flush()
    if failure:
        raise failure
    return vectors


def _open_unpublished(home: Home) -> sqlite3.Connection:
    path = home.folder("cache") / "vectors.sqlite"
    path.touch(mode=0o600)
    connection = sqlite3.connect(path)
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        "CREATE TABLE IF NOT EXISTS vectors (model TEXT, hash TEXT, embedding BLOB, token_signs BLOB)"
    )
    return connection
