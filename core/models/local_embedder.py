"""The default model: 8-bit MiniLM on ONNX Runtime. It needs no key, and is downloaded once."""

import os
from collections.abc import Iterator
from functools import cache

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from core.errors import StepwiseError
from core.models.chat import Usage
from core.models.embedding import LOCAL_MODEL, EmbeddingModel, Vectors

MAX_TOKENS = 256
BATCH_SIZE = 32


class LocalEmbedder:
    """One unpadded text per run, on one thread per core, is several times quicker than padded batches."""

    model = EmbeddingModel()
    concurrency = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(_model_file("tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            _model_file("onnx/model_quantized.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def batches(self, texts: list[str]) -> Iterator[list[str]]:
        return (texts[start : start + BATCH_SIZE] for start in range(0, len(texts), BATCH_SIZE))

    def embed(self, texts: list[str]) -> tuple[Vectors, Usage]:
        token_ids = [np.array([self._tokenizer.encode(text).ids]) for text in texts]
        pooled = np.stack([self._mean_state(ids) for ids in token_ids])
        vectors = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
        return vectors, Usage(prompt_tokens=sum(ids.size for ids in token_ids))

    def _mean_state(self, ids: np.ndarray) -> Vectors:
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        state: Vectors = self._session.run(None, feed)[0][0].mean(axis=0)
        return state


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
