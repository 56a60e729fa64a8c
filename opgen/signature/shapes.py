"""The shapes of a call: declared input shapes, broadcasting, rows, and each output's shape."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from opgen.signature.expression import AtMost, Operand, Scope, evaluate
from opgen.signature.model import Input, Output, Signature

Shape = tuple[int, ...]

MAX_RANK = 64
MAX_SIZE = 2**63 - 1


class ShapeError(Exception):
    """A shape that the op does not accept."""


class Domain(NamedTuple):
    """The elements that a body runs over, and how they form rows."""

    shape: Shape
    axes: tuple[int, ...]  # ascending; those along which a row runs
    block: int = 0  # if set, the one axis is cut into rows of this length

    @property
    def count(self) -> int:  # type: ignore[override]
        return math.prod(self.shape[axis] for axis in self.axes)

    def row_shape(self, keepdims: bool) -> Shape:
        """The shape of an output that has one value per row."""
        if self.block:
            return tuple(
                -(-size // self.block) if axis in self.axes else size
                for axis, size in enumerate(self.shape)
            )
        if keepdims:
            return tuple(1 if axis in self.axes else size for axis, size in enumerate(self.shape))
        return tuple(size for axis, size in enumerate(self.shape) if axis not in self.axes)


def broadcast(named: Sequence[tuple[str, Shape]]) -> Shape:
    result = [1] * max((len(shape) for _, shape in named), default=0)
    for _, shape in named:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = size
            elif size != 1 and size != result[axis]:
                listed = " and ".join(f"{name} {shape}" for name, shape in named)
                raise ShapeError(f"the shapes of {listed} do not broadcast")
    return tuple(result)


def _match_declared(declared: Input, operand: Operand, scope: Scope) -> None:
    """Checks an input against its written shape, and gives the names in it their sizes."""
    assert declared.shape is not None
    if declared.per_call and operand.shape == ():
        return
    open_ended = declared.shape[:1] == ("...",)
    pattern = declared.shape[open_ended:]
    fits = operand.ndim == len(pattern) or (open_ended and operand.ndim > len(pattern))
    for wanted, size in zip(reversed(pattern), reversed(operand.shape), strict=False):
        if fits:
            fits = size == (scope.setdefault(wanted, size) if isinstance(wanted, str) else wanted)
    if not fits:
        sizes = ", ".join(f"{s}={scope[s]}" if s in scope else str(s) for s in declared.shape)  # type: ignore[index]
        raise ShapeError(f"{declared.name} has shape {operand.shape}, and must have [{sizes}]")


def _axes(signature: Signature, scope: Scope, ndim: int) -> tuple[int, ...]:
    axis = signature.axis
    given: Any = None if axis == "all" else axis if isinstance(axis, int) else scope[axis]
    if given is None:
        return tuple(range(ndim))
    name = axis if isinstance(axis, str) else "axis"
    listed = given if isinstance(given, tuple) else (given,)
    span = max(ndim, 1)  # as in NumPy and torch, a 0-d array is a row of one along axis 0 or -1
    for one in listed:
        if not -span <= one < span:
            raise ShapeError(f"{name} is {one}; for rank {ndim} it must be {-span} to {span - 1}")
    axes = sorted({one % span for one in listed})
    if len(axes) < len(listed):
        raise ShapeError(f"{name} is {given}, which names an axis twice")
    return tuple(axes) if ndim else ()


def _part_shape(name: str, shape: Shape, axis: int, parts: int) -> Shape:
    """The shape of each part of a split input; `axis` counts from the end."""
    if len(shape) < -axis or shape[axis] % parts:
        raise ShapeError(
            f"{name} has shape {shape}; the length of axis {axis} must be a multiple of {parts}"
        )
    position = len(shape) + axis
    return (*shape[:position], shape[position] // parts, *shape[position + 1 :])


def written_shape(output: Output, scope: Scope) -> Shape:
    shape: tuple[Any, ...] = evaluate(output.shape, scope)
    if any(isinstance(size, float | str | tuple | None) or size < 0 for size in shape):
        raise ShapeError(f"{output.name} would have shape {shape}; sizes are integers from 0 up")
    return tuple(int(size) if isinstance(size, bool) else size for size in shape)


def input_domain(signature: Signature, scope: Scope) -> Domain:
    """The domain that the inputs span."""
    given = [(i, scope[i.name]) for i in signature.inputs if scope[i.name] is not None]
    for declared, operand in given:
        if declared.shape is not None:
            _match_declared(declared, operand, scope)
    named = [(declared.name, operand.shape) for declared, operand in given if not declared.per_call]
    if signature.split:
        ndim = max(len(shape) for _, shape in named)
        axis = (_axes(signature, scope, ndim) or (-1,))[0] - ndim
        parts = signature.split
        named = [(n, _part_shape(n, s, axis, len(parts[n])) if n in parts else s) for n, s in named]
    return Domain(broadcast(named), ())


def with_rows(signature: Signature, scope: Scope, shape: Shape) -> Domain:
    axes = _axes(signature, scope, len(shape))
    block = scope[signature.block] if isinstance(signature.block, str) else signature.block
    if signature.block and not (block >= 1 and len(axes) == 1):
        raise ShapeError(
            f"blocks need a length from 1 up and one axis; got {block} and shape {shape}"
        )
    return Domain(shape, axes, min(block, MAX_SIZE))


def generated_shape(outputs: Iterable[Output], scope: Scope, spanned: Shape) -> Shape:
    """The domain's shape once the shapes written for per-element outputs are counted in."""
    written = [(o.name, written_shape(o, scope)) for o in outputs if o.shape and not o.per_row]
    if not written:
        return spanned
    shape = broadcast([("the inputs", spanned), *written])
    for name, own in written:
        if own != shape:
            raise ShapeError(f"{name} has shape {own}, but its values have shape {shape}")
    return shape


def output_shape(output: Output, domain: Domain, scope: Scope, whole_kernel: bool) -> Shape:
    if output.shape:
        shape = written_shape(output, scope)
        rows = math.prod(domain.row_shape(False))
        if output.per_row and not whole_kernel and math.prod(shape) != rows:
            raise ShapeError(f"{output.name} has shape {shape}, but there are {rows} rows")
    elif output.per_row:
        shape = domain.row_shape(scope.get("keepdims") is True)
    else:
        shape = domain.shape
    if len(shape) > MAX_RANK:
        raise ShapeError(f"{output.name} would have rank {len(shape)}; the limit is {MAX_RANK}")
    return shape


def is_bounded(shape: Shape) -> bool:
    """Whether this is only an upper bound."""
    return any(isinstance(size, AtMost) for size in shape)
