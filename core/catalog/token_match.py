"""Matching a question to a chunk token by token (late interaction).

One vector blurs a chunk's details. The local model also yields a vector per token at no extra cost, and
their signs alone, one bit per dimension, are enough to tell that "RAM" is near "memory".
"""

from collections.abc import Sequence

import numpy as np

from core.models.embedding import Embedding, Vectors


def token_signs(embedding: Embedding) -> bytes:
    return b"" if embedding.tokens is None else np.packbits(embedding.tokens > 0).tobytes()


def token_match(question: Vectors, chunks: Sequence[bytes]) -> Vectors:
    """For each chunk, the mean over the question's tokens of the cosine to its nearest token."""
    dimensions = question.shape[1]
    # A chunk without tokens gets one arbitrary token, which is near nothing.
    signs = [chunk or bytes(dimensions // 8) for chunk in chunks]
    bits = np.unpackbits(np.frombuffer(b"".join(signs), np.uint8)).reshape(-1, dimensions)
    cosines = (2 * (bits.astype(np.float32) @ question.T) - question.sum(axis=1)) / dimensions**0.5
    starts = np.cumsum([0, *(8 * len(chunk) // dimensions for chunk in signs[:-1])])
    matches: Vectors = np.maximum.reduceat(cosines, starts).mean(axis=1)
    return matches
