"""Let the neighbouring frames of a recording inform each other's predictions."""
