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


def as_outs(out: Any, count: int) -> list[Any]:
    """One array, None or Unusable for each output."""
    if out is None:
        return [None] * count
    items = list(out) if isinstance(out, tuple) and not isinstance(out, Unusable) else [out]
    if len(items) != count:
        return [Unusable(f"must have an item for each of {count} outputs")] * count
    return [_as_out(item) for item in items]


def normalised(signature: Signature, arguments: Sequence[Any]) -> list[Any]:
    """The op's arguments, then `out` as it was given, then the arch."""
    count, arch = len(signature.inputs), arguments[-1]
    return [
        *map(as_input, arguments[:count]),
        *map(as_attr, signature.attrs, arguments[count:]),
        arguments[-2],
        settings.current_arch() if arch is None else arch,
    ]


def resolve_call(resolver: Resolver, arguments: Sequence[Any], out: Any, arch: Any) -> Call:
    """Checks a call given as a caller gives it."""
    *plain, _, arch = normalised(resolver.signature, [*arguments, out, arch])
    return operands.resolve(resolver, plain, arch, as_outs(out, len(resolver.signature.outputs)))
