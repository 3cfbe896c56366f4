"""How much of exact search's top five the HNSW index returns, asked as a search asks it."""

import argparse
import json

import numpy as np

from bench.common import QUESTIONS, corpus_home, print_table
from core.catalog.nearest import nearest_query
from core.catalog.reader import Catalog
from core.catalog.step_search import PROPOSALS
from core.home import Home
from core.models.local_embedder import local_embedder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1)
    catalog = Catalog.current(Home(corpus_home(parser.parse_args().scale)))
    catalog.warm_up()
    cases = [json.loads(line) for line in QUESTIONS.read_text().splitlines()]
    embeddings, _ = local_embedder().embed([case["question"] for case in cases])
    with catalog.cursor() as cursor:
        vectors = np.stack(
            cursor.execute("SELECT embedding FROM vectors ORDER BY id").fetchnumpy()["embedding"]
        )
        shares = []
        for embedding in embeddings:
            found = cursor.execute(nearest_query(embedding.vector, PROPOSALS)).fetchnumpy()["id"]
            shares.append(np.isin(np.argsort(-(vectors @ embedding.vector))[:5], found).mean())
    on_topic = [share for share, case in zip(shares, cases, strict=True) if case["relevant"]]
    row = [f"{len(vectors):,}", f"{np.mean(shares):.3f}", f"{np.mean(on_topic):.3f}"]
    print_table(["Vectors", "Recall at 5, all questions", "On-topic questions"], [row])


if __name__ == "__main__":
    main()
