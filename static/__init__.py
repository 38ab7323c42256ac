"""Scripts, styles and vendored front-end libraries."""
