"""Descriptors that turn pixels into feature vectors."""
