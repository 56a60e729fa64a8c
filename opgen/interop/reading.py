"""Turns what a caller gave into NumPy arrays and Python values, which the runtime takes.

What cannot be turned becomes an Unusable, which the checks refuse in its turn.
"""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from opgen.interop import dlpack, meaning
from opgen.runtime import settings
from opgen.runtime.planning import operands
from opgen.runtime.planning.operands import Outline
from opgen.signature import attrs
from opgen.signature.call import Call, Unusable
from opgen.signature.model import Attr, Signature
from opgen.signature.resolve import Resolver
from opgen.signature.scope import Operand
from opgen.signature.tape import Traced

_PLAIN = {np.ndarray, bool, int, float, type(None), Unusable, Operand, Outline, Traced}


def as_input(value: Any) -> Any:
    """An array, a Python scalar, None, or an Unusable."""
    if type(value) in _PLAIN:
        return value
    if meaning.is_tensor(value):
        from opgen.interop import tensors

        return tensors.as_array(value)
    if meaning.is_lazy(value):
        return Unusable("is a Dask array, which only a direct call takes")
    if lost := meaning.lost(value):
        return Unusable(lost)
    if isinstance(value, int | float) and not isinstance(value, np.generic):
        return int(value) if isinstance(value, int) else float(value)
    return dlpack.as_array(value)


def as_attr(attr: Attr, value: Any) -> Any:
    if attr.kind not in ("enum", "dtype") and type(value) not in _PLAIN and meaning.lost(value):
        return Unusable(reprlib.repr(value))
    return attrs.plain(attr, value)


def _as_out(item: Any) -> Any:
    if meaning.is_tensor(item):
        from opgen.interop import tensors

        return tensors.memory_of(item)
    if item is None or isinstance(item, np.ndarray | Unusable | Outline):
        return as_input(item)
    return Unusable(f"is a {type(item).__name__}")


def _as_updated(item: Any) -> Any:
    """Anything that had to be converted would take the change in the caller's place."""
    if type(item) in _PLAIN or isinstance(item, np.ndarray):
        return as_input(item)
    if not meaning.is_tensor(item):
        return Unusable(f"is a {type(item).__name__}, which cannot be updated in place")
    return Unusable("is a negated view (use .resolve_neg())") if item.is_neg() else _as_out(item)


def as_outs(out: Any, signature: Signature) -> list[Any]:
    """One array, None or Unusable for each output; None for an updated input."""
    updated, count = [None] * len(signature.updates), len(signature.fresh_outputs)
    if out is None:
        return [None] * len(signature.outputs)
    items = list(out) if isinstance(out, tuple) and not isinstance(out, Unusable) else [out]
    if len(items) != count:
        return [*updated, *[Unusable(f"must have an item for each of {count} outputs")] * count]
    return [*updated, *map(_as_out, items)]


def normalised(signature: Signature, arguments: Sequence[Any]) -> list[Any]:
    """The op's arguments, then `out` as it was given, then the arch."""
    count, arch, updated = len(signature.inputs), arguments[-1], signature.updated_positions
    if signature.packed and any(map(meaning.is_tensor, arguments)):
        from opgen.interop import tensors

        arguments = tensors.with_packed_bytes(signature, arguments)
    return [
        *[(_as_updated if n in updated else as_input)(arguments[n]) for n in range(count)],
        *map(as_attr, signature.attrs, arguments[count:]),
        arguments[-2],
        settings.current_arch() if arch is None else arch,
    ]


def resolve_call(resolver: Resolver, arguments: Sequence[Any], out: Any, arch: Any) -> Call:
    """Checks a call given as a caller gives it."""
    *plain, _, arch = normalised(resolver.signature, [*arguments, out, arch])
    return operands.resolve(resolver, plain, arch, as_outs(out, resolver.signature))
