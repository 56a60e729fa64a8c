"""A called op's signature, applied to whole values whose sizes are not known until the call."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from opgen.dtypes import BOOL
from opgen.frontend.calls import Callee
from opgen.frontend.faults import BodyError
from opgen.frontend.indexed.statements import IndexedFrame
from opgen.frontend.program import Program
from opgen.frontend.requirements import Unsayable, grouped
from opgen.frontend.values import Weak, is_several
from opgen.graph.indexed import Range
from opgen.graph.nodes import Node, is_constant
from opgen.signature.expression import ExpressionError, evaluate, parse
from opgen.signature.model import Output
from opgen.signature.scope import Symbol, Unknown


class ArrayCallee(Callee):
    """Its inputs are whole values. `count` is the length of a row, once that is known."""

    def __init__(self, caller: IndexedFrame, program: Program, given: Mapping[str, Any]) -> None:
        self.memory = caller.memory
        self.count: Node | None = None
        self.shapes: dict[str, list[Node]] = {}
        self.leading: set[str] = set()
        super().__init__(caller, program, given)

    def bind_rows(self, caller: Any) -> None:
        name, memory = self.signature.name, self.memory
        for declared in self.given_inputs():
            value = self.values[declared.name]
            self.shapes[declared.name] = shape = memory.shape(value)
            self.leading |= {declared.name} if memory.row in memory.varies(value) else set()
            if declared.per_call:
                for size in shape:
                    memory.agree(size, memory.size("1"), name)
                self.values[declared.name] = memory.at(
                    value, [memory.size("0")] * len(shape), shape
                )
        declared_sizes = [
            pair for own in self.given_inputs() if not own.per_call for pair in self._sizes(own)
        ]
        for source, size in declared_sizes:
            if source in self.signature.size_names and source not in self.values:
                self.values[source], self.scope[source] = memory.length(size), Symbol("int")
        for source, size in declared_sizes:
            memory.agree(self.size(source), size, name)
        for source in self.signature.size_names:
            self.scope[source] = self.values.setdefault(source, None) and self.scope[source]

    def _sizes(self, declared: Any) -> list[tuple[str, Node]]:
        sizes, shape = declared.axes.sizes, self.shapes[declared.name]
        if len(shape) < len(sizes):
            cause = f"{self.signature.name} needs {len(sizes)} named axes in {declared.name}"
            hint = "pass a whole array, and declare its shape, as in `T[..., n]`"
            raise BodyError(f"{cause}, and this has {len(shape)}", hint)
        return list(zip(sizes, shape[len(shape) - len(sizes) :], strict=True))

    def caller_source(self, name: str) -> str:
        array, _, attribute = name.partition(".")
        if name == "count()" and self.count:
            return self.memory.source(self.count)
        if array not in self.shapes or not attribute:
            return super().caller_source(name)
        sizes = [grouped(self.memory.source(size)) for size in self.shapes[array]]
        shape = f"[{'..., ' * (array in self.leading)}{', '.join(sizes)}]"
        if attribute == "size":
            sizes += [self._rows()] if array in self.leading else []
        forms = {"shape": shape, "ndim": f"len({shape})", "size": " * ".join(sizes) or "1"}
        if attribute not in forms:
            raise Unsayable
        return forms[attribute]

    def _rows(self) -> str:
        """The elements of the leading axes, if the caller has an input that shows them."""
        for own in self.memory.signature.inputs:
            if own.axes.leading and not own.optional:
                named = " * ".join(map(grouped, own.axes.sizes)) or "1"
                return f"({own.name}.size // max(1, {named}))"
        raise Unsayable

    def unsettled(self, source: str) -> Node | None:
        try:
            return self.build.parameter(self.translate(source), BOOL)
        except Unsayable:
            return None

    def size(self, source: str) -> Node:
        value = self.values.get(source)
        if isinstance(value, Weak):
            return self.build.typed(value)
        return self._size(self._translated(source))

    def _translated(self, source: str) -> ast.expr:
        try:
            return self.translate.tree(source)
        except Unsayable:
            cause = f"a size in {self.signature.name} would depend on an element or an index"
            raise BodyError(cause, "give its attrs numbers, attrs or sizes") from None

    def _size(self, tree: ast.expr) -> Node:
        match tree:
            case ast.Subscript(value=ast.List(elts=sizes), slice=place):
                return self._size(sizes[self._place(place, sizes)])
        return self.memory.size(ast.unparse(tree))

    def _place(self, tree: ast.expr, sizes: Sequence[ast.expr]) -> int:
        """Which of a shape's sizes is meant. Only named axes can be."""
        named = len(sizes) - _is_leading(sizes)
        try:
            place = evaluate(ast.unparse(tree), {})
        except (Unknown, ExpressionError):
            place = None
        if not isinstance(place, int) or not -named <= place < named * (not _is_leading(sizes)):
            raise self.unknown_axis()
        return place

    def _listed(self, tree: ast.expr) -> list[ast.expr]:
        match tree:
            case ast.List(elts=parts) | ast.Tuple(elts=parts):
                starred = (
                    [p] if not isinstance(p, ast.Starred) else self._listed(p.value) for p in parts
                )
                return [size for own in starred for size in own]
            case ast.Call(func=ast.Name(id="resized"), args=[shape, axis, size]):
                sizes = self._listed(shape)
                sizes[self._place(axis, sizes)] = size
                return sizes
            case ast.Subscript(value=shape, slice=ast.Slice(lower=low, upper=high, step=None)):
                sizes = self._listed(shape)
                start, stop = (self._place(end, sizes) if end else None for end in (low, high))
                return sizes[start:stop]
            case ast.BinOp(left=first, op=ast.Add(), right=second):
                return self._listed(first) + self._listed(second)
        raise BodyError(
            f"the rank of a result of {self.signature.name} is not known until the call"
        )

    def written_shape(
        self, output: Output, leading: Sequence[Node] = ()
    ) -> tuple[bool, list[Node]]:
        """Whether it has the caller's `...`, and its named sizes, which `leading` may start."""
        if "at_most(" in output.shape:
            raise BodyError(f"the size of a result of {self.signature.name} depends on the data")
        if (axes := output.axes) is not None:
            return axes.leading, [
                *leading[: len(leading) * axes.leading],
                *map(self.size, axes.sizes),
            ]
        sizes = self._listed(self._translated(output.shape))
        return _is_leading(sizes), [self._size(size) for size in sizes[_is_leading(sizes) :]]

    def unknown_axis(self) -> BodyError:
        cause = f"{self.signature.name} must work along a named axis that is known at build time"
        return BodyError(cause, "pass a whole array, and count the axis from the end, as in -1")

    def row_places(self, rank: int) -> list[int] | None:
        """The axes of its rows, counted from the end; None for all, the leading ones too."""
        axis: Any = self.signature.axis
        axis = self.values[axis] if isinstance(axis, str) and axis != "all" else axis
        if axis is None or axis == "all":
            return None
        places = [getattr(own, "literal", own) for own in (axis if is_several(axis) else [axis])]
        highest = rank * (not self.leading)
        if not all(type(own) is int and -rank <= own < highest for own in places):
            raise self.unknown_axis()
        return sorted({own - rank * (own >= 0) for own in places})

    def spanning(self) -> tuple[Any, ...]:
        return tuple(self.values[own.name] for own in self.given_inputs() if not own.per_call)

    def outer(self) -> list[Range]:
        """The caller's row, and its indices, that the arguments vary with."""
        free = self.memory.varies(tuple(self.values.values()))
        free -= {*self.memory.axes_of(tuple(self.values.values()))}
        if not all(isinstance(own, Range) for own in free):
            cause = f"an argument of {self.signature.name} depends on an index that has no range"
            raise BodyError(cause, "call it in a statement that writes an output")
        return sorted(free, key=lambda own: (own is not self.memory.row, own.number))  # type: ignore[arg-type]


def is_one(size: Node) -> bool:
    return is_constant(size, 1)


def _is_leading(sizes: Sequence[ast.expr]) -> bool:
    return bool(sizes) and ast.unparse(sizes[0]) == ast.unparse(parse("..."))
