"""Input arrays. Every worker makes the same ones, and keeps them from case to case."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opgen.dtypes import DTYPES, DType

Array = NDArray[Any]

_ALIGNMENT = 64  # that of torch's and JAX's own arrays
_MOST_BYTES_KEPT = 2**29 + 2**28
# The range of each kind of values, for floats (None is the normal distribution) and for integers.
_RANGES: dict[str, tuple[tuple[float, float] | None, tuple[int, int]]] = {
    "normal": (None, (-1000, 1000)),
    "wide": (None, (-(2**62), 2**62)),
    "positive": ((0.25, 4), (1, 100)),
    "exponent": ((-3, 3), (0, 8)),
}
KINDS = (*_RANGES, "coin")

_kept: dict[object, Array] = {}


class Operand(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    values: str | float | tuple[float, float] = "normal"  # a kind, a constant or a range
    seed: int = 0
    form: str = "contiguous"  # or "transposed", "copied" from that, or "scalar" for a number

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def copied(self) -> Operand:
        """The same values, contiguous."""
        return self._replace(form="copied") if self.form == "transposed" else self

    @property
    def bytes(self) -> int:
        return self.size * DTYPES[self.dtype].itemsize


def _aligned(size: int) -> Array:
    raw = np.empty(size + _ALIGNMENT, np.uint8)
    return raw[-raw.ctypes.data % _ALIGNMENT :][:size]


def _remembered(key: object, make: Callable[[], Array]) -> Array:
    array = _kept.pop(key) if key in _kept else make()
    while _kept and array.nbytes + sum(kept.nbytes for kept in _kept.values()) > _MOST_BYTES_KEPT:
        del _kept[next(iter(_kept))]
    _kept[key] = array
    return array


def _draw(operand: Operand, dtype: DType) -> Any:
    values, size = operand.values, operand.size
    generator = np.random.default_rng(operand.seed)
    if isinstance(values, int | float):
        return values
    if values == "coin" or dtype.kind == "bool":
        return generator.integers(0, 2, size, np.bool_)
    floats, integers = _RANGES[values] if isinstance(values, str) else (values, values)
    if dtype.is_integer:
        low, high = max(integers[0], dtype.lowest), min(integers[1], dtype.largest)
        return generator.integers(
            math.ceil(low), int(high), size, dtype.numpy if dtype.bits == 8 else np.int64, True
        )
    if dtype.bits < 32:
        return make(operand._replace(dtype="float32", shape=(size,), form="contiguous"))
    if floats is None:
        return generator.standard_normal(size, dtype.numpy)
    return generator.random(size, dtype.numpy) * (floats[1] - floats[0]) + floats[0]


def _filled(operand: Operand) -> Array:
    dtype = DTYPES[operand.dtype]
    array = _aligned(operand.bytes).view(dtype.numpy)
    array[:] = _draw(operand, dtype)
    return array


def make(operand: Operand | None) -> Any:
    if operand is None:
        return None
    if operand.form == "scalar":
        return operand.values
    key = operand.size, operand.dtype, operand.values, operand.seed
    flat = _remembered(key, lambda: _filled(operand))
    if operand.form == "transposed":
        return flat.reshape(operand.shape[::-1]).T
    if operand.form == "copied":
        return own_copy(flat.reshape(operand.shape[::-1]).T)
    return flat.reshape(operand.shape)


def own_copy(array: Array) -> Array:
    """For a call that changes its input, which later cases share."""
    copy = _aligned(array.nbytes).view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def make_out(operand: Operand) -> Array:
    """An array whose pages are in memory, and that holds no earlier result."""
    raw = _remembered(("out", operand.bytes, operand.seed), lambda: _aligned(operand.bytes))
    raw.fill(1)
    return raw.view(DTYPES[operand.dtype].numpy).reshape(operand.shape)
