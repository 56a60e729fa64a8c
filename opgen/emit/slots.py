"""Gives each value that outlives a function its place: a stream, a call slot or a row slot."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from opgen.lang.ir import Level, Node, operands
from opgen.lang.schedule import Schedule, Sweep

Item = TypeVar("Item")


def _numbered(items: Iterable[Item], start: int = 0) -> dict[Item, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items), start)}


def accumulators(sweep: Sweep) -> dict[Node, int]:
    """The slot of each field of the pass's reductions. They share the first row slots."""
    return _numbered(field for fold in sweep.folds if not fold.sequential for field in fold.state)


class Slots:
    """A schedule and its shortcut share one set."""

    def __init__(self, schedule: Schedule) -> None:
        routes = schedule.routes
        nodes = list(dict.fromkeys(node for route in routes for node in route.nodes))
        self.inputs = _numbered(node for node in nodes if node.op == "input")
        self.outputs = _numbered(schedule.passes[-1].sweep.outputs, len(self.inputs))
        kept = (node for route in routes for node in route.kept)
        self.scratch = _numbered(kept, len(self.inputs) + len(self.outputs))

        stored = [node for route in routes for node in route.passes[-1].sweep.outputs.values()]
        per_row = [node for route in routes for node in route.row_outputs.values()]
        self.parameters = [node for node in nodes if node.op == "parameter"]
        varying = [node for node in nodes if node.level is not Level.CALL]
        needed = [*stored, *per_row, *(operand for node in varying for operand in operands(node))]
        hoisted = [n for n in needed if n.level is Level.CALL and n.op != "constant"]
        self.call = _numbered(self.parameters + hoisted)

        first = max(len(accumulators(own.sweep)) for route in routes for own in route.passes)
        self.row_outputs = _numbered(schedule.row_outputs, first)
        sequential = [fold for route in routes for fold in route.folds if fold.sequential]
        carried = [field for fold in sequential for field in fold.state]
        # Per-row values are stored if anything but their own `finish` reads them.
        later = [
            operand
            for node in varying
            for operand in operands(node)
            if node.level is Level.ELEMENT or node.op == "total" or node.stage > operand.stage
        ]
        later += [*stored, *(route.condition for route in routes if route.condition)]
        first += len(self.row_outputs)
        self.row = _numbered(carried + [n for n in later if n.level is Level.ROW], first)
        self.row_count = first + len(self.row)
