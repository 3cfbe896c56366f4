"""Progress, branches and learning paths."""
