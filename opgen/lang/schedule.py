"""Decides when each value is computed: once a call, once a row, or in which pass over the row."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from opgen.dtypes import DTYPES
from opgen.lang.ir import Fold, Level, Node, operands, reachable
from opgen.lang.primitives import HELPER_COST, PRIMITIVES

# Recomputing a value is cheaper than storing and loading it, up to about this many instructions.
WORTH_KEEPING = 8
MAX_KEPT = 8


@dataclass(frozen=True)
class Shortcut:
    """What the outputs come to in the rows where `condition` holds."""

    outputs: Mapping[str, Node]
    condition: Node


@dataclass(frozen=True)
class Sweep:
    """The work done for each element in one pass."""

    nodes: tuple[Node, ...]  # operands first
    folds: tuple[Fold, ...]
    outputs: Mapping[str, Node]
    saves: tuple[Node, ...]  # to scratch, for a later pass
    loads: tuple[Node, ...]  # from scratch

    @property
    def cost(self) -> int:
        return sum(cost(node) for node in self.nodes if node not in self.loads)

    @property
    def step_cost(self) -> int:
        """Of the work that must go from element to element, in cycles, roughly; 0 if none must."""
        ordered = [fold for fold in self.folds if fold.sequential]
        steps = [node for fold in ordered if not fold.is_quick for node in fold.step]
        chain = [n for n in _per_element(steps) if n.carried and n.op != "state"]
        work = sum(cost(n) * (3 if n.dtype.is_float else 1) // _width(n) for n in chain)
        return max(work + sum(fold.is_quick for fold in ordered), len(ordered))


@dataclass(frozen=True)
class Pass:
    sweep: Sweep
    lean: Sweep | None  # the same without scratch, for very long rows
    after: tuple[Node, ...]  # the per-row values that are known once it ends


@dataclass(frozen=True)
class Schedule:
    nodes: tuple[Node, ...]
    passes: tuple[Pass, ...]
    row_outputs: Mapping[str, Node]
    kept: tuple[Node, ...]
    shortcut: Schedule | None = None  # tried first, for each batch of rows
    condition: Node | None = None  # in a shortcut: it is given up unless this holds in every row

    @property
    def routes(self) -> tuple[Schedule, ...]:
        return (self, self.shortcut) if self.shortcut else (self,)

    def with_op(self, op: str) -> list[Node]:
        return [node for node in self.nodes if node.op == op]

    @property
    def folds(self) -> list[Fold]:
        return _folds(self.nodes)

    @property
    def positional(self) -> bool:
        """Whether the order of a row's elements matters."""
        ordered = any(fold.sequential or fold.rounds for fold in self.folds)
        return ordered or bool(self.with_op("index"))

    @property
    def is_tabulable(self) -> bool:
        """One result from each element of a small dtype. Inline Cython must meet only real data."""
        is_map = not (self.folds or self.with_op("index") or self.with_op("helper"))
        is_small = any(DTYPES[node.data.dtype].itemsize <= 2 for node in self.with_op("input"))
        is_single = len(self.passes[0].sweep.outputs) == 1 and not self.row_outputs
        return is_map and is_small and is_single

    @property
    def cost(self) -> int:
        return sum(own.sweep.cost for own in self.routes[-1].passes)


def cost(node: Node) -> int:
    if node.op == "primitive":
        own = PRIMITIVES[node.data].cost
    elif node.op == "cast":
        own = 10 if node.dtype.is_narrow and node.dtype.bits < 16 else 2
    else:
        own = {"helper": HELPER_COST, "running": 24, "state": 0, "bitcast": 0}.get(node.op, 1)
    return own * _width(node)


def _width(node: Node) -> int:
    return 2 if node.dtype.bits == 64 else 1


def _folds(nodes: Iterable[Node]) -> list[Fold]:
    return list(dict.fromkeys(node.data[0] for node in nodes if node.op in ("total", "running")))


def _per_element(roots: Iterable[Node], given: Collection[Node] = ()) -> list[Node]:
    """The per-element values that `roots` need, short of those `given`."""

    def follow(node: Node) -> Iterable[Node]:
        if node in given or node.level is not Level.ELEMENT:
            return ()
        return node.data[0].step if node.op == "running" else node.args

    return [node for node in reachable(roots, follow) if node.level is Level.ELEMENT]


def _roots(folds: Iterable[Fold], outputs: Mapping[str, Node]) -> list[Node]:
    return [*(node for fold in folds for node in fold.step), *outputs.values()]


def _worth_keeping(roots_by_pass: list[list[Node]], room: int) -> dict[Node, int]:
    """The costly values that a later pass needs again, with the pass that computes each."""
    first: dict[Node, int] = {}
    kept: dict[Node, int] = {}
    for position, roots in enumerate(roots_by_pass):
        for node in _per_element(roots, first):
            is_costly = node in first and sum(map(cost, _per_element([node]))) >= WORTH_KEEPING
            if is_costly and not node.carried and len(kept) < room:
                kept[node] = first[node]
        for node in _per_element(roots, kept.keys() & first.keys()):
            first.setdefault(node, position)
    return kept


def _sweep(
    folds: list[Fold], outputs: Mapping[str, Node], kept: Mapping[Node, int], position: int
) -> Sweep:
    earlier = [node for node, source in kept.items() if source < position]
    nodes = _per_element(_roots(folds, outputs), earlier)
    scans = _folds(node for node in nodes if node.op == "running" and node not in earlier)
    return Sweep(
        tuple(nodes),
        tuple(dict.fromkeys(folds + scans)),
        outputs,
        saves=tuple(node for node, source in kept.items() if source == position),
        loads=tuple(node for node in nodes if node in earlier),
    )


def _route(
    outputs: Mapping[str, Node], per_row: Collection[str], room: int, condition: Node | None = None
) -> Schedule:
    """Each reduction runs in the first pass that can hold it, and all stores in the last.

    Storing last is what lets `out` be one of the inputs, and a shortcut be given up.
    """
    checked = [condition] if condition else []
    nodes = reachable([*outputs.values(), *checked], operands)
    stored = {name: node for name, node in outputs.items() if name not in per_row}
    reductions = _folds(node for node in nodes if node.op == "total")
    before_stores = [*stored.values(), *checked] if stored else []
    last = max([fold.stage for fold in reductions] + [node.stage for node in before_stores] + [0])
    work = [
        (
            [fold for fold in reductions if fold.stage == position],
            stored if position == last else {},
        )
        for position in range(last + 1)
    ]
    kept = _worth_keeping([_roots(*own) for own in work], room)
    passes = []
    for position, own in enumerate(work):
        sweep = _sweep(*own, kept, position)
        lean = _sweep(*own, {}, position) if sweep.saves or sweep.loads else None
        after = (n for n in nodes if n.level is Level.ROW and n.stage == position + 1)
        passes.append(Pass(sweep, lean, tuple(after)))
    row_outputs = {name: node for name, node in outputs.items() if name in per_row}
    return Schedule(tuple(nodes), tuple(passes), row_outputs, tuple(kept), None, condition)


def schedule(
    outputs: Mapping[str, Node], per_row: Collection[str], shortcut: Shortcut | None = None
) -> Schedule:
    full = _route(outputs, per_row, MAX_KEPT)
    if shortcut is None:
        return full
    room = MAX_KEPT - len(full.kept)
    return replace(full, shortcut=_route(shortcut.outputs, per_row, room, shortcut.condition))
