"""The embedding of a pool and its graph of nearest neighbours."""
