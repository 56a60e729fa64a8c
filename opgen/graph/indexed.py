"""The values and statements of an indexed body."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opgen.dtypes import DType
from opgen.graph.graph import Graph
from opgen.graph.nodes import Argument, Index, Node, Reduction, reachable
from opgen.signature.statics import Statics, Variant
from opgen.spec.model import Spec

# The argument that counts the elements of the leading axes, `...`. One index runs over them all.
ROWS = "rows()"


@dataclass(eq=False)
class Range(Index):
    """Runs from 0 up to `args[0]`. Ranges of one length that are open at once differ in label."""

    @property
    def count(self) -> Node:
        return self.args[0]

    @property
    def is_leading(self) -> bool:
        return isinstance(self.count, Argument) and self.count.source == ROWS


@dataclass(eq=False)
class Axis(Range):
    """A value that varies with these is a whole array. The label counts axes from the last, -1."""

    @property
    def place(self) -> int:
        return int(self.label)


@dataclass(eq=False)
class Fetch(Node):
    """An array's element as it is stored, once `epoch` statements have written to that array."""

    array: str
    epoch: int = 0


@dataclass(eq=False)
class Checked(Node):
    """The subscript `args[0]`. Where it is needed, it must be from 0 up to `args[1]`."""

    array: str
    axis: int


@dataclass(eq=False)
class Shaped(Node):
    """The value `args[0]`, which counts as varying with the indices that follow it."""


@dataclass(eq=False)
class Reduced(Node):
    """One value for all values of its ranges, which end `args`, outermost first."""

    @property
    def terms(self) -> tuple[Node, ...]:
        """The other arguments."""
        return self.args[:1]

    @property
    def ranges(self) -> tuple[Range, ...]:
        return self.args[len(self.terms) :]  # type: ignore[return-value]

    def free_variables(self) -> frozenset[Node]:
        return super().free_variables() - {*self.terms[2:], *self.ranges}


@dataclass(eq=False)
class Total(Reduced):
    """Its fields mean what those of `Reduce` do. A sum is taken in the type of its term."""

    kind: Reduction
    is_compensated: bool = False


@dataclass(eq=False)
class Recurrence(Reduced):
    """A state, updated strictly in order. Its terms are the start, the step and the state."""

    @property
    def terms(self) -> tuple[Node, ...]:
        return self.args[:3]


@dataclass(eq=False)
class Prefix(Node):
    """What the reduction `args[0]` has reached after the step numbered `args[1]`."""


class Array(NamedTuple):
    """An input, an output or a temporary. If it is `leading`, its first subscript is the row."""

    name: str
    dtype: DType
    leading: bool
    sizes: tuple[Node, ...]  # of its named axes
    is_temporary: bool = False


@dataclass(frozen=True, eq=False)
class Write:
    """With `adds`, the value is in the type of a sum. Otherwise it is as the array stores it."""

    array: str
    subscripts: tuple[Node, ...]
    value: Node
    adds: bool = False


@dataclass(frozen=True, eq=False)
class For:
    index: Range
    body: tuple[Statement, ...]


@dataclass(frozen=True, eq=False)
class When:
    condition: Node
    body: tuple[Statement, ...]


@dataclass(frozen=True, eq=False)
class Leaf:
    """A statement that writes no single element. A target may add kinds of its own."""

    values: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Needed(Leaf):
    """It does nothing, but the subscripts in its values are checked."""


@dataclass(frozen=True, eq=False)
class OwnBackward(Leaf):
    """It does nothing. To undo the call before it, the seeds are filled and `statements` run."""

    seeds: Mapping[str, str]  # for each array of its results, that of the result's gradient
    statements: tuple[Statement, ...]
    gradients: Mapping[str, str]  # the same for its inputs


@dataclass(frozen=True, eq=False)
class KernelCall(Leaf):
    """Runs another op's inline Cython. `values` are its rows, their length, then `parameters`."""

    spec: Spec
    variant: Variant
    statics: Statics
    parameters: tuple[str, ...]
    inputs: tuple[str | None, ...]  # a temporary for each
    outputs: tuple[str, ...]


Statement = Write | For | When | Leaf
# The ranges and the conditions that something stands under, outermost first.
Context = tuple[Node, ...]


@dataclass(frozen=True)
class IndexedFormula:
    """Statements take effect in order, and each reads the arrays as they were before it."""

    graph: Graph
    arrays: Mapping[str, Array]
    statements: tuple[Statement, ...]

    @property
    def has_independent_rows(self) -> bool:
        """Whether a result at one place of the leading axes owes nothing to the other places."""
        used = [arg for node in reachable(roots(self.statements)) for arg in _numbers(node)]
        for leaf, context in leaves(self.statements):
            if isinstance(leaf, KernelCall):
                used += reachable(leaf.values[leaf.spec.signature.independent_rows :])
            elif isinstance(leaf, Write):
                used += [leaf.value, *leaf.subscripts[1:]]
                used += context * (not self.arrays[leaf.array].leading)
        return not any(map(_is_about_rows, used))


def _numbers(node: Node) -> tuple[Node, ...]:
    """Its operands, less the row where that only finds an element."""
    if isinstance(node, Shaped):
        return node.args[:1]
    return () if isinstance(node, Range) else node.args[isinstance(node, Fetch) :]


def _is_about_rows(node: Node) -> bool:
    if isinstance(node, Argument):
        return any(word in node.source for word in (ROWS, "...", ".size"))
    return isinstance(node, Range) and node.is_leading


def leaves(
    statements: Sequence[Statement], context: Context = ()
) -> Iterator[tuple[Write | Leaf, Context]]:
    for statement in statements:
        if isinstance(statement, For):
            yield from leaves(statement.body, (*context, statement.index))
        elif isinstance(statement, When):
            yield from leaves(statement.body, (*context, statement.condition))
        else:
            yield statement, context


def writes(statement: Statement) -> list[tuple[Write, Context]]:
    return [(leaf, own) for leaf, own in leaves([statement]) if isinstance(leaf, Write)]


def written(statement: Statement) -> list[str]:
    """The arrays that it changes."""
    if isinstance(statement, KernelCall):
        return list(statement.outputs)
    return list(dict.fromkeys(write.array for write, _ in writes(statement)))


def values_of(statement: Statement) -> tuple[Node, ...]:
    """Its own, and not those of the statements in it."""
    match statement:
        case Write():
            return *statement.subscripts, statement.value
        case For():
            return (statement.index,)
        case When():
            return (statement.condition,)
    return statement.values


def roots(statements: Sequence[Statement]) -> list[Node]:
    return [node for leaf, own in leaves(statements) for node in (*own, *values_of(leaf))]


def with_effect(statements: Sequence[Statement]) -> list[Statement]:
    return [own for own in statements if not isinstance(next(leaves([own]))[0], Needed)]


def within(context: Sequence[Node], *body: Statement) -> Statement:
    """The statements under these ranges and conditions."""
    for node in reversed(context):
        body = (For(node, body) if isinstance(node, Range) else When(node, body),)
    (statement,) = body
    return statement
