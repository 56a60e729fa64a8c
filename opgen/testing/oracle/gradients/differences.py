"""Gradients by finite differences, for a reference that a tape cannot follow."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from opgen.dtypes import Array
from opgen.testing.oracle.gradients.tape import Arithmetic, Estimate

# Takes some inputs anew, and gives the outputs that have gradients.
Function = Callable[[Mapping[str, Array]], list[Array]]

_STEP = 2.0**-21
_NOISE = 2.0**-50  # such a reference may well work in float64
_WORK = 100_000  # elements that are computed for one input, if it is moved element by element
_ROUNDINGS = 16


def _terms(
    formula: Function,
    inputs: Mapping[str, Array],
    name: str,
    where: Array | bool,
    seeds: list[Estimate],
    results: list[Array],
    unit: float,
) -> list[Estimate]:
    """What each output's elements add to the gradient, when an input moves at these places.

    A slope may be anywhere between those to the left and to the right.
    """
    x = inputs[name]
    size = np.where(x == 0, 1, np.abs(x))
    step = np.exp2(np.floor(np.log2(np.minimum(size, 1)))) * _STEP
    ahead, behind = (formula({**inputs, name: np.asarray(x + s * where * step)}) for s in (1, -1))
    if where is not True:
        step, size = step[where], size[where]
    found = []
    for seed, y, right, left in zip(seeds, results, ahead, behind, strict=True):
        slope, bend = (right - left) / (2 * step), np.abs(right - 2 * y + left) / step
        # A kernel's terms may cancel, and are then of about this size.
        terms = np.abs(slope) + np.abs(y) / np.maximum(size, 1)
        slip = bend + _NOISE * np.maximum(np.abs(y), 1) / step + _ROUNDINGS * unit * terms
        slip = np.where((right == y) & (left == y) & (where is not True), 0, slip)
        error = np.abs(seed.value) * slip + seed.error * np.abs(slope)
        found.append(Estimate(seed.value * slope, error))
    return found


def _summed_to(array: Array, shape: tuple[int, ...]) -> Array:
    padded = (1,) * (array.ndim - len(shape)) + shape
    return np.asarray(array.sum(tuple(a for a, n in enumerate(padded) if n == 1))).reshape(shape)


def by_differences(
    formula: Function,
    inputs: Mapping[str, Array],
    name: str,
    seeds: list[Estimate],
    arithmetic: Arithmetic,
    is_elementwise: bool,
) -> Estimate:
    """Of a large input whose elements bear on each other's results, only some are worked out."""
    x, unit, results = inputs[name], arithmetic.unit, formula(inputs)
    if is_elementwise:
        parts = _terms(formula, inputs, name, True, seeds, results, unit)
        return Estimate(
            *(_summed_to(np.asarray(sum(own)), x.shape) for own in zip(*parts, strict=True))
        )
    value, error = np.zeros(x.shape, np.longdouble), np.full(x.shape, math.inf, np.longdouble)
    count = min(max(_WORK // max(x.size, *(y.size for y in results), 1), 2), 64, x.size)
    for place in np.linspace(0, x.size - 1, count).astype(int):
        where = np.asarray(np.arange(x.size).reshape(x.shape) == place)
        parts = _terms(formula, inputs, name, where, seeds, results, unit)
        value[where], error[where] = (sum(map(np.sum, own)) for own in zip(*parts, strict=True))
    return Estimate(value, error)
