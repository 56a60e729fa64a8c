"""The front end: a body's syntax and types, into a graph."""

from opgen.frontend.analysis import analyse
from opgen.frontend.backward import analyse_backward

__all__ = ["analyse", "analyse_backward"]
