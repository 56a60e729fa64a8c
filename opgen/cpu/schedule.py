"""Decides when each value is computed: once a call, once a row, or in which pass over the row."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from opgen.cpu.costs import cost, width
from opgen.cpu.fission import early_values
from opgen.cpu.nodes import LaneFold, Level, Position, Read, level
from opgen.cpu.tactics import Route
from opgen.dtypes import DTYPES
from opgen.graph.nodes import Final, Folded, HelperCall, Node, Running, State, reachable

AnyNode = TypeVar("AnyNode", bound=Node)

# Recomputing a value is cheaper than storing and loading it, up to about this many instructions.
WORTH_KEEPING = 8
MAX_KEPT = 8


@dataclass(frozen=True)
class Sweep:
    """The work done for each element in one pass."""

    nodes: tuple[Node, ...]  # operands first
    folds: tuple[LaneFold, ...]
    outputs: Mapping[str, Node]
    saves: tuple[Node, ...]  # to scratch, for a later pass
    loads: tuple[Node, ...]  # from scratch

    @property
    def cost(self) -> int:
        return sum(cost(node) for node in self.nodes if node not in self.loads)

    def in_two(self) -> tuple[Sweep, Sweep] | None:
        """Two loops that would be quicker. The first saves what the second loads."""
        roots = [*_roots(self.folds, self.outputs), *self.saves]
        early = early_values(roots, lambda node: _operands(node, self.loads))
        if not early or self.step_cost:
            return None
        first = _per_element(early, self.loads)
        saves = [*early, *(node for node in self.saves if node in first and node not in early)]
        given, rest = [*self.loads, *saves], [node for node in self.saves if node not in saves]
        second = _per_element([*_roots(self.folds, self.outputs), *rest], given)
        return (
            Sweep(tuple(first), (), {}, tuple(saves), self.loads),
            replace(self, nodes=tuple(second), saves=tuple(rest), loads=tuple(given)),
        )

    @property
    def step_cost(self) -> int:
        """Of the work that must go from element to element, in cycles, roughly; 0 if none must."""
        ordered = [fold for fold in self.folds if fold.is_ordered]
        steps = [node for fold in ordered if not fold.is_quick for node in fold.step]
        chain = [n for n in _per_element(steps) if n.is_carried and not isinstance(n, State)]
        work = sum(cost(n) * (3 if n.dtype.is_float else 1) // width(n) for n in chain)
        return max(work + sum(fold.is_quick for fold in ordered), len(ordered))


@dataclass(frozen=True)
class Stage:
    """One pass over a row."""

    sweep: Sweep
    lean: Sweep | None  # the same without scratch, for very long rows
    after: tuple[Node, ...]  # the per-row values that are known once it ends
    row_outputs: Mapping[str, Node]  # and the per-row outputs


@dataclass(frozen=True)
class Schedule:
    """One route's passes. A shortcut is given up unless its `condition` holds in every row."""

    nodes: tuple[Node, ...]
    stages: tuple[Stage, ...]
    row_outputs: Mapping[str, Node]
    kept: tuple[Node, ...]
    condition: Node | None

    def all(self, kind: type[AnyNode]) -> list[AnyNode]:
        return [node for node in self.nodes if isinstance(node, kind)]

    @property
    def folds(self) -> list[LaneFold]:
        return _folds(self.nodes)

    @property
    def is_positional(self) -> bool:
        """Whether the order of a row's elements matters."""
        return any(fold.is_ordered or fold.rounds for fold in self.folds) or bool(
            self.all(Position)
        )

    @property
    def is_tabulable(self) -> bool:
        """One result from each element of a small dtype. Inline Cython must meet only real data."""
        is_map = not (any(isinstance(n, Folded | Position | HelperCall) for n in self.nodes))
        is_small = any(DTYPES[node.source.dtype].itemsize <= 2 for node in self.all(Read))
        is_single = len(self.stages[0].sweep.outputs) == 1 and not self.row_outputs
        return is_map and is_small and is_single

    @property
    def is_divisible(self) -> bool:
        """Whether parts of a row can be reduced apart, and joined afterwards."""
        return len(self.stages) == 1 and {fold.is_ordered for fold in self.folds} == {False}


def _folds(nodes: Iterable[Node]) -> list[LaneFold]:
    folds = (node.fold for node in nodes if isinstance(node, Folded))
    return list(dict.fromkeys(fold for fold in folds if isinstance(fold, LaneFold)))


def _operands(node: Node, given: Collection[Node]) -> Iterable[Node]:
    if node in given or level(node) is not Level.ELEMENT:
        return ()
    return node.fold.step if isinstance(node, Running) else node.args


def _per_element(roots: Iterable[Node], given: Collection[Node] = ()) -> list[Node]:
    """The per-element values that `roots` need, short of those `given`."""
    nodes = reachable(roots, lambda node: _operands(node, given))
    return [node for node in nodes if level(node) is Level.ELEMENT]


def _roots(folds: Iterable[LaneFold], outputs: Mapping[str, Node]) -> list[Node]:
    return [*(node for fold in folds for node in fold.step), *outputs.values()]


def _worth_keeping(roots_by_pass: list[list[Node]], room: int) -> dict[Node, int]:
    """The costly values that a later pass needs again, with the pass that computes each."""
    first: dict[Node, int] = {}
    kept: dict[Node, int] = {}
    for position, roots in enumerate(roots_by_pass):
        for node in _per_element(roots, first):
            is_costly = node in first and sum(map(cost, _per_element([node]))) >= WORTH_KEEPING
            if is_costly and not node.is_carried and len(kept) < room:
                kept[node] = first[node]
        for node in _per_element(roots, kept.keys() & first.keys()):
            first.setdefault(node, position)
    return kept


def _sweep(
    folds: list[LaneFold], outputs: Mapping[str, Node], kept: Mapping[Node, int], position: int
) -> Sweep:
    earlier = [node for node, source in kept.items() if source < position]
    nodes = _per_element(_roots(folds, outputs), earlier)
    scans = _folds(node for node in nodes if isinstance(node, Running) and node not in earlier)
    return Sweep(
        tuple(nodes),
        tuple(dict.fromkeys(folds + scans)),
        outputs,
        saves=tuple(node for node, source in kept.items() if source == position),
        loads=tuple(node for node in nodes if node in earlier),
    )


def _schedule(route: Route, per_row: Collection[str], room: int) -> Schedule:
    """Each reduction runs in the first pass that can hold it, and all stores in the last.

    Storing last is what lets `out` be one of the inputs, and a shortcut be given up.
    """
    checked = [route.condition] if route.condition else []
    nodes = reachable([*route.outputs.values(), *checked])
    known: dict[Node, int] = {}  # the first pass in which each can be read
    for node in nodes:
        known[node] = max(map(known.__getitem__, node.operands), default=0) + isinstance(
            node, Final
        )
    stored = {name: node for name, node in route.outputs.items() if name not in per_row}
    row_outputs = {name: node for name, node in route.outputs.items() if name in per_row}
    totals = [node for node in nodes if isinstance(node, Final)]
    before_stores = [*stored.values(), *checked] if stored else []
    last = max([known[n] - 1 for n in totals] + [known[n] for n in before_stores] + [0])
    work = [
        (_folds(n for n in totals if known[n] == position + 1), stored if position == last else {})
        for position in range(last + 1)
    ]
    kept = _worth_keeping([_roots(*own) for own in work], room)
    stages = []
    for position, own in enumerate(work):
        sweep = _sweep(*own, kept, position)
        lean = _sweep(*own, {}, position) if sweep.saves or sweep.loads else None
        after = (n for n in nodes if level(n) is Level.ROW and known[n] == position + 1)
        done = {name: n for name, n in row_outputs.items() if max(known[n] - 1, 0) == position}
        stages.append(Stage(sweep, lean, tuple(after), done))
    return Schedule(tuple(nodes), tuple(stages), row_outputs, tuple(kept), route.condition)


def schedules(routes: Sequence[Route], per_row: Collection[str]) -> list[Schedule]:
    found: list[Schedule] = []
    for route in routes:
        found.append(_schedule(route, per_row, MAX_KEPT - sum(len(own.kept) for own in found)))
    return found
