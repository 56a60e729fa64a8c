"""What the loops of a nest allow: which threads can share, and what can be computed ahead."""

from __future__ import annotations

from collections.abc import Collection

from opgen.cpu.nests.model import Owning, elements
from opgen.cpu.nests.simplify import number
from opgen.graph.indexed import (
    For,
    Range,
    Reduced,
    Statement,
    When,
    Write,
    leaves,
    roots,
    writes,
    written,
)
from opgen.graph.nodes import Node, reachable

MAX_SHARED = 8  # loops; OG_MAX_SHARED
_LONGEST_BLOCK = 64  # rounds


def _is_one_block(statement: For | When) -> bool:
    """Whether it is a short loop of known length, with no reduction in it."""
    if isinstance(statement, When) or not 0 < (number(statement.index.count) or 0) <= 32:
        return False
    inside = reachable(roots(statement.body))
    return not any(
        isinstance(n, Reduced | Range) and statement.index in n.varies - {n} for n in inside
    ) and all(isinstance(own, Write) for own in statement.body)


def shared_loops(nest: Statement) -> list[Range]:
    """Those that tasks share out. None is inside a reduction's home, or each task would redo it."""
    if any(write.adds and write.value.dtype.is_float for write, _ in writes(nest)):
        return []

    def owned(statement: Statement) -> list[Range]:
        if not isinstance(statement, For | When):
            return []
        first, *others = map(owned, statement.body)
        inside = [index for index in first if all(index in other for other in others)]
        is_shared = isinstance(statement, Owning) and not statement.index.count.varies
        is_shared &= bool(inside) or not _is_one_block(statement)
        return [statement.index] * is_shared + inside if isinstance(statement, For) else inside

    found = owned(nest)
    context = next(leaves([nest]))[1]
    outermost = reachable(
        roots([nest]), lambda node: () if isinstance(node, Reduced) else node.args
    )
    for node in outermost:
        if isinstance(node, Reduced):
            depth = max((n for n, own in enumerate(context) if own in node.varies), default=-1)
            is_inside = not node.varies <= set(context)
            found = [index for index in found if is_inside or context.index(index) <= depth]
    return found[:MAX_SHARED]


def per_block(loop: For, outside: Collection[Node]) -> list[Node]:
    """What a loop over short blocks makes of each one's reductions, such as its scale."""
    values, bound = roots(loop.body), {*outside, loop.index}
    inner = [own for own in loop.body if not isinstance(own, Write)]
    is_short = all(isinstance(own, For) and _is_one_block(own) for own in inner)
    is_apart = {own.array for own in elements(loop)}.isdisjoint(written(loop))
    if not (inner and is_short and is_apart and isinstance(loop, Owning)):
        return []
    nodes = reachable(values, lambda node: () if node.varies <= bound else node.args)
    found = [own for own in nodes if loop.index in own.varies and own.varies <= bound]
    reductions = {own: [n for n in reachable([own]) if isinstance(n, Reduced)] for own in found}
    counts = [number(i.count) or 0 for own in reductions.values() for n in own for i in n.ranges]
    is_brief = all(0 < count <= _LONGEST_BLOCK for count in counts)
    return [own for own in found if reductions[own]] if is_brief else []
