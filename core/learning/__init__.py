"""What the pipeline and the server both know about the order of learning."""
