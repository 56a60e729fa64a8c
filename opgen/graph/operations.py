"""The table of operations that a `Primitive` can apply. Each is total: no operand is an error."""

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


def _rows(arity: int, takes: Takes, names: str, is_test: bool = False) -> list[Operation]:
    """A name may have its operator after a colon."""
    parts = (word.partition(":") for word in names.split())
    return [Operation(name, arity, takes, symbol, is_test) for name, _, symbol in parts]


_OPERATORS = (
    *_rows(2, "number", "add:+ subtract:- multiply:* quotient:// modulo:%"),
    *_rows(2, "real", "divide:/"),
    *_rows(1, "number", "negate:-"),
    *_rows(2, "bits", "bit_and:& bit_or:| bit_xor:^ shift_left:<< shift_right:>>"),
    *_rows(1, "bits", "invert:~"),
    *_rows(2, "any", "eq:== ne:!= lt:< le:<= gt:> ge:>=", is_test=True),
    *_rows(3, "mixed", "select"),
    *_rows(2, "number", "distance"),  # the length of range(a, b), or the largest int64
)
# A body calls these by name.
_FUNCTIONS = (
    *_rows(1, "any", "abs floor ceil trunc rint"),
    *_rows(2, "any", "min max"),
    *_rows(2, "number", "fmod trunc_divide pow"),
    *_rows(1, "real", "isnan isinf signbit", is_test=True),
    *_rows(1, "real", "sqrt exp exp2 expm1 log log2 log1p tanh erf erfc normal_tail"),
    *_rows(2, "real", "copysign"),
    *_rows(3, "real", "fma pow_sum"),
)
# Their C is in og_further.h. Their names came after some specs had taken them.
_FURTHER = (
    *_rows(1, "real", "sin cos tan asin acos atan sinh cosh asinh acosh atanh log10 cbrt lgamma"),
    *_rows(2, "real", "atan2 hypot nextafter"),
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
