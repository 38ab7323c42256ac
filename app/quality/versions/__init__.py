"""The Models page: how good each version is, and which one answers."""
