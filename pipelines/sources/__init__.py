"""Where content comes from: folders and git repositories."""
