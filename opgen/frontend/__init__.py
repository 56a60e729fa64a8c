"""The front end: a body's syntax and types, into a graph."""

from opgen.frontend.analysis import analyse

__all__ = ["analyse"]
