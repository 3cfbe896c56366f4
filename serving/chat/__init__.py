"""The streamed, cited assistant."""
