"""A model as one file that classifies with no workspace or server."""
