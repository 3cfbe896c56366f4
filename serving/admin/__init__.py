"""What admins and publishers call."""
