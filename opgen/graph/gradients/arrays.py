"""The gradients of an indexed body: its statements are undone, from the last to the first."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from opgen.dtypes import FLOAT64, INT64, DType
from opgen.graph import indexed
from opgen.graph.demand import conditions, demands, needed_by
from opgen.graph.gradients.inversion import Inverter, Reading, in_order
from opgen.graph.gradients.marks import NoDerivative, OwnDerivative, unmarked
from opgen.graph.gradients.reverse import Reverse, Scope, active, all_of, masked, merged
from opgen.graph.gradients.rules import Adjoint
from opgen.graph.graph import Graph
from opgen.graph.indexed import (
    Array,
    Checked,
    Context,
    Fetch,
    IndexedFormula,
    KernelCall,
    Needed,
    OwnBackward,
    Prefix,
    Range,
    Shaped,
    Statement,
    Total,
    Write,
    within,
    writes,
    written,
)
from opgen.graph.nodes import Argument, Node, Reduction, Usually, reachable
from opgen.graph.substitute import Substitution
from opgen.signature.model import grad_name
from opgen.signature.steps import KEPT_ROWS, SUMMED_ROWS


class OverRanges(Reverse):
    def __init__(
        self, inverter: Inverter, roots: Iterable[Node], is_source: Callable[[Node], bool]
    ) -> None:
        super().__init__(inverter.graph, roots, is_source)
        self.inverter = inverter

    def scope(self, node: Node) -> Scope:
        return node.varies

    def reduced(self, kind: Reduction, term: Node, over: Scope, compensated: bool = False) -> Node:
        total = self.graph.add(Total(term.dtype, (term, *in_order(over)), kind, compensated))
        return self.inverter.substitute.rebound(total, {})

    def outer(self, node: Node, adjoint: Adjoint) -> tuple[Node, ...]:
        assert isinstance(node, OwnDerivative)
        cause = f"the derivative of {node.function} reduces, which needs a row body"
        raise NoDerivative(cause, "in an indexed body, write it with with_gradient_of()", node)

    def through_other(self, node: Node, adjoint: Adjoint) -> None:
        total = node.args[0] if isinstance(node, Prefix) else node
        if not isinstance(total, Total):
            cause = "in an indexed body, reduce() and scan() have no derivative"
            raise NoDerivative(cause, "give the op its own, under `backward`", node)
        if node is total:
            self.through_reduction(total, total.kind, frozenset(total.ranges), adjoint)
            return
        graph, (index,) = self.graph, total.ranges
        place = self.inverter.fresh(index.count, index.name)
        reading = Reading(in_order(node.varies - total.varies), node.args[1:], adjoint)
        found, _ = self.inverter.at(reading, [place])
        own = self.summed(found.adjoint, frozenset(found.ranges))

        def from_the_end(value: Node) -> Node:
            last = graph.apply("subtract", index.count, 1)
            turned = graph.apply("subtract", last, place)
            (term,) = self.inverter.substitute([value], {place: turned})
            is_wide = total.is_compensated and term.dtype is FLOAT64
            whole = self.reduced("sum", term, frozenset([place]), is_wide)
            return graph.add(Prefix(term.dtype, (whole, graph.apply("subtract", last, index))))

        guard = [from_the_end(graph.cast(all_of(graph, own.guard), INT64))] if own.guard else []
        value = from_the_end(graph.cast(masked(graph, own), FLOAT64))
        passed = Adjoint(value, tuple(graph.apply("gt", count, 0) for count in guard))
        self.give(total.args[0], passed, total.varies | {index})


def _plain(node: Node) -> Node | None:
    return node.args[0] if isinstance(node, Checked | Shaped | Usually) else None


class Undoing:
    """`seeds` are the outputs whose gradients are given. `positive` are arguments above 0."""

    def __init__(
        self,
        formula: IndexedFormula,
        inputs: Collection[str],
        seeds: Iterable[str],
        positive: Iterable[str] = (),
    ) -> None:
        self.graph, self.formula, self.inputs = formula.graph, formula, inputs
        sizes = {size for array in formula.arrays.values() for size in array.sizes}
        least = dict.fromkeys(sizes, 0) | {
            self.graph.add(Argument(INT64, (), n)): 1 for n in positive
        }
        self.inverter = Inverter(self.graph, least)
        self.forward = Substitution(self.graph, _plain).statements(formula.statements)
        self.arrays, self.made = dict(formula.arrays), list[Statement]()
        self.epochs = Counter(name for own in self.forward for name in written(own))
        for name in self.epochs:
            self.arrays[name] = self.arrays[name]._replace(is_temporary=True)
        self.readings: dict[tuple[str, int], list[Reading]] = defaultdict(list)
        self.rows = self.graph.add(Argument(INT64, (), indexed.ROWS), "rows")
        self.changing = set(inputs)
        for statement in self.forward:
            self.changing.update(n for n in self._moved(statement) if self.arrays[n].dtype.is_float)
        self.sums = OverRanges(self.inverter, indexed.roots(self.forward), self._is_source)
        for name in seeds:
            seed = grad_name(name)
            self.arrays[seed] = self.arrays[name]._replace(name=seed, is_temporary=False)
            self._given(name, seed)

    def _given(self, name: str, gradient: str) -> None:
        """One array holds the gradient of another."""
        places = self.places(self.arrays[gradient])
        value = self.graph.decode(self.element(gradient, places))
        self.readings[name, self.epochs[name]].append(Reading(places, places, Adjoint(value)))

    def _moved(self, statement: Statement) -> Iterable[str]:
        """The arrays that it makes change with the inputs."""
        if isinstance(statement, OwnBackward):
            return statement.seeds if self.changing.intersection(statement.gradients) else ()
        if isinstance(statement, KernelCall):
            return statement.outputs if self.changing.intersection(statement.inputs) else ()
        values = [write.value for write, _ in writes(statement)]
        return written(statement) if active(values, self._is_source).intersection(values) else ()

    def _is_source(self, node: Node) -> bool:
        if isinstance(node, Fetch):
            return node.array in self.changing
        return isinstance(node, Argument) and node.source in self.inputs

    def places(self, array: Array) -> tuple[Range, ...]:
        counts = [self.rows] * array.leading + list(array.sizes)
        names = ["row"] * array.leading + ["ijkl"[n % 4] for n in range(len(array.sizes))]
        return tuple(map(self.inverter.fresh, counts, names))

    def element(self, name: str, subscripts: Sequence[Node]) -> Node:
        return self.graph.add(
            Fetch(self.arrays[name].dtype, (*subscripts,), name, self.epochs[name])
        )

    def commit(self, statement: Statement) -> None:
        self.made.append(statement)
        self.epochs.update(written(statement))

    def unused(self, wanted: str) -> str:
        names = (wanted + "'" * n for n in itertools.count())
        return next(name for name in names if name not in self.arrays)

    def filled(self, like: Array, wanted: str, dtype: DType, value: int) -> str:
        name = self.unused(wanted)
        self.arrays[name] = array = like._replace(name=name, dtype=dtype, is_temporary=True)
        places = self.places(array)
        self.commit(within(places, Write(name, places, self.graph.constant(value, dtype))))
        return name

    def scatter(self, name: str, reading: Reading) -> None:
        """Each condition stands as far out as it can."""
        context: list[Node] = []
        for index in (None, *reading.ranges):
            context += [index] if index else []
            context += [
                t for t in reading.adjoint.guard if t not in context and t.varies <= {*context}
            ]
        value = self.graph.cast(reading.adjoint.value, FLOAT64)
        self.commit(within(context, Write(name, reading.subscripts, value, adds=True)))

    def parted(
        self, readings: Iterable[Reading], places: Sequence[Range]
    ) -> tuple[list[Adjoint], list[Reading]]:
        """What the element at `places` gets as values, and the readings that must be scattered."""
        values, scattered = [], []
        for reading in readings:
            found, is_cheap = self.inverter.at(reading, places)
            if is_cheap:
                values.append(self.sums.summed(found.adjoint, frozenset(found.ranges)))
            else:
                scattered.append(reading)
        return values, scattered

    def gathered(
        self, array: Array, places: Sequence[Range], values: list[Adjoint], scattered: list[Reading]
    ) -> Adjoint:
        if scattered:
            name = self.filled(array, f"sum_for_{array.name}", FLOAT64, 0)
            for reading in scattered:
                self.scatter(name, reading)
            total = self.element(name, places)
            values = [*values, Adjoint(total, (self.graph.apply("ne", total, 0),))]
        return merged(self.graph, values or [Adjoint(self.graph.constant(0, array.dtype.compute))])

    def undo(self) -> None:
        epochs = Counter(name for own in self.forward for name in written(own))
        for statement in reversed(self.forward):
            if isinstance(statement, OwnBackward):
                self._undo_call(statement)
            given: list[Reading] = []
            for name in written(statement):
                readings = self.readings.pop((name, epochs[name]), [])
                epochs[name] -= 1
                if readings and name in self.changing:
                    given += self._undo_writes(statement, self.arrays[name], readings, epochs[name])
            passing = OverRanges(self.inverter, [r.subscripts[0] for r in given], self._is_source)
            for ranges, (value,), adjoint in given:
                passing.give(value, adjoint, frozenset(ranges))
            for node, adjoint in passing.run().items():
                key = (node.array, node.epoch) if isinstance(node, Fetch) else (node.source, 0)  # type: ignore[attr-defined]
                self.readings[key].append(Reading(in_order(node.varies), node.args, adjoint))

    def _undo_call(self, call: OwnBackward) -> None:
        for result, seed in call.seeds.items():
            array, readings = self.arrays[seed], self.readings.pop((result, 1), [])
            self._fill(array, readings, in_one_statement=True)
        for statement in call.statements:
            self.commit(statement)
        for name, gradient in call.gradients.items():
            self._given(name, gradient)

    def _undo_writes(
        self, statement: Statement, array: Array, readings: list[Reading], epoch: int
    ) -> Iterator[Reading]:
        """The gradient of each value that is written, with the value in place of a subscript."""
        if isinstance(statement, KernelCall):
            cause = f"{statement.spec.name} is inline Cython, which has no derivative"
            raise NoDerivative(cause, "give it `backward`, or put its results in stop_gradient()")
        graph, places = self.graph, self.places(array)
        after = self.gathered(array, places, *self.parted(readings, places))
        own = [pair for pair in writes(statement) if pair[0].array == array.name]
        wins, untouched = self._winners(statement, array, own, places)
        for (write, context), won in zip(own, wins, strict=True):
            mapping: dict[Node, Node] = dict(zip(places, write.subscripts, strict=True))
            value, *guard = self.inverter.substitute([after.value, *after.guard], mapping)
            tests = (
                t for own in context if not isinstance(own, Range) for t in conditions(graph, own)
            )
            adjoint = Adjoint(value, (*tests, *won, *guard))
            yield self.inverter.grouped(Reading(in_order(context), (write.value,), adjoint))
        if untouched is not None:
            before = Adjoint(after.value, (*untouched, *after.guard))
            self.readings[array.name, epoch].append(Reading(places, places, before))

    def _winners(
        self,
        statement: Statement,
        array: Array,
        own: Sequence[tuple[Write, Context]],
        places: Sequence[Range],
    ) -> tuple[list[list[Node]], list[Node] | None]:
        """When each write is the last at its place, and where the old value stays, if anywhere."""
        graph, (write, context) = self.graph, own[0]
        if all(write.adds for write, _ in own):
            return [[] for _ in own], []
        if any(write.adds for write, _ in own):
            cause = f"a loop that writes {array.name} with both `=` and `+=` has no derivative"
            raise NoDerivative(cause, "write two loops")
        ranges = [index for index in context if isinstance(index, Range)]
        is_whole = [index.count for index in ranges] == [place.count for place in places]
        if len(own) == 1 and is_whole and tuple(ranges) == write.subscripts:
            mapping: dict[Node, Node] = dict(zip(ranges, places, strict=True))
            tests = self.inverter.substitute([t for t in context if t not in ranges], mapping)
            return [[]], [graph.apply("invert", all_of(graph, tests))] if tests else None
        # The statement is run again, to write which round of which write it is.
        rounds = {
            write: [graph.constant(n, INT64), *(i for i in context if isinstance(i, Range))]
            for n, (write, context) in enumerate(own)
        }
        depth = max(map(len, rounds.values()))
        names = [self.filled(array, f"last_in_{array.name}", INT64, -1) for _ in range(depth)]

        def noting(old: Statement) -> list[Statement]:
            if isinstance(old, indexed.For | indexed.When):
                body = tuple(new for inner in old.body for new in noting(inner))
                return [replace(old, body=body)] if body else []
            assert isinstance(old, Write)
            pairs = zip(names, rounds.get(old, ()), strict=False)
            return [Write(name, old.subscripts, value) for name, value in pairs]

        self.commit(*noting(statement))
        wins = [
            [
                graph.apply("eq", self.element(name, w.subscripts), n)
                for name, n in zip(names, numbers, strict=False)
            ]
            for w, numbers in rounds.items()
        ]
        return wins, [graph.apply("lt", self.element(names[0], places), 0)]

    def write(self, name: str, like: Array, sums_rows: bool) -> None:
        """An input's gradient. With `sums_rows`, each run of rows adds up to one."""
        graph, readings = self.graph, self.readings[name, 0]
        array = like._replace(name=self.unused(grad_name(name)), is_temporary=False)
        if sums_rows:
            kept, summed = (graph.add(Argument(INT64, (), n)) for n in (KEPT_ROWS, SUMMED_ROWS))
            array = array._replace(leading=False, sizes=(kept, *array.sizes))
            readings = [self._regrouped(reading, kept, summed) for reading in readings]
        self.arrays[array.name] = array
        self._fill(array, readings)

    def _fill(self, array: Array, readings: list[Reading], in_one_statement: bool = False) -> None:
        graph, places = self.graph, self.places(array)
        values, scattered = self.parted(readings, places)
        alone = (
            scattered.pop() if len(scattered) == 1 and not (values or in_one_statement) else None
        )
        value = masked(graph, self.gathered(array, places, values, scattered))
        self.commit(within(places, Write(array.name, places, graph.cast(value, array.dtype))))
        if alone:
            self.scatter(array.name, alone)

    def adopt(self, name: str, sums_rows: bool) -> None:
        """As `write`, for a gradient that the statements themselves compute."""
        array = self.arrays[grad_name(name)]
        if not sums_rows:
            self.arrays[array.name] = array._replace(is_temporary=False)
            return
        self._given(name, array.name)
        self.write(name, array, sums_rows)

    def _regrouped(self, reading: Reading, kept: Node, summed: Node) -> Reading:
        reading = self.inverter.relabelled(reading)
        high, low = self.inverter.fresh(kept, "kept"), self.inverter.fresh(summed, "repeat")
        row = self.graph.apply("add", self.graph.apply("multiply", high, summed), low)
        found = self.inverter.changed(reading, {reading.subscripts[0]: row}, (high, low))
        return found._replace(subscripts=(high, *found.subscripts[1:]))

    def finished(self) -> IndexedFormula:
        """The forward statements that are needed, their checks, and then the new ones."""
        graph = self.graph
        needs = needed_by(graph, Substitution(graph, unmarked).statements(self.formula.statements))
        found = demands(graph, needs, lambda node: isinstance(node, Checked))
        checks = [within(context, Needed((node,))) for node, context in found]
        forward = [own for own in self.forward if not isinstance(own, OwnBackward)]
        statements = Substitution(graph, unmarked).statements([*forward, *checks, *self.made])
        return _without_unused(graph, self.arrays, statements)


def _without_unused(
    graph: Graph, arrays: Mapping[str, Array], statements: Sequence[Statement]
) -> IndexedFormula:
    used = {name for name, array in arrays.items() if not array.is_temporary}
    while True:
        kept = [own for own in statements if not written(own) or used.intersection(written(own))]
        read = {node.array for node in reachable(indexed.roots(kept)) if isinstance(node, Fetch)}
        read.update(n for own in kept for n in (*written(own), *getattr(own, "inputs", ())) if n)
        if read <= used:
            return IndexedFormula(graph, {n: a for n, a in arrays.items() if n in used}, (*kept,))
        used |= read
