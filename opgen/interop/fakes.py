"""A call's results as tensors without data: the same checks, shapes, dtypes and strides."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from opgen.interop import tensors
from opgen.runtime.op import Op
from opgen.runtime.planning import layout, operands
from opgen.signature.expression import AtMost, Operand
from opgen.signature.resolve import Call, Unusable


def _described(value: Any) -> Any:
    tensor = value.tensor if isinstance(value, tensors.Coded) else value
    if not isinstance(tensor, torch.Tensor):
        return value
    held = value.format if isinstance(value, tensors.Coded) else None
    found = tensors.dtype_of(tensor)
    return found if isinstance(found, Unusable) else Operand(tuple(tensor.shape), held or found)


def resolve(op: Op, arguments: Sequence[Any], arch: str) -> Call:
    return operands.resolve(op.built.resolver, list(map(_described, arguments)), arch)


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


def results(op: Op, arguments: Sequence[Any], arch: str) -> list[torch.Tensor]:
    signature, call = op.built.signature, resolve(op, arguments, arch)
    given = arguments[: len(signature.inputs)]
    inputs = [own.tensor if isinstance(own, tensors.Coded) else own for own in given]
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
