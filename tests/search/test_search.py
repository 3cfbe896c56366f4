import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.catalog.excerpts import excerpt
from core.catalog.keywords import KeywordIndex
from core.catalog.nearest import nearest_live
from core.catalog.terms import terms
from core.ledger.calls import model_calls
from parsers.records import Step, Tutorial
from pipelines.ingest.chunks import PASSAGE_SIZE, chunk_tutorial
from tests.support.content import BREAD, Publisher, tutorial, write

FILLER = "".join(
    f"Paragraph {n} describes how the valley's orchards are pruned in winter.\n\n" for n in range(60)
)
SETTINGS = "".join(f"option_{n}: {n}\n" for n in range(80))


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    source = folder / "source"
    tutorial(source, "bread", BREAD, title="Bake bread", front="tags: [topic>kitchen]")
    tutorial(
        source, "orchard", {"Prune": f"{FILLER}Wasps are kept away with a jar of syrup.", "Rest": "Sleep."}
    )
    tutorial(
        source,
        "server",
        {"Configure": f"```yaml\n{SETTINGS}maxRetryBudget: 403\n```", "Scale": "Add memory."},
    )
    for slug in ("linux", "macos", "windows"):
        steps = {"Open the dashboard": "Start the control panel and sign in to the dashboard."}
        tutorial(source, slug, steps, title=f"Set up {slug}", front="tags: [topic>setup]")
    write(
        source / "tutorials/article/article.md",
        "---\ntitle: Ports\n---\n\nThe firewall must allow port 8443.\n",
    )
    write(source / "groups/setup.yaml", "title: Set up a laptop\ntags: [topic>setup]\ntutorials: [linux]\n")
    publish = Publisher(folder / "home")
    publish(source)
    return publish


@pytest.fixture(scope="module")
def catalog(published):
    return published.catalog


@pytest.mark.parametrize(
    ("question", "place", "shown"),
    [
        ("what oven temperature for the loaf", ("bread", 3), "230 degrees"),
        ("how do I keep wasps away", ("orchard", 1), "jar of syrup"),
        ("maxRetryBudget", ("server", 1), "maxRetryBudget: 403"),
        ("give the server more RAM", ("server", 2), "Add memory"),
        ("which port does the firewall need", ("article", 0), "8443"),
        ("dashbord on macos", ("macos", 1), "dashboard"),
        ("controlpanel on linux", ("linux", 1), "control panel"),
    ],
)
def test_the_right_step_comes_first_with_the_passage_that_matched(catalog, question, place, shown):
    hit = catalog.search_steps(question)[0]
    assert (hit.slug, hit.step_number) == place
    assert shown in hit.excerpt
    assert shown in hit.passage


def test_search_uses_the_hnsw_index(catalog, monkeypatch):
    plans = []
    real_cursor = catalog.cursor

    class Explaining:
        def __init__(self, cursor):
            self.cursor = cursor

        def execute(self, query):
            plans.append(self.cursor.execute(f"EXPLAIN {query}").fetchall()[0][1])
            return self.cursor.execute(query)

    @contextlib.contextmanager
    def cursor():
        with real_cursor() as real:
            yield Explaining(real)

    catalog.warm_up()
    monkeypatch.setattr(catalog, "cursor", cursor)
    assert catalog.search_steps("bake the loaf")
    assert plans
    assert all("HNSW_INDEX_SCAN" in plan for plan in plans)


def test_orphans_cannot_crowd_out_live_vectors(catalog):
    vectors = np.array(
        [row[0] for row in catalog.rows("SELECT embedding FROM vectors ORDER BY id")], np.float32
    )
    farthest = np.argsort(vectors @ vectors[0])[:2]
    with catalog.cursor() as cursor:
        found = nearest_live(cursor, vectors[0], 2, np.isin(np.arange(len(vectors)), farthest))
    assert set(found) == set(farthest)


@pytest.mark.parametrize("slug", ["linux", "macos", "windows"])
def test_the_open_tutorial_wins_among_equals(catalog, slug):
    assert catalog.search_steps("how do I open the dashboard", favour=slug)[0].slug == slug


def test_a_set_floor_applies_to_the_score(catalog):
    assert catalog.search_steps("who won the world cup") == []
    assert len(catalog.search_steps("who won the world cup", min_score=-1, limit=7)) == 7
    best = max(hit.score for hit in catalog.search_steps("bake the loaf"))
    assert [hit.score for hit in catalog.search_steps("bake the loaf", min_score=best)] == [best]


def test_a_question_is_metered(published):
    catalog = published.catalog
    catalog.search_steps("sourdough starter")
    catalog._home.meter.flush()
    with published.home.ledger.read() as connection:
        calls = connection.execute(model_calls.select()).all()
    assert ("embedding", "ok", 6) in [(call.feature, call.outcome, call.prompt_tokens) for call in calls]


def test_cards_are_ranked_and_filtered(catalog):
    def slugs(query, **filters):
        return [card.slug for card in catalog.search_cards(query, **filters)]

    assert slugs("I would like to learn how to bake some bread")[0] == "bread"
    assert slugs("wasps") == ["orchard"]
    assert slugs("set up", kind="group") == ["setup"]
    assert slugs("", tags=["Kitchen"]) == slugs("bake set up", tags=["topic>kitchen"]) == ["bread"]
    assert slugs("zeppelin") == []


@settings(max_examples=60)
@given(st.text(st.characters(), max_size=300))
def test_any_question_gets_an_answer_in_bounds(catalog, question):
    hits = catalog.search_steps(question, min_score=-1)
    assert all(len(hit.excerpt) <= 600 and -1 <= hit.score <= 1.001 for hit in hits)
    assert len(catalog.search_cards(question)) <= 5


@pytest.mark.parametrize(
    ("query", "text"), [("403", "HTTP 403"), ("C#", "in C#."), ("user", "getUserById"), ("設定", "の設定を")]
)
def test_keywords_that_plain_tokenisers_lose(query, text):
    index = KeywordIndex.build([terms("C and HTTP"), terms(text)])
    assert (index.scores(terms(query)) > 0).tolist() == [False, True]


@given(
    st.lists(
        st.sampled_from(["```", "~~~", "> ", "- ", "\n", "\n\n", " ", "word", "long " * 300, "x" * 5000]),
        max_size=40,
    )
)
def test_chunks_are_bounded_and_lose_no_word(parts):
    body = "".join(parts)
    step = chunk_tutorial(
        Tutorial(slug="s", format="v2", title="T", steps=(Step(number=1, title="S", body=body, line=1),))
    )[1]
    assert all(len(chunk.text) < 1500 and len(chunk.passage) < 2 * PASSAGE_SIZE for chunk in step.chunks)
    assert sum(chunk.passage.count("x") for chunk in step.chunks) >= body.count("x")


def test_an_excerpt_drops_markup_but_leaves_code_as_it_is():
    passage = (
        '1. **Ignore** [logs](logs.md) with `*.log`:\n```sh\n# all\necho "*.log" | tee -a x\n```\n> Done.'
    )
    assert excerpt(passage, []) == 'Ignore logs with *.log: # all echo "*.log" | tee -a x Done.'
