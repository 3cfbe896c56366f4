"""Pages and the browser's modules."""
