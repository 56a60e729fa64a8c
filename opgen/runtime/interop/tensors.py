"""torch tensors as NumPy views, and results as tensors.

`Tensor.numpy` is not used: it lacks bfloat16 and fp8, and it stops a tensor from being resized.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined, unused-ignore]

from opgen import dtypes
from opgen.dtypes import DTYPES, DType
from opgen.runtime import _core
from opgen.runtime.interop import dlpack
from opgen.runtime.resolve import Unusable

if TYPE_CHECKING:
    from opgen.runtime.op import Op

Array = np.ndarray[Any, Any]

# torch.int4 is a name without a storage format.
FROM_TORCH: dict[torch.dtype, DType] = {
    getattr(torch, name): dtype
    for name, dtype in DTYPES.items()
    if hasattr(torch, name) and dtype.bits >= 8
}
TO_TORCH = {dtype: own for own, dtype in FROM_TORCH.items()}


def holder(dtype: DType) -> torch.dtype:
    """The dtype of a result. Of those that torch lacks, int4 comes as values, a float as codes."""
    return TO_TORCH.get(dtype) or (torch.int8 if dtype.is_integer else torch.uint8)


def is_traced(tensor: torch.Tensor) -> bool:
    """Whether a subclass decides what the tensor holds, as in the stand-ins of torch.compile."""
    return type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


def fault(tensor: torch.Tensor) -> Unusable | None:
    """Why no op takes a tensor like this one, whatever its device."""
    if tensor.layout is not torch.strided or tensor.is_nested:
        kind = "nested" if tensor.is_nested else str(tensor.layout)
        return Unusable(f"is a {kind} tensor, not a dense one")
    if tensor.requires_grad and torch.is_grad_enabled():
        return Unusable("requires a gradient, which ops lack: use .detach() or torch.no_grad()")
    return None if tensor.dtype in FROM_TORCH else Unusable(f"has dtype {tensor.dtype}")


def memory_of(tensor: torch.Tensor) -> Array | Unusable:
    """A view of the elements as they are stored, which for a negated view is without the sign."""
    if not tensor.is_cpu:
        return Unusable(f"is on the device {tensor.device}, not on the CPU")
    if found := fault(tensor):
        return found
    if is_traced(tensor):
        return Unusable(
            f"is a {type(tensor).__name__}, which has no memory of its own "
            "(for torch.compile, call opgen.torch.register first)"
        )
    dtype = FROM_TORCH[tensor.dtype]
    try:
        # Older versions of torch do not export fp8.
        plain = tensor.view(torch.uint8) if dtype.is_float and dtype.bits == 8 else tensor
        return _core.view_capsule(to_dlpack(plain), True).view(dtype.numpy)
    except (BufferError, RuntimeError) as error:
        return Unusable(f"is a tensor that cannot be read ({str(error).splitlines()[0]})")


def as_array(tensor: torch.Tensor) -> Array | Unusable:
    array = memory_of(tensor)
    if tensor.is_neg() and not isinstance(array, Unusable):
        return np.negative(array, out=np.empty_like(array))
    return array


def to_tensor(array: Array) -> torch.Tensor:
    dtype = dtypes.from_numpy(array.dtype)
    assert dtype is not None
    if dtype.name == "int4":
        return torch.from_numpy(array.astype(np.int8))
    if dtype.is_narrow:
        return torch.from_numpy(array.view(f"i{dtype.itemsize}")).view(holder(dtype))
    return torch.from_numpy(array)


def _delivered(array: Array, out: Any) -> Any:
    return to_tensor(array) if out is None else out


def call(op: Op, arguments: Sequence[Any]) -> Any:
    """A call in which some input or `out` is a tensor."""
    if op.traced and any(isinstance(v, torch.Tensor) and is_traced(v) for v in arguments):
        return op.traced(arguments)
    out = arguments[-2]
    outs = list(out) if isinstance(out, tuple) else [out]
    views = [memory_of(own) if isinstance(own, torch.Tensor) else own for own in outs]
    viewed = tuple(views) if isinstance(out, tuple) else views[0]
    given = [pair for pair in zip(outs, views, strict=True) if isinstance(pair[0], torch.Tensor)]
    written: list[torch.Tensor] = []
    then: list[Any] = [partial(np.negative, view, out=view) for own, view in given if own.is_neg()]
    then += [partial(written.append, own) for own, _ in given]
    try:
        result = op.call_on_arrays([*arguments[:-2], viewed, arguments[-1]], then)
    finally:  # A signal that came during the call raises as it returns.
        for own in written:
            torch.autograd.graph.increment_version(own)
    if op.result_type is None:
        return _delivered(result, outs[0])
    return op.result_type(*map(_delivered, result, out or [None] * len(result)))


dlpack.declare_dtypes()
# Without DLPack's C exchange API, which older versions of torch lack, every call comes here.
with contextlib.suppress(AttributeError, ValueError):
    _names = {own: sys.intern(dtype.name) for own, dtype in FROM_TORCH.items()}
    _core.set_tensor_bridge(_core.TensorBridge(torch, _names, to_tensor))
