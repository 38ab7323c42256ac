"""A pretrained backbone's embeddings. Its modules need the `deep` extra."""
