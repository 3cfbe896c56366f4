"""Tutorials as safe HTML, for the reader and for static sites."""
