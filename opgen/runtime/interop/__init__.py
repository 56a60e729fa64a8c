"""Other libraries' arrays. Nothing here imports a library before the caller has."""

from __future__ import annotations

import sys
from typing import Any


def _is_instance(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_tensor(value: Any) -> bool:
    return _is_instance(value, "torch", "Tensor")


def is_lazy(value: Any) -> bool:
    return _is_instance(value, "dask.array", "Array")
