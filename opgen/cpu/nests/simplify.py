"""Brings values into the one form that the later steps look for. No rule changes a result."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from dataclasses import replace

from opgen.dtypes import BOOL, INT64
from opgen.graph import nodes
from opgen.graph.graph import Graph, is_plain_cast
from opgen.graph.indexed import Array, Checked, Fetch, Range, Reduced, Shaped
from opgen.graph.linear import Linear, difference, is_sum, linear
from opgen.graph.nodes import Constant, Node, Primitive, is_constant, is_primitive, reachable
from opgen.graph.rewrite import rewrite
from opgen.graph.substitute import Substitution

_FOLDED: dict[str, Callable[[int, int], int]] = {
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "min": min,
    "max": max,
    "quotient": lambda a, b: b and a // b,
    "modulo": lambda a, b: b and a % b,
}


_ZEROS = (("0",), ("0.0",))
_LARGEST_FACTOR = 16


def number(node: Node) -> int | None:
    return int(node.value) if isinstance(node, Constant) and not node.dtype.is_float else None


def _coarser(graph: Graph, value: Node, divisor: int) -> Node | None:
    """`(2 * j + 1) // 16` is `j // 8`. No loop runs for so long that the product wraps."""
    terms, rest = linear(value)
    if len(terms) != 1 or divisor <= 0:
        return None
    ((index, factor),) = terms.items()
    is_plain = isinstance(index, Range) and 1 < factor <= _LARGEST_FACTOR and 0 <= rest < factor
    if not is_plain or divisor % factor:
        return None
    return index if divisor == factor else graph.apply("quotient", index, divisor // factor)


def _integer(graph: Graph, node: Primitive) -> Node | None:
    """Shifts and masks become quotients and remainders, which split a loop."""
    name, first, second = node.operation.name, node.args[0], node.args[-1]
    a, b = number(first), number(second)
    if is_sum(node):
        return linear(node).node(graph)
    if a is not None and b is not None and name in _FOLDED:
        return graph.constant(_FOLDED[name](a, b), node.dtype)
    if b is None or not first.varies:
        return None
    if name == "quotient" and (coarser := _coarser(graph, first, b)):
        return coarser
    if name == "shift_left" and 0 <= b < 62:
        return linear(graph.apply("multiply", first, 2**b)).node(graph)
    if name == "shift_right" and 0 < b < 62:
        return graph.apply("quotient", first, 2**b)
    if name == "bit_and" and 0 < b < 2**62 and b & (b + 1) == 0:
        return graph.apply("modulo", first, b + 1)
    if name == "bit_xor" and b == 1 and isinstance(first, Range):
        twice = graph.apply("multiply", 2, graph.apply("modulo", first, 2))
        return linear(graph.apply("subtract", graph.apply("add", first, 1), twice)).node(graph)
    return None


def _choice(graph: Graph, node: Node) -> Node | None:
    test, first, second = node.args
    if isinstance(test, Constant) or first is second:
        return second if is_constant(test, 0) else first
    if node.dtype is BOOL and is_constant(second, 0):
        return graph.apply("bit_and", test, first)
    if node.dtype is BOOL and is_constant(first, 1):
        return graph.apply("bit_or", test, second)
    return None


def simplified(graph: Graph, node: Node) -> Node | None:
    if isinstance(node, Checked | Shaped | nodes.Usually | nodes.ComputedAs):
        return node.args[isinstance(node, nodes.ComputedAs)]
    if is_primitive(node, "select"):
        return _choice(graph, node)
    if isinstance(node, Primitive) and node.args[-1].dtype is INT64:
        return _integer(graph, node)
    if is_primitive(node, "invert") and node.dtype is BOOL and isinstance(node.args[0], Constant):
        return graph.constant(not node.args[0].value, BOOL)
    if is_primitive(node, "invert") and is_primitive(node.args[0], "invert"):
        return node.args[0].args[0]
    if is_plain_cast(node):
        value = node.args[0]
        if isinstance(value, nodes.Decode) and value.args[0].dtype is node.dtype:
            return value.args[0]
    return None


def with_shifts(graph: Graph, node: Node, below: int) -> Node | None:
    """Divisions by small powers of two, in the form that vector units have."""
    divisor = number(node.args[1]) if is_primitive(node, "quotient", "modulo") else None
    if node.dtype is not INT64 or not divisor or not 0 < divisor < below or divisor & (divisor - 1):
        return None
    if is_primitive(node, "modulo"):
        return graph.apply("bit_and", node.args[0], divisor - 1)
    return graph.apply("shift_right", node.args[0], divisor.bit_length() - 1)


def _at_least_zero(test: Node) -> Linear | None:
    """The sum that is not negative where an integer comparison holds."""
    if not is_primitive(test, "lt", "le", "gt", "ge") or test.args[0].dtype is not INT64:
        return None
    low, high = test.args if is_primitive(test, "lt", "le") else test.args[::-1]
    return difference(high, low).plus(Linear({}, is_primitive(test, "lt", "gt")), -1)


def without_padding(arrays: Mapping[str, Array], node: Node) -> Node | None:
    """An element outside its array reads as 0 anyway, so `x[i] if i >= 0 else 0` needs no test."""
    if not is_primitive(node, "select") or getattr(node.args[2], "details", ()) not in _ZEROS:
        return None
    test, value, _ = node.args
    read = value.args[0] if isinstance(value, nodes.Decode) else value
    if not isinstance(read, Fetch) or read.dtype.name == "float8_e8m0fnu":  # its code 0 is not 0
        return None
    array, bounds = arrays[read.array], []
    for subscript, size in zip(read.args[array.leading :], array.sizes, strict=False):
        bounds += [linear(subscript), difference(size, subscript).plus(Linear({}, -1))]
    parts = reachable([test], lambda own: own.args if is_primitive(own, "bit_and") else ())
    tests = [own for own in parts if not is_primitive(own, "bit_and")]
    # Only a test of the subscript itself is sure to wrap as that does.
    is_direct = all(not {*own.args}.isdisjoint(read.args) for own in tests)
    return value if is_direct and all(_at_least_zero(own) in bounds for own in tests) else None


def with_idle_arms(graph: Graph, node: Node) -> Node | None:
    """Both arms are computed, so in the one not taken, a range whose length is data is emptied."""
    if not is_primitive(node, "select"):
        return None
    test, *arms = node.args

    def idle(arm: Node, condition: Node) -> Node:
        def rule(_: Node, own: Node) -> Node | None:
            if not (isinstance(own, Reduced) and condition.varies <= own.varies):
                return None
            if own in reachable([test]):
                return None
            loose = [index for index in own.ranges if _is_data(index.count)]
            if not loose:
                return None
            count = graph.select(condition, loose[0].count, 0)
            index = graph.add(Range(INT64, (count,), loose[0].label), loose[0].name)
            args = Substitution(graph)(own.args, {loose[0]: index})
            return graph.add(replace(own, args=tuple(args)))

        return rewrite(graph, [arm], rule)[0]

    if not any(isinstance(own, Range) and _is_data(own.count) for own in reachable(arms)):
        return None
    return graph.select(test, idle(arms[0], test), idle(arms[1], graph.apply("invert", test)))


def _is_data(count: Node) -> bool:
    return any(isinstance(own, Fetch) for own in reachable([count]))
