// The one script that a page needs.
