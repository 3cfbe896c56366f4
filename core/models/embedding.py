"""The one interface to embedding models."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol, TypeAlias

from msgspec import Struct

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from core.home import Home
    from core.models.chat import Usage

LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"

Vectors: TypeAlias = "NDArray[np.float32]"


class EmbeddingModel(Struct, frozen=True):
    name: str = LOCAL_MODEL
    deployment: str | None = None


class Embedding(Struct, frozen=True):
    """A text's unit vector, and one for each of its tokens if the model exposes them."""

    vector: "NDArray[np.float32]"
    tokens: "NDArray[np.float32] | None" = None


class Embedder(Protocol):
    @property
    def model(self) -> EmbeddingModel: ...

    @property
    def concurrency(self) -> int:
        """How many threads may call `embed` at once."""

    def knows(self, word: str) -> bool:
        """Whether the model makes sense of a lower-case word as it is spelled."""

    def batches(self, texts: list[str]) -> Iterator[list[str]]:
        """Split texts, in order, into lists that one call can take."""

    def embed(self, texts: list[str]) -> "tuple[list[Embedding], Usage]": ...


def open_embedder(home: "Home", model: EmbeddingModel) -> Embedder:
    if model.name == LOCAL_MODEL:
        from core.models.local_embedder import local_embedder

        return local_embedder()
    from core.models.remote_embedder import RemoteEmbedder

    return RemoteEmbedder(home, model)
