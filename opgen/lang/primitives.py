"""The table of primitives. Each row has one C function per type, `og_<name>_<dtype>`."""

from __future__ import annotations

from typing import Literal, NamedTuple

from opgen.dtypes import GROUPS

# real: integers become float32. number: bool counts as an integer. bits: no floats.
Takes = Literal["real", "number", "bits", "any"]


class Primitive(NamedTuple):
    name: str
    arity: int
    takes: Takes
    cost: int = 1  # vector instructions, roughly
    is_test: bool = False  # gives a bool
    symbol: str = ""  # the operator that spells it; such a row cannot be called by name
    # The dtypes for which it has a slow path, and so works on a whole block at a time.
    blockwise: tuple[str, ...] = ()


_WIDE = ("int64", "uint64")
_REAL = ("float32", "float64")
_ROWS = (
    Primitive("add", 2, "number", symbol="+"),
    Primitive("subtract", 2, "number", symbol="-"),
    Primitive("multiply", 2, "number", symbol="*"),
    Primitive("divide", 2, "real", 6, symbol="/"),
    Primitive("quotient", 2, "number", 30, symbol="//", blockwise=_WIDE),
    Primitive("modulo", 2, "number", 30, symbol="%", blockwise=_WIDE + _REAL),
    # These two give the bits of a - b and a + b * c, where that product is exact. Where the ISA has
    # fused multiply-adds they use them, which leaves the adders free for the rest of a sum.
    Primitive("less_by_fma", 2, "real", symbol="internal"),
    Primitive("plus_exact_product", 3, "real", symbol="internal"),
    Primitive("long_fmod", 2, "any", 30, symbol="internal"),
    *(
        Primitive(f"pair_{name}{part}", arity, "real", 12, symbol="internal")
        for name, arity in (("add", 4), ("multiply", 4), ("divide", 4), ("join", 2))
        for part in ("", "_low")
    ),
    Primitive("pair_to_odd", 2, "real", 6, symbol="internal"),
    Primitive("negate", 1, "number", symbol="-"),
    Primitive("bit_and", 2, "bits", symbol="&"),
    Primitive("bit_or", 2, "bits", symbol="|"),
    Primitive("bit_xor", 2, "bits", symbol="^"),
    Primitive("invert", 1, "bits", symbol="~"),
    Primitive("shift_left", 2, "bits", 3, symbol="<<"),
    Primitive("shift_right", 2, "bits", 3, symbol=">>"),
    Primitive("eq", 2, "any", is_test=True, symbol="=="),
    Primitive("ne", 2, "any", is_test=True, symbol="!="),
    Primitive("lt", 2, "any", is_test=True, symbol="<"),
    Primitive("le", 2, "any", is_test=True, symbol="<="),
    Primitive("gt", 2, "any", is_test=True, symbol=">"),
    Primitive("ge", 2, "any", is_test=True, symbol=">="),
    Primitive("select", 3, "any", 2, symbol="if"),
    Primitive("abs", 1, "any"),
    Primitive("min", 2, "any", 3),
    Primitive("max", 2, "any", 5),
    Primitive("fma", 3, "real"),
    Primitive("sqrt", 1, "real", 8),
    Primitive("floor", 1, "any"),
    Primitive("ceil", 1, "any"),
    Primitive("trunc", 1, "any"),
    Primitive("rint", 1, "any"),
    Primitive("fmod", 2, "number", 30, blockwise=_WIDE + _REAL),
    Primitive("trunc_divide", 2, "number", 30, blockwise=_WIDE),
    Primitive("copysign", 2, "real", 2),
    Primitive("isnan", 1, "real", is_test=True),
    Primitive("isinf", 1, "real", 2, is_test=True),
    Primitive("signbit", 1, "real", is_test=True),
    Primitive("exp", 1, "real", 20),
    Primitive("exp2", 1, "real", 18),
    Primitive("expm1", 1, "real", 26),
    Primitive("log", 1, "real", 26),
    Primitive("log2", 1, "real", 28),
    Primitive("log1p", 1, "real", 32),
    Primitive("tanh", 1, "real", 32),
    Primitive("erf", 1, "real", 36),
    Primitive("erfc", 1, "real", 50),
    Primitive("normal_tail", 1, "real", 30),
    Primitive("pow", 2, "number", 90, blockwise=GROUPS["ints"] + _REAL),
    Primitive("pow_sum", 3, "real", 100),
)

PRIMITIVES = {row.name: row for row in _ROWS}
CALLABLE = {row.name: row for row in _ROWS if not row.symbol}

# On integers and bools these change nothing.
WHOLE_ALREADY = ("floor", "ceil", "trunc", "rint")
# A literal that an integer type cannot hold may wrap in these, since the result wraps alike.
MODULAR = ("add", "subtract", "multiply", "bit_and", "bit_or", "bit_xor")
HELPER_COST = 30
