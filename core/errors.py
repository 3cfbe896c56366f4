class StepwiseError(Exception):
    """A failure whose message is one plain sentence meant for the user."""
