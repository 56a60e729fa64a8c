"""Puts values in place of indices, and rewrites graphs that have ranges.

Each range that is passed on the way gets the lowest label that is free there. So no index is ever
captured, and equal reductions are one node, whatever their indices were called.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from opgen.dtypes import INT64
from opgen.graph.graph import Graph
from opgen.graph.indexed import For, Range, Reduced, Statement, When, Write, leaves, roots
from opgen.graph.nodes import Node, reachable

# It gets a node on its rewritten operands. None keeps that.
Rule = Callable[[Node], Node | None]


def _number(node: Node) -> int:
    return node.number


def free_range(graph: Graph, count: Node, taken: Collection[Node], name: str = "") -> Range:
    candidates = (graph.add(Range(INT64, (count,), str(n))) for n in itertools.count())
    found = next(own for own in candidates if own not in taken)
    found.name = found.name or name
    return found


class Substitution:
    """It remembers its work, so one instance should serve a whole graph."""

    def __init__(self, graph: Graph, rule: Rule | None = None) -> None:
        self.graph, self.rule = graph, rule
        self._done: dict[tuple[Node, frozenset[tuple[Node, Node]]], Node] = {}

    def __call__(self, roots: Iterable[Node], mapping: Mapping[Node, Node]) -> list[Node]:
        roots, new = list(roots), dict(mapping)

        def is_kept(node: Node) -> bool:
            return self.rule is None and node.varies.isdisjoint(mapping)

        def follow(node: Node) -> tuple[Node, ...]:
            return (
                () if node in mapping or isinstance(node, Reduced) or is_kept(node) else node.args
            )

        for node in reachable(roots, follow):
            if node in mapping or is_kept(node):
                new.setdefault(node, node)
                continue
            if isinstance(node, Reduced):
                same = self.rebound(node, {k: v for k, v in mapping.items() if k in node.varies})
            else:
                is_changed = any(new[arg] is not arg for arg in node.args)
                same = self.graph.add(node.rebuilt(new), node.name) if is_changed else node
            new[node] = result = (self.rule and self.rule(same)) or same
            result.name = result.name or node.name * bool(result.args)
        return [new[root] for root in roots]

    def rebound(self, node: Reduced, mapping: dict[Node, Node]) -> Node:
        key = node, frozenset(mapping.items())
        if key not in self._done:
            free = self(sorted(node.varies, key=_number), mapping)
            taken = {index for own in free for index in own.varies}
            for index in node.ranges:
                (count,) = self([index.count], mapping)
                mapping[index] = own = free_range(self.graph, count, taken, index.name)
                taken.add(own)
            args = tuple(self(node.args, mapping))
            self._done[key] = self.graph.add(replace(node, args=args), node.name)
        return self._done[key]

    def statement(self, old: Statement, mapping: Mapping[Node, Node] | None = None) -> Statement:
        mapping = mapping or {}
        match old:
            case For():
                inner = {own for _, context in leaves([old]) for own in context}
                free = {index for node in roots([old]) for index in node.varies} - inner
                known = [*mapping.values(), *self(sorted(free, key=_number), mapping)]
                taken = {index for own in known for index in own.varies}
                (count,) = self([old.index.count], mapping)
                index = free_range(self.graph, count, taken, old.index.name)
                body = self.statements(old.body, {**mapping, old.index: index})
                return replace(old, index=index, body=body)
            case When():
                return When(self([old.condition], mapping)[0], self.statements(old.body, mapping))
            case Write():
                *subscripts, value = self([*old.subscripts, old.value], mapping)
                return replace(old, subscripts=tuple(subscripts), value=value)
        return replace(old, values=tuple(self(old.values, mapping)))

    def statements(
        self, body: Sequence[Statement], mapping: Mapping[Node, Node] | None = None
    ) -> tuple[Statement, ...]:
        return tuple(self.statement(own, mapping) for own in body)
