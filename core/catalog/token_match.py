"""Matching a question to a chunk token by token (late interaction).

One vector blurs a chunk's details. The local model also yields a vector per token at no extra cost, and
their signs alone, one bit per dimension, are enough to tell that "RAM" is near "memory".
"""

import numpy as np

from core.models.embedding import Embedding, Vectors


def token_signs(embedding: Embedding) -> bytes:
    return b"" if embedding.tokens is None else np.packbits(embedding.tokens > 0).tobytes()


def token_match(question: Vectors, signs: bytes) -> float:
    """The mean, over the question's tokens, of the cosine to the chunk's nearest token."""
    if not signs:
        return 0.0
    count, dimensions = question.shape
    bits = np.unpackbits(np.frombuffer(signs, np.uint8)).reshape(-1, dimensions)
    nearest = (question @ bits.astype(np.float32).T).max(axis=1)
    # A bit stands for -1 or 1, that is for 2 * bit - 1.
    return float((2 * nearest.sum() - question.sum()) / (count * dimensions**0.5))
