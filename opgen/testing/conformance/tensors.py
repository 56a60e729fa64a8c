"""Calls an implementation that takes and returns torch tensors on some device."""

import importlib
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.signature.attrs import dtype_argument
from opgen.signature.model import Signature
from opgen.testing.conformance import peers
from opgen.testing.formats import dtype_of, native
from opgen.testing.layouts import Caller


def _open(name: str) -> Any:
    """The device, once it has held a tensor."""
    torch = peers.modules("torch")["torch"]
    if name.partition(":")[0] == "npu":
        importlib.import_module("torch_npu")
    try:
        return torch.zeros(1, device=name).add(1).cpu().item() and torch.device(name)
    except (RuntimeError, AssertionError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise RuntimeError(f"torch cannot use the device {name!r}: {cause}") from None


def _is_same(one: Any, other: Any) -> bool:
    return one is other or bool(
        one.numel()
        and (one.data_ptr(), one.dtype, one.shape, one.stride())
        == (other.data_ptr(), other.dtype, other.shape, other.stride())
    )


class _Transfer:
    """The arrays of one call. Whole buffers travel, so that strides, overlaps and the guard bytes
    around each array are the same on the device, and stray writes come back."""

    def __init__(self, device: Any) -> None:
        self._torch, self._device = peers.modules("torch")["torch"], device
        self._buffers: dict[int, tuple[Any, Any]] = {}
        self._arrays: list[tuple[Any, Any]] = []

    def there(self, array: Any) -> Any:
        if isinstance(array, tuple):
            return tuple(map(self.there, array))
        if not isinstance(array, np.ndarray):
            return array
        dtype = peers.library_dtype(dtype_of(array), "torch")
        buffer = array.base
        is_ours = isinstance(buffer, np.ndarray) and buffer.dtype == np.uint8 and buffer.ndim == 1
        if not (is_ours and array.size and peers.torch_can_view(array)):
            tensor = peers.to_library(native(array), "torch").to(self._device)
        else:
            assert isinstance(buffer, np.ndarray)
            # From the first aligned byte, as a device's allocator would place it.
            skipped = -buffer.ctypes.data % 64
            if id(buffer) not in self._buffers:
                host = self._torch.from_numpy(buffer[skipped:][: (buffer.size - skipped) // 8 * 8])
                self._buffers[id(buffer)] = host, host.to(self._device)
            start = (array.ctypes.data - buffer.ctypes.data - skipped) // array.itemsize
            strides = [stride // array.itemsize for stride in array.strides]
            tensor = (
                self._buffers[id(buffer)][1].view(dtype).as_strided(array.shape, strides, start)
            )
        self._arrays.append((tensor, array))
        return tensor

    def back(self, result: Any) -> Any:
        """A tensor that was given comes back as its own array."""
        if isinstance(result, tuple | list):
            return tuple(map(self.back, result))
        if result is None:
            return None
        if not isinstance(result, self._torch.Tensor):
            raise TypeError(f"the call returned {type(result).__name__}, and not a tensor")
        if result.device.type != self._device.type:
            raise TypeError(f"the call returned a tensor on {result.device}, not {self._device}")
        own = next((array for tensor, array in self._arrays if _is_same(tensor, result)), None)
        return peers.to_numpy(result.cpu()) if own is None else own

    def finish(self) -> None:
        for host, moved in self._buffers.values():
            host.copy_(moved)
        for tensor, array in self._arrays:
            if id(array.base) not in self._buffers and array.flags.writeable:
                array[...] = peers.to_numpy(tensor.cpu())


def on_device(caller: Caller, signature: Signature, name: str) -> Caller:
    device = _open(name)
    dtype_attrs = [attr.name for attr in signature.attrs if attr.kind == "dtype"]

    def call(arguments: dict[str, Any], out: Any, arch: str) -> Any:
        transfer = _Transfer(device)
        moved = {name: transfer.there(value) for name, value in arguments.items()}
        for name in dtype_attrs:
            if arguments[name] is not None:
                dtype: DType = dtype_argument(arguments[name])
                moved[name] = peers.library_dtype(dtype, "torch")
        try:
            return transfer.back(caller(moved, transfer.there(out), arch))
        finally:
            transfer.finish()

    return call
