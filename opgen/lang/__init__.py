"""The body language: from syntax to a typed graph, with levels and passes."""

from opgen.lang.analysis import Analysis, analyse

__all__ = ["Analysis", "analyse"]
