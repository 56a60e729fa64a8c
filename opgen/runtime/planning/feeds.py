"""How each single value reaches a kernel: attrs, sizes, Python scalars and one-value inputs."""

import math
import reprlib
from typing import Any, NamedTuple

from opgen.dtypes import DTYPES, FLOAT64, INT64, UINT64, DType
from opgen.runtime.kernels import Parameter
from opgen.signature.call import Call
from opgen.signature.expression import ExpressionError, evaluate
from opgen.signature.functions import to_float
from opgen.signature.integers import RESIDUE, residue


class Feed(NamedTuple):
    """A value of dtype `stored` is converted to `via`, then to `seen`, and put in a slot."""

    slot: int
    stored: DType
    via: DType
    seen: DType
    argument: int = -1  # where to read it at each call, if not from `value`
    value: int | float = 0
    swapped: bool = False
    lowest: int = int(INT64.lowest)  # a Python integer outside these goes back to the planner
    largest: int = int(INT64.largest)
    bounded: bool = False  # whether a Python float does too


def _huge_as_float(value: int, dtype: DType) -> float:
    """For a narrower dtype it is rounded to odd, so that the second rounding is the only one."""
    dropped = abs(value).bit_length() - 53
    if dtype is FLOAT64:
        return to_float(value)
    kept = abs(value) >> dropped | bool(abs(value) % 2**dropped)
    return math.copysign(to_float(kept << dropped), -1 if value < 0 else 1)


def _within(feed: Feed, dtype: DType) -> Feed:
    return feed._replace(lowest=int(dtype.lowest), largest=int(min(dtype.largest, INT64.largest)))


def _number(value: int | float, slot: int, via: DType, seen: DType, argument: int) -> Feed:
    """`argument` is where a later call's value can be read, or -1 if it is part of the key."""
    if isinstance(value, int) and not INT64.lowest <= value <= UINT64.largest:
        value, argument = value % 2**64 if via.is_integer else _huge_as_float(value, via), -1
    if isinstance(value, float):
        return Feed(slot, FLOAT64, via, seen, argument, value)
    if value > INT64.largest:
        return Feed(slot, UINT64, via, seen, -1, value)
    feed = Feed(slot, INT64, via, seen, -1 if isinstance(value, bool) else argument, value)
    if via.is_integer and via.lowest <= value <= via.largest:
        return _within(feed, via)
    # This value wraps or is clamped, so no other may share its plan.
    return feed._replace(lowest=value, largest=value) if via.is_integer else feed


def residue_feed(slot: int, argument: int, given: Any, stored: DType | None) -> Feed:
    """For a number, or with `stored` for an array of one value."""
    if stored is INT64 or stored is UINT64:
        return Feed(slot, stored, RESIDUE, FLOAT64, argument, swapped=not given.dtype.isnative)
    if isinstance(given, int) and INT64.lowest <= given <= INT64.largest:
        return Feed(slot, INT64, RESIDUE, FLOAT64, argument, given)
    return Feed(slot, FLOAT64, FLOAT64, FLOAT64, -1, residue(given) if type(given) is int else 0.0)


def input_feed(call: Call, name: str, slot: int, argument: int, given: Any) -> Feed:
    info = call.inputs[name]
    operand, via = info.operand, info.via
    if operand.dtype is not None:
        swapped = not given.dtype.isnative
        return Feed(slot, operand.dtype, via, info.compute, argument, swapped=swapped)
    assert operand.scalar is not None
    if info.is_clamped:
        return _number(operand.scalar, slot, FLOAT64, info.compute, argument)  # a float clamps
    feed = _number(operand.scalar, slot, via, info.compute, argument)
    is_truncated = via.is_integer and isinstance(operand.scalar, float)
    return _within(feed, via)._replace(bounded=True) if is_truncated else feed


def attr_feed(call: Call, parameter: Parameter, slot: int, argument: int, given: Any) -> Feed:
    name, dtype, policy = parameter.name, DTYPES[parameter.dtype], parameter.policy
    try:
        value = call.scope[name] if name in call.scope else evaluate(name, call.scope)
    except ExpressionError as error:
        call.refuse(str(error))
    if policy == "member":
        value = next(a.choices for a in call.signature.attrs if a.name == name).index(value)
    kind = given.__class__
    is_read_again = kind in (int, float) and kind is value.__class__ and policy != "member"
    is_read_again &= not any(a.takes_over and a.fallback == name for a in call.signature.attrs)
    is_checked = dtype.is_integer and policy == "refuse"
    if is_checked and not dtype.lowest - 1 < value < dtype.largest + 1:
        call.refuse(
            f"{name} is {reprlib.repr(value)}, which {dtype} cannot hold; "
            f"accepted are {dtype.lowest} to {dtype.largest}"
        )
    if dtype.is_integer and policy == "clamp" and isinstance(value, int):
        clamped = min(max(value, dtype.lowest), dtype.largest)
        if clamped != value:
            return _number(clamped, slot, dtype, dtype, -1)
    feed = _number(value, slot, dtype, dtype, argument if is_read_again else -1)
    return _within(feed, dtype)._replace(bounded=True) if is_checked else feed
