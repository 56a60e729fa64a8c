"""uint8 tensors that know which format their codes are in, for the formats that torch lacks."""

import copy
import importlib
import sys
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, ClassVar

import torch

from opgen.dtypes import DTYPES, DType
from opgen.errors import OpTypeError
from opgen.runtime.code_arrays import CodeArray

_BASE = torch.Tensor._base.__get__  # type: ignore[union-attr, unused-ignore]
# The formats that this process has made codes of.
made: set[DType] = set()


class Codes(torch.Tensor):
    """torch computes on it as on any uint8 tensor, and its uint8 results are codes as well."""

    # A tensor that cannot have this class, being traced or loaded, has this as its own attribute.
    opgen_format: ClassVar[str]

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if not all(issubclass(kind, Codes) for kind in types):
            return NotImplemented
        with torch._C.DisableTorchFunctionSubclass():
            result = func(*args, **kwargs)
            given = [*args, *kwargs.values()]
            if func is torch.Tensor.view and any(own is torch.uint8 for own in given):
                return result
            if func in (torch.Tensor.numpy, torch.Tensor.__array__) and result.dtype == "uint8":
                return result.view(DTYPES[cls.opgen_format].codes, CodeArray)
            is_mixed = any(kind is not cls for kind in types)
            if is_mixed or func == _BASE or _gives_values(func):
                return result
            if type(result) in (tuple, list):
                return type(result)([cls._kept(own, given) for own in result])
            return cls._kept(result, given)

    @classmethod
    def _kept(cls, value: Any, given: Sequence[Any]) -> Any:
        is_bytes = type(value) is torch.Tensor and value.dtype is torch.uint8
        if not is_bytes or any(value is own for own in given):
            return value
        if torch.compiler.is_dynamo_compiling():
            return marked(value, cls.opgen_format).as_subclass(cls)
        if torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call, unused-ignore]
            raise OpTypeError(
                f"torch.jit would return these {cls.opgen_format} codes as plain bytes; use "
                "view(torch.uint8) first, and give src_dtype where they are read"
            )
        value.__class__ = cls  # make_fx would take a new object for a constant
        return value

    def __deepcopy__(self, memo: Any) -> torch.Tensor:
        return copy.deepcopy(self.as_subclass(torch.Tensor), memo).as_subclass(type(self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        if protocol > 2:
            return super().__reduce_ex__(protocol)  # type: ignore[no-untyped-call, unused-ignore]
        # This is torch.save's protocol, and torch.load refuses classes that it does not know.
        return marked(self.as_subclass(torch.Tensor), self.opgen_format).__reduce_ex__(protocol)


class HiFloat8Codes(Codes):
    opgen_format = "hifloat8"


class Float4Codes(Codes):
    opgen_format = "float4_e2m1fn"


CLASSES = {DTYPES[own.opgen_format]: own for own in (HiFloat8Codes, Float4Codes)}


def _allow_in_traces() -> None:
    """These modules stop at a tensor of any class that they do not list, however ordinary."""
    tracer = importlib.import_module("torch.fx.experimental.proxy_tensor")
    for module in (tracer, sys.modules.get("torch._functorch._aot_autograd.runtime_wrappers")):
        if module and hasattr(module, "HANDLED_TYPES"):
            vars(module)["HANDLED_TYPES"] += tuple(CLASSES.values())


def as_codes(tensor: torch.Tensor, dtype: DType) -> torch.Tensor:
    if not made:
        _allow_in_traces()
    made.add(dtype)
    return tensor.as_subclass(CLASSES[dtype])


def _gives_values(func: Any) -> bool:
    """Whether this is an op or another library's operator, whose uint8 results are its own."""
    if isinstance(func, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
        return func.__module__ != "torch._ops.aten"
    return isinstance(func, FunctionType) and hasattr(func, "__opgen__")


def marked(tensor: torch.Tensor, name: str) -> torch.Tensor:
    tensor.opgen_format = name  # type: ignore[attr-defined, unused-ignore]
    return tensor


def format_of(tensor: torch.Tensor) -> DType | None:
    while torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        tensor = torch._C._functorch.get_unwrapped(tensor)
    return DTYPES.get(getattr(tensor, "opgen_format", ""))
