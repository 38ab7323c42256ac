"""The samples: where they are, how they are read and shown, their features and index."""
