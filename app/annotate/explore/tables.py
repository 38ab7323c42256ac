"""The plot is stored in `features.tables`."""
