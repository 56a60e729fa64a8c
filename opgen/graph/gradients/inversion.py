"""Finds which rounds read a given element, so that its gradient is a value and not a scatter."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from opgen.dtypes import INT64
from opgen.graph.gradients.rules import Adjoint
from opgen.graph.graph import Graph
from opgen.graph.indexed import Range, Reduced
from opgen.graph.linear import Linear, linear
from opgen.graph.nodes import Constant, Node, is_primitive, reachable
from opgen.graph.substitute import Rule, Substitution


class Reading(NamedTuple):
    """For each value of `ranges`, the element at `subscripts` gets `adjoint`."""

    ranges: tuple[Range, ...]
    subscripts: tuple[Node, ...]
    adjoint: Adjoint


def in_order(indices: Iterable[Node]) -> tuple[Range, ...]:
    """The row first, and each range after those that its length depends on."""
    ranges = [index for index in indices if isinstance(index, Range)]
    return tuple(sorted(ranges, key=lambda index: (not index.is_leading, index.number)))


class Inverter:
    """`least` has a lower bound, 0 or 1, for each value that is known not to be negative."""

    def __init__(self, graph: Graph, least: Mapping[Node, int], rule: Rule | None = None) -> None:
        self.graph, self.least, self.substitute = graph, least, Substitution(graph, rule)

    def fresh(self, count: Node, name: str) -> Range:
        """No other range has its label, so it stays itself whatever its length becomes."""
        return self.graph.add(Range(INT64, (count,), f"@{len(self.graph.nodes)}"), name)

    def changed(
        self,
        reading: Reading,
        mapping: Mapping[Node, Node],
        ranges: Sequence[Range] = (),
        guard: Sequence[Node] = (),
    ) -> Reading:
        """With values in place of some of its ranges, and more ranges and conditions."""

        def new(own: Iterable[Node]) -> tuple[Node, ...]:
            return tuple(self.substitute(own, mapping))

        left = new(index for index in reading.ranges if index not in mapping)
        value, *tests = new([reading.adjoint.value, *reading.adjoint.guard])
        adjoint = Adjoint(value, tuple(dict.fromkeys([*guard, *tests])))
        return Reading(in_order([*ranges, *left]), new(reading.subscripts), adjoint)

    def relabelled(self, reading: Reading) -> Reading:
        mapping: dict[Node, Node] = {}
        for index in reading.ranges:
            mapping[index] = self.fresh(self.substitute([index.count], mapping)[0], index.name)
        return self.changed(reading, mapping, in_order(mapping.values()))

    def at(self, reading: Reading, places: Sequence[Range]) -> tuple[Reading, bool]:
        """The rounds that read the element at `places`, and whether few are tried in vain."""
        reading, waiting = self.relabelled(reading), list(range(len(places)))
        for _ in range(8 * len(places)):
            tried = itertools.product((self._solved, self._parted), waiting)
            found = ((way(reading, axis, places[axis]), way, axis) for way, axis in tried)
            changed, way, axis = next((own for own in found if own[0]), (None, None, 0))
            if changed is None:
                break
            reading = changed
            waiting = [own for own in waiting if own != axis or way == self._parted]
        left = [(reading.subscripts[axis], places[axis]) for axis in waiting]
        tests = [self.graph.apply("eq", place, subscript) for subscript, place in left]
        is_cheap = all(subscript.varies.isdisjoint(reading.ranges) for subscript, _ in left)
        return self.changed(reading, {}, (), tests), is_cheap

    def _solved(self, reading: Reading, axis: int, place: Range) -> Reading | None:
        """For a subscript that is a multiple of a range, plus what does not depend on that."""
        graph, subscript = self.graph, reading.subscripts[axis]
        form, moving = linear(subscript), subscript.varies.intersection(reading.ranges)
        for index in in_order(moving):
            factor = form.terms.get(index, 0)
            rest = form.plus(Linear({index: factor}), -1)
            if not 0 < abs(factor) < 2**16 or any(index in own.varies for own in rest.terms):
                continue
            is_alone = all(own.varies.isdisjoint(moving) for own in rest.terms)
            if not is_alone and index.count is not place.count:
                continue
            gap = Linear({}).plus(Linear({place: 1}).plus(rest, -1), factor // abs(factor))
            value, tests = gap.node(graph), []
            if abs(factor) > 1:
                tests.append(graph.apply("eq", graph.apply("modulo", value, abs(factor)), 0))
                value = graph.apply("quotient", value, abs(factor))
            if value is not place:
                tests.append(graph.apply("ge", value, 0))
            if value is not place or index.count is not place.count:
                tests.append(graph.apply("lt", value, index.count))
            return self.changed(reading, {index: value}, (), tests)
        return self._digits(reading, form, place) if len(form.terms) == 2 == len(moving) else None

    def _digits(self, reading: Reading, form: Linear, place: Range) -> Reading | None:
        """For `high * width + low`, where `low` runs up to `width`."""
        graph = self.graph
        for low, high in itertools.permutations(in_order(form.terms.keys() | _factors(form)), 2):
            width = low.count
            products = [graph.apply("multiply", *two) for two in ((high, width), (width, high))]
            wanted = [linear(graph.apply("add", own, low)) for own in products]
            if form in wanted and not width.varies and {low, high} <= {*reading.ranges}:
                above, below = (graph.apply(own, place, width) for own in ("quotient", "modulo"))
                tests = [graph.apply("gt", width, 0), graph.apply("lt", above, high.count)]
                return self.changed(reading, {high: above, low: below}, (), tests)
        return None

    def _is_size(self, node: Node) -> bool:
        if is_primitive(node, "add", "multiply", "quotient", "min", "max"):
            return all(map(self._is_size, node.args))
        return node.value >= 0 if isinstance(node, Constant) else node in self.least

    def grouped(self, reading: Reading) -> Reading:
        """So that a reduction for `i // k` is undone once for each group, and not for each `i`."""
        totals = [node for node in reachable(reading.subscripts) if isinstance(node, Reduced)]
        parted = self._divided(reading, totals)
        if parted is None:
            return reading
        high, low = in_order({*parted.ranges} - {*reading.ranges})[:2]
        after = [node for node in reachable(parted.subscripts) if isinstance(node, Reduced)]
        is_shared = any(high in own.varies and low not in own.varies for own in after)
        return self.grouped(parted) if is_shared else reading

    def _parted(self, reading: Reading, axis: int, place: Range) -> Reading | None:
        return self._divided(reading, [reading.subscripts[axis]])

    def _divided(self, reading: Reading, roots: Sequence[Node]) -> Reading | None:
        """A range that these divide becomes two: the quotient and the remainder."""
        graph, apply = self.graph, self.graph.apply
        for node in reachable(roots):
            if not (is_primitive(node, "quotient", "modulo") and node.args[0] in reading.ranges):
                continue
            index, divisor = node.args
            assert isinstance(index, Range)
            if divisor.varies or not self._is_size(divisor):
                continue
            is_known = (
                divisor.value if isinstance(divisor, Constant) else self.least.get(divisor, 0)
            ) > 0
            is_zero = apply("eq", divisor, 0)  # which gives 0 for both
            width = divisor if is_known else graph.select(is_zero, index.count, divisor)
            groups = apply("negate", apply("quotient", apply("negate", index.count), width))
            high, low = self.fresh(groups, "group"), self.fresh(width, index.name)
            whole = apply("add", apply("multiply", width, high), low)
            digits = {
                apply("quotient", whole, divisor): high,
                apply("modulo", whole, divisor): low if is_known else graph.select(is_zero, 0, low),
            }
            parting = Inverter(graph, self.least, digits.get)
            is_inside = apply("lt", whole, index.count)
            return parting.changed(reading, {index: whole}, (high, low), [is_inside])
        return None


def _factors(form: Linear) -> set[Node]:
    return {arg for term in form.terms if is_primitive(term, "multiply") for arg in term.args}
