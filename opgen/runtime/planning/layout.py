"""Strides: the order of a call's axes in memory, and the fewest loops that cover them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from opgen.signature.shapes import Domain, Shape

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


def dense_strides(shape: Shape, itemsize: int, order: Iterable[int] | None = None) -> Shape:
    strides = [0] * len(shape)
    for axis in reversed(range(len(shape)) if order is None else list(order)):
        strides[axis] = itemsize
        itemsize *= max(shape[axis], 1)
    return tuple(strides)


def is_dense(array: np.ndarray[Any, Any], order: Iterable[int] | None = None) -> bool:
    """NumPy's C-contiguity, with the axes taken in `order`. Unlike the flag, it can be traced."""
    dense = dense_strides(array.shape, array.itemsize, order)
    steps = zip(array.shape, array.strides, dense, strict=True)
    return 0 in array.shape or all(size == 1 or own == wanted for size, own, wanted in steps)


def overlaps_itself(array: np.ndarray[Any, Any]) -> bool:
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


def share_memory(a: np.ndarray[Any, Any], b: np.ndarray[Any, Any]) -> bool:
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
    """For a kernel in which no element depends on another, or on its place."""
    offsets = [0] * len(operands)
    dimensions = _merged(_dimensions(domain.shape, operands, order), len(operands))
    if len(dimensions) < 2 or (dimensions[-1].size < SHORTEST_RUN and dimensions[-1].size % LANES):
        return Loop([], dimensions, offsets, domain.count)
    *rows, inner = dimensions
    # An operand that runs the other way is transposed in tiles, so its fastest axis comes next.
    for operand, stride in enumerate(inner.strides):
        faster = [own for own in rows if 0 < abs(own.strides[operand]) < abs(stride)]
        if faster:
            fastest = min(faster, key=lambda own: abs(own.strides[operand]))
            rows.append(rows.pop(rows.index(fastest)))
            break
    return Loop(rows, [inner], offsets, domain.count)


def row_loops(
    domain: Domain,
    operands: Sequence[Shape],
    per_element: int,
    order: Sequence[int],
    positional: bool,
) -> list[Loop]:
    """`operands` has the strides of `per_element` arrays, and then those of per-row outputs."""
    count, offsets = len(operands), [0] * len(operands)
    if not domain.block:
        axes = domain.axes if positional else [axis for axis in order if axis in domain.axes]
        rows = _dimensions(domain.shape, operands, [a for a in order if a not in domain.axes])
        inner = _dimensions(domain.shape, operands, axes)
        return [Loop(_merged(rows, count), _merged(inner, count), offsets, domain.count)]
    # Whole blocks are one loop, with the axis cut in two; a short last block is another.
    (axis,) = domain.axes
    whole, rest = divmod(domain.shape[axis], domain.block)
    within = tuple([own[axis] * (n < per_element) for n, own in enumerate(operands)])
    block = min(domain.block, domain.shape[axis])
    between = tuple(
        [own[axis] * (block if n < per_element else 1) for n, own in enumerate(operands)]
    )
    loops = []
    for blocks, length, start in ((whole, block, 0), (min(rest, 1), rest, whole)):
        rows = _dimensions(domain.shape, operands, order)
        rows[order.index(axis)] = Dimension(blocks, between)
        offsets = [stride * start for stride in between]
        inner = _merged([Dimension(length, within)], count)
        loops.append(Loop(_merged(rows, count), inner, offsets, length))
    return [loop for loop in loops if math.prod(own.size for own in loop.rows)] or loops[:1]
