"""The ledger: the transactional store for all that cannot be rebuilt."""
