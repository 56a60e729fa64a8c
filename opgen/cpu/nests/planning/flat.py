"""Joins two loops that only walk two neighbouring axes, so that short rows still fill the lanes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from opgen.cpu.nests.lanes import is_along
from opgen.cpu.nests.model import Nests, Owning
from opgen.dtypes import INT64
from opgen.graph.indexed import Fetch, For, Range, Reduced, Statement, Total, When, Write
from opgen.graph.nodes import Node, reachable
from opgen.graph.operations import Operation
from opgen.graph.substitute import Substitution

# The quotient and the remainder of the joined index. Unlike `//` and `%`, they cut no strip.
OUTER_PART = Operation("outer_part", 2, "number")
INNER_PART = Operation("inner_part", 2, "number")


def _joined(
    plan: Nests, outer: Range, inner: Range, values: Sequence[Node], made: Sequence[Write] = ()
) -> tuple[Range, dict[Node, Node]] | None:
    pair, graph = (outer, inner), plan.graph

    def walks(name: str, subscripts: Sequence[Node]) -> bool:
        array = plan.arrays[name]
        is_last = tuple(subscripts[-2:]) == pair and array.sizes[-2:] == (outer.count, inner.count)
        return is_last and all(own.varies.isdisjoint(pair) for own in subscripts[:-2])

    nodes = reachable(values, lambda node: () if node.varies.isdisjoint(pair) else node.args)
    moving = [node for node in nodes if not node.varies.isdisjoint(pair) and node not in pair]
    users = [
        node for node in moving if isinstance(node, Reduced) or not {*node.args}.isdisjoint(pair)
    ]
    if not all(isinstance(node, Fetch) and walks(node.array, node.args) for node in users):
        return None
    is_bare = not {*values}.isdisjoint(pair)
    if is_bare or not (users or made) or not all(walks(w.array, w.subscripts) for w in made):
        return None
    count = graph.apply("multiply", outer.count, inner.count)
    index = graph.add(Range(INT64, (count,), "#joined"), f"{outer.name}_{inner.name}")
    parts = (graph.apply(own, index, inner.count) for own in (OUTER_PART, INNER_PART))
    return index, dict(zip(pair, parts, strict=True))


def _total(plan: Nests, node: Node) -> Node | None:
    if type(node) is not Total or len(node.ranges) < 2 or not is_along(node):
        return None
    if not (found := _joined(plan, node.ranges[-2], node.ranges[-1], node.terms)):
        return None
    substitute = Substitution(plan.graph)
    args = *substitute(node.terms, found[1]), *node.ranges[:-2], found[0]
    return substitute.rebound(plan.graph.add(replace(node, args=args), node.name), {})


def _statement(plan: Nests, statement: Statement) -> Statement:
    match statement:
        case Owning(body=(Owning(body=body) as inner,)):
            made = [own for own in body if isinstance(own, Write) and not own.adds]
            values = [own.value for own in made]
            found = len(made) == len(body) and _joined(
                plan, statement.index, inner.index, values, made
            )
            if found:
                return Owning(found[0], Substitution(plan.graph).statements(body, found[1]))
    if isinstance(statement, For | When):
        return replace(statement, body=tuple(_statement(plan, own) for own in statement.body))
    return statement


def flatten(plan: Nests) -> None:
    plan.nests[:] = [_statement(plan, nest) for nest in plan.nests]
    plan.rewrite(lambda node: _total(plan, node))
