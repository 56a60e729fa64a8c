"""The operators and functions of a signature's expressions, on Python's exact numbers."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opgen import dtypes
from opgen.dtypes import DType
from opgen.signature.scope import UNKNOWN, Symbol, Unknown

MAX_INTEGER_BITS = 4096
NUMERIC = ("bool", "int", "number", "float")  # `number` is an int or a float
WHOLE = ("bool", "int", "number")


class AtMost(int):
    """A size that depends on the data, as its upper bound."""


def to_float(value: int | float) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _in_float64(function: np.ufunc) -> Callable[..., float]:
    def apply(*values: int | float) -> float:
        with np.errstate(all="ignore"):
            return float(function(*map(to_float, values)))

    return apply


def _total(exact: Callable[[Any, Any], Any], ieee: np.ufunc) -> Callable[[Any, Any], Any]:
    """A division that gives 0 for an integer zero divisor and follows IEEE 754 for floats."""

    def apply(a: Any, b: Any) -> Any:
        if isinstance(a, float) or isinstance(b, float):
            return _in_float64(ieee)(a, b)
        return exact(a, b) if b else 0

    return apply


def _divide(a: Any, b: Any) -> float:
    a, b = to_float(a), to_float(b)
    return a / b if b else _in_float64(np.divide)(a, b)


def _power(a: Any, b: Any) -> Any:
    whole = isinstance(a, int) and isinstance(b, int)
    if whole and b >= 0 and (abs(a) < 2 or a.bit_length() * b <= MAX_INTEGER_BITS):
        return a**b
    return _in_float64(np.power)(a, b)


def _multiply(a: Any, b: Any) -> Any:
    if isinstance(a, (tuple, str)) or isinstance(b, (tuple, str)):
        raise TypeError("only numbers can be multiplied")
    if isinstance(a, float) or isinstance(b, float):
        return to_float(a) * to_float(b)
    product = a * b
    too_long = isinstance(product, int) and product.bit_length() > MAX_INTEGER_BITS
    return to_float(product) if too_long else product


def _to_whole(rounding: Callable[[float], int]) -> Callable[[Any], Any]:
    return lambda v: rounding(v) if isinstance(v, float) and math.isfinite(v) else +v


def _kind(value: Any) -> str:
    if isinstance(value, Symbol):
        if not value.kind:
            raise Unknown
        return value.kind
    if isinstance(value, DType):
        return value.kind
    if value is None:
        return ""
    if not isinstance(value, int | float):
        raise TypeError("expected a dtype or a number")
    return value.__class__.__name__


def _fits(value: int | float, dtype: DType) -> bool:
    if dtype.is_integer:
        return dtype.lowest - 1 < value < dtype.largest + 1
    return dtype.lowest <= value <= dtype.largest


def _float32(value: int | float) -> float:
    with np.errstate(all="ignore"):
        return float(np.float32(to_float(value)))


def _at_most(size: int) -> AtMost:
    """A size that torch.compile traces would be fixed by reading it."""
    return AtMost(2**63 - 1 if type(size).__name__ == "SymInt" else size)


def _resized(shape: tuple[int, ...], axis: int, size: int) -> tuple[int, ...]:
    """A 0-d array is a row of one, and stays 0-d for as long as it has one element."""
    sizes = list(shape or (1,))
    sizes[axis] = size
    return tuple(sizes) if shape or size != 1 else ()


class SignatureFunction(NamedTuple):
    compute: Callable[..., Any] | None  # None where the scope holds the value
    takes: tuple[tuple[str, ...], ...] | None  # each argument's kinds; None for several numbers
    gives: str


# These three are known at build time even for a number whose value is not.
KIND_TESTS: dict[str, Callable[..., Any]] = {
    "is_float": lambda v: _kind(v) == "float",
    "is_integer": lambda v: _kind(v) in ("int", "uint"),
    "is_signed": lambda v: _kind(v) in ("int", "float"),
}
_NUMBER, _DTYPE = (NUMERIC,), (("dtype",),)
FUNCTIONS = {
    **{n: SignatureFunction(f, (("dtype", *NUMERIC),), "bool") for n, f in KIND_TESTS.items()},
    "bits": SignatureFunction(lambda dtype: dtype.bits, _DTYPE, "int"),
    "largest": SignatureFunction(lambda dtype: dtype.largest, _DTYPE, "number"),
    "lowest": SignatureFunction(lambda dtype: dtype.lowest, _DTYPE, "number"),
    "fits": SignatureFunction(_fits, _NUMBER + _DTYPE, "bool"),
    "is_whole": SignatureFunction(lambda v: isinstance(v, int) or v.is_integer(), _NUMBER, "bool"),
    "isnan": SignatureFunction(lambda v: math.isnan(to_float(v)), _NUMBER, "bool"),
    "isinf": SignatureFunction(lambda v: math.isinf(to_float(v)), _NUMBER, "bool"),
    "isfinite": SignatureFunction(lambda v: math.isfinite(to_float(v)), _NUMBER, "bool"),
    "signbit": SignatureFunction(lambda v: math.copysign(1, to_float(v)) < 0, _NUMBER, "bool"),
    "floor": SignatureFunction(_to_whole(math.floor), _NUMBER, "int"),
    "ceil": SignatureFunction(_to_whole(math.ceil), _NUMBER, "int"),
    "trunc": SignatureFunction(_to_whole(math.trunc), _NUMBER, "int"),
    "log2": SignatureFunction(_in_float64(np.log2), _NUMBER, "float"),
    "float32": SignatureFunction(_float32, _NUMBER, "float"),
    "float64": SignatureFunction(to_float, _NUMBER, "float"),
    "abs": SignatureFunction(abs, _NUMBER, "number"),
    "min": SignatureFunction(min, None, "number"),
    "max": SignatureFunction(max, None, "number"),
    "len": SignatureFunction(len, (("list",),), "int"),
    "resized": SignatureFunction(_resized, (("list",), WHOLE, WHOLE), "list"),
    "at_most": SignatureFunction(_at_most, (WHOLE,), "int"),
    "count": SignatureFunction(None, (), "int"),  # the row's length
    "accepted": SignatureFunction(None, _DTYPE, "list"),  # a variable's list on this arch
}

BINARY: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: _multiply,
    ast.Div: _divide,
    ast.FloorDiv: _total(operator.floordiv, np.floor_divide),
    ast.Mod: _total(operator.mod, np.remainder),
    ast.Pow: _power,
}
UNARY: dict[type[ast.unaryop], Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
}
COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda a, b: a in b if type(b) is tuple else a == b,
    ast.NotIn: lambda a, b: a not in b if type(b) is tuple else a != b,
}


def compare(op: ast.cmpop, left: Any, right: Any) -> Any:
    is_identity = isinstance(op, ast.Is | ast.IsNot)
    for side in (left, right):
        if side is UNKNOWN or (isinstance(side, Symbol) and not is_identity):
            raise Unknown
    if isinstance(left, DType):
        # A dtype may be quoted, and is never ordered.
        if isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
            raise TypeError("dtypes have no order; compare their bits()")
        right = tuple(map(_as_dtype, right)) if type(right) is tuple else _as_dtype(right)
    return COMPARISONS[type(op)](left, right)


def _as_dtype(value: Any) -> Any:
    return dtypes.from_spelling(value) or value if isinstance(value, str) else value
