"""Label Studio and terralabel on the same work."""
