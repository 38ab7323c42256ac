"""The timeline: a recording under its predictions, and labels for ranges of it."""
