"""Makes the cases of a backward op from those of its forward op."""

import ast
import contextlib
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from opgen.dtypes import FLOAT32, FLOAT64, Array
from opgen.errors import STATUS_MISSING, OpError
from opgen.signature.call import Call
from opgen.signature.model import Signature, grad_name
from opgen.testing import formats
from opgen.testing.case import Case, resolve
from opgen.testing.cases import fills
from opgen.testing.cases.builder import CaseBuilder, Slot, Wish, same_out
from opgen.testing.cases.families import CaseFamily, overlapping
from opgen.testing.cases.refusals import Refusal
from opgen.testing.cases.values import Random
from opgen.testing.cases.variants import CaseVariant
from opgen.testing.definition import Definition
from opgen.testing.layouts import OVERLAPS, Layout
from opgen.testing.rounding import decode

_Group = TypeVar("_Group", bound=tuple[CaseVariant, str])

_CHIEF = ("random", "branches", "shapes")
_COSTLY = ("large", "codes", "lengths", "rows", "sizes", "specials")
_LANDMARKS = (0, 1, 0.5, 2, 3, 6, 20)


def _output_gradients(
    definition: Definition, call: Call, random: Random, repeats: bool = False
) -> dict[str, Array]:
    """Everyday values with a few zeros, or one value, as the gradient of a sum has."""
    arrays = {}
    for output in call.outputs:
        if output.name in definition.signature.grad_outputs:
            shape = () if repeats else output.shape
            values = random.standard_normal(shape) * (repeats or random.random(shape) > 0.02)
            array = formats.convert(np.broadcast_to(values, output.shape), output.result)
            arrays[grad_name(output.name)] = np.array(array, order="C")
    return arrays


def with_gradients(definition: Definition, case: Case, random: Random) -> Case | None:
    """The backward call for a forward one, if that has one. It has an `out` if that has."""
    numbers = [case.arguments[name] for name in case.call.inputs]
    if any(isinstance(number, float) and not math.isfinite(number) for number in numbers):
        return None
    repeats = any("broadcast" in layout.inputs for layout in case.layouts)
    arch, arguments = case.call.arch, case.arguments
    try:
        assert definition.forward is not None
        plain = resolve(definition.forward.resolver, arguments, None, arch)
        arguments = {**_output_gradients(definition, plain, random, repeats), **arguments}
        call = resolve(definition.resolver, arguments, None, arch)
    except OpError:
        return None
    layouts = [layout for layout in case.layouts if layout.out not in OVERLAPS]
    if not case.outs or len(call.outputs) < len(call.signature.outputs):
        return Case(arguments, None, call, tuple(dict.fromkeys(Layout(o.inputs) for o in layouts)))
    layouts += overlapping(call) if len(layouts) < len(case.layouts) else []
    outs = same_out(call)
    return Case(arguments, outs, resolve(definition.resolver, arguments, outs, arch), (*layouts,))


def of_floats(forward: Signature, variants: list[CaseVariant]) -> list[CaseVariant]:
    """Those whose inputs with gradients are floats. The `mixed` family adds integers to them."""
    declared = [own.dtype for own in forward.inputs if own.name in forward.grad]
    return [v for v in variants if all(v.dtype(own).is_float for own in declared)] or variants


def sample(shuffled: Sequence[_Group]) -> list[_Group]:
    """A group of each of the chief families, in float32 where it can be, and one of any other."""
    chosen = [next(own for own in shuffled if own[1] not in (*_CHIEF, *_COSTLY))]
    for family in _CHIEF:
        own = [group for group in shuffled if group[1] == family]
        chosen += sorted(
            own, key=lambda group: family == "random" and FLOAT32 not in group[0].dtypes.values()
        )[:1]
    return chosen


def _branch_points(definition: Definition, call: Call) -> Array:
    """The numbers that the reference and the attrs name, and the attrs' quotients with those."""
    own = definition.backward
    sources = [definition.reference, *([own.formula, own.reference] if own else [])]
    nodes = (node for source in sources for node in ast.walk(ast.parse(source)))
    written: list[Any] = [node.value for node in nodes if isinstance(node, ast.Constant)]
    attrs = [call.scope[attr.name] for attr in call.signature.attrs]
    named, numbers = (
        [float(v) for v in found if type(v) in (int, float) and 0 < abs(v) < 2**64]
        for found in (attrs, written + attrs)
    )
    numbers += [a / b for a, b in itertools.product([1, *numbers], named)]
    sizes = np.unique(np.abs([*_LANDMARKS, *numbers]))
    return np.concatenate([sizes, -sizes, np.zeros(sizes.size // 2)])


def _branches(builder: CaseBuilder) -> Iterator[Case]:
    """All inputs draw on the same few values, so that they also meet each other."""
    random = builder.random
    for wish in [builder.rows(60, 5, complete=True)] * 3 + [builder.rows(9, 37)] * 2:
        if (draft := builder.draft(wish)) is None:
            continue
        points = _branch_points(builder.definition, draft.call)

        def fill(slot: Slot, points: Array = points) -> Array:
            array = slot.values.near(random, random.choice(points, slot.size))
            if slot.values.dtype.is_float and slot.values.dtype.bits >= 16:
                steps = random.choice([0, 0, 0, 0, 1, -1], slot.size).astype(f"u{array.itemsize}")
                beside = (formats.codes(array) + steps).view(array.dtype)
                return slot.values.near(random, decode(beside, slot.values.dtype))
            return array

        yield builder.fill(draft, fill)
    yield from builder.cases(Wish((3, 5), complete=True), fills.constant(random, 0))


BRANCHES = CaseFamily(_branches, None)


def refusals(case: Case) -> Iterator[Refusal]:
    """Gradients that are missing, or unlike their outputs."""
    request, signature = case.request(Layout()), case.call.signature

    def spoiled(what: str, error: str, **changes: object) -> Refusal:
        return Refusal(what, request._replace(arguments={**case.arguments, **changes}), error)

    for name in map(grad_name, signature.grad_outputs):
        array = case.arguments[name]
        longer = np.zeros((*array.shape[:-1], array.size + 2), array.dtype)
        other = (FLOAT32 if array.dtype == np.float64 else FLOAT64).numpy
        yield spoiled(f"{name}=None", "TypeError", **{name: None})._replace(status=STATUS_MISSING)
        yield spoiled(f"{name} of another shape", "ValueError", **{name: longer})
        yield spoiled(f"{name} as {other}", "TypeError", **{name: np.zeros(array.shape, other)})


def refused_too(definition: Definition, refusal: Refusal) -> Iterator[Refusal]:
    """The backward call for a forward one whose values are refused."""
    assert definition.forward is not None
    request, random = refusal.request, np.random.default_rng(0)
    with contextlib.suppress(OpError):
        call = resolve(definition.forward.resolver, request.arguments, None, request.arch)
        if case := with_gradients(definition, Case(request.arguments, None, call), random):
            layout = Layout(request.layout.inputs)
            yield refusal._replace(request=case.request(layout))
