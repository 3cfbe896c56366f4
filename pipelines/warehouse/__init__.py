"""Loading the ledger into a new warehouse snapshot, and running the saved queries over it."""
