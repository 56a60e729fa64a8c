"""The table of operations that a `Primitive` can apply. Each is total: no operand is an error.

Beside one stands its derivative: for each of its operands `a`, `b` and `c`, what the gradient `g`
of its result `y` gives that operand. `v if test else 0` is exactly 0 where the test fails.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

# real: floats only. number: no bools. bits: no floats. mixed: operands of different types.
Takes = Literal["real", "number", "bits", "any", "mixed"]


class Operation(NamedTuple):
    name: str
    arity: int
    takes: Takes
    symbol: str = ""  # the operator that spells it
    is_test: bool = False  # gives a bool
    derivative: str = ""  # an expression for each operand; none means a slope of 0


def _rows(arity: int, takes: Takes, names: str, is_test: bool = False) -> list[Operation]:
    """A name may have its operator after a colon."""
    parts = (word.partition(":") for word in names.split())
    return [Operation(name, arity, takes, symbol, is_test) for name, _, symbol in parts]


def _smooth(arity: int, takes: Takes, derivatives: dict[str, str]) -> list[Operation]:
    rows = _rows(arity, takes, " ".join(derivatives))
    return [r._replace(derivative=d) for r, d in zip(rows, derivatives.values(), strict=True)]


_OPERATORS = (
    *_smooth(
        2,
        "number",
        {
            "add:+": "g, g",
            "subtract:-": "g, -g",
            "multiply:*": "g * b, g * a",
            "modulo:%": "g, -g * (a // b)",
        },
    ),
    *_rows(2, "number", "quotient://"),
    *_smooth(2, "real", {"divide:/": "g / b, -g * (y / b)"}),
    *_smooth(1, "number", {"negate:-": "-g"}),
    *_rows(2, "bits", "bit_and:& bit_or:| bit_xor:^ shift_left:<< shift_right:>>"),
    *_rows(1, "bits", "invert:~"),
    *_rows(2, "any", "eq:== ne:!= lt:< le:<= gt:> ge:>=", is_test=True),
    *_smooth(3, "mixed", {"select": "0, g if a else 0, g if not a else 0"}),
    *_rows(2, "number", "distance"),  # the length of range(a, b), or the largest int64
)
# A body calls these by name.
_FUNCTIONS = (
    *_smooth(1, "any", {"abs": "(-g if a < 0 else g) if y > 0 else 0"}),
    *_rows(1, "any", "floor ceil trunc rint"),
    *_smooth(
        2,
        "any",
        {
            "min": "tied(g, a, b) if not a > b else 0, tied(g, a, b) if not a < b else 0",
            "max": "tied(g, a, b) if not a < b else 0, tied(g, a, b) if not a > b else 0",
        },
    ),
    *_smooth(2, "number", {"fmod": "g, -g * trunc_divide(a, b)"}),
    *_rows(2, "number", "trunc_divide"),
    *_smooth(
        2,
        "number",
        {
            "pow": "g * (b * lowered(y, a, b)) if b != 0 else 0,"
            "g * (y * log(a)) if a != 0 or not b >= 0 else 0"
        },
    ),
    *_rows(1, "real", "isnan isinf signbit", is_test=True),
    *_smooth(
        1,
        "real",
        {
            "sqrt": "g / (y + y)",
            "exp": "g * y",
            "exp2": "g * (y * 0.6931471805599453)",
            "expm1": "g * exp(a)",
            "log": "g / a",
            "log2": "g / a * 1.4426950408889634",
            "log1p": "g / (1 + a)",
            "tanh": "g * (4 * exp(-2 * abs(a)) / square(1 + exp(-2 * abs(a))))",
            "erf": "g * (1.1283791670955126 * bell(a, -1))",
            "erfc": "g * (-1.1283791670955126 * bell(a, -1))",
            "normal_tail": "g * copysign(0.3989422804014327 * bell(a, -0.5), -a) if a != 0 else 0",
        },
    ),
    *_smooth(
        2, "real", {"copysign": "(g if signbit(a) == signbit(b) else -g) if a != 0 else 0, 0"}
    ),
    *_smooth(
        3,
        "real",
        {
            "fma": "g * b, g * a, g",
            "pow_sum": "g * ((b + c) * lowered(y, a, b)), g * (y * log(a)), g * (y * log(a))",
        },
    ),
)
# Their C is in og_further.h. Their names came after some specs had taken them.
_FURTHER = (
    *_smooth(
        1,
        "real",
        {
            "sin": "g * cos(a)",
            "cos": "-g * sin(a)",
            "tan": "g * fma(y, y, 1)",
            "asin": "g / sqrt(fma(-a, a, 1))",
            "acos": "-g / sqrt(fma(-a, a, 1))",
            "atan": "g / a / a if abs(a) > 1e9 else g / fma(a, a, 1)",
            "sinh": "g * cosh(a)",
            "cosh": "g * sinh(a)",
            "asinh": "g / (abs(a) if abs(a) > 1e9 else sqrt(fma(a, a, 1)))",
            "acosh": "g / (a if a > 1e9 else sqrt(fma(a, a, -1)))",
            "atanh": "g / fma(-a, a, 1)",
            "log10": "g / a * 0.4342944819032518",
            "cbrt": "g / (3 * y * y)",
            "lgamma": "g * digamma(wide(a))",
        },
    ),
    *_smooth(
        2,
        "real",
        {
            "atan2": "g * turn(b, a) if larger(a, b) != 0 else 0,"
            "-g * turn(a, b) if larger(a, b) != 0 else 0",
            "hypot": "g * cosine(a, b), g * cosine(b, a)",
            "nextafter": "g, 0",
        },
    ),
)
# Of a uint64 seed and counter. The word is in the low half of a uint64.
_PHILOX = Operation("philox", 2, "bits")
# These serve pairs.py. Each `_low` gives the low part of the result whose high part the other does.
_OF_PAIRS = (
    *_rows(4, "real", "pair_add pair_multiply pair_divide"),
    *_rows(4, "real", "pair_add_low pair_multiply_low pair_divide_low"),
    *_rows(2, "real", "pair_join pair_join_low pair_to_odd"),
    *_rows(2, "mixed", "long_fmod"),
)

OPERATIONS = {row.name: row for row in (*_OPERATORS, *_FUNCTIONS, *_FURTHER, _PHILOX, *_OF_PAIRS)}
CALLABLE = {row.name: row for row in (*_FUNCTIONS, *_FURTHER)}
FURTHER = tuple(row.name for row in _FURTHER)

# What the derivatives call besides operations, `wide(v)`, which is v in float64, and `least(v)`,
# the least normal number of v's type.
DERIVATIVE_HELPERS = {
    "square(v)": "v * v",
    "tied(g, a, b)": "g * 0.5 if a == b else g",
    # a^(b - 1). The rounding of b - 1 would be magnified, so the quotient is better if it serves.
    "lowered(y, a, b)": "y / a if abs(y) >= least(y) and not isinf(y) else pow(a, b - 1)",
    # exp(k v^2), with what the square rounds away put back.
    "bell(v, k)": "exp(k * (v * v)) * (fma(k, fma(v, v, -(v * v)), 1) if abs(v) < 40 else 1)",
    # a / hypot(a, b) and a / (a^2 + b^2), with no overflow or underflow on the way.
    "larger(a, b)": "max(abs(a), abs(b))",
    "share(a, b)": "copysign(1, a) if isinf(a) else a / larger(a, b)",
    "squares(a, b)": "square(share(a, b)) + square(share(b, a))",
    "cosine(a, b)": "share(a, b) / sqrt(squares(a, b))",
    "turn(a, b)": "share(a, b) / squares(a, b) / larger(a, b)",
    # By reflection to v > 0, then twelve steps of the recurrence to where Stirling's series serves.
    "digamma(v)": "stepped(1 - v) - pi / tan(pi * (v - rint(v))) if v < 0 else stepped(v)",
    "stepped(v)": "stirling(v + 12) - (four(v + 8) + four(v + 4) + four(v))",
    "four(v)": "1 / (v + 3) + 1 / (v + 2) + 1 / (v + 1) + 1 / v",
    "stirling(v)": "log(v) - 0.5 / v - series(1 / (v * v))",
    "series(t)": "t * (1 - t * (0.1 - t * (1 - t * (1.05 - t * tail(t))) / 21)) / 12",
    "tail(t)": "(21 - t * 58.4692) / 11",
}
