"""Look through the pool with a filter, and label many samples at once."""
