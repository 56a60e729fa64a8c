"""The rules that give one dtype to several inputs."""

from collections.abc import Sequence

import numpy as np

from opgen import dtypes
from opgen.dtypes import BOOL, DTYPES, FLOAT32, FLOAT64, INT64, DType
from opgen.signature.scope import Operand

_RANK = {"bool": 0, "uint": 1, "int": 1, "float": 2}
_SCALAR_DTYPES = {bool: BOOL, int: INT64, float: FLOAT32}
_INTEGERS = [DTYPES[name] for name in dtypes.GROUPS["ints"]]


def rank(dtype: DType) -> int:
    """Float beats integer beats bool."""
    return _RANK[dtype.kind]


def scalar_dtype(value: bool | int | float | None) -> DType:
    """The dtype that a Python scalar has when nothing else gives it one."""
    return _SCALAR_DTYPES[type(value)]


def by_kind(a: DType, b: DType) -> DType | None:
    """The common dtype of two, or None where there is none."""
    if a is b or rank(a) != rank(b):
        return max(a, b, key=rank)
    if a.is_float:
        wider, narrower = (a, b) if a.bits > b.bits else (b, a)
        holds = wider.bits > narrower.bits and wider.largest >= narrower.largest
        return wider if holds else FLOAT32
    low, high = min(a.lowest, b.lowest), max(a.largest, b.largest)
    return next((t for t in _INTEGERS if t.lowest <= low and high <= t.largest), None)


def common(types: Sequence[DType]) -> DType | None:
    """`by_kind` over any number of dtypes."""
    # Only the highest kind counts, so that the order of the inputs cannot matter.
    top = max(map(rank, types))
    first, *others = [dtype for dtype in types if rank(dtype) == top]
    for dtype in others:
        both = by_kind(first, dtype)
        if both is None:
            return None
        first = both
    return first


def _of_arrays(rule: str, arrays: Sequence[tuple[DType, int]]) -> DType | None:
    types = [dtype for dtype, _ in arrays]
    if all(dtype is types[0] for dtype in types):
        return types[0]
    if rule == "same":
        return None
    if rule == "numpy":
        try:
            return dtypes.from_numpy(np.result_type(*(dtype.numpy for dtype in types)))
        except TypeError:
            return None
    sized = [dtype for dtype, ndim in arrays if ndim]
    if rule == "by_kind_and_rank" and sized:
        top = max(map(rank, sized))
        types = sized + [dtype for dtype in types if rank(dtype) > top]
    return common(types)


def promote(
    rule: str, operands: Sequence[Operand], accepted: Sequence[DType], alone: DType = FLOAT32
) -> DType | None:
    """The dtype that `rule` gives these inputs, or None if it refuses them.

    `alone` is the float dtype for Python scalars that share their variable with no array.
    """
    arrays = [(operand.dtype, operand.ndim) for operand in operands if operand.dtype]
    scalars = [scalar_dtype(operand.scalar) for operand in operands if not operand.dtype]
    result = _of_arrays(rule, arrays) if arrays else BOOL
    if result is None:
        return None
    for dtype in scalars:
        if rank(dtype) > rank(result):
            result = FLOAT64 if rule == "numpy" and dtype.is_float else dtype
    if rule == "to_float" and not result.is_float:
        result = FLOAT32
    if not arrays and result.is_float and alone in accepted and rule != "numpy":
        return alone
    if not arrays and result not in accepted:
        # Scalars alone have no dtype to insist on: take the widest of the nearest kind.
        fitting = [dtype for dtype in accepted if rank(dtype) >= rank(result)]
        preferred = sorted(fitting, key=lambda t: (rank(t), t is not alone, -t.bits))
        return preferred[0] if preferred else result
    return result


def input_dtypes(rule: str, listed: Sequence[str]) -> tuple[str, ...]:
    """The dtypes that an input may have. `to_float` over floats alone takes integers too."""
    if rule == "to_float" and "float32" in listed and all(DTYPES[n].is_float for n in listed):
        return ("bool", *dtypes.GROUPS["ints"], *listed)
    return tuple(listed)


def can_store(result: DType, out: DType) -> bool:
    """Narrowing is allowed; a float into an integer, or a number into bool, is not."""
    return rank(result) <= rank(out)
