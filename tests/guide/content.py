"""Small sources, parsed for real, and a catalog of them without embeddings."""

from dataclasses import dataclass

from core.catalog.records import Card
from pipelines.graph.concepts import concept_edges
from pipelines.graph.prerequisites import prerequisite_edges
from pipelines.ingest.checking import check_sources
from pipelines.ingest.report import Findings


def tutorial(*requires, steps=2, tags=(), title="Use it"):
    """Its first prerequisite link stands on line 8."""
    links = "".join(f"- [Earlier]({slug})\n" for slug in requires)
    body = "".join(f"### Step {number}\n\nText.\n\n" for number in range(1, steps + 1))
    listed = ", ".join(["tutorial>beginner", *(f"topic>{tag}" for tag in tags)])
    return f"---\nparser: v2\ntime: 5\ntags: [{listed}]\n---\n# {title}\n## Prerequisites\n{links}\n{body}"


def write_source(folder, tutorials, **files):
    """`groups={"slug": text}` and `missions=...` are the other files."""
    texts = {f"tutorials/{slug}/{slug}.md": text for slug, text in tutorials.items()}
    texts |= {f"{kind}/{slug}.yaml": text for kind, each in files.items() for slug, text in each.items()}
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def parsed(folder, tutorials, **files):
    return check_sources([str(write_source(folder / "source", tutorials, **files))], folder / "home")


@dataclass(eq=False)
class ParsedCatalog:
    """What progress and paths read of a catalog."""

    tutorials: dict
    collections: dict
    edges: list
    event = None


def catalog_of(content, *more_edges):
    cards = {
        slug: Card(
            "tutorial", slug, each.tutorial.title, "", each.tutorial.tags, step_count=len(each.tutorial.steps)
        )
        for slug, each in content.entries.items()
    }
    listed = (each.collection for each in content.listings.values())
    collections = {(each.kind, each.slug): each for each in listed if each and each.published}
    edges = [*prerequisite_edges(content, Findings()), *concept_edges(content), *more_edges]
    return ParsedCatalog(cards, collections, edges)
