"""int64 values as sums of multiples, so that equal subscripts are seen to be equal."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import NamedTuple

from opgen.dtypes import INT64
from opgen.graph.graph import Graph
from opgen.graph.nodes import Constant, Node, is_primitive, reachable


class Linear(NamedTuple):
    terms: Mapping[Node, int]
    constant: int = 0

    def plus(self, other: Linear, factor: int = 1) -> Linear:
        terms = dict(self.terms)
        for term, n in other.terms.items():
            terms[term] = _wrapped(terms.get(term, 0) + factor * n)
        kept = {term: n for term, n in terms.items() if n}
        return Linear(kept, _wrapped(self.constant + factor * other.constant))

    def node(self, graph: Graph) -> Node:
        """What changes least comes first, so that a loop can keep that part."""
        order = sorted(self.terms.items(), key=lambda own: (len(own[0].varies), own[0].number))
        is_alone = not order or (self.constant and (order[0][0].varies or order[0][1] < 0))
        total = graph.constant(self.constant, INT64) if is_alone else None
        for term, n in order:
            factor = abs(n) if total else n
            part = term if factor == 1 else graph.apply("multiply", factor, term)
            total = graph.apply("add" if n > 0 else "subtract", total, part) if total else part
        assert total is not None
        if is_alone or not self.constant:
            return total
        return graph.apply("add" if self.constant > 0 else "subtract", total, abs(self.constant))


_ZERO = Linear({})


def _wrapped(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63


def is_sum(node: Node) -> bool:
    is_multiple = is_primitive(node, "multiply") and any(isinstance(a, Constant) for a in node.args)
    return node.dtype is INT64 and (is_multiple or is_primitive(node, "add", "subtract", "negate"))


def linear(root: Node) -> Linear:
    forms: dict[Node, Linear] = {}
    for node in reachable([root], lambda own: own.args if is_sum(own) else ()):
        if isinstance(node, Constant):
            forms[node] = Linear({}, int(node.value))
        elif not is_sum(node):
            forms[node] = Linear({node: 1})
        elif is_primitive(node, "multiply"):
            factor, other = sorted(node.args, key=lambda own: not isinstance(own, Constant))
            forms[node] = _ZERO.plus(forms[other], forms[factor].constant)
        elif is_primitive(node, "add"):
            forms[node] = functools.reduce(Linear.plus, map(forms.__getitem__, node.args))
        else:
            *first, last = map(forms.__getitem__, node.args)
            forms[node] = (first or [_ZERO])[0].plus(last, -1)
    return forms[root]


def difference(first: Node, second: Node) -> Linear:
    return linear(first).plus(linear(second), -1)
