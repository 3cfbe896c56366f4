"""The stages between sources and a published catalog, free of Dagster."""
