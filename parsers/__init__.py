"""Text in, typed records and problems out."""
