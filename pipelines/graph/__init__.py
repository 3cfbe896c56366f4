"""The edges of the learning graph."""
