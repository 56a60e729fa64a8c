"""A call's results as tensors without data: the same checks, shapes, dtypes and strides."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from opgen.runtime import layout, operands, settings
from opgen.runtime.expression import AtMost, Operand
from opgen.runtime.interop import tensors
from opgen.runtime.op import Op
from opgen.runtime.resolve import Call


def _described(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return tensors.fault(value) or Operand(tuple(value.shape), tensors.FROM_TORCH[value.dtype])
    # The checks read a number's value, so a traced one is fixed here.
    plain: Any = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}.get(type(value))
    return plain(value) if plain else value


def _element_order(call: Call, inputs: Sequence[Any]) -> list[int]:
    """The axes of a fresh per-element result, from outermost to innermost."""
    signature, domain, ndim = call.signature, call.domain, len(call.domain.shape)
    if signature.whole_kernel:
        return [axis for axis in range(ndim) if axis not in domain.axes] + list(domain.axes)
    strides = []
    for declared, tensor in zip(signature.inputs, inputs, strict=True):
        if isinstance(tensor, torch.Tensor) and not declared.per_call:
            shape = list(tensor.shape)
            if parts := signature.split.get(declared.name):
                shape[domain.axes[0] - ndim] //= len(parts)
            strides.append(layout.broadcast_strides(tuple(shape), tensor.stride(), ndim))
    return layout.memory_order(ndim, strides)


def results(op: Op, arguments: Sequence[Any], arch: str | None) -> list[torch.Tensor]:
    signature = op.built.signature
    inputs = arguments[: len(signature.inputs)]
    described = [*map(_described, inputs), *arguments[len(inputs) :]]
    arch = settings.current_arch() if arch is None else arch
    call = operands.resolve_call(op.built.resolver, described, None, arch)
    device = next((own.device for own in inputs if isinstance(own, torch.Tensor)), "cpu")
    made = []
    for info in call.outputs:
        shape = [
            torch.library.get_ctx().new_dynamic_size() if isinstance(size, AtMost) else size
            for size in info.shape
        ]
        is_c_order = info.per_row or (signature.whole_kernel and info.shape != call.domain.shape)
        order = range(len(shape)) if is_c_order else _element_order(call, inputs)
        dtype = tensors.holder(info.result)
        made.append(torch.empty_permuted(shape, list(order), dtype=dtype, device=device))
    return made
