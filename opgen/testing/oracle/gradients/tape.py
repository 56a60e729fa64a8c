"""A record of longdouble arithmetic that can be run backwards.

Each number has a place in one table, beside a bound on the error that it would have in a kernel's
arithmetic. An array is a set of places, so indexing, reshaping and assigning need no record.
"""

from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import Array, DType

_MOST_STEPS = 50_000


class Untrackable(Exception):
    """The reference does something that the tape cannot follow."""


class Arithmetic(NamedTuple):
    """What is assumed of the kernel."""

    compute: DType
    unit: float  # the relative error of one operation
    summing: float  # that of a sum, at the sum of its terms' magnitudes
    # Errors are held to this power: 1 adds them up, and 2 takes them to be independent.
    power: int = 1
    # Whether the kernel has the formula's own slopes at ties, and no excuse where that overflows.
    is_strict: bool = False

    @property
    def is_device(self) -> bool:
        return self.power == 2


class Estimate(NamedTuple):
    value: Array
    error: Array  # inf or NaN where nothing is known


class Slope(NamedTuple):
    """Of some new numbers with respect to older ones. All four broadcast together."""

    old: Array
    new: Array
    value: Any
    error: Any = 0


class SlopeTape:
    """Place 0 holds 0, so that what NumPy pads or masks with zeros stays right."""

    def __init__(self, arithmetic: Arithmetic, lean: int = 0) -> None:
        self.arithmetic = arithmetic
        self.lean = lean  # if not 0, the sign that a comparison gives to a difference of 0
        self.has_ties = False
        self.unsure: list[Array] = []  # places that a kernel may rank otherwise
        self.values = np.zeros(1024, np.longdouble)
        self.errors = np.zeros(1024, np.longdouble)
        self.varies = np.zeros(1024, bool)
        self._count = 1
        self._slopes: list[Slope] = []

    def size(self, values: Any) -> Any:
        """Magnitudes, in the form in which errors are added."""
        return np.abs(values) if self.arithmetic.power == 1 else np.square(values)

    def reach(self, errors: Any) -> Any:
        """The inverse of `size`."""
        return errors if self.arithmetic.power == 1 else np.sqrt(errors)

    def rounding(self, values: Any) -> Any:
        return self.size(self.arithmetic.unit * np.where(np.isinf(values), 0, values))

    def _excused(self, values: Array, errors: Any) -> Any:
        if self.arithmetic.is_strict:
            return errors
        return np.where(np.abs(values) > self.arithmetic.compute.largest, np.inf, errors)

    def add(self, values: Array, errors: Any, varies: bool = True) -> Array:
        """The places of new numbers."""
        start, self._count = self._count, self._count + values.size
        if self._count > self.values.size:
            self.values, self.errors, self.varies = (
                np.concatenate([table[:start], np.empty(self._count, table.dtype)])
                for table in (self.values, self.errors, self.varies)
            )
        span = slice(start, self._count)
        self.values[span].reshape(values.shape)[...] = values
        self.errors[span].reshape(values.shape)[...] = self._excused(values, errors)
        self.varies[span] = varies
        return np.arange(start, self._count).reshape(values.shape)

    def constant(self, numbers: Any) -> Array:
        values = np.asarray(numbers).astype(np.longdouble)
        is_exact = values.astype(self.arithmetic.compute.numpy) == values
        return self.add(values, np.where(is_exact, 0, self.rounding(values)), False)

    def passed_on(self, places: Array, slope: Any) -> Array:
        """The error that these numbers give to what has this slope in them."""
        errors = self.errors[places]
        return np.where(errors == 0, 0, errors * self.size(slope))

    def link(self, slope: Slope) -> None:
        if len(self._slopes) >= _MOST_STEPS:
            raise Untrackable("it takes too many steps")
        # The arrays that hold these places may be assigned to later.
        self._slopes.append(slope._replace(old=np.array(slope.old), new=np.array(slope.new)))

    def gradients(self, seeds: list[tuple[Array, Estimate]], inputs: list[Array]) -> list[Estimate]:
        """Of the sum of the seeded numbers times their seeds.

        What no seeded number was made from gives exactly 0, whatever its slopes are.
        """
        sums, errors = np.zeros((2, self._count), np.longdouble)
        is_used = np.zeros(self._count, bool)

        def gather(places: Array, terms: Any, slips: Any, used: Any) -> None:
            slips = self._excused(terms, slips + self.rounding(terms))
            places, terms, slips, used = np.broadcast_arrays(places, terms, slips, used)
            if not used.all():
                places, terms, slips = places[used], terms[used], slips[used]
            places = places.ravel()
            np.add.at(sums, places, terms.ravel())
            np.add.at(errors, places, slips.ravel())
            is_used[places] = True

        for places, seed in seeds:
            gather(places, seed.value, self.size(seed.error), True)
        for places in self.unsure:
            gather(places, 0, np.inf, True)
        for old, new, slope, slip in reversed(self._slopes):
            if (used := is_used[new]).any():
                above, doubt = sums[new], errors[new]
                slips = doubt * (self.size(slope) + slip) + self.size(above) * slip
                gather(old, above * slope, slips, used)
        return [Estimate(np.asarray(sums[p]), np.asarray(self.reach(errors[p]))) for p in inputs]
