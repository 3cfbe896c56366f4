"""The catalog: immutable DuckDB snapshots of everything published, and search over them."""
