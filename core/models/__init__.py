"""Embedding and chat models, and the meter that every call passes through."""
