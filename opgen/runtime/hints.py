"""The types in wrappers' signatures.

Other libraries' arrays are known by their members, so that a type checker need not read those
libraries, and they need not be installed.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, SupportsIndex, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt


class Tensor(Protocol):
    def data_ptr(self) -> int: ...


class DaskArray(Protocol):
    def __dask_graph__(self) -> Any: ...


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...


class TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Out: TypeAlias = Array | Tensor
ArrayLike: TypeAlias = npt.ArrayLike | SupportsDLPack
DTypeLike: TypeAlias = npt.DTypeLike | TorchDType
Integers: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

# An op whose first input is one of these returns the same.
Kept = TypeVar("Kept", bound=Tensor | DaskArray)

# What a named tuple of results holds.
if TYPE_CHECKING:
    import typing_extensions

    AnyArray = typing_extensions.TypeVar(
        "AnyArray", bound=Array | Tensor | DaskArray, default=Array, covariant=True
    )
else:
    AnyArray = TypeVar("AnyArray")
