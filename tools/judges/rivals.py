"""The rules and the inputs of two common judges. Both compare with torch in the same dtype."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from opgen.signature.attrs import dtype_argument
from opgen.testing.cases.builder import Wish
from opgen.testing.cases.catalogue import Catalogue
from opgen.testing.cases.fills import moderate
from opgen.testing.conformance import peers
from opgen.testing.definition import Definition
from opgen.testing.devices import everyday, sizes
from tools.judges.kernel import Kernel

# Such tests mostly have one round shape. The second gives them a chance at faults in a tail.
SHAPES = ((64, 4096), (64, 1003))
TRIALS = 5


class Rule(NamedTuple):
    draw: Callable[..., torch.Tensor]
    agree: Callable[[torch.Tensor, torch.Tensor], bool]


def _is_near(got: torch.Tensor, wanted: torch.Tensor) -> bool:
    return got.shape == wanted.shape and torch.allclose(wanted, got, rtol=1e-2, atol=1e-2)


def _is_close(got: torch.Tensor, wanted: torch.Tensor) -> bool:
    try:
        torch.testing.assert_close(got, wanted)
    except AssertionError:
        return False
    return True


KERNEL_BENCH = Rule(torch.rand, _is_near)
ASSERT_CLOSE = Rule(torch.randn, _is_close)


def _results(returned: Any) -> list[torch.Tensor]:
    """torch compares 8-bit floats only bit for bit, so they are compared as bfloat16."""
    tensors = returned if isinstance(returned, tuple) else (returned,)
    return [t.bfloat16() if t.is_floating_point() and t.itemsize == 1 else t for t in tensors]


def passes(rule: Rule, definition: Definition, kernel: Kernel, dtype: str) -> bool:
    """Attrs keep their defaults, and indices are drawn from the spec's domain."""
    torch.manual_seed(0)
    catalogue, signature = Catalogue(definition), definition.signature
    defaults = {attr.name: attr.default for attr in signature.attrs if attr.kind != "dtype"}
    variant = next(
        variant
        for variant in catalogue.variants
        if all(
            own.name == dtype or not own.is_float or own.bits <= 8
            for own in variant.dtypes.values()
        )
        and variant.dtype(signature.inputs[0].dtype).name == dtype
        and variant.settings.items() <= defaults.items()
    )
    builder = catalogue.builder(variant, "rivals")
    everyday.pin(builder, everyday.usual_attrs(builder))
    for shape in SHAPES * TRIALS:
        given = {signature.inputs[0].name: shape}
        draft = sizes.with_shapes(builder, given, Wish(()), ()) or sizes.with_shapes(
            builder, {signature.inputs[0].name: (shape[0], shape[1] - 1)}, Wish(()), ()
        )
        assert draft is not None, builder.refusal
        case = builder.fill(draft, moderate(builder.random))
        arguments = {name: peers.to_library(v, "torch") for name, v in case.arguments.items()}
        for name in case.call.inputs:
            if (old := arguments[name]).is_floating_point():
                arguments[name] = rule.draw(old.shape).to(old.dtype)
        for attr in signature.attrs:
            if attr.kind == "dtype":
                arguments[attr.name] = peers.library_dtype(
                    dtype_argument(arguments[attr.name]), "torch"
                )
        reference = peers.bind(definition.peers["torch"], "torch", case.call)
        wanted = reference(*(arguments[declared.name].clone() for declared in signature.inputs))
        got = kernel.function(*(arguments[own.name] for own in signature.positional))
        if not all(map(rule.agree, _results(got), _results(wanted))):
            return False
    return True
