"""Fit the polynomials of opgen/native/maths, and write the two headers that hold them."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mpmath import mp  # type: ignore[import-untyped, unused-ignore]

from tools.minimax import SIGNIFICAND_BITS, Fit, Real, rational_fits, solve

FOLDER = Path(__file__).resolve().parents[1] / "opgen/native/maths"
WORKING_BITS = 256
LONGEST_CHAIN = 6  # above this degree, two chains in x^2 are worth their extra multiplication


def binade(value: Real) -> Real:
    """The power of two at or below |value|: dividing by it measures an error in ULP."""
    return mp.ldexp(1, mp.frexp(value)[1] - 1)


def exponential_fits(dtype: str) -> Iterator[Fit]:
    single = dtype == "float32"
    reduced = (-0.3467, 0.3467)

    def tail(x: Real) -> Real:
        return (mp.expm1(x) - x) / x**2

    exp = Fit(
        "exp",
        dtype,
        "(exp(x) - 1 - x) / x^2",
        4 if single else 9,
        reduced,
        tail,
        lambda x: x**2 / binade(mp.exp(x)),
    )
    yield exp
    headroom = 25 if single else 57
    shrunk = tuple(own * 2.0**-headroom for own in solve(exp)[0])
    yield replace(
        exp, name="decay", formula=f"2^-{headroom} times the last polynomial", given=shrunk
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


def common_fits() -> Iterator[Fit]:
    for dtype in SIGNIFICAND_BITS:
        yield from exponential_fits(dtype)
        yield from logarithm_fits(dtype)
        yield from error_function_fits(dtype)
        yield from normal_tail_fits(dtype)
    yield from power_fits()


def odd_tail(name: str, dtype: str, degree: int, end: float) -> Fit:
    """What follows the first term of an odd function, to a relative error of the whole."""

    def ratio(square: Real) -> Real:
        return getattr(mp, name)(mp.sqrt(square)) / mp.sqrt(square)

    formula = f"({name}(r) - r) / r^3, where x = r^2"
    return Fit(
        name,
        dtype,
        formula,
        degree,
        (0, end**2),
        lambda x: (ratio(x) - 1) / x,
        lambda x: x / ratio(x),
    )


def even_tail(name: str, dtype: str, degree: int, end: float) -> Fit:
    formula, function = f"({name}(r) - 1) / r^2, where x = r^2", getattr(mp, name)
    return Fit(
        name,
        dtype,
        formula,
        degree,
        (0, end**2),
        lambda x: (function(mp.sqrt(x)) - 1) / x,
        lambda x: x,
    )


def log_gamma_fits(prefix: str, near: int, far: int, sinc: int) -> Iterator[Fit]:
    """Both dtypes work in float64, and float32 has the short polynomials."""

    def stirling(x: Real) -> Real:
        a = 1 / mp.sqrt(x)
        return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)

    yield Fit(
        f"{prefix}lgamma_near",
        "float64",
        "lgamma(x + 2) / (x (x + 1))",
        near,
        (-1, 1),
        lambda x: mp.loggamma(x + 2) / (x * (x + 1)),
        lambda x: 2,
    )
    yield Fit(
        f"{prefix}lgamma_far",
        "float64",
        "a (lgamma(a) - (a - 1/2) log(a) + a - log(2 pi) / 2), where x = 1 / a^2",
        far,
        (0, 1 / 9),
        stirling,
        mp.sqrt,
    )
    yield Fit(
        f"{prefix}sinc",
        "float64",
        "(sin(pi d) / (pi d) - 1) / d^2, where x = d^2",
        sinc,
        (0, 0.25),
        lambda x: (mp.sincpi(mp.sqrt(x)) - 1) / x,
        lambda x: x,
    )


def further_fits() -> Iterator[Fit]:
    for dtype in SIGNIFICAND_BITS:
        single = dtype == "float32"
        # A rounded multiple of pi/2 can leave a little more than pi/4.
        reduced = 0.795 if single else 0.786
        yield odd_tail("sin", dtype, 2 if single else 5, reduced)
        yield even_tail("cos", dtype, 3 if single else 6, reduced)
        yield odd_tail("asin", dtype, 4 if single else 11, 0.5)
        yield odd_tail("atan", dtype, 7 if single else 19, 1)
        yield odd_tail("sinh", dtype, 1 if single else 4, 0.3467)
        yield even_tail("cosh", dtype, 2 if single else 5, 0.3467)
        yield Fit("cbrt", dtype, "x^(-1/3)", 4, (0.707, 1.415), lambda x: 1 / mp.cbrt(x), mp.cbrt)
    yield from log_gamma_fits("short_", 13, 3, 4)
    yield from log_gamma_fits("", 27, 11, 7)


# Every kernel reads the first, and only those that need one of its functions read the second.
HEADERS = {"og_maths_polynomials.h": common_fits, "og_further_polynomials.h": further_fits}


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


def header_text(name: str) -> str:
    with mp.workprec(WORKING_BITS):
        functions = "\n".join(render(fit) for fit in HEADERS[name]())
    guard = name.upper().replace(".", "_")
    return (
        "/* Written by tools/fit_coefficients.py. Do not edit. */\n"
        f"#ifndef {guard}\n#define {guard}\n\n"
        f'#include "og_base.h"\n\n{functions}\n#endif\n'
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=HEADERS, help="leave the other header alone")
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if stale")
    options = parser.parse_args()
    for name in [options.only] if options.only else HEADERS:
        path, text = FOLDER / name, header_text(name)
        if not options.check:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            print(f"{name} is stale: run python -m tools.fit_coefficients", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
