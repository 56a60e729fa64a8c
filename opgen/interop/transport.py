"""Lets dask.distributed send the arrays whose dtype it gets wrong.

It sends a dtype as text. NumPy cannot read float8_e5m2's "<f1", so Dask retries for ever, and "|u1"
leaves out the format of codes. We send a pickle instead, and loading that pickle mends the receiver
too, which may pass the array on. Dask chooses a serializer by class, so every array passes through
ours; it is installed only for a graph that has such a dtype.
"""

import functools
import pickle
import sys
from typing import Any, NamedTuple

import numpy as np

from opgen import dtypes


def is_mishandled(dtype: np.dtype[Any]) -> bool:
    return dtype.str == "<f1" or (dtype == np.uint8 and dtypes.from_numpy(dtype) != dtypes.UINT8)


def _received(dtype: np.dtype[Any]) -> np.dtype[Any]:
    mend()
    return dtype


class _Sent(NamedTuple):
    dtype: np.dtype[Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.dtype,)


@functools.cache
def _wrap_serializer() -> None:
    from distributed.protocol.serialize import dask_serialize
    from distributed.utils import has_keyword

    usual = dask_serialize.dispatch(np.ndarray)

    def serialize(array: np.ndarray[Any, Any], context: Any = None) -> Any:
        header, frames = usual(array, context) if has_keyword(usual, "context") else usual(array)
        if header.get("dtype") == (0, array.dtype.str) and is_mishandled(array.dtype):
            header["dtype"] = 1, pickle.dumps(_Sent(array.dtype))
        return header, frames

    dask_serialize.register(np.ndarray, serialize)


def mend() -> None:
    if "distributed" in sys.modules:
        _wrap_serializer()
