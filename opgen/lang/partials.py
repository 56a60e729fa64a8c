"""Whether a row can be cut into parts that are reduced apart, and joined afterwards."""

from __future__ import annotations

from collections.abc import Iterable

from opgen.lang.ir import Fold, Node, operands, reachable
from opgen.lang.schedule import Schedule


def argmax_folds(schedule: Schedule) -> list[Fold]:
    """Their states hold a position, which the runtime can move from a part to the whole."""
    return [fold for fold in schedule.folds if fold.name == "best"]


def is_divisible(schedule: Schedule) -> bool:
    """One pass, reductions that merge, and no use of a position except by an argmax."""
    folds, movable = schedule.folds, argmax_folds(schedule)
    if len(schedule.passes) > 1 or not folds or any(fold.sequential for fold in folds):
        return False

    def follow(node: Node) -> Iterable[Node]:
        is_movable = node.op == "total" and node.data[0] in movable
        return node.data[0].step[:1] if is_movable else operands(node)

    outputs = [*schedule.passes[0].sweep.outputs.values(), *schedule.row_outputs.values()]
    return not any(node.op in ("index", "origin") for node in reachable(outputs, follow))
