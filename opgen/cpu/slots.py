"""Gives each value that outlives a function its place: a stream, a call slot or a row slot."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar

from opgen.cpu.names import labels
from opgen.cpu.nodes import Level, Read, level
from opgen.cpu.schedule import Schedule, Sweep
from opgen.graph.nodes import Argument, Constant, Final, Node

Item = TypeVar("Item")


def _numbered(items: Iterable[Item], start: int = 0) -> dict[Item, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items), start)}


def accumulators(sweep: Sweep) -> dict[Node, int]:
    """The slot of each field of the pass's reductions. They share the first row slots."""
    return _numbered(field for fold in sweep.folds if not fold.is_ordered for field in fold.state)


class Slots:
    """A schedule and its shortcut share one set."""

    def __init__(self, routes: Sequence[Schedule]) -> None:
        schedule = routes[0]
        nodes = list(dict.fromkeys(node for route in routes for node in route.nodes))
        self.inputs = _numbered(node for node in nodes if isinstance(node, Read))
        self.outputs = _numbered(schedule.stages[-1].sweep.outputs, len(self.inputs))
        kept = (node for route in routes for node in route.kept)
        self.scratch = _numbered(kept, len(self.inputs) + len(self.outputs))

        stored = [node for route in routes for node in route.stages[-1].sweep.outputs.values()]
        per_row = [node for route in routes for node in route.row_outputs.values()]
        self.parameters = [node for node in nodes if isinstance(node, Argument)]
        varying = [node for node in nodes if level(node) is not Level.CALL]
        needed = [*stored, *per_row, *(operand for node in varying for operand in node.operands)]
        hoisted = [n for n in needed if level(n) is Level.CALL and not isinstance(n, Constant)]
        self.call = _numbered(self.parameters + hoisted)

        first = max(len(accumulators(own.sweep)) for route in routes for own in route.stages)
        self.row_outputs = _numbered(schedule.row_outputs, first)
        sequential = [fold for route in routes for fold in route.folds if fold.is_ordered]
        carried = [field for fold in sequential for field in fold.state]
        # Per-row values are stored if anything but their own `finish` reads them.
        stage = {n: i for route in routes for i, own in enumerate(route.stages) for n in own.after}
        later = [
            operand
            for node in varying
            for operand in node.operands
            if isinstance(node, Final) or stage.get(node) != stage.get(operand)
        ]
        later += [*stored, *(route.condition for route in routes if route.condition)]
        first += len(self.row_outputs)
        self.row = _numbered(carried + [n for n in later if level(n) is Level.ROW], first)
        self.row_count = first + len(self.row)

        results = [("is_usual", route.condition) for route in routes if route.condition]
        for route in routes:
            results += [*route.row_outputs.items(), *route.stages[-1].sweep.outputs.items()]
        self.labels = labels(results)
