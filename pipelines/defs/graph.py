"""The learning graph."""

from collections.abc import Iterator
from operator import attrgetter

import dagster as dg

from pipelines.defs.content import GROUP, tutorials
from pipelines.defs.previews import table
from pipelines.defs.resources import Ingest

# Each asset's key is also the name of its stage in the build.
_DESCRIPTIONS = {
    "prerequisite_edges": "One edge per tutorial that another requires, by a link or by order.",
    "concept_edges": "One edge per tag or distinctive phrase that a tutorial teaches.",
    "co_completion_edges": "For each tutorial, the ten that most of its learners also finished.",
}


@dg.multi_asset(
    specs=[
        dg.AssetSpec(
            key,
            deps=[tutorials],
            description=text,
            group_name=GROUP,
            kinds={"python"},
            skippable=True,
        )
        for key, text in _DESCRIPTIONS.items()
    ],
    can_subset=True,
)
def learning_graph(
    context: dg.AssetExecutionContext, ingest: dg.ResourceParam[Ingest]
) -> Iterator[dg.MaterializeResult[None]]:
    for key in sorted(context.selected_asset_keys):
        with ingest.stage() as build:
            edges = getattr(build, key.to_user_string())
        preview = table(("from", "to", "weight"), map(attrgetter("source", "target", "weight"), edges))
        yield dg.MaterializeResult(
            asset_key=key, metadata={"dagster/row_count": len(edges), "preview": preview}
        )
