"""Grading answers and code without giving the reference away."""
