"""A call's results as tensors without data: the same checks, shapes, dtypes and strides."""

from collections.abc import Sequence
from typing import Any

import torch

from opgen.interop import tensors
from opgen.runtime.op import Op
from opgen.runtime.planning import layout, operands
from opgen.signature.call import Call, Unusable
from opgen.signature.functions import AtMost
from opgen.signature.scope import Operand


def _described(value: Any) -> Any:
    tensor = value.tensor if isinstance(value, tensors.Coded) else value
    if not isinstance(tensor, torch.Tensor):
        return value
    held = value.format if isinstance(value, tensors.Coded) else None
    found = tensors.dtype_of(tensor)
    return found if isinstance(found, Unusable) else Operand(tuple(tensor.shape), held or found)


def resolve(op: Op, arguments: Sequence[Any], arch: str) -> Call:
    return operands.resolve(op.built.resolver, list(map(_described, arguments)), arch)


def results(op: Op, arguments: Sequence[Any], arch: str) -> list[torch.Tensor]:
    """Those that are not updated inputs."""
    signature, call = op.built.signature, resolve(op, arguments, arch)
    given = [own.tensor if isinstance(own, tensors.Coded) else own for own in arguments]
    inputs = {
        declared.name: own
        for declared, own in zip(signature.inputs, given, strict=False)
        if isinstance(own, torch.Tensor)
    }
    device = next((own.device for own in inputs.values()), "cpu")
    arrays = {name: (tuple(own.shape), own.stride()) for name, own in inputs.items()}
    walked = layout.element_order(call, layout.input_strides(call, arrays).values())
    made = []
    for info in call.outputs[len(signature.updates) :]:
        shape = [
            torch.library.get_ctx().new_dynamic_size() if isinstance(size, AtMost) else size
            for size in info.shape
        ]
        order = layout.result_order(call, info, walked) or range(len(shape))
        dtype = tensors.holder(info.result)
        made.append(torch.empty_permuted(shape, list(order), dtype=dtype, device=device))
    return made
