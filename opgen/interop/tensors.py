"""torch tensors as NumPy views, and results as tensors.

`Tensor.numpy` is not used: it lacks bfloat16 and fp8, and it stops a tensor from being resized.
"""

import contextlib
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined, unused-ignore]

from opgen import dtypes
from opgen.dtypes import DTYPES, Array, DType
from opgen.interop import codes, dlpack
from opgen.runtime import _core
from opgen.runtime.op import Op
from opgen.signature.call import Unusable
from opgen.signature.model import Signature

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


def written_type(signature: Signature, name: str) -> str:
    """The type of an updated input, in an operator's schema."""
    return f"Tensor(a{signature.updates.index(name)}!)"


class Coded(NamedTuple):
    """A uint8 tensor whose format was noted when the call was traced."""

    tensor: torch.Tensor
    format: DType


# Each says whether torch is recording or intercepting the operators that this thread calls.
_WATCHERS = (
    torch._C._is_tracing,
    torch._C._len_torch_dispatch_stack,
    torch._C._is_torch_function_mode_enabled,
)
_INERT = (
    torch.Tensor.__torch_function__.__func__,  # type: ignore[attr-defined, unused-ignore]
    codes.Codes.__torch_function__.__func__,  # type: ignore[attr-defined, unused-ignore]
    torch._C._disabled_torch_function_impl,
)


def is_watched() -> bool:
    return any(watcher() for watcher in _WATCHERS)


def _is_recorded() -> bool:
    """As `is_watched`, but for function modes that trace nothing, such as a default device."""
    before_dispatch = torch._ops._len_torch_dispatch_stack_pre_dispatch()
    return bool(torch._C._is_tracing() or torch._C._len_torch_dispatch_stack() or before_dispatch)


def _is_stand_in(tensor: torch.Tensor) -> bool:
    """Whether a subclass or a transform decides what the tensor holds."""
    is_wrapped = torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    is_wrapped |= torch._C._functorch.is_legacy_batchedtensor(tensor)  # from `is_grads_batched`
    return is_wrapped or type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


def _is_ordinary(tensor: torch.Tensor) -> bool:
    hook = type(tensor).__torch_function__
    return getattr(hook, "__func__", hook) in _INERT and not _is_stand_in(tensor)


def is_constant(tensor: torch.Tensor) -> bool:
    """Whether nothing is lost if only the tensor's present numbers are read."""
    if _is_recorded() or not _is_ordinary(tensor) or codes.format_of(tensor):
        return False
    return not (tensor.is_meta or fault(tensor))


def dtype_of(tensor: torch.Tensor) -> DType | Unusable:
    if tensor.dtype in FROM_TORCH:
        return (tensor.dtype is torch.uint8 and codes.format_of(tensor)) or FROM_TORCH[tensor.dtype]
    hint = ""
    if tensor.is_quantized:
        hint = " (use .dequantize() or .int_repr())"
    elif str(tensor.dtype).endswith("_x2"):
        hint = " (it has two codes a byte: unpack them first)"
    elif tensor.dtype.itemsize == 1:
        hint = " (view it as uint8, with one code a byte, and name their format in src_dtype)"
    return Unusable(f"has dtype {tensor.dtype}{hint}")


def with_packed_bytes(signature: Signature, arguments: Sequence[Any]) -> list[Any]:
    """The same call, with a uint8 view of each `packed` input that has torch's packed dtype."""
    viewed, pairs = list(arguments), getattr(torch, "float4_e2m1fn_x2", None)
    for place, (declared, own) in enumerate(zip(signature.inputs, arguments, strict=False)):
        if declared.name in signature.packed and isinstance(own, torch.Tensor):
            viewed[place] = own.view(torch.uint8) if own.dtype is pairs else own
    return viewed


def fault(tensor: torch.Tensor, takes_gradient: bool = False) -> Unusable | None:
    """Why no op takes a tensor like this one, whatever its device."""
    if tensor.layout is not torch.strided or tensor.is_nested:
        kind = "nested" if tensor.is_nested else str(tensor.layout)
        return Unusable(f"is a {kind} tensor, not a dense one")
    if not takes_gradient and tensor.requires_grad and torch.is_grad_enabled():
        return Unusable(
            "requires a gradient, which would be lost: use .detach() or torch.no_grad()"
        )
    if forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None:
        return Unusable("has a tangent, and ops lack forward-mode derivatives: use .detach()")
    return found if isinstance(found := dtype_of(tensor), Unusable) else None


def memory_of(tensor: torch.Tensor) -> Array | Unusable:
    """A view of the elements as they are stored, which for a negated view is without the sign."""
    if _is_stand_in(tensor):
        return Unusable(f"is a {type(tensor).__name__} that has no memory of its own")
    with torch._C.DisableTorchFunction():
        if not tensor.is_cpu:
            return Unusable(f"is on the device {tensor.device}, not on the CPU")
        dtype = fault(tensor) or dtype_of(tensor)
        if isinstance(dtype, Unusable):
            return dtype
        try:
            # Older versions of torch do not export fp8.
            plain = tensor.view(torch.uint8) if dtype.is_float and dtype.bits == 8 else tensor
            array = _core.view_capsule(to_dlpack(plain), True)
        except (BufferError, RuntimeError) as error:
            return Unusable(f"is a tensor that cannot be read ({str(error).splitlines()[0]})")
    return array.view(dtype.codes if dtype in codes.CLASSES else dtype.numpy)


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
        tensor = torch.from_numpy(array.view(f"i{dtype.itemsize}")).view(holder(dtype))
        return codes.as_codes(tensor, dtype) if dtype in codes.CLASSES else tensor
    return torch.from_numpy(array)


def _delivered(array: Array | None, out: Any) -> Any:
    return to_tensor(array) if out is None and array is not None else out


def is_unseen(arguments: Sequence[Any]) -> bool:
    """Whether no tracer, transform or subclass needs to see this call."""
    out = arguments[-2]
    given = [*arguments[:-2], *(out if isinstance(out, tuple) else [out])]
    found = [own for own in given if isinstance(own, torch.Tensor)]
    return not (is_watched() if out is None else _is_recorded()) and all(map(_is_ordinary, found))


def _uncoded(value: Any) -> Any:
    if not isinstance(value, Coded):
        return value
    array = memory_of(value.tensor)
    return array if isinstance(array, Unusable) else array.view(value.format.codes)


def run(op: Op, arguments: Sequence[Any]) -> Any:
    """Reads and writes the tensors' memory, which torch does not see."""
    out = arguments[-2]
    outs = list(out) if isinstance(out, tuple) else [out]
    views = [memory_of(own) if isinstance(own, torch.Tensor) else own for own in outs]
    viewed = tuple(views) if isinstance(out, tuple) else views[0]
    given = [pair for pair in zip(outs, views, strict=True) if isinstance(pair[0], torch.Tensor)]
    written: list[torch.Tensor] = []
    then: list[Any] = [partial(np.negative, view, out=view) for own, view in given if own.is_neg()]
    destinations = [
        own.tensor if isinstance(own, Coded) else own for own in op.destinations(arguments)
    ]
    then += [partial(written.append, own) for own in destinations if isinstance(own, torch.Tensor)]
    try:
        result = op.call_on_arrays([*map(_uncoded, arguments[:-2]), viewed, arguments[-1]], then)
    finally:  # A signal that came during the call raises as it returns.
        for own in written:
            torch.autograd.graph.increment_version(own)
    if op.result_type is None:
        return _delivered(result, destinations[0])
    return op.result_type(*map(_delivered, result, destinations))


def quick_gradients(op: Op, arguments: Sequence[Any], wanted: Sequence[bool]) -> list[Any] | None:
    """As `gradients`, if all tensors are plain ones that nothing watches."""
    if _bridge is None or (views := _bridge.views([*map(_uncoded, arguments)])) is None:
        return None
    return _bridge.tensors(op.gradients(views, wanted))


def gradients(op: Op, arguments: Sequence[Any], wanted: Sequence[bool]) -> list[Any]:
    """Runs a backward op, which skips the results that are not wanted and gives None for them."""
    if (found := quick_gradients(op, arguments, wanted)) is not None:
        return found
    arrays = op.gradients([*map(_uncoded, arguments)], wanted)
    return [_delivered(array, None) for array in arrays]


dlpack.declare_dtypes()
_bridge: _core.TensorBridge | None = None
# Without DLPack's C exchange API, which older versions of torch lack, every call comes here.
with contextlib.suppress(AttributeError, ValueError):
    _names = {own: sys.intern(dtype.name) for own, dtype in FROM_TORCH.items()}
    _bridge = _core.TensorBridge(torch, _names, to_tensor, _WATCHERS)
    _core.set_tensor_bridge(_bridge)
