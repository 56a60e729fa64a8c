"""Tests that can fail: the generated suites, and the same cases for anyone's implementation."""

from opgen.testing.api import conform, conformance_tests
from opgen.testing.definition import ConformanceError
from opgen.testing.report import Report
from opgen.testing.suite import Suite

__all__ = ["ConformanceError", "Report", "Suite", "conform", "conformance_tests"]
