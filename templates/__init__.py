"""Jinja templates, a folder for each feature."""
