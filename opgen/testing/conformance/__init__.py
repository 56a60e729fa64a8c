"""Judges someone else's implementation of an op, and reports on it."""
