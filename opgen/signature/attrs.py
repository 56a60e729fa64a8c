"""Turns what a caller gave for an attr into the value that the checks and kernels see."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from opgen import dtypes
from opgen.dtypes import HIFLOAT8, DType
from opgen.signature.call import Unusable
from opgen.signature.functions import to_float
from opgen.signature.model import Attr
from opgen.signature.tape import Traced, apply

EXPECTED = {
    "int": "an integer",
    "float": "a real number",
    "number": "a real number",
    "bool": "True or False",
    "enum": "a string",
    "axes": "an integer or a tuple of integers",
    "shape": "an integer or a tuple of integers",
    "dtype": "a dtype",
}


def _number(value: Any) -> int | float:
    if type(value) in (int, float, Traced):
        return value  # type: ignore[no-any-return]
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        dtype = dtypes.from_numpy(value.dtype)
        is_float = dtype.is_float if dtype else value.dtype.kind == "f"
        if not (dtype or is_float) or (is_float and value.dtype == np.uint8):
            raise TypeError
        return float(value) if is_float else int(value)
    if isinstance(value, float) or type(value).__name__ == "SymFloat":
        return float(value)
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        # A JAX tracer has an item, which lacks its derivative, but refuses to be an array.
        is_tensor = hasattr(value, "data_ptr")
        return _number(value.item() if is_tensor else np.asarray(value))
    return int(operator.index(value))


def _real(value: Any) -> Any:
    number = _number(value)
    return number if isinstance(number, float) else apply(to_float, number)


def _integer(value: Any) -> int:
    if type(value).__name__ == "SymInt":  # a size that torch.compile traces
        return value  # type: ignore[no-any-return]
    number = _number(value)
    if isinstance(number, float):
        raise TypeError
    return number


def _integers(value: Any) -> tuple[int, ...]:
    is_several = isinstance(value, tuple | list | range) or getattr(value, "ndim", 0) == 1
    items = tuple(value) if is_several else (value,)
    # A flag in an axis's place is a slip, and NumPy refuses it too.
    if any(isinstance(item, bool | np.bool_) for item in items):
        raise TypeError
    return tuple(map(_integer, items))


def _flag(value: Any) -> bool:
    if _integer(value) not in (0, 1):
        raise TypeError
    return bool(value)


def _member(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return str.__str__(value)


def dtype_argument(value: Any) -> DType:
    """The dtype that a caller means: whatever np.dtype takes, "hifloat8", or torch's dtype."""
    if isinstance(value, DType):
        return value
    if isinstance(value, str) and value in dtypes.DTYPES:
        return dtypes.DTYPES[value]
    if type(value).__module__ == "torch":
        found = dtypes.DTYPES.get(str(value).removeprefix("torch."))
    else:
        try:
            found = dtypes.from_numpy(np.dtype(value))
        except (ValueError, SyntaxError):
            found = None
    if found is None:
        raise TypeError
    return found


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "int": _integer,
    "float": _real,
    "number": _number,
    "bool": _flag,
    "enum": _member,
    "axes": _integers,
    "shape": _integers,
    "dtype": dtype_argument,
}


def convert(attr: Attr, value: Any) -> Any:
    """The attr's value in its plain form. Raises TypeError if `value` is of the wrong kind."""
    if isinstance(value, Unusable):
        raise TypeError
    if attr.aliases and isinstance(value, int | str | np.integer) and value in attr.aliases:
        value = attr.aliases[value]  # type: ignore[index]
    return _CONVERTERS[attr.kind](value)


def plain(attr: Attr, value: Any) -> Any:
    """The same value as a built-in object, where it has one; a bad value is left for the checks."""
    try:
        converted = None if value is None else convert(attr, value)
    except TypeError:
        return value
    if isinstance(converted, DType):
        is_own_type = converted is HIFLOAT8 and isinstance(value, type | np.dtype)
        return value if is_own_type else converted.name
    return converted
