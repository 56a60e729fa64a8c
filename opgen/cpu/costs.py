"""What each value costs, in vector instructions, roughly."""

from __future__ import annotations

from opgen.dtypes import GROUPS
from opgen.graph.nodes import Bitcast, Cast, HelperCall, Node, Primitive, Running, State

LIGHT = 24  # a step that is no dearer takes about as long as its loads

# A primitive that is not here costs 1.
_COSTS = {
    **dict.fromkeys(("select", "copysign", "isinf"), 2),
    **dict.fromkeys(("shift_left", "shift_right", "min"), 3),
    **dict.fromkeys(("quotient", "modulo", "fmod", "trunc_divide", "long_fmod"), 30),
    "max": 5,
    "divide": 6,
    "sqrt": 8,
    "decay": 16,
    "exp2": 18,
    "exp": 20,
    "expm1": 26,
    "log": 26,
    "log2": 28,
    "log1p": 32,
    "tanh": 32,
    "pow": 90,
    "pow_sum": 100,
    "normal_tail": 30,
    "erf": 36,
    "erfc": 50,
    "nextafter": 12,
    **dict.fromkeys(("sin", "cos", "asin", "acos", "atan", "hypot"), 28),
    **dict.fromkeys(("sinh", "cosh", "tan", "atan2", "log10", "cbrt"), 38),
    **dict.fromkeys(("asinh", "acosh", "atanh"), 60),
    "philox": 30,
    "lgamma": 220,
}
_OTHER_COSTS = {HelperCall: 30, Running: 24, State: 0, Bitcast: 0}

# The dtypes for which a primitive has a slow path, and so works on a whole block at a time.
_WIDE, _REAL = ("int64", "uint64"), ("float32", "float64")
_BLOCKWISE = {
    **dict.fromkeys(("quotient", "trunc_divide"), _WIDE),
    **dict.fromkeys(("modulo", "fmod"), _WIDE + _REAL),
    "pow": GROUPS["ints"] + _REAL,
    **dict.fromkeys(("sin", "cos", "tan"), _REAL),
    "philox": _WIDE,
}


def width(node: Node) -> int:
    return 2 if node.dtype.bits == 64 else 1


def cost(node: Node) -> int:
    if isinstance(node, Primitive):
        return _COSTS.get(node.operation.name, 1) * width(node)
    if isinstance(node, Cast):
        return (10 if node.dtype.is_narrow and node.dtype.bits < 16 else 2) * width(node)
    return _OTHER_COSTS.get(type(node), 1) * width(node)


def is_blockwise(node: Node) -> bool:
    if not isinstance(node, Primitive) or node.is_carried:
        return False
    return node.dtype.name in _BLOCKWISE.get(node.operation.name, ())
