"""What the pipeline and the server share."""
