"""The pool as a plot, with look-alikes close together."""
