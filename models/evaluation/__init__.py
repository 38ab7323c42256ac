"""How good a classifier is, and how sure we can be of that."""
