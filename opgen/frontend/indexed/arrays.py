"""An indexed body's arrays: whole values, their axes, and the statements that write them.

A whole array is a value that varies with `Axis` indices. So arithmetic on it needs no rules of its
own, and a subscript is a substitution.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.dtypes import INT64, DType
from opgen.frontend.exact import ExactBuilder
from opgen.frontend.faults import BodyError
from opgen.frontend.requirements import Unsayable, grouped, source_of
from opgen.frontend.values import LENGTHS, Number, Weak, is_several, mapped
from opgen.graph.indexed import (
    ROWS,
    Array,
    Axis,
    Fetch,
    Range,
    Shaped,
    Statement,
    Write,
    within,
    written,
)
from opgen.graph.nodes import Argument, Index, Node, is_constant
from opgen.graph.substitute import Substitution
from opgen.signature.model import Rule, Signature
from opgen.spec import limits


@dataclass
class Target:
    """An array that statements may write. `outer` are the subscripts that they leave out."""

    array: Array
    outer: tuple[Range, ...]
    is_filled: bool = False
    compute: DType | None = None  # the type in which it is read, if not that of its dtype

    @property
    def sizes(self) -> tuple[Node, ...]:
        return self.array.sizes[len(self.outer) - self.array.leading :]


class Arrays:
    """What the frames of one kernel share: its arrays, and its statements so far."""

    def __init__(self, build: ExactBuilder, signature: Signature) -> None:
        self.build, self.graph, self.signature = build, build.graph, signature
        self.substitute = Substitution(self.graph)
        self.arrays: dict[str, Array] = {}
        self.epochs: dict[str, int] = {}
        self.statements: list[Statement] = []
        self.rules: list[Rule] = []
        self._serials = itertools.count()
        self.no_rows = build.rows  # the builder's, outside any reduction
        self.row = self.range(self.graph.add(Argument(INT64, (), ROWS), "rows"), "row")

    def range(self, count: Node, name: str) -> Range:
        return self.graph.add(Range(INT64, (count,), f"#{next(self._serials)}"), name)

    def parameter(self, name: str) -> Node:
        """An index of a function, which has no range."""
        return self.graph.add(Index(INT64, (), f"#{next(self._serials)}"), name)

    def axis(self, place: int, size: Node) -> Axis:
        return self.graph.add(Axis(INT64, (size,), str(place)))

    def axes(self, sizes: Sequence[Node]) -> tuple[Axis, ...]:
        return tuple(self.axis(place, size) for place, size in enumerate(sizes, -len(sizes)))

    def size(self, source: str) -> Node:
        """The planner works out a size that is an expression, as it does for the array."""
        if source.isdigit():
            return self.graph.constant(min(int(source), INT64.largest), INT64)
        return self.graph.add(Argument(INT64, (), source), source if source.isidentifier() else "")

    def length(self, size: Node) -> Weak:
        return self.build.weaken(size, LENGTHS)

    def source(self, node: Node) -> str:
        return source_of(node, self.signature)

    def declare(self, array: Array) -> Array:
        if len(array.sizes) > limits.MAX_NAMED_AXES:
            raise BodyError(f"{array.name} has more than {limits.MAX_NAMED_AXES} named axes")
        self.epochs.setdefault(array.name, 0)
        return self.arrays.setdefault(array.name, array)

    def temporary(
        self, wanted: str, dtype: DType, outer: Sequence[Range], sizes: Sequence[Node]
    ) -> Target:
        taken = {*self.arrays, *(own.name for own in self.signature.parameters)}
        names = (wanted + f"_{n}" * (n > 1) for n in itertools.count(1))
        name = next(own for own in names if own not in taken)
        named = (*(index.count for index in outer if index is not self.row), *sizes)
        if any(size.varies for size in named):
            cause = f"{wanted} would have a size that changes with an index"
            raise BodyError(cause, "pass arrays whose sizes are the same throughout the call")
        array = self.declare(Array(name, dtype, self.row in outer, named, is_temporary=True))
        return Target(array, tuple(outer))

    def whole(self, array: Array, outer: Sequence[Node] | None = None) -> Node:
        """The array as it is now. By default, only the row is given."""
        outer = [self.row] * array.leading if outer is None else outer
        subscripts = *outer, *self.axes(array.sizes[len(outer) - array.leading :])
        element = Fetch(array.dtype, subscripts, array.name, self.epochs[array.name])
        return self.graph.decode(self.graph.add(element))

    def read(self, target: Target) -> Node:
        self.fill(target)
        value = self.whole(target.array, target.outer)
        return self.graph.cast(value, target.compute or value.dtype)

    def fill(self, target: Target) -> None:
        """Gives it zeros, unless it has values."""
        if not target.is_filled:
            self.store(target, self.build.literal(0), target.sizes)

    def store(
        self, target: Target, value: Any, shape: Sequence[Node], order: Sequence[int] | None = None
    ) -> None:
        """Writes a whole value of this shape, with its axes in `order`."""
        indices = [self.range(size, "ijkl"[n % 4]) for n, size in enumerate(shape)]
        stored = self.build.store(self.at(value, indices, shape), target.array.dtype)
        subscripts = *target.outer, *(indices[n] for n in order or range(len(shape)))
        self.commit(within(subscripts, Write(target.array.name, subscripts, stored)))
        target.is_filled = True

    def commit(self, statement: Statement) -> None:
        self.statements.append(statement)
        for name in written(statement):
            self.epochs[name] += 1

    def varies(self, value: Any) -> frozenset[Node]:
        if is_several(value):
            return frozenset().union(*map(self.varies, value))
        return self.build.typed(value).varies if isinstance(value, Number) else frozenset()

    def axes_of(self, value: Any) -> list[Axis]:
        found = (index for index in self.varies(value) if isinstance(index, Axis))
        return sorted(found, key=lambda axis: axis.number)

    def shape(self, value: Any) -> list[Node]:
        """The sizes of its named axes. A size of 1 broadcasts; others must agree."""
        axes = self.axes_of(value)
        sizes = [self.graph.constant(1, INT64)] * -min((axis.place for axis in axes), default=0)
        for axis in axes:
            if is_constant(sizes[axis.place], 1):
                sizes[axis.place] = axis.count
            elif not is_constant(axis.count, 1):
                self.agree(sizes[axis.place], axis.count)
        return sizes

    def agree(self, first: Node, second: Node, who: str = "") -> None:
        """Refuses the calls in which two sizes differ."""
        if first is second:
            return
        try:
            sources = [self.source(first), self.source(second)]
        except Unsayable:
            raise BodyError("two axes meet here whose sizes cannot be shown to agree") from None
        cause = f"{who + ' needs' if who else 'the body needs'} axes of one size here"
        if all(source.isdigit() for source in sources):
            raise BodyError(f"{cause}, got {' and '.join(sources)}")
        shown = " and ".join(f"{s}={{{s}}}" if s.isidentifier() else s for s in sources)
        check = " == ".join(map(grouped, sources))
        self.rules.append(Rule(check, f"{cause.removesuffix(' here')}, got {shown}"))

    def replaced(self, value: Any, mapping: Mapping[Node, Node]) -> Any:
        return mapped(value, lambda node: self.substitute([node], mapping)[0])

    def at(self, value: Any, subscripts: Sequence[Node], shape: Sequence[Node]) -> Any:
        """The element of a whole value, which is broadcast to `shape`."""
        zero, mapping = self.graph.constant(0, INT64), dict[Node, Node]()
        for axis in self.axes_of(value):
            if is_constant(axis.count, 1) and not (
                -axis.place <= len(shape) and shape[axis.place] is axis.count
            ):
                mapping[axis] = zero
            else:
                self.agree(shape[axis.place], axis.count)
                mapping[axis] = subscripts[axis.place]
        return self.replaced(value, mapping) if mapping else value

    def shaped(self, value: Any, indices: Iterable[Node]) -> Any:
        """The value, counted as varying with these too."""
        missing = [own for own in indices if own not in self.varies(value)]
        if not missing:
            return value
        value = self.build.typed(value) if isinstance(value, Weak) else value
        return mapped(value, lambda node: self.graph.add(Shaped(node.dtype, (node, *missing))))
