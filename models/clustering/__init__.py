"""Hierarchical partition clustering: a tree of groups, found without labels."""
