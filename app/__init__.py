"""The server: a folder for each thing a user does."""
