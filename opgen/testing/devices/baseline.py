"""Holds an implementation's errors to ratios of another's."""

import math
from dataclasses import dataclass

import numpy as np

from opgen.dtypes import Array
from opgen.testing.devices.profile import Ratios
from opgen.testing.oracle import compare
from opgen.testing.oracle.explain import Finding
from opgen.testing.oracle.reference import Expected

_ENOUGH = 256  # elements; a mean over fewer says little


@dataclass
class _Errors:
    count: int = 0
    largest: float = 0
    total: float = 0
    squares: float = 0

    def add(self, errors: Array) -> None:
        self.count += errors.size
        self.largest = max(self.largest, float(errors.max(initial=0)))
        self.total += float(errors.sum())
        self.squares += float(np.square(errors).sum())

    def figures(self) -> Ratios:
        count = max(self.count, 1)
        return Ratios(self.largest, self.total / count, math.sqrt(self.squares / count))


class Comparison:
    """The errors of one output. Each counts at its element's own magnitude and sensitivity, or the
    largest rows, or the elements that cancel, would decide alone."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._own, self._theirs, self._rounding = _Errors(), _Errors(), _Errors()
        self._least = 0.0

    def add(self, expected: Expected, got: Array, theirs: Array, reach: Array) -> Array:
        """Returns the places where a NaN or an inf is wrong, and the baseline's is not."""
        every = np.arange(got.size)
        own, other, best = (
            compare.measure(expected, a, every) for a in (got, theirs, expected.array)
        )
        with np.errstate(all="ignore"):
            weight = (own.unit / (own.unit + reach)).astype(np.float64)
            errors = [measured.ulps * weight for measured in (own, other, best)]
            usable = np.isfinite(errors[0]) & np.isfinite(errors[1])
            for gathered, one in zip(
                (self._own, self._theirs, self._rounding), errors, strict=True
            ):
                gathered.add(one[usable])
        self._least = max(self._least, float(weight[usable & (reach > 0)].max(initial=0)) / 2)
        return np.flatnonzero(np.isinf(errors[0]) & np.isfinite(errors[1]))

    def finding(self, ratios: Ratios) -> Finding | None:
        """A baseline counts as no better than correct rounding."""
        floor = self._rounding.figures()._replace(max=self._least)
        figures = zip(self._own.figures(), self._theirs.figures(), floor, ratios, strict=True)
        excesses = [
            f"its {name} error is {own / base:.3g} times the baseline's (allowed: {ratio:g})"
            if (base := max(theirs, least))
            else f"its {name} error is not 0, as the baseline's is"
            for name, (own, theirs, least, ratio) in zip(
                ("max", "mean", "RMS"), figures, strict=True
            )
            if own > ratio * max(theirs, least) and (name == "max" or self._own.count >= _ENOUGH)
        ]
        message = f"{self.name}: {'; '.join(excesses)}"
        return Finding(("above baseline",), message, self.name) if excesses else None
