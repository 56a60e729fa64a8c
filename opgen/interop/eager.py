"""Calls on tensors that nothing traces. They skip torch's dispatcher, with gradients too."""

from collections.abc import Sequence
from types import NoneType
from typing import Any

import torch

from opgen.errors import OpTypeError
from opgen.interop import autograd, operators, tensors
from opgen.runtime import settings
from opgen.runtime.op import Op, op_of

# Values of these types can be kept for the backward call as they are.
_SIMPLE = {torch.Tensor, torch.nn.Parameter, bool, int, float, str, tuple, torch.dtype, NoneType}


def call(op: Op, arguments: Sequence[Any]) -> Any:
    """The op's arguments, then `out`, then `arch`."""
    signature = op.built.signature
    *values, out, arch = arguments
    is_asked = any(isinstance(own, torch.Tensor) and own.requires_grad for own in values)
    if not (is_asked and autograd.needs_gradient(signature, values)):
        return tensors.run(op, arguments)
    if out is not None:
        raise OpTypeError(
            f"{signature.name}: out cannot be used where an input requires a gradient"
        )
    attrs = values[len(signature.inputs) :]
    if (
        signature.forward
        or torch._C._are_functorch_transforms_active()
        or not _SIMPLE.issuperset(map(type, values))
        or any(isinstance(own, torch.Tensor) for own in attrs)
    ):
        return operators.call(op, arguments)
    arch = settings.current_arch() if arch is None else arch
    # The tensors are left to torch, which frees them after the backward call.
    given = [own if isinstance(own, torch.Tensor) else None for own in values]
    others = [None if isinstance(own, torch.Tensor) else own for own in values]

    def joined(saved: autograd.Tensors) -> list[Any]:
        return [*(b if a is None else a for a, b in zip(saved, others, strict=True)), None, arch]

    def pull(saved: autograd.Tensors, grads: autograd.Tensors, wanted: list[bool]) -> Any:
        backward, own = op_of(op.backward), [*operators.seeds(op, grads), *joined(saved)]
        if not torch.is_grad_enabled() and (
            found := tensors.quick_gradients(backward, own, wanted)
        ):
            return found
        result = operators.call(backward, own, wanted)
        return result if backward.result_type else [result]

    recorded = autograd.Recorded(signature, lambda saved: op.dispatch(*joined(saved)), pull)
    results = autograd.record(recorded, given)
    return op.result_type(*results) if op.result_type else results[0]
