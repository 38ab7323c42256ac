"""Retraining, model versions and their predictions."""
