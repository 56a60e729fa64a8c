"""The elements that a body runs over, how they form rows, and how each array lies over them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

Shape = tuple[int, ...]

_EMPTY: Mapping[str, int] = {}


def _with(shape: Shape, axis: int, size: int) -> Shape:
    sizes = list(shape)
    sizes[axis] = size
    return tuple(sizes)


class Geometry(NamedTuple):
    """How the arrays and the rows lie along an op's one axis. By default each fills it once."""

    extents: Mapping[str, int] = _EMPTY  # input -> its length, in the domain's
    pitch: int | str = 0  # from one row's start to the next: a number, an attr, or 0 for no next

    @property
    def is_plain(self) -> bool:
        return not (self.extents or self.pitch)

    def share(self, name: str, shape: Shape, axis: int) -> Shape:
        """What an input of this shape adds to the domain's."""
        extent = self.extents.get(name)
        return _with(shape, axis, shape[axis] // extent) if extent else shape

    def whole(self, name: str, share: Shape, axis: int) -> Shape:
        """The inverse of `share`."""
        extent = self.extents.get(name)
        return _with(share, axis, share[axis] * extent) if extent and share else share


class Segment(NamedTuple):
    """A box of equal rows. Each field has a number for every axis of the domain."""

    first: Shape  # the index of its first row
    rows: Shape
    row: Shape  # the shape of one


class Domain(NamedTuple):
    shape: Shape
    axes: tuple[int, ...]  # ascending; those along which a row runs
    geometry: Geometry = Geometry()
    pitch: int = 0  # the geometry's, for this call

    @property
    def count(self) -> int:  # type: ignore[override]
        return math.prod(self.shape[axis] for axis in self.axes)

    @property
    def grain(self) -> int:
        """Cuts of the axis at multiples of this leave calls of whole rows. 0 if none does."""
        return self.count if self.geometry.extents else self.pitch

    @property
    def pitches(self) -> Shape:
        """For each axis, the elements from one row to the next."""
        ones = (1,) * len(self.shape)
        return _with(ones, self.axes[0], min(self.pitch, self.count)) if self.pitch else ones

    def rows_in(self, length: int) -> int:
        """How many rows a stretch of one of `axes` has."""
        return -(-length // self.pitch) if self.pitch else 1

    def row_shape(self, keepdims: bool) -> Shape:
        """The shape of an output that has one value per row."""
        sizes = enumerate(self.shape)
        if keepdims or self.pitch:
            return tuple([self.rows_in(n) if axis in self.axes else n for axis, n in sizes])
        return tuple([n for axis, n in sizes if axis not in self.axes])

    def segments(self) -> list[Segment]:
        """There is always one. A short last row is a segment of its own."""
        row = tuple([n if axis in self.axes else 1 for axis, n in enumerate(self.shape)])
        origin = (0,) * len(row)
        if not self.pitch:
            return [Segment(origin, self.row_shape(True), row)]
        (axis,) = self.axes
        full, rest = divmod(self.count, self.pitch)
        both = [
            Segment(origin, _with(self.shape, axis, full), self.pitches),
            Segment(_with(origin, axis, full), _with(self.shape, axis, 1), _with(row, axis, rest)),
        ]
        return [own for own in both if 0 not in own.rows + own.row] or both[:1]

    def own_axis(self) -> int:
        """The axis that the geometry speaks of, from the end, where all the arrays line up."""
        return self.axes[0] - len(self.shape) if self.axes else -1

    def share(self, name: str, shape: Shape) -> Shape:
        return self.geometry.share(name, shape, self.own_axis())

    def length_stride(self, name: str, shape: Shape, strides: Shape) -> int:
        """How far an input's memory goes on in one length of the domain."""
        return self.share(name, shape)[self.own_axis()] * strides[self.own_axis()]
