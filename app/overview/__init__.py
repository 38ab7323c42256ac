"""The list of projects, and each project at a glance."""
