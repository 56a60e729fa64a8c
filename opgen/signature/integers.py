"""Keeps integers exact where promotion alone would round them, wrap them or refuse them.

A call in which an integer meets a float type that cannot hold it goes to an *exact kernel*. That
reads each input as a pair: the nearest float64, and the residue that this leaves out.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from opgen.archs import DEFAULT_ARCH
from opgen.dtypes import DTYPES, FLOAT32, FLOAT64, GROUPS, DType
from opgen.errors import OpValueError
from opgen.signature.call import Call
from opgen.signature.functions import to_float
from opgen.signature.model import Signature
from opgen.signature.scope import Operand, Scope
from opgen.signature.tape import apply

EXACT = "exact()"  # the scope's key for whether a call takes an exact kernel
# No array has this dtype. Converting to it gives the residue; see OG_RESIDUE in og_base.h.
RESIDUE = FLOAT64._replace(name="residue", code=len(DTYPES))

# add_number in keys.pxd must tell apart all numbers that the functions here do.
_SIGNIFICAND_BITS = {"float16": 11, "float32": 24, "float64": 53}


def precision(dtype: DType) -> int:
    """The bits of a float's significand. Formats of 8 bits or fewer count as bfloat16."""
    return _SIGNIFICAND_BITS.get(dtype.name, 8)


def holds(dtype: DType, number: int | float) -> bool:
    """Whether a float dtype has this Python number among its values."""
    if isinstance(number, float):
        with np.errstate(all="ignore"):
            return number != number or float(dtype.compute.numpy.type(number)) == number
    significant = (number // (number & -number)).bit_length() if number else 0
    largest = dtype.largest if dtype.bits >= 16 else FLOAT32.largest
    return significant <= precision(dtype) and abs(number) <= largest


def holds_all(dtype: DType, source: DType) -> bool:
    """Whether a float dtype has every integer of `source`."""
    return source.is_float or max(-source.lowest, source.largest) <= 2 ** precision(dtype)


def residue(number: int | float) -> float:
    """What the nearest float64 leaves out. Past the largest, that only says which side it is on."""
    if isinstance(number, float):
        return 0.0
    nearest = to_float(number)
    return float(number - int(nearest)) if abs(nearest) < np.inf else -float(np.sign(nearest))


def is_keepable(operand: Operand, sharing: Sequence[Operand]) -> bool:
    """Whether a Python integer, as a pair, still stands for itself beside these others."""
    others = [own.scalar for own in sharing if own is not operand]
    number, nearest = operand.scalar or 0, to_float(operand.scalar or 0)
    if abs(nearest) == np.inf:
        return bool(others) and None in others
    is_cut = int(nearest) + int(residue(number)) != number
    return not (is_cut and any(isinstance(own, int) and to_float(own) == nearest for own in others))


def is_loose(operand: Operand, sharing: Sequence[Operand]) -> bool:
    """Whether an exact kernel takes it as it is: all but float arrays, and floats that meet one."""
    deciding = sharing if isinstance(operand.scalar, float) else [operand]
    return not any(own.dtype and own.dtype.is_float for own in deciding)


def sharing(signature: Signature, scope: Scope, variable: str) -> list[Operand]:
    given = (scope[i.name] for i in signature.inputs if i.dtype == variable)
    return [operand for operand in given if operand is not None]


def _is_rounded(dtype: DType, operand: Operand, operands: Sequence[Operand]) -> bool:
    if operand.dtype:
        return not holds_all(dtype, operand.dtype)
    assert operand.scalar is not None
    meets_integers = any(own.dtype for own in operands) and is_loose(operand, operands)
    counts = meets_integers or not isinstance(operand.scalar, float)
    return counts and not holds(dtype, operand.scalar)


def exact_variables(signature: Signature, scope: Scope) -> list[str]:
    """The dtypes and variables whose inputs an exact kernel would read as pairs."""
    declared = dict.fromkeys(i.dtype for i in signature.inputs if scope[i.name] is not None)
    is_ours = scope["arch"] == DEFAULT_ARCH
    return [v for v in declared if is_ours and v in signature.exact and scope[v].is_float]


def needs_exact(signature: Signature, scope: Scope) -> bool:
    attrs = [scope[attr.name] for attr in signature.attrs if attr.name in signature.exact]
    for variable in exact_variables(signature, scope):
        dtype, operands = scope[variable], sharing(signature, scope, variable)
        if any(_is_rounded(dtype, operand, operands) for operand in operands):
            return True
        if any(isinstance(v, int) and not apply(holds, dtype, v) for v in attrs):
            return True
    return False


def comparable(operands: Sequence[Operand], accepted: Sequence[DType]) -> DType | None:
    """A listed dtype in which these integers can be compared: float64, if no other holds them."""
    ranges: list[Any] = [
        (own.dtype.lowest, own.dtype.largest) if own.dtype else (own.scalar,) for own in operands
    ]
    low, high = min(map(min, ranges)), max(map(max, ranges))
    wide = [
        t for t in map(DTYPES.__getitem__, GROUPS["ints"]) if t.lowest <= low <= high <= t.largest
    ]
    return next((dtype for dtype in (*wide, FLOAT64) if dtype in accepted), None)


def unchecked(call: Call) -> dict[str, int]:
    """The arrays of integers that converting might round, each with the size up to which not."""
    if call.arch != DEFAULT_ARCH or call.signature.integers == "rounded":
        return {}
    return {
        name: 2 ** precision(info.via)
        for name, info in call.inputs.items()
        if info.operand.dtype and info.via.is_float and not info.is_exact
        if not holds_all(info.via, info.operand.dtype)
    }


def refuse_rounding(call: Call, arguments: Sequence[Any]) -> None:
    """Reads those arrays, and refuses the call if an element might be rounded."""
    names = [declared.name for declared in call.signature.inputs]
    for name, limit in unchecked(call).items():
        array, dtype = arguments[names.index(name)], call.inputs[name].via
        for value in map(int, (array.min(initial=0), array.max(initial=0))):
            if abs(value) > limit:
                raise OpValueError(
                    f"{call.signature.name}: {name} holds {value}, and {dtype} has every integer "
                    f"only up to {limit}; convert {name} to a float dtype first (arch {call.arch})"
                )
