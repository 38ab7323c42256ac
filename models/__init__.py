"""Features, learners and statistics: arrays in, arrays out."""
