"""The default model: 8-bit MiniLM on ONNX Runtime. It needs no key, and is downloaded once."""

import os
import re
from collections.abc import Iterator
from functools import cache

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from core.english import FILLERS, STOP_WORDS
from core.errors import StepwiseError
from core.models.chat import Usage
from core.models.embedding import LOCAL_MODEL, Embedding, EmbeddingModel, Vectors

MAX_TOKENS = 256
BATCH_SIZE = 32

_WORD = re.compile(r"[^\W_]+")


class LocalEmbedder:
    """One unpadded text per run, on one thread per core, is several times quicker than padded batches."""

    model = EmbeddingModel()
    concurrency = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(_model_file("tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.no_padding()
        self._empty_tokens = set(map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]", "[UNK]", *STOP_WORDS)))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            _model_file("onnx/model_quantized.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def knows(self, word: str) -> bool:
        return self._tokenizer.token_to_id(word) is not None

    def batches(self, texts: list[str]) -> Iterator[list[str]]:
        return (texts[start : start + BATCH_SIZE] for start in range(0, len(texts), BATCH_SIZE))

    def embed(self, texts: list[str]) -> tuple[list[Embedding], Usage]:
        token_ids = [self._tokenizer.encode(_condensed(text)).ids for text in texts]
        return [self._embedding(ids) for ids in token_ids], Usage(prompt_tokens=sum(map(len, token_ids)))

    def _embedding(self, token_ids: list[int]) -> Embedding:
        ids = np.array([token_ids])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, feed)[0][0]
        # One vector for each distinct token that means something, summed over the places where it stands.
        distinct = np.array(sorted(set(token_ids) - self._empty_tokens), dtype=np.int64)
        places = (distinct[:, None] == ids).astype(np.float32)
        return Embedding(_unit(states.sum(axis=0)), _unit(np.einsum("tp,pd->td", places, states)))


def _condensed(text: str) -> str:
    """Punctuation and fillers are a third of the model's work, and search is no worse without them."""
    return " ".join(word for word in _WORD.findall(text) if word.lower() not in FILLERS)


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit


@cache
def local_embedder() -> LocalEmbedder:
    return LocalEmbedder()


def _model_file(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(LOCAL_MODEL, name), str):
        return cached
    try:
        return hf_hub_download(LOCAL_MODEL, name)
    except Exception as error:  # The hub client raises its transport's errors as well as its own.
        raise StepwiseError(
            f"The embedding model {LOCAL_MODEL} could not be downloaded from huggingface.co "
            f"({type(error).__name__}); connect once, or point HF_HOME at a copy."
        ) from error
