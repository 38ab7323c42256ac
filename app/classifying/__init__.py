"""From pixels or rows to named answers, alike for the server and for a model file."""
