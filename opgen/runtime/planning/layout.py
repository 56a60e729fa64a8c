"""Strides: the order of a call's axes in memory, and the fewest loops that cover them."""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from opgen.dtypes import Array
from opgen.signature import shapes
from opgen.signature.call import Call, OutputInfo
from opgen.signature.domain import Domain, Shape
from opgen.signature.model import Input

# A shorter last dimension is not worth a loop of its own; its tail would be most of the work.
SHORTEST_RUN = 96
LANES = 32
# How hard NumPy may try to settle whether two strided views share an element.
OVERLAP_EFFORT = 100_000


class Dimension(NamedTuple):
    size: int
    strides: Shape  # of each operand


class Loop(NamedTuple):
    """The two index spaces of native/program.h, outermost dimension first."""

    rows: Sequence[Dimension]
    inner: Sequence[Dimension]
    offsets: Sequence[int]
    row_length: int


def broadcast_strides(shape: Shape, strides: Shape, ndim: int) -> Shape:
    own = [0 if size == 1 else stride for size, stride in zip(shape, strides, strict=True)]
    return (0,) * (ndim - len(own)) + tuple(own)


def memory_order(ndim: int, operands: Sequence[Shape]) -> list[int]:
    """The axes from outermost to innermost. Where operands disagree C order wins, as in NumPy."""
    order: list[int] = []  # innermost first
    for axis in reversed(range(ndim)):
        place = len(order)
        for position in reversed(range(len(order))):
            pairs = [(abs(s[axis]), abs(s[order[position]])) for s in operands]
            votes = [own < other for own, other in pairs if own and other]
            if votes and not all(votes):
                break
            place = position if votes else place
        order.insert(place, axis)
    return order[::-1]


def input_strides(call: Call, arrays: Mapping[str, tuple[Shape, Shape]]) -> dict[str, Shape]:
    """From inputs' shapes and strides, the strides over the domain of those that span it."""
    if call.signature.indexed:
        return {}
    spanning = {declared.name for declared in call.signature.inputs if not declared.per_call}
    return {
        name: broadcast_strides(call.domain.share(name, shape), strides, len(call.domain.shape))
        for name, (shape, strides) in arrays.items()
        if name in spanning
    }


def whole_shape(call: Call, declared: Input) -> Shape:
    """The shape in which a whole kernel gets an input."""
    shape = call.inputs[declared.name].operand.shape
    if not call.signature.indexed:
        return call.domain.shape
    if not shapes.has_leading(call.signature, declared):
        return shape
    return call.domain.shape + shape[len(shapes.leading_part(declared, shape)) :]


def element_order(call: Call, operands: Iterable[Shape] = ()) -> list[int]:
    """The order in which a call with such strides walks its domain's axes, outermost first."""
    domain, ndim = call.domain, len(call.domain.shape)
    if call.signature.whole_kernel:
        return [axis for axis in range(ndim) if axis not in domain.axes] + list(domain.axes)
    return memory_order(ndim, list(operands))


def has_rows_of(call: Call, output: OutputInfo) -> bool:
    """Whether it has the domain's shape. A whole kernel's rows may have another length."""
    shape, axes = list(call.domain.shape), call.domain.axes
    if call.signature.whole_kernel and len(axes) == 1 and len(output.shape) == len(shape):
        shape[axes[0]] = output.shape[axes[0]]
    return list(output.shape) == shape


def result_order(call: Call, output: OutputInfo, order: Sequence[int]) -> Sequence[int] | None:
    """That of a fresh result's axes in memory, given the `element_order`. None is C order."""
    is_walked = not (output.per_row or call.forward) and has_rows_of(call, output)
    return order if is_walked and list(order) != sorted(order) else None


def dense_strides(shape: Shape, itemsize: int, order: Iterable[int] | None = None) -> Shape:
    strides = [0] * len(shape)
    for axis in reversed(range(len(shape)) if order is None else list(order)):
        strides[axis] = itemsize
        itemsize *= max(shape[axis], 1)
    return tuple(strides)


def is_dense(array: Array, order: Iterable[int] | None = None) -> bool:
    """NumPy's C-contiguity, with the axes taken in `order`. Unlike the flag, it can be traced."""
    dense = dense_strides(array.shape, array.itemsize, order)
    steps = zip(array.shape, array.strides, dense, strict=True)
    return 0 in array.shape or all(size == 1 or own == wanted for size, own, wanted in steps)


def overlaps_itself(array: Array) -> bool:
    if 0 in array.shape:
        return False
    axes = sorted((abs(s), n) for s, n in zip(array.strides, array.shape, strict=True) if n != 1)
    reach = array.itemsize
    for stride, size in axes:
        if stride < reach:
            break
        reach += stride * (size - 1)
    else:
        return False
    # Interleaved axes may still miss each other. If two elements meet, then so do two of which
    # one has index 0 on the first axis where they differ.
    view = array
    while view.ndim:
        if view.shape[0] > 1 and share_memory(view[:1], view[1:]):
            return True
        view = view[0, ...]
    return False


def share_memory(a: Array, b: Array) -> bool:
    """True also where that is too hard to settle."""
    try:
        return bool(np.shares_memory(a, b, max_work=OVERLAP_EFFORT))  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def _merged(dimensions: Sequence[Dimension], operands: int) -> list[Dimension]:
    if any(dimension.size == 0 for dimension in dimensions):
        return [Dimension(0, (0,) * operands)]
    merged: list[Dimension] = []
    for size, strides in dimensions:
        if merged and merged[-1].strides == tuple([stride * size for stride in strides]):
            size *= merged.pop().size
        if size != 1:
            merged.append(Dimension(size, strides))
    return merged


def _dimensions(shape: Shape, operands: Sequence[Shape], axes: Iterable[int]) -> list[Dimension]:
    return [Dimension(shape[axis], tuple([own[axis] for own in operands])) for axis in axes]


def map_loop(domain: Domain, operands: Sequence[Shape], order: Sequence[int]) -> Loop:
    """For rows of one length, if no element depends on another or on its place."""
    offsets, length = [0] * len(operands), math.prod(domain.segments()[0].row)
    dimensions = _merged(_dimensions(domain.shape, operands, order), len(operands))
    if len(dimensions) < 2 or (dimensions[-1].size < SHORTEST_RUN and dimensions[-1].size % LANES):
        return Loop([], dimensions, offsets, length)
    *rows, inner = dimensions
    # An operand that runs the other way is transposed in tiles, so its fastest axis comes next.
    for operand, stride in enumerate(inner.strides):
        faster = [own for own in rows if 0 < abs(own.strides[operand]) < abs(stride)]
        if faster:
            fastest = min(faster, key=lambda own: abs(own.strides[operand]))
            rows.append(rows.pop(rows.index(fastest)))
            break
    return Loop(rows, [inner], offsets, length)


def row_loops(
    domain: Domain,
    operands: Sequence[Shape],
    per_element: int,
    order: Sequence[int],
    positional: bool,
) -> list[Loop]:
    """`operands` has the strides of `per_element` arrays, and then those of per-row outputs."""
    count, pitches = len(operands), domain.pitches
    axes = domain.axes if positional else [axis for axis in order if axis in domain.axes]
    within = [own if n < per_element else (0,) * len(own) for n, own in enumerate(operands)]
    between = [tuple(map(operator.mul, own, pitches)) for own in operands[:per_element]]
    between += operands[per_element:]
    loops = []
    for first, rows, row in domain.segments():
        outer = _dimensions(rows, between, [axis for axis in order if rows[axis] != 1])
        inner = _merged(_dimensions(row, within, axes), count)
        offsets = [sum([own[axis] * at for axis, at in enumerate(first) if at]) for own in between]
        loops.append(Loop(_merged(outer, count), inner, offsets, math.prod(row)))
    return loops
