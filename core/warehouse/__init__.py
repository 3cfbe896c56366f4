"""Reading the published warehouse. The pipeline writes it."""
