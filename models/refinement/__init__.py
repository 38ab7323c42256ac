"""Finding the predictions and the labels that are likely to be wrong."""
