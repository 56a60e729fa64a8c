"""Rewrites what an op means into what the lanes do. No rewrite changes a result."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from opgen.cpu.folds import Folds
from opgen.cpu.nodes import ELEMENT, LaneFold, Level, Position, Read, Undecoded, level
from opgen.cpu.signs import with_decay
from opgen.dtypes import BFLOAT16, BOOL, DTYPES, FLOAT16, FLOAT64, INT32, INT64
from opgen.graph import nodes
from opgen.graph.check import check
from opgen.graph.graph import Graph, is_plain_cast
from opgen.graph.nodes import Node, is_constant, is_primitive, reachable
from opgen.graph.rewrite import Rule, rewrite
from opgen.graph.versions import Formula
from opgen.runtime.kernels import COUNT, START, Source

UINT16 = DTYPES["uint16"]


class Route(NamedTuple):
    """What each output receives. With a `condition`, that is so only in rows where it holds."""

    outputs: Mapping[str, Node]
    condition: Node | None = None


def _as_written(_: Node, node: Node) -> Node | None:
    return node.args[-1] if isinstance(node, nodes.Usually | nodes.ComputedAs) else None


def _assuming(graph: Graph, old: Node, node: Node) -> Node | None:
    """Each usually() holds. That often leaves a factor of 1, which hides equal reductions."""
    if isinstance(node, nodes.Usually):
        return graph.constant(1, BOOL)
    if is_primitive(node, "select") and isinstance(node.args[0], nodes.Constant):
        return node.args[1 if node.args[0].value else 2]
    if is_primitive(node, "multiply", "divide") and is_constant(node.args[1], 1):
        return node.args[0]
    return _as_written(old, node)


def _terms(node: Node) -> Counter[Node]:
    """A subscript as a sum of multiples."""
    if is_primitive(node, "add"):
        return _terms(node.args[0]) + _terms(node.args[1])
    if is_primitive(node, "multiply") and isinstance(factor := node.args[0], nodes.Constant):
        return Counter({term: n * int(factor.value) for term, n in _terms(node.args[1]).items()})
    return Counter({node: 1})


class _Lanes:
    """The rule that leaves only nodes which the emitter knows."""

    def __init__(self, formula: Formula, has_totals: bool) -> None:
        self.formula, self.graph = formula, formula.graph
        start = (self.graph.add(nodes.Argument(INT64, (), START), "start"),) if has_totals else ()
        self.folds = Folds(self.graph, start)

    def __call__(self, old: Node, node: Node) -> Node | None:
        graph, element = self.graph, self.formula.element
        if old is element.stop:  # the planner gives rows of one length to each launch
            return graph.add(nodes.Argument(INT64, (), COUNT), "count")
        match node:
            case nodes.Index() if old is element:
                return graph.add(Position(INT64, self.folds.start))
            case nodes.Load():
                return self.read(node, old.args[-1])
            case nodes.Reduce() | nodes.Scan():
                return self.folds.result(node)
            case nodes.Folded():
                fold = LaneFold(**vars(replace(node.fold, over=ELEMENT)))
                return graph.add(replace(node, fold=fold))
            case nodes.Cast() if is_plain_cast(node):
                return self.counted(node) or self.on_codes(node)
        return None

    def read(self, node: nodes.Load, subscript: Node) -> Node:
        """The planner can start a stream any whole number of axis lengths further on."""
        terms, length = _terms(subscript), self.formula.length
        shift = terms.pop(length, 0)
        assert terms == _terms(self.formula.position)
        source = Source(node.array, node.stored.name, shift, node.is_residue)
        return self.graph.add(Read(node.dtype, (), source))

    def counted(self, cast: Node) -> Node | None:
        """Lanes count their positions in the cheapest type that gives the same value."""
        value, dtype = cast.args[0], cast.dtype
        if type(value) is not Position or dtype is BOOL or not (dtype.is_float or dtype.bits <= 32):
            return None
        counter = self.graph.add(Position(FLOAT64 if dtype.is_float else INT32, value.args))
        return self.graph.cast(counter, dtype)

    def on_codes(self, cast: Node) -> Node | None:
        """A narrow value that is only copied, chosen or given another sign is never decoded."""
        graph, value, dtype = self.graph, cast.args[0], cast.dtype
        if isinstance(value, nodes.Decode) and value.args[0].dtype is dtype:
            return value.args[0]
        is_step = is_primitive(value, "select", "abs", "negate")
        reads = value.args[is_primitive(value, "select") :] if is_step else (value,)
        is_stored = all(isinstance(n, Read) and n.source.dtype == dtype.name for n in reads)
        if dtype not in (FLOAT16, BFLOAT16) or not is_stored:
            return None
        codes = [graph.add(Undecoded(dtype, (read,))) for read in reads]
        if not is_step:
            return codes[0]
        words = [graph.bitcast(code, UINT16) for code in codes]
        if is_primitive(value, "select"):
            return graph.bitcast(graph.select(value.args[0], *words), dtype)
        name, mask = ("bit_and", 0x7FFF) if is_primitive(value, "abs") else ("bit_xor", 0x8000)
        return graph.bitcast(graph.apply(name, *words, mask), dtype)


def _checked(graph: Graph, roots: Sequence[Node], rule: Rule) -> list[Node]:
    rewritten = rewrite(graph, roots, rule)
    check(rewritten)
    return rewritten


def routes(formula: Formula) -> list[Route]:
    """The full route, and then a shortcut if the body says what is usual for a row."""
    graph, names = formula.graph, [store.array for store in formula.stores]
    values = [store.args[0] for store in formula.stores]
    used = reachable(
        values, lambda n: n.args[1:] if isinstance(n, nodes.ComputedAs) else n.operands
    )
    lanes = _Lanes(formula, any(isinstance(n, nodes.Reduce | nodes.Final) for n in used))

    def lowered(roots: Sequence[Node]) -> list[Node]:
        return _checked(graph, _checked(graph, roots, lambda _, n: with_decay(graph, n)), lanes)

    full = lowered(_checked(graph, values, _as_written))
    found = [Route(dict(zip(names, full, strict=True)))]
    if usual := [node.args[0] for node in used if isinstance(node, nodes.Usually)]:
        assumed = _checked(graph, [*values, *usual], functools.partial(_assuming, graph))
        conditions = dict.fromkeys(assumed[len(values) :])
        condition = functools.reduce(functools.partial(graph.apply, "bit_and"), conditions)
        *outputs, condition = lowered([*assumed[: len(values)], condition])
        if level(condition) is Level.ROW:
            found.append(Route(dict(zip(names, outputs, strict=True)), condition))
    return found
