"""Lets dask.distributed send float8_e5m2 arrays.

It sends that dtype as the text "<f1", which NumPy cannot read, and then retries for ever. We send
a pickle instead, and loading that pickle mends the receiver too, which may pass the array on.
"""

from __future__ import annotations

import functools
import pickle
import sys
from typing import Any

import numpy as np

from opgen.dtypes import DTYPES


def _received_dtype() -> np.dtype[Any]:
    mend()
    return DTYPES["float8_e5m2"].numpy


class _SentDType:
    def __reduce__(self) -> tuple[Any, ...]:
        return _received_dtype, ()


@functools.cache
def _wrap_serializer() -> None:
    from distributed.protocol.numpy import serialize_numpy_ndarray
    from distributed.protocol.serialize import dask_serialize

    def serialize(array: np.ndarray[Any, Any], context: Any = None) -> Any:
        header, frames = serialize_numpy_ndarray(array, context)
        if header.get("dtype") == (0, "<f1") and array.dtype.name == "float8_e5m2":
            header["dtype"] = 1, pickle.dumps(_SentDType())
        return header, frames

    dask_serialize.register(np.ndarray, serialize)


def mend() -> None:
    if "distributed" in sys.modules:
        _wrap_serializer()
