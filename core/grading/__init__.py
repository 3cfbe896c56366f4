"""Judging answers and code, apart from how they arrive."""
