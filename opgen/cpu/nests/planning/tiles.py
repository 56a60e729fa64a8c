"""Reorders the loops round a reduction whose neighbouring rounds read the same large array.

Such a read looks like `keys[p, i // sharing, k]`. A few values of `p` are taken through all of `i`
before the next few, so that the array comes from memory once. No sum changes its order.
"""

from __future__ import annotations

from collections.abc import Sequence

from opgen.cpu.nests.lanes import is_along
from opgen.cpu.nests.model import Nests, Owning, ResumedTotal, owning
from opgen.cpu.nests.planning.splits import fresh_range, group_range
from opgen.cpu.nests.planning.tables import table_for
from opgen.graph.indexed import Fetch, For, Range, Reduced, Statement, Total, Write
from opgen.graph.nodes import Node, is_primitive, reachable
from opgen.graph.substitute import Substitution

_TILE = 64  # rounds; rows that lie a page apart share a few sets of the cache


def _reads_again(total: Total, outer: Range, walked: Range) -> bool:
    def is_shared(read: Fetch) -> bool:
        moving = [own for own in read.args if outer in own.varies]
        is_grouped = all(is_primitive(own, "quotient") and own.args[0] is outer for own in moving)
        return bool(moving) and is_grouped and walked in read.varies - read.args[-1].varies

    reads = (node for node in reachable(total.terms) if isinstance(node, Fetch))
    return outer not in walked.count.varies and any(map(is_shared, reads))


def _cut(plan: Nests, index: Range, least: int = 0) -> tuple[Range, Range, Node]:
    """The tiles of a range, the rounds of one, and the old index in terms of those."""
    apply, size = plan.graph.apply, plan.number(_TILE)
    tile = group_range(plan, apply("max", index.count, least), size, f"{index.name}_tile")
    first = apply("multiply", size, tile)
    rounds = apply("min", size, apply("subtract", index.count, first))
    inside = fresh_range(plan, rounds, index.name)
    return tile, inside, apply("add", first, inside)


def _with_tiled_loop(plan: Nests, ranges: Sequence[Range], write: Write) -> Statement:
    *others, outer, walked = ranges
    tile, inside, index = _cut(plan, walked)
    body = Substitution(plan.graph).statement(write, {walked: index})
    return owning([*others, tile, outer, inside], body)


def _with_tiled_sum(plan: Nests, ranges: Sequence[Range], total: Total) -> Statement:
    """The sums wait in a table between tiles, and the statements read them there."""
    graph, name = plan.graph, table_for(plan, total, ranges)
    plan.rewrite(lambda node: plan.element(name, ranges) if node is total else None)
    tile, inside, index = _cut(plan, total.ranges[0], least=1)
    (term,) = Substitution(graph)(total.terms, {total.ranges[0]: index})
    start = graph.select(graph.apply("eq", tile, 0), 0, plan.element(name, ranges, epoch=0))
    resumed = graph.add(ResumedTotal(total.dtype, (term, start, inside), "sum"), total.name)
    inner = owning(ranges[-2:], Write(name, tuple(ranges), resumed))
    return owning(ranges[:-2], For(tile, (inner,)))


def _tiled(plan: Nests, position: int) -> None:
    statement, ranges = plan.nests[position], list[Range]()
    while isinstance(statement, Owning) and len(statement.body) == 1:
        ranges.append(statement.index)
        statement = statement.body[0]
    if not isinstance(statement, Write) or len(ranges) < 2 or ranges[-1].is_leading:
        return
    outer, inner = ranges[-2:]
    for node in reachable(
        [statement.value], lambda own: () if isinstance(own, Reduced) else own.args
    ):
        if type(node) is not Total or node.varies != {*ranges}:
            continue
        if is_along(node) and _reads_again(node, outer, inner):
            plan.nests[position] = plan.canonical(_with_tiled_loop(plan, ranges, statement))
            return
        is_plain = node.kind == "sum" and not node.is_compensated and len(node.ranges) == 1
        is_even = not any(own.count.varies for own in ranges) and inner not in node.args[-1].varies
        if (
            is_plain
            and is_even
            and not is_along(node)
            and _reads_again(node, outer, node.ranges[0])
        ):
            nest = _with_tiled_sum(plan, ranges, node)
            plan.nests.insert(position, plan.canonical(nest))
            return


def tile_loops(plan: Nests) -> None:
    for position in reversed(range(len(plan.nests))):
        _tiled(plan, position)
