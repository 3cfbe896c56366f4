import shutil

import pytest

from core.errors import StepwiseError
from core.ledger.settings import update_settings
from core.ledger.snapshots import Superseded
from pipelines.ingest.build import Build
from pipelines.ingest.cleanup import clean_up
from pipelines.ingest.freshness import report_if_unchanged
from pipelines.ingest.publish import publish as publish_build
from tests.support.content import BICYCLE, BREAD, secret_question, tutorial, write
from tests.support.provider import ScriptedProvider, http_error
from tests.support.site import write_config


def work(report):
    return report.embedded, report.reused, report.removed


def vector_count(publish):
    return publish.catalog.rows("SELECT count(*) FROM vectors")[0][0]


@pytest.fixture
def provider(monkeypatch):
    with ScriptedProvider() as provider:
        options = {"STEPWISE_PROVIDER_EMBEDDING_BATCH_SIZE": "2", "STEPWISE_PROVIDER_EMBEDDING_RETRIES": "0"}
        for name, value in (provider.env | options).items():
            monkeypatch.setenv(name, value)
        yield provider


def test_only_changed_steps_are_embedded(publish, source):
    assert work(publish(source)) == (5, 0, 0)

    edited = BREAD | {"Let it rise": BREAD["Let it rise"] + " A fridge overnight also works."}
    tutorial(source, "bread", edited)
    assert work(publish()) == (1, 4, 0)

    tutorial(source, "bread", {"Weigh everything": "Use a digital kitchen scale."} | edited)
    assert work(publish()) == (1, 5, 0)
    assert publish.found("can the dough rise in the fridge")[0] == ("bread", 3)

    shutil.rmtree(source / "tutorials" / "bicycle")
    assert work(publish()) == (0, 4, 2)
    assert publish.found("patch a puncture in the tube") == []


def test_publishing_the_same_content_keeps_the_version(publish, source):
    first, second = publish(source), publish()
    assert (second.version, second.changed) == (first.version, False)


@pytest.mark.parametrize(
    "change",
    [
        lambda publish, source: tutorial(source, "bread", BICYCLE),
        lambda publish, source: write(source / "tutorials/bread/rules.vr", secret_question(1, "gluten")),
        lambda publish, source: write(source / "tutorials/bread/loaf.png", b"picture"),
        lambda publish, source: write_config(publish.path, answers="server"),
        lambda publish, source: update_settings(publish.home.ledger, {"embeddingModel": "another"}),
        lambda publish, source: next(publish.path.glob("catalog/*")).write_bytes(b"damaged"),
        lambda publish, source: shutil.rmtree(source),
    ],
    ids=["text", "quiz", "image", "configuration", "model", "damage", "source gone"],
)
def test_the_fingerprint_covers_what_shapes_the_catalog(publish, source, change):
    version = publish(source).version
    assert report_if_unchanged(publish.home).version == version
    change(publish, source)
    assert report_if_unchanged(publish.home) is None


def test_orphans_stay_out_of_results_until_cleanup_drops_them(publish, source):
    tutorial(source, "numbers", {f"Count to {n}": f"Say the number {n} aloud." for n in range(20)})
    publish(source)
    before = vector_count(publish)
    tutorial(source, "bicycle", BICYCLE | {"Patch the tube": "Oil the chain."})
    publish()
    assert vector_count(publish) == before + 1
    assert "glue" not in str(publish.catalog.search_steps("glue a patch on the puncture"))

    assert clean_up(publish.home).vectors == 1
    assert vector_count(publish) == before
    assert publish.found("oil the chain")[0] == ("bicycle", 2)
    assert report_if_unchanged(publish.home).version == publish.catalog.version


def test_a_publish_with_a_fifth_orphaned_rebuilds(publish, source):
    publish(source)
    shutil.rmtree(source / "tutorials" / "bread")
    publish()
    assert vector_count(publish) == 1 + len(BICYCLE)


def test_old_snapshots_and_their_images_go(publish, source):
    for number in range(5):
        write(source / "tutorials/bread/loaf.png", f"picture {number}")
        tutorial(source, "bread", {"Look": "![A loaf](loaf.png)"})
        publish(source)
    clean_up(publish.home)
    assert len(list(publish.path.glob("catalog/*"))) == 3
    assert {path.read_text() for path in publish.path.glob("images/*")} == {f"picture {n}" for n in (2, 3, 4)}


def test_a_slower_run_cannot_overwrite_a_newer_one(publish, source):
    publish(source)
    slower = Build(publish.home)
    tutorial(source, "bread", BICYCLE)
    newer = publish()
    with pytest.raises(Superseded):
        publish_build(slower)
    assert publish.catalog.version == newer.version


def test_a_failing_embedder_leaves_the_old_model_serving_and_its_vectors_are_reused(
    publish, source, provider
):
    old = publish(source)
    update_settings(publish.home.ledger, {"embeddingModel": "text-embedding-3-small"})
    provider.queue_embeddings(None, None)
    provider.embedding_default = http_error(500)
    with pytest.raises(StepwiseError, match="500"):
        publish()
    assert publish.catalog.version == old.version
    assert publish.found("how long do I bake the loaf")[0] == ("bread", 3)

    provider.reset()
    publish()
    chunks = publish.catalog.rows("SELECT count(*) FROM chunks")[0][0]
    assert 0 < sum(len(request["input"]) for request in provider.embedding_requests) <= chunks - 3
    assert publish.found("bake the loaf crust")[0] == ("bread", 3)
    assert provider.embedding_requests[-1]["input"] == ["bake the loaf crust"]


def test_a_damaged_catalog_is_rebuilt_with_the_last_good_versions(publish, source):
    publish(source)
    tutorial(source, "bicycle", BICYCLE, front="tags: [unclosed")
    tutorial(source, "bread", BREAD, title="Better bread")
    damaged = publish.path / "catalog" / f"{publish().version}.duckdb"
    damaged.write_bytes(damaged.read_bytes()[:50_000])
    publish()
    assert [card.title for card in publish.catalog.tutorials.values()] == ["Bicycle", "Better bread"]


def test_a_catalog_from_a_newer_release_is_neither_read_nor_replaced(publish, source, monkeypatch):
    monkeypatch.setattr("pipelines.ingest.publish.CATALOG_FORMAT", 2)
    publish(source)
    for attempt in (publish, lambda: publish.catalog):
        with pytest.raises(StepwiseError, match="newer Stepwise"):
            attempt()
