"""Cuts a loop over `j` in two where the body uses `j // k`, and writes out very short loops."""

from __future__ import annotations

import functools
from dataclasses import replace

from opgen.cpu.nests.model import Nests
from opgen.cpu.nests.simplify import number, simplified
from opgen.graph.indexed import For, Range, Reduced, Statement, When, roots
from opgen.graph.nodes import Constant, Node, is_primitive, reachable
from opgen.graph.substitute import Substitution

_MOST_WRITTEN_OUT = 4  # rounds
_LARGEST_WRITTEN_OUT = 400  # values, over all rounds


def _with_parts(
    plan: Nests, loop: For, divisor: Node, index: Node, quotient: Node, remainder: Node
) -> tuple[Statement, ...]:
    """The loop's body for one value of its index, whose quotient and remainder are known."""

    def rule(node: Node) -> Node | None:
        if is_primitive(node, "quotient", "modulo") and node.args == (index, divisor):
            return quotient if is_primitive(node, "quotient") else remainder
        return None

    return Substitution(plan.graph, rule).statements(loop.body, {loop.index: index})


def fresh_range(plan: Nests, count: Node, name: str) -> Range:
    graph = plan.graph
    return graph.add(Range(count.dtype, (count,), f"#split{len(graph.nodes)}"), name)


def group_range(plan: Nests, count: Node, size: Node, name: str) -> Range:
    apply = plan.graph.apply
    return fresh_range(plan, apply("negate", apply("quotient", apply("negate", count), size)), name)


def _in_turns(plan: Nests, loop: For, divisor: Node) -> Statement:
    """Each round does all the remainders, so that its subscripts have a constant step."""
    apply, count = plan.graph.apply, loop.index.count
    outer, body = group_range(plan, count, divisor, loop.index.name), []
    for remainder in map(plan.number, range(number(divisor) or 0)):
        index = apply("add", apply("multiply", divisor, outer), remainder)
        body.append(
            When(
                apply("lt", index, count), _with_parts(plan, loop, divisor, index, outer, remainder)
            )
        )
    return replace(loop, index=outer, body=tuple(body))


def _in_groups(plan: Nests, loop: For, divisor: Node) -> Statement | None:
    """Worthwhile if a reduction then leaves the inner loop. A divisor below 1 gives groups of 1."""
    graph, apply, count = plan.graph, plan.graph.apply, loop.index.count
    is_positive, size = apply("gt", divisor, 0), apply("max", divisor, 1)
    outer = group_range(plan, count, size, f"{loop.index.name}_group")
    first = apply("multiply", size, outer)
    inner = fresh_range(plan, apply("min", size, apply("subtract", count, first)), loop.index.name)
    quotient = graph.select(is_positive, outer, apply("quotient", outer, divisor))
    remainder = apply("add", inner, graph.select(is_positive, 0, apply("modulo", outer, divisor)))
    body = _with_parts(plan, loop, divisor, apply("add", first, inner), quotient, remainder)
    reductions = (node.varies for node in reachable(roots(body)) if isinstance(node, Reduced))
    if not any(outer in varies and inner not in varies for varies in reductions):
        return None
    return replace(loop, index=outer, body=(replace(loop, index=inner, body=body),))


def _has_loop(statement: Statement) -> bool:
    return isinstance(statement, For) or any(map(_has_loop, getattr(statement, "body", ())))


def _split(plan: Nests, statement: Statement, outside: tuple[Range, ...]) -> tuple[Statement, ...]:
    if not isinstance(statement, For | When):
        return (statement,)
    inside = (*outside, statement.index) if isinstance(statement, For) else outside
    body = tuple(own for inner in statement.body for own in _split(plan, inner, inside))
    if isinstance(statement, When):
        return (When(statement.condition, body),)
    loop, index, nodes = replace(statement, body=body), statement.index, reachable(roots(body))
    is_small = (
        not any(map(_has_loop, body)) and len(nodes) * _MOST_WRITTEN_OUT < _LARGEST_WRITTEN_OUT
    )
    if is_small and outside and 0 < (number(index.count) or 0) <= _MOST_WRITTEN_OUT:
        rounds = map(plan.number, range(number(index.count) or 0))
        return tuple(
            s for own in rounds for s in Substitution(plan.graph).statements(body, {index: own})
        )
    divisions = (n for n in nodes if is_primitive(n, "quotient", "modulo") and n.args[0] is index)
    for divisor in dict.fromkeys(node.args[1] for node in divisions):
        if is_small and isinstance(divisor, Constant) and 1 < divisor.value <= _MOST_WRITTEN_OUT:
            return (_in_turns(plan, loop, divisor),)
        if divisor.varies <= {*outside} and (found := _in_groups(plan, loop, divisor)):
            return (found,)
    return (loop,)


def split_loops(plan: Nests, nest: Statement) -> Statement:
    (found,) = _split(plan, nest, ())
    return Substitution(plan.graph, functools.partial(simplified, plan.graph)).statement(found)
