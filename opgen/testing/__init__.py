"""Tests that can fail: the generated suites, and the same cases for anyone's implementation."""

from opgen.testing.suite import Suite

__all__ = ["Suite"]
