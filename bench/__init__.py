"""Benchmarks. Each runs as `python -m bench.<name>` and prints a Markdown table."""
