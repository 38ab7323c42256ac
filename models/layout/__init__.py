"""A pool on a plane, with look-alikes close together."""
