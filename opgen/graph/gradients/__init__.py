"""Reverse-mode differentiation: from an op's graph to the steps of its backward op."""
