"""The statements that exist only on this target, and the list of nests that a kernel is."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from opgen.dtypes import INT64, DType
from opgen.graph.graph import Graph
from opgen.graph.indexed import (
    Array,
    Fetch,
    For,
    Leaf,
    Range,
    Recurrence,
    Statement,
    Total,
    leaves,
    roots,
    within,
    written,
)
from opgen.graph.nodes import Node, reachable
from opgen.graph.substitute import Rule, Substitution


@dataclass(frozen=True, eq=False)
class Owning(For):
    """No element is written in two of its rounds, so threads may share them out."""


@dataclass(frozen=True, eq=False)
class Refuse(Leaf):
    """Ends the call. `values` are the subscript and the size of its axis."""

    array: str
    axis: int


@dataclass(frozen=True, eq=False)
class Record(Leaf):
    """Notes a round of a scatter. `values` are a key for its destination, and its indices.

    Sorted by key, the rounds fill three temporaries: their indices, where each destination's rounds
    start, and the number of destinations.
    """

    arrays: tuple[str, str, str]


@dataclass(eq=False)
class RunningTotal(Total):
    pass


@dataclass(eq=False)
class ResumedTotal(Total):
    """A sum that takes its terms in order, and starts from the second of its `terms`."""

    @property
    def terms(self) -> tuple[Node, ...]:
        return self.args[:2]


@dataclass(eq=False)
class RunningRecurrence(Recurrence):
    pass


@dataclass(frozen=True, eq=False)
class Trail(Leaf):
    """Writes each state that the reduction `values[0]` passes through.

    The other values are the subscripts, with the step's own number left out at `place`.
    """

    array: str
    place: int


@dataclass
class Nests:
    """Its nests run one after another."""

    graph: Graph
    arrays: dict[str, Array]
    nests: list[Statement]

    def temporary(
        self, wanted: str, dtype: DType, sizes: Sequence[Node], leading: bool = False
    ) -> str:
        names = (wanted + f"_{n}" * (n > 1) for n in itertools.count(1))
        name = next(own for own in names if own not in self.arrays)
        self.arrays[name] = Array(name, dtype, leading, tuple(sizes), is_temporary=True)
        return name

    def element(self, name: str, subscripts: Iterable[Node], epoch: int = 1) -> Node:
        return self.graph.add(Fetch(self.arrays[name].dtype, tuple(subscripts), name, epoch))

    def number(self, value: int) -> Node:
        return self.graph.constant(value, INT64)

    def rewrite(self, rule: Rule) -> None:
        self.nests[:] = Substitution(self.graph, rule).statements(self.nests)

    def canonical(self, statement: Statement) -> Statement:
        return Substitution(self.graph).statement(statement)


def owning(ranges: Sequence[Range], statement: Statement) -> Statement:
    for index in reversed(ranges):
        statement = Owning(index, (statement,))
    return within((), statement)


def made(nest: Statement) -> list[str]:
    """The arrays that it writes."""
    return [*written(nest), *(leaf.array for leaf, _ in leaves([nest]) if isinstance(leaf, Trail))]


def elements(statement: Statement) -> list[Fetch]:
    return [node for node in reachable(roots([statement])) if isinstance(node, Fetch)]


def ordered(indices: Iterable[Node]) -> list[Range]:
    """The row first, and each range after those that its length depends on."""
    ranges = [index for index in indices if isinstance(index, Range)]
    return sorted(ranges, key=lambda index: (not index.is_leading, index.number))
