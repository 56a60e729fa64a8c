"""Gives each value that outlives a function its place: a stream, a call slot or a row slot."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from opgen.lang.ir import Fold, Level, Node, operands
from opgen.lang.schedule import Schedule, Sweep

Item = TypeVar("Item")


def _numbered(items: Iterable[Item], start: int = 0) -> dict[Item, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items), start)}


def accumulators(sweep: Sweep) -> dict[Node, int]:
    """The slot of each field of the pass's reductions. They share the first row slots."""
    return _numbered(field for fold in sweep.folds if not fold.sequential for field in fold.state)


class Slots:
    def __init__(self, schedule: Schedule) -> None:
        stored = schedule.passes[-1].sweep.outputs
        self.inputs = _numbered(schedule.with_op("input"))
        self.outputs = _numbered(stored, len(self.inputs))
        self.scratch = _numbered(schedule.kept, len(self.inputs) + len(stored))

        results = [*stored.values(), *schedule.row_outputs.values()]
        self.parameters = schedule.with_op("parameter")
        varying = [node for node in schedule.nodes if node.level is not Level.CALL]
        needed = [*results, *(operand for node in varying for operand in operands(node))]
        hoisted = [n for n in needed if n.level is Level.CALL and n.op != "constant"]
        self.call = _numbered(self.parameters + hoisted)

        first = max(len(accumulators(own.sweep)) for own in schedule.passes)
        sequential: list[Fold] = [fold for fold in schedule.folds if fold.sequential]
        carried = [field for fold in sequential for field in fold.state]
        # Per-row values are stored if anything but their own `finish` reads them.
        later = [
            operand
            for node in varying
            for operand in operands(node)
            if node.level is Level.ELEMENT or node.op == "total" or node.stage > operand.stage
        ]
        self.row = _numbered(carried + [n for n in later + results if n.level is Level.ROW], first)
        constant = [node for node in schedule.row_outputs.values() if node not in self.row]
        self.row |= _numbered(constant, first + len(self.row))
        self.row_count = first + len(self.row)
