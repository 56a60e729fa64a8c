"""Puts a call into torch's autograd graph, or refuses it. No derivative is ever taken for zero."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from opgen.errors import OpTypeError
from opgen.interop import tensors
from opgen.signature.backward import float_outputs
from opgen.signature.model import Signature

Tensors = Sequence[torch.Tensor | None]


class Recorded(NamedTuple):
    """Both functions take a tensor or None for each of the op's parameters."""

    signature: Signature
    run: Callable[[Tensors], Any]
    # It also takes the outputs' gradients, and whether each of the inputs' is wanted.
    pull: Callable[[Tensors, Tensors, list[bool]], Sequence[Any]]


def _refuse(signature: Signature, text: str) -> NoReturn:
    raise OpTypeError(f"{signature.name}: {text}")


def _refuse_gradient(signature: Signature, name: str) -> NoReturn:
    remedy = "use .detach() or torch.no_grad()"
    if signature.updates:
        _refuse(signature, f"{name} requires a gradient, and the op works in place: {remedy}")
    if not float_outputs(signature):
        _refuse(signature, f"{name} requires a gradient, and no result is a float: {remedy}")
    if any(name == declared.name for declared in signature.inputs):
        remedy = f"add `grad: [{', '.join([*signature.grad, name])}]` to its spec, or {remedy}"
    _refuse(signature, f"{name} requires a gradient, which the op lacks: {remedy}")


def needs_gradient(signature: Signature, values: Sequence[Any]) -> bool:
    """Whether the call must be recorded. Refuses one whose derivative would be lost."""
    is_enabled, is_needed = torch.is_grad_enabled(), False
    for parameter, value in zip(signature.parameters, values, strict=False):
        if isinstance(value, torch.Tensor):
            if found := tensors.fault(value, takes_gradient=True):
                _refuse(signature, f"{parameter.name} {found.what}")
            if is_enabled and value.requires_grad:
                if not signature.forward and parameter.name not in signature.grad:
                    _refuse_gradient(signature, parameter.name)
                is_needed = True
    return is_needed


class OpgenCall(torch.autograd.function._SingleLevelFunction):
    """As with torch's own operators, each nested transform records the call for itself."""

    @staticmethod
    def forward(ctx: Any, recorded: Recorded, *given: torch.Tensor | None) -> Any:
        result = recorded.run(given)
        results = result if isinstance(result, tuple) else (result,)
        ctx.recorded, ctx.forms = recorded, [(own.shape, own.dtype) for own in results]
        ctx.set_materialize_grads(False)
        if not recorded.signature.forward:
            ctx.save_for_backward(*given)
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor | None) -> Any:
        signature, found = ctx.recorded.signature, [None] * len(ctx.needs_input_grad)
        # torch.func.grad records the backward call in any case, so it is refused only now.
        if signature.forward:
            _refuse(signature, "it has no gradient itself; ops lack second derivatives")
        if (some := next((own for own in grads if own is not None), None)) is None:
            return tuple(found)
        filled = [
            torch.zeros((), dtype=dtype, device=some.device).expand(shape) if own is None else own
            for own, (shape, dtype) in zip(grads, ctx.forms, strict=True)
        ]
        names = [declared.name for declared in signature.inputs]
        places = [1 + names.index(name) for name in signature.grad]
        wanted = [ctx.needs_input_grad[place] for place in places]
        results = ctx.recorded.pull(ctx.saved_tensors, filled, wanted)
        for place, is_wanted, result in zip(places, wanted, results, strict=True):
            found[place] = result if is_wanted else None
        return tuple(found)


def record(recorded: Recorded, given: Tensors) -> tuple[torch.Tensor, ...]:
    return OpgenCall.apply(recorded, *given)  # type: ignore[attr-defined, no-any-return, unused-ignore]


def record_operator(recorded: Recorded, given: Tensors) -> tuple[torch.Tensor, ...]:
    """For an operator's autograd kernel. The transforms outside this one have yet to see it."""
    has_tangents = torch._C._is_fwd_grad_enabled()

    def run(own: Tensors) -> Any:
        with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(has_tangents):
            return recorded.run(own)

    with enable_single_level_autograd_function():
        return record(recorded._replace(run=run), given)
