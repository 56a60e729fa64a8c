"""The derivatives of NumPy's elementwise functions, as calculus gives them.

They share nothing with the compiler's rules, which they are there to judge.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from opgen.testing.oracle import precise

_LN2, _LN10 = np.log(np.longdouble(2)), np.log(np.longdouble(10))


def _bell(x: Any) -> Any:
    return 2 / np.sqrt(precise.PI) * np.exp(-x * x)


def _of_power(a: Any, b: Any) -> tuple[Any, Any]:
    by_base = np.where(b == 0, 0, b * a ** (b - 1))
    return by_base, np.where((a == 0) & (b >= 0), 0, a**b * np.log(a))


def _of_greater(a: Any, b: Any) -> tuple[Any, Any]:
    return (a > b) + (a == b) / 2, (a < b) + (a == b) / 2


# Each gives the slope in every argument.
SLOPES: dict[Callable[..., Any], Callable[..., tuple[Any, ...]]] = {
    np.add: lambda a, b: (1, 1),
    np.subtract: lambda a, b: (1, -1),
    np.negative: lambda x: (-1,),
    np.positive: lambda x: (1,),
    np.multiply: lambda a, b: (b, a),
    np.divide: lambda a, b: (1 / b, -a / b / b),
    np.reciprocal: lambda x: (-1 / x / x,),
    np.square: lambda x: (2 * x,),
    np.sqrt: lambda x: (1 / (2 * np.sqrt(x)),),
    np.cbrt: lambda x: (1 / (3 * np.cbrt(x) ** 2),),
    np.power: _of_power,
    np.float_power: _of_power,
    np.exp: lambda x: (np.exp(x),),
    np.exp2: lambda x: (np.exp2(x) * _LN2,),
    np.expm1: lambda x: (np.exp(x),),
    np.log: lambda x: (1 / x,),
    np.log2: lambda x: (1 / (x * _LN2),),
    np.log10: lambda x: (1 / (x * _LN10),),
    np.log1p: lambda x: (1 / (1 + x),),
    np.logaddexp: lambda a, b: (1 / (1 + np.exp(b - a)), 1 / (1 + np.exp(a - b))),
    np.sin: lambda x: (np.cos(x),),
    np.cos: lambda x: (-np.sin(x),),
    np.tan: lambda x: (1 / np.cos(x) ** 2,),
    np.arcsin: lambda x: (1 / np.sqrt((1 - x) * (1 + x)),),
    np.arccos: lambda x: (-1 / np.sqrt((1 - x) * (1 + x)),),
    np.arctan: lambda x: (1 / (1 + x * x),),
    np.arctan2: lambda a, b: (b / (a * a + b * b), -a / (a * a + b * b)),
    np.sinh: lambda x: (np.cosh(x),),
    np.cosh: lambda x: (np.sinh(x),),
    np.tanh: lambda x: (1 / np.cosh(x) ** 2,),
    np.arcsinh: lambda x: (1 / np.hypot(x, 1),),
    np.arccosh: lambda x: (1 / np.sqrt((x - 1) * (x + 1)),),
    np.arctanh: lambda x: (1 / ((1 - x) * (1 + x)),),
    np.hypot: lambda a, b: (a / np.hypot(a, b), b / np.hypot(a, b)),
    precise.erf: lambda x: (_bell(x),),
    precise.erfc: lambda x: (-_bell(x),),
    np.absolute: lambda x: (np.sign(x),),
    np.fabs: lambda x: (np.sign(x),),
    np.copysign: lambda a, b: (np.sign(a) * np.copysign(1, b), 0),
    np.maximum: _of_greater,
    np.fmax: _of_greater,
    np.minimum: lambda a, b: _of_greater(-a, -b),
    np.fmin: lambda a, b: _of_greater(-a, -b),
    np.remainder: lambda a, b: (1, -np.rint((a - np.remainder(a, b)) / b)),
    np.fmod: lambda a, b: (1, -np.rint((a - np.fmod(a, b)) / b)),
}
# Their slopes jump where the first argument is 0, or where the two are equal.
KINKED_AT_ZERO = (np.absolute, np.fabs, np.copysign)
KINKED_AT_TIES = (np.maximum, np.fmax, np.minimum, np.fmin)
# Their results and slopes take no rounding.
EXACT = (np.negative, np.positive, *KINKED_AT_ZERO, *KINKED_AT_TIES)
# A kernel rounds `x * x` or `b - 1` on the way to their slopes.
TOUCHY = (precise.erf, precise.erfc, np.power, np.float_power, np.logaddexp)
# A device may take their slopes from their rounded results. This is how those slopes then move.
BY_RESULT: dict[Callable[..., Any], Callable[..., Any]] = {
    np.tanh: lambda x: 2 * np.tanh(x) ** 2,
    np.expm1: np.expm1,
}
STEPS = (np.floor, np.ceil, np.trunc, np.rint, np.sign, np.floor_divide, np.heaviside)
