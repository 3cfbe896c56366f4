"""Embeddings from the configured provider."""

import base64
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import httpx2
import msgspec
import numpy as np
import openai
from msgspec import Struct

from core.models.chat import ProviderSetupError, Usage
from core.models.connections import client_options, request_options
from core.models.embedding import Embedding, EmbeddingModel, Vectors
from core.models.failures import Fault, provider_errors
from core.models.folding import ReportedUsage
from core.models.meter import CHARACTERS_PER_TOKEN
from core.models.providers import open_service, provider_kind
from core.models.service import Post

if TYPE_CHECKING:
    from core.home import Home

# OpenAI takes 8,192 tokens a text and 300,000 a request. No token is shorter than a byte,
# so limits in bytes hold for every language and tokenizer.
MAX_TEXT_BYTES = 8000
MAX_BATCH_BYTES = 250_000
# A lone text is usually a question, with someone waiting for the answer.
QUESTION_RETRIES = 2
QUESTION_SECONDS = 10


class Row(Struct):
    index: int
    embedding: list[float] | str


class Embeddings(Struct):
    data: list[Row] = []
    usage: ReportedUsage | None = None
    final_result: "Embeddings | None" = None  # SAP AI Core's envelope.


class RemoteEmbedder:
    concurrency = 4

    def __init__(self, home: "Home", model: EmbeddingModel) -> None:
        self.model = model
        self._config = config = home.config.provider
        if (kind := provider_kind(config)) == "none":
            raise ProviderSetupError(
                f"The embedding model {model.name} needs a provider: set OPENAI_API_KEY or "
                "OPENAI_BASE_URL, or set embeddingModel back to the local model."
            )
        self._service = open_service(home, kind)
        self._client = openai.OpenAI(**client_options(self._service))
        self._dimension: int | None = None

    def knows(self, word: str) -> bool:
        # Hosted models read past typos, and the content may not be in English.
        return True

    def batches(self, texts: list[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for text in texts:
            length = len(_clipped(text).encode())
            if len(batch) == self._config.embedding_batch_size or size + length > MAX_BATCH_BYTES:
                yield batch
                batch, size = [], 0
            batch.append(text)
            size += length
        if batch:
            yield batch

    def embed(self, texts: list[str]) -> tuple[list[Embedding], Usage]:
        texts = [_clipped(text) for text in texts]
        post, credentials = self._service.embed(self.model, texts), self._service.credentials
        with provider_errors(credentials.scrub) as attempt:
            headers = credentials.headers()
            try:
                attempt.response = self._send(post, headers, len(texts))
            except openai.AuthenticationError:
                if not credentials.renew(headers):
                    raise
                attempt.response = self._send(post, credentials.headers(), len(texts))
            result = msgspec.json.decode(attempt.response.content, type=Embeddings)
            result = result.final_result or result
            estimate = Usage(-(-sum(map(len, texts)) // CHARACTERS_PER_TOKEN), estimated=True)
            attempt.usage = (result.usage and result.usage.usage()) or estimate
            vectors = self._vectors(result.data, len(texts))
        return [Embedding(vector) for vector in vectors], attempt.usage

    def _send(self, post: Post, headers: Mapping[str, str], count: int) -> httpx2.Response:
        """The client backs off between retries, and honours Retry-After."""
        retries, seconds = self._config.embedding_retries, self._config.first_byte_seconds
        if count == 1:
            retries, seconds = min(retries, QUESTION_RETRIES), min(seconds, QUESTION_SECONDS)
        options = request_options(headers)
        options["max_retries"] = retries
        options["timeout"] = httpx2.Timeout(seconds, connect=self._config.connect_seconds)
        return self._client.post(post.path, cast_to=httpx2.Response, content=post.content, options=options)

    def _vectors(self, rows: list[Row], count: int) -> Vectors:
        rows = sorted(rows, key=lambda row: row.index)
        if [row.index for row in rows] != list(range(count)):
            raise Fault("invalid_embeddings", f"Expected one vector for each of {count} texts.")
        try:
            with np.errstate(all="raise", under="ignore"):
                vectors = np.stack([_vector(row.embedding) for row in rows])
                unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        except (ValueError, FloatingPointError):
            raise Fault("invalid_embeddings", "The vectors are unreadable, zero or uneven.") from None
        if not unit.size or not np.isfinite(unit).all():
            raise Fault("invalid_embeddings", "A vector is empty or not finite.")
        self._dimension = self._dimension or unit.shape[1]
        if unit.shape[1] != self._dimension:
            raise Fault("invalid_embeddings", f"Got {unit.shape[1]} dimensions after {self._dimension}.")
        return unit


def _vector(embedding: list[float] | str) -> Vectors:
    """Some servers answer with numbers whichever encoding was asked for."""
    if isinstance(embedding, str):
        return np.frombuffer(base64.b64decode(embedding, validate=True), dtype="<f4")
    return np.array(embedding, dtype=np.float32)


def _clipped(text: str) -> str:
    """An empty or overlong text would fail its whole batch."""
    return text.encode(errors="replace")[:MAX_TEXT_BYTES].decode(errors="ignore") or " "
