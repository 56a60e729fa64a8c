"""Cases, comparison and reports. Nothing here sees a spec's body.

Generated test files use `Suite`; `opgen.conformance` gives the same cases to other implementations.
"""

from opgen.testing.suite import Suite

__all__ = ["Suite"]
