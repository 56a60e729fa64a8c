"""The names that the Python of a `test:` block may use."""

import builtins
import importlib
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from opgen import dtypes
from opgen.dtypes import DTYPES, Array, DType
from opgen.signature import attrs
from opgen.signature.functions import FUNCTIONS
from opgen.testing import formats, rounding
from opgen.testing.oracle import philox, precise


class Named:
    """A dtype in a user's Python. It compares, makes arrays, and NumPy takes it as a dtype."""

    def __init__(self, row: DType) -> None:
        self.row = row
        self.name = row.name
        self.dtype = row.numpy

    def __repr__(self) -> str:
        return self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __eq__(self, other: object) -> bool:
        try:
            return other is not None and unnamed(other) is self.row
        except TypeError:
            return False

    def __call__(self, values: Any) -> Array:
        return rounding.round_to(values, self.row)


NAMED = {name: Named(dtype) for name, dtype in DTYPES.items()}


def unnamed(dtype: Any) -> DType:
    return dtype.row if isinstance(dtype, Named) else attrs.dtype_argument(dtype)


def named(value: Any) -> Any:
    return NAMED[value.name] if isinstance(value, DType) else value


class _Imported:
    """A module that is imported only if it is used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(importlib.import_module(self._name), attribute)


def _round_to(values: Any, dtype: Any, mode: str | None = None, saturate: bool = False) -> Array:
    if mode is None and not saturate:
        return formats.convert(values, unnamed(dtype))
    return rounding.round_to(values, unnamed(dtype), mode, saturate)


def _decode(array: Any, dtype: Any) -> Array:
    return formats.widen(np.asarray(array), unnamed(dtype))


def _rounded(values: Any, dtype: Any, mode: str | None = None, saturate: bool = False) -> Array:
    return _decode(_round_to(values, dtype, mode, saturate), dtype)


def _ulp(values: Any, dtype: Any) -> Array:
    return formats.ulp(precise.as_floats(values), unnamed(dtype))


def _checked(indices: Any, size: int) -> Any:
    """NumPy would count a negative index from the end, and cut a slice short."""
    array = np.asarray(indices)
    outside = array[(array < 0) | (array >= size)]
    if outside.size:
        raise IndexError(f"index {outside[0]} is outside an axis of length {size}")
    return indices


def _sum_error(magnitude: Any, count: Any, dtype: Any) -> Array:
    """The most that `count` products can be off by, if they are rounded and added in any order."""
    step, tiny = formats.ulp(np.array([1, 0], np.longdouble), unnamed(dtype)).astype(np.longdouble)
    return np.asarray(np.expm1(count * step / 2) * np.abs(magnitude) + count * tiny / 2)


def _over_dtypes(name: str) -> Callable[..., Any]:
    function = FUNCTIONS[name].compute
    assert function is not None
    return lambda *values: function(*(v.row if isinstance(v, Named) else v for v in values))


_OVER_DTYPES = ("is_float", "is_integer", "is_signed", "bits", "largest", "lowest", "fits")
_NAMES: dict[str, Any] = {
    **NAMED,
    **{group: tuple(map(NAMED.get, members)) for group, members in dtypes.GROUPS.items()},
    **{name: _over_dtypes(name) for name in _OVER_DTYPES},
    "np": np,
    "math": math,
    "builtins": builtins,
    "mp": _Imported("mpmath"),
    "Fraction": Fraction,
    "inf": math.inf,
    "nan": math.nan,
    "pi": math.pi,
    "long_pi": precise.PI,
    "round_to": _round_to,
    "decode": _decode,
    "rounded": _rounded,
    "ulp": _ulp,
    "smallest_normal": lambda dtype: formats.smallest_normal(unnamed(dtype)),
    "exact": precise.exact,
    "apply": precise.apply,
    "exact_fma": precise.exact_fma,
    "exact_divide": precise.exact_divide,
    "exact_sqrt": precise.exact_sqrt,
    "accurate_sum": precise.accurate_sum,
    "sum_error": _sum_error,
    "checked": _checked,
    "stop_gradient": lambda values: values,
    "erf": precise.erf,
    "erfc": precise.erfc,
    "random_bits": philox.random_bits,
    "random_uniform": philox.random_uniform,
}


def namespace() -> dict[str, Any]:
    return dict(_NAMES)
