"""Finds the values that are better computed in a loop of their own, a few blocks ahead.

A CPU looks only so far ahead. After the long chain of steps in a function such as `exp`, further
slow steps leave it waiting, and two short loops take less time than one long one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from opgen.cpu.costs import cost, is_blockwise, width
from opgen.graph.nodes import Node, Primitive, reachable

_LONG_CHAIN, _WORTH_A_LOOP = 16, 6  # vector instructions
_MOST_VALUES = 4


def _is_long(node: Node) -> bool:
    is_plain = isinstance(node, Primitive) and not (node.is_carried or is_blockwise(node))
    return is_plain and node.dtype.is_float and cost(node) >= _LONG_CHAIN * width(node)


def early_values(roots: Iterable[Node], operands: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """`operands` gives those of a value that the loop computes, and none of one that it reads."""
    early: list[Node] = []
    later: set[Node] = set()
    for node in reachable(roots, operands):
        if any(own in later or own in early for own in operands(node)):
            later.add(node)
        elif _is_long(node) and [*operands(node)]:
            early.append(node)
    is_worthwhile = sum(map(cost, later)) >= _WORTH_A_LOOP and len(early) <= _MOST_VALUES
    return early if is_worthwhile else []
