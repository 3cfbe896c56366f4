import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import select

from core.ledger.calls import model_calls
from core.models.chat import ProviderError, ProviderSetupError, Usage
from core.models.embedding import EmbeddingModel, open_embedder
from core.models.meter import Purpose
from tests.support.provider import API_KEY, Script, embedding, http_error, respond

MODEL = EmbeddingModel("text-embedding-3-small")
AT_ONCE = {"retry-after-ms": "1"}


@pytest.fixture
def embedder(configure, provider):
    return open_embedder(configure(provider.env), MODEL)


def rows(*vectors):
    return respond({"data": [{"index": index, "embedding": value} for index, value in enumerate(vectors)]})


def test_vectors_are_of_unit_length_and_in_the_order_asked(embedder):
    texts = ["git add", "docker run it", "git git push"]
    embeddings, usage = embedder.embed(texts)
    vectors = np.stack([each.vector for each in embeddings])
    expected = np.array([embedding(text) for text in texts])
    assert np.allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True))
    assert (vectors.dtype, usage) == (np.float32, Usage(8))


def test_numbers_are_read_too_and_missing_usage_is_estimated(embedder, provider):
    provider.queue_embeddings(rows([3, 4]))
    (embedded,), usage = embedder.embed(["twelve chars"])
    assert np.allclose(embedded.vector, [0.6, 0.8])
    assert usage == Usage(3, estimated=True)


def test_batches_keep_order_and_the_providers_limits(embedder, provider):
    texts = ["", *(f"text {number}" for number in range(150)), *["語" * 9000] * 70]
    batches = list(embedder.batches(texts))
    with ThreadPoolExecutor(embedder.concurrency) as pool:
        assert [len(vectors) for vectors, _ in pool.map(embedder.embed, batches)] == list(map(len, batches))
    assert [text for batch in batches for text in batch] == texts
    for request in provider.embedding_requests:
        sizes = [len(text.encode()) for text in request["input"]]
        assert len(sizes) <= 64 and max(sizes) < 8192 and sum(sizes) < 300_000


def test_passing_failures_are_retried_no_sooner_than_asked(embedder, provider):
    failures = http_error(503, headers=AT_ONCE), http_error(429, headers={"retry-after": "1"})
    provider.queue_embeddings(Script(then="break"), *failures)
    provider.embedding_default = lambda _: times.append(time.monotonic())
    times = [time.monotonic()]
    assert len(embedder.embed(["a", "b"])[0]) == 2
    assert len(provider.embedding_requests) == 4 and times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("status", "texts", "calls"), [(500, ["a", "b"], 6), (500, ["a"], 3), (401, ["a"], 1)]
)
def test_lasting_failures_end_in_an_error(embedder, provider, status, texts, calls):
    provider.embedding_default = http_error(status, API_KEY, headers=AT_ONCE)
    with pytest.raises(ProviderError, match=f"status {status}") as caught:
        embedder.embed(texts)
    assert len(provider.embedding_requests) == calls and API_KEY not in caught.value.body


@pytest.mark.parametrize(
    "script",
    [
        rows([1, 0]),
        rows([1, 0], [1]),
        rows([1, 0], [0, 0]),
        rows([], []),
        rows([1, 0], [1e300, 0]),
        rows([1, 0], [float("nan"), 0]),
        rows([1], "AADAfw=="),  # NaN
        rows([1, 0], "not base64"),
        respond({"data": [{"index": 0, "embedding": [1]}] * 2}),
        respond("<html>"),
    ],
)
def test_unusable_vectors_are_refused(embedder, provider, script):
    provider.queue_embeddings(script)
    with pytest.raises(ProviderError):
        embedder.embed(["a", "b"])


def test_vectors_that_are_refused_were_still_paid_for(configure, provider):
    home = configure(provider.env)
    provider.queue_embeddings(respond({"data": [], "usage": {"prompt_tokens": 41}}))
    with pytest.raises(ProviderError):
        home.meter.embed(open_embedder(home, MODEL), ["a"], Purpose("embedding"))
    with home.ledger.read() as connection:
        assert connection.execute(select(model_calls.c["outcome", "prompt_tokens"])).all() == [("error", 41)]


def test_the_dimension_may_not_change_between_calls(embedder, provider):
    provider.queue_embeddings(None, rows([1, 0]))
    embedder.embed(["a"])
    with pytest.raises(ProviderError, match="invalid_embeddings"):
        embedder.embed(["a"])


def test_azure_embeds_on_the_given_deployment(configure, provider):
    home = configure({"AZURE_OPENAI_ENDPOINT": provider.origin, "AZURE_OPENAI_API_KEY": "azure-key"})
    open_embedder(home, EmbeddingModel(MODEL.name, "vectors")).embed(["a"])
    assert provider.embedding_requests[0].path == "/openai/deployments/vectors/embeddings"


def test_a_remote_model_needs_a_provider(configure):
    with pytest.raises(ProviderSetupError, match="OPENAI_API_KEY"):
        open_embedder(configure({}), MODEL)
