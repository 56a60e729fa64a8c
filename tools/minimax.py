"""Weighted minimax fits, by the Remez exchange on a fixed grid.

Coefficients are rounded one at a time, lowest first, and the rest are fitted again to absorb that
rounding. A rational function is two polynomials: its numerator is fitted to its rounded
denominator.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from mpmath import mp  # type: ignore[import-untyped, unused-ignore]

Real: TypeAlias = Any

SIGNIFICAND_BITS = {"float32": 24, "float64": 53}
GRID_POINTS = 400  # even, so that no point is the zero in the middle of a symmetric interval


@dataclass(frozen=True)
class Fit:
    """Minimise the largest `weight(x) * |polynomial(x) - target(x)|` over the interval."""

    name: str
    dtype: str
    formula: str
    degree: int
    interval: tuple[float, float]
    target: Callable[[Real], Real]
    weight: Callable[[Real], Real]
    given: tuple[float, ...] = ()  # the coefficients, lowest first, if they are settled already


def alternating_peaks(errors: list[Real], floor: Real, count: int) -> list[int]:
    """Indices of `count` peaks of alternating sign, none below `floor`, the largest among them."""
    peaks: list[int] = []
    for index, error in enumerate(errors):
        if abs(error) < floor:
            continue
        if not peaks or (error > 0) != (errors[peaks[-1]] > 0):
            peaks.append(index)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = index
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(
    grid: list[Real], values: list[Real], weights: list[Real], reference: list[int]
) -> tuple[list[Real], list[int]]:
    """The minimax coefficients, lowest first, and the error's peaks, from a guess at the peaks."""
    terms = len(reference) - 1
    for _ in range(1000):
        rows = [
            [grid[index] ** power for power in range(terms)] + [(-1) ** row / weights[index]]
            for row, index in enumerate(reference)
        ]
        *coefficients, level = mp.lu_solve(rows, [values[index] for index in reference])
        errors = [
            weight * (mp.polyval(coefficients[::-1], x) - value)
            for x, value, weight in zip(grid, values, weights, strict=True)
        ]
        if max(map(abs, errors)) <= 1.001 * abs(level):
            return coefficients, reference
        reference = alternating_peaks(errors, 0.999999 * abs(level), terms + 1)
    raise ArithmeticError("the Remez exchange did not converge")


def sampled(fit: Fit) -> tuple[list[Real], list[Real], list[Real]]:
    """The grid, and the target and the weight at each of its points."""
    low, high = map(mp.mpf, fit.interval)
    angles = (mp.mpf(2 * index + 1) / (2 * GRID_POINTS) for index in range(GRID_POINTS))
    grid = [low + (high - low) * (1 - mp.cospi(angle)) / 2 for angle in angles]
    return grid, [fit.target(x) for x in grid], [fit.weight(x) for x in grid]


def best_denominator(fit: Fit) -> list[Real]:
    """That of the minimax rational function, lowest first, from 1, and one degree above `fit`'s."""
    grid, values, weights = sampled(fit)
    terms, count = fit.degree + 1, 2 * fit.degree + 3
    reference = [round((GRID_POINTS - 1) * (row / count) ** 1.5) + row for row in range(count)]
    below = [mp.one]
    for _ in range(100):
        # The level multiplies the denominator, so the last one stands in until they agree.
        for _ in range(6):
            rows = [
                [grid[index] ** power for power in range(terms)]
                + [-values[index] * grid[index] ** (power + 1) for power in range(terms)]
                + [(-1) ** row * mp.polyval(below[::-1], grid[index]) / weights[index]]
                for row, index in enumerate(reference)
            ]
            *found, level = mp.lu_solve(rows, [values[index] for index in reference])
            above, below = found[:terms], [mp.one, *found[terms:]]
        errors = [
            weight * (mp.polyval(above[::-1], x) / mp.polyval(below[::-1], x) - value)
            for x, value, weight in zip(grid, values, weights, strict=True)
        ]
        if max(map(abs, errors)) <= 1.01 * abs(level):
            return below
        reference = alternating_peaks(errors, 0.9 * abs(level), count)
    raise ArithmeticError("the rational Remez exchange did not converge")


def rational_fits(fit: Fit) -> Iterator[Fit]:
    exact = best_denominator(fit)
    with mp.workprec(SIGNIFICAND_BITS[fit.dtype]):
        below = [+coefficient for coefficient in exact]

    def denominator(x: Real) -> Real:
        return mp.polyval(below[::-1], x)

    yield replace(
        fit,
        name=f"{fit.name}_numerator",
        formula=f"{fit.formula}, times the next polynomial",
        target=lambda x: fit.target(x) * denominator(x),
        weight=lambda x: fit.weight(x) / denominator(x),
    )
    yield replace(
        fit,
        name=f"{fit.name}_denominator",
        formula="The denominator of the last polynomial",
        degree=fit.degree + 1,
        given=tuple(map(float, below)),
    )


def solve(fit: Fit) -> tuple[list[float], Real]:
    """The rounded coefficients, lowest first, and their largest weighted error."""
    grid, values, weights = sampled(fit)
    coefficients = []
    peaks = [index * (GRID_POINTS - 1) // (fit.degree + 1) for index in range(fit.degree + 2)]
    while len(peaks) > 1:
        (lowest, *_), peaks = remez(grid, values, weights, peaks)
        peaks.remove(min(peaks, key=lambda index: abs(grid[index])))
        with mp.workprec(SIGNIFICAND_BITS[fit.dtype]):
            lowest = +lowest
        coefficients.append(float(lowest))
        values = [(value - lowest) / x for x, value in zip(grid, values, strict=True)]
        weights = [weight * abs(x) for x, weight in zip(grid, weights, strict=True)]
    return coefficients, max(abs(v * w) for v, w in zip(values, weights, strict=True))
