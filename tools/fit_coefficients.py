"""Fit the polynomials of og_maths.h and write them to og_maths_polynomials.h.

Each is a weighted minimax fit, by the Remez exchange on a fixed grid. Coefficients are rounded
one at a time, lowest first, and the rest are fitted again to absorb that rounding.
A rational function is two polynomials: its numerator is fitted to its rounded denominator.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from mpmath import mp  # type: ignore[import-untyped, unused-ignore]

Real: TypeAlias = Any

HEADER = Path(__file__).resolve().parents[1] / "opgen/native/maths/og_maths_polynomials.h"
SIGNIFICAND_BITS = {"float32": 24, "float64": 53}
WORKING_BITS = 256
GRID_POINTS = 400  # even, so that no point is the zero in the middle of a symmetric interval
LONGEST_CHAIN = 6  # above this degree, two chains in x^2 are worth their extra multiplication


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


def binade(value: Real) -> Real:
    """The power of two at or below |value|: dividing by it measures an error in ULP."""
    return mp.ldexp(1, mp.frexp(value)[1] - 1)


def exponential_fits(dtype: str) -> Iterator[Fit]:
    single = dtype == "float32"
    reduced = (-0.3467, 0.3467)

    def tail(x: Real) -> Real:
        return (mp.expm1(x) - x) / x**2

    yield Fit(
        "exp",
        dtype,
        "(exp(x) - 1 - x) / x^2",
        4 if single else 9,
        reduced,
        tail,
        lambda x: x**2 / binade(mp.exp(x)),
    )
    yield Fit(
        "expm1",
        dtype,
        "(exp(x) - 1 - x) / x^2",
        4 if single else 9,
        reduced,
        tail,
        lambda x: x**2 / abs(mp.expm1(x)),
    )
    yield exp2_fit("exp2", dtype, 4 if single else 10)
    yield Fit(
        "tanh",
        dtype,
        "(tanh(r) - r) / r^3, where x = r^2",
        2 if single else 5,
        (0, 0.1734**2),
        lambda x: (mp.tanh(mp.sqrt(x)) / mp.sqrt(x) - 1) / x,
        lambda x: x,
    )


def exp2_fit(name: str, dtype: str, degree: int) -> Fit:
    return Fit(
        name,
        dtype,
        "(2^x - 1) / x",
        degree,
        (-0.5, 0.5),
        lambda x: (2**x - 1) / x,
        lambda x: abs(x) / binade(2**x),
    )


def atanh_ratio(square: Real) -> Real:
    return mp.atanh(mp.sqrt(square)) / mp.sqrt(square)


def logarithm_fits(dtype: str) -> Iterator[Fit]:
    yield Fit(
        "log",
        dtype,
        "2 (atanh(s) - s) / s^3, where x = s^2",
        2 if dtype == "float32" else 6,
        (0, 0.2**2),
        lambda x: 2 * (atanh_ratio(x) - 1) / x,
        lambda x: x / 2,
    )


def error_function_fits(dtype: str) -> Iterator[Fit]:
    single = dtype == "float32"
    # These are og_erf's split, erf_highest and erfc_highest in og_maths_generic.h.
    split, one, zero = (0.9375, 4, 10.125) if single else (1.0625, 6, 27.25)

    def erf_ratio(square: Real) -> Real:
        return mp.erf(mp.sqrt(square)) / mp.sqrt(square)

    def scaled_erfc(x: Real) -> Real:
        a = 4 * (0.5 + x) / (0.5 - x)
        return (1 + 2 * a) * mp.exp(a**2) * mp.erfc(a)

    yield Fit(
        "erf_near",
        dtype,
        "erf(a) / a - 1, where x = a^2",
        5 if single else 11,
        (0, split**2),
        lambda x: erf_ratio(x) - 1,
        lambda x: max(mp.sqrt(x) / binade(mp.erf(mp.sqrt(x))), 2 / erf_ratio(x) * (x < 0.25)),
    )
    yield Fit(
        "erf_far",
        dtype,
        f"erfc(x + {split})^(1/4)",
        7 if single else 19,
        (0, one - split),
        lambda x: mp.root(mp.erfc(x + split), 4),
        # The far end weighs more, so that the result there rounds to exactly 1.
        lambda x: 8 * mp.erfc(x + split) ** 0.75 * (4 if x + split > one - 0.01 else 1),
    )
    yield Fit(
        "erfc",
        dtype,
        "((1 + 2 a) exp(a^2) erfc(a) - 1) / t, where t = a / (a + 4) = x + 1/2",
        8 if single else 20,
        (-0.5, zero / (zero + 4) - 0.5),
        lambda x: (scaled_erfc(x) - 1) / (x + 0.5),
        lambda x: (x + 0.5) / scaled_erfc(x),
    )


def normal_tail_fits(dtype: str) -> Iterator[Fit]:
    single = dtype == "float32"
    # These are og_normal_tail's normal_highest and headroom in og_maths_generic.h.
    highest, headroom = (14.5, 25) if single else (38.7, 57)

    def scaled_tail(x: Real) -> Real:
        return mp.ldexp(mp.exp(x**2 / 2) * mp.ncdf(-x), -headroom)

    yield Fit(
        "normal_decay",
        dtype,
        "(exp(-x / 2) - 1) / x",
        5 if single else 10,
        (-0.6934, 0.6934),
        lambda x: mp.expm1(-x / 2) / x,
        lambda x: abs(x) / mp.exp(-x / 2),
    )
    # The error is absolute near 0, and relative where the tail is small.
    ratio = Fit(
        "normal",
        dtype,
        f"2^-{headroom} exp(x^2 / 2) erfc(x / sqrt(2)) / 2",
        4 if single else 8,
        (0, highest),
        scaled_tail,
        lambda x: (mp.ncdf(-x) + (2**-6 if single else 2**-10)) / scaled_tail(x),
    )
    yield from rational_fits(ratio)


def power_fits() -> Iterator[Fit]:
    """The float32 power works in float64, and needs only about 34 bits of it."""
    yield Fit(
        "short_log2",
        "float64",
        "2 atanh(s) / (s log(2)), where x = s^2",
        4,
        (0, 0.1716**2),
        lambda x: 2 * atanh_ratio(x) / mp.ln2,
        lambda x: mp.ln2 / 2,
    )
    yield exp2_fit("short_exp2", "float64", 5)
    yield Fit(
        "long_log",
        "float64",
        "(2 atanh(s/2) - s - s^3/12) / s^5, where x = s^2",
        7,
        (0, 0.3432**2),
        lambda x: (atanh_ratio(x / 4) - 1 - x / 12) / x**2,
        lambda x: x**2,
    )


def all_fits() -> Iterator[Fit]:
    for dtype in SIGNIFICAND_BITS:
        yield from exponential_fits(dtype)
        yield from logarithm_fits(dtype)
        yield from error_function_fits(dtype)
        yield from normal_tail_fits(dtype)
    yield from power_fits()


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


def render(fit: Fit) -> str:
    coefficients, error = (list(fit.given), 0) if fit.given else solve(fit)
    ctype, suffix = ("float", "f") if fit.dtype == "float32" else ("double", "")
    fma = f"__builtin_fma{suffix}"
    literals = [value.hex().replace("0000000p", "p") + suffix for value in coefficients]

    def chain(name: str, variable: str, terms: list[str]) -> list[str]:
        steps = [f"{name} = {fma}({name}, {variable}, {term});" for term in terms[-2::-1]]
        return [f"{ctype} {name} = {terms[-1]};", *steps]

    if fit.degree <= LONGEST_CHAIN:
        lines = chain("sum", "x", literals)
    else:
        # The lowest terms stay in one chain: their roundings are the ones that reach the result.
        serial = 1 if fit.degree < 12 else 5
        lines = [
            f"{ctype} square = x * x;",
            *chain("even", "square", literals[serial::2]),
            *chain("odd", "square", literals[serial + 1 :: 2]),
            *chain("sum", "x", [*literals[:serial], f"{fma}(odd, x, even)"]),
        ]
    body = "".join(f"    {line}\n" for line in [*lines, "return sum;"])
    quality = f"; weighted error 2^{float(mp.log(error, 2)):.1f}" if error else ""
    return (
        f"/* {fit.formula},\n"
        f"   on [{fit.interval[0]:.4g}, {fit.interval[1]:.4g}]{quality}. */\n"
        f"OG_INLINE {ctype} og_{fit.name}_polynomial_{fit.dtype}({ctype} x) {{\n{body}}}\n"
    )


def header_text() -> str:
    with mp.workprec(WORKING_BITS):
        functions = "\n".join(render(fit) for fit in all_fits())
    return (
        "/* Written by tools/fit_coefficients.py. Do not edit. */\n"
        "#ifndef OG_MATHS_POLYNOMIALS_H\n#define OG_MATHS_POLYNOMIALS_H\n\n"
        f'#include "og_base.h"\n\n{functions}\n#endif\n'
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if stale")
    check = parser.parse_args().check
    text = header_text()
    if not check:
        HEADER.write_text(text)
    elif not HEADER.exists() or HEADER.read_text() != text:
        print(f"{HEADER.name} is stale: run tools/fit_coefficients.py", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
