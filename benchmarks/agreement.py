"""Whether a peer did the same work. This is loose, since conventions and precisions differ."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.inputs import Array
from opgen.dtypes import DTYPES
from opgen.testing.conformance.peers import to_numpy

_SAMPLED = 2048
_SHARE_EXCUSED = 0.02  # for results near a step, such as a tie


class Sample(NamedTuple):
    size: int
    values: Array


def sample(result: Any) -> list[Sample]:
    """The same scattered elements of each output, whatever its layout, with both ends."""
    converted = to_numpy(result)
    samples = []
    for array in converted if isinstance(converted, tuple) else [converted]:
        array = np.atleast_1d(array)
        places = np.arange(min(array.size, _SAMPLED))
        if array.size > _SAMPLED:
            places[1:] = np.random.default_rng(0).integers(array.size, size=_SAMPLED - 1)
            places[-1] = array.size - 1
        values = array[np.unravel_index(places, array.shape)] if array.size else array.ravel()
        samples.append(Sample(array.size, values.astype(np.float64)))
    return samples


def _allowance(ours: Array, output: str, computed_in: str) -> Any:
    dtype, source = DTYPES[output], DTYPES[computed_in]
    if not dtype.is_float:
        is_quantised = source.is_float and dtype.is_integer and dtype.bits <= 8
        return 1 if is_quantised else 0
    bits = min(dtype.bits, source.bits)
    finite = np.abs(ours[np.isfinite(ours)])
    typical = np.median(finite) if finite.size else 0
    return (0.15 if bits <= 8 else 0.03 if bits == 16 else 1e-3) * (np.abs(ours) + typical)


def summarised(samples: Sequence[Sample]) -> list[Sample]:
    """Of random results only the typical magnitude can agree, and only in a large sample."""
    means = [np.abs(values).mean(keepdims=True) * (size >= _SAMPLED) for size, values in samples]
    return [Sample(one.size, mean) for one, mean in zip(samples, means, strict=True)]


def disagreement(
    ours: Sequence[Sample], theirs: Sequence[Sample], dtypes: Sequence[str], computed_in: str
) -> str:
    """What is plainly different, or nothing."""
    if [one.size for one in ours] != [one.size for one in theirs]:
        return f"its outputs have sizes {[o.size for o in theirs]}, not {[o.size for o in ours]}"
    for position, ((_, own), (_, other)) in enumerate(zip(ours, theirs, strict=True)):
        with np.errstate(invalid="ignore"):
            near = np.abs(own - other) <= _allowance(own, dtypes[position], computed_in)
        near &= np.isfinite(own)
        wrong = ~(near | (own == other) | (np.isnan(own) & np.isnan(other)))
        if wrong.sum() > _SHARE_EXCUSED * wrong.size:
            first = wrong.argmax()
            return (
                f"{wrong.mean():.0%} of output {position} differs, "
                f"such as {other[first]:.6g} for {own[first]:.6g}"
            )
    return ""
