"""Cuts a call into smaller ones that give the same results, so that memory stays bounded."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from opgen.dtypes import Array
from opgen.errors import ChecksError, OpError
from opgen.signature.domain import Shape
from opgen.signature.model import grad_name
from opgen.testing.case import Case, resolve
from opgen.testing.definition import Definition
from opgen.testing.oracle import compare
from opgen.testing.oracle.gradients.tape import Estimate
from opgen.testing.oracle.reference import Expected, estimate_gradients, expect, expected_gradients

PIECE = 2**18  # elements
_SAMPLE = 2**13


class Cut(NamedTuple):
    """The first `depth` axes of the outputs and of `inputs` count units that stand alone."""

    definition: Definition
    depth: int
    inputs: tuple[str, ...]

    def units(self, case: Case) -> int:
        return math.prod(case.call.outputs[0].shape[: self.depth])

    def of(self, array: Array, units: Array) -> Array:
        """These units of an array. Its rank is kept, since an attr may name an axis."""
        rest = array.shape[self.depth :]
        return array.reshape(-1, *rest)[units].reshape(*[1] * (self.depth - 1), units.size, *rest)

    def case(self, case: Case, units: Array) -> Case:
        arguments = {
            **case.arguments,
            **{n: self.of(case.arguments[n], units) for n in self.inputs},
        }
        call = resolve(self.definition.resolver, arguments, None, case.call.arch)
        return Case(arguments, None, call)

    def pieces(self, case: Case) -> Iterator[Array]:
        """An input that is not cut is read again for each piece, so none is smaller than it."""
        sizes = {name: info.operand.size for name, info in case.call.inputs.items()}
        wanted = max([PIECE, *(size for name, size in sizes.items() if name not in self.inputs)])
        whole = max(*(sizes[n] for n in self.inputs), *map(math.prod, _output_shapes(case)))
        count = self.units(case)
        yield from np.array_split(np.arange(count), min(count, -(-whole // wanted)))


def _output_shapes(case: Case) -> list[Shape]:
    return [output.shape for output in case.call.outputs]


def _free_axes(case: Case) -> int:
    """How many leading axes the signature does not tie together."""
    call, signature = case.call, case.call.signature
    if case.outs or signature.sized_by_data or signature.forward or not call.inputs:
        return 0
    if signature.indexed:
        return len(call.domain.shape)
    if signature.axis != "all":
        return min(call.domain.axes, default=0)
    return min(map(len, _output_shapes(case)))


def _holds(cut: Cut, case: Case) -> bool:
    """Whether the reference gives some units the same results alone as among others."""
    count = cut.units(case)
    unit = max(case.arguments[name].size for name in cut.inputs) // count
    some = np.arange(min(count, max(3, _SAMPLE // max(unit, 1))))
    others = some[:0:-2]
    try:
        together, alone = (
            expect(cut.definition, cut.case(case, units)) for units in (some, others)
        )
        return all(
            (wanted := cut.of(one.array, others)).shape == other.array.shape
            and math.prod(one.array.shape[: cut.depth]) == some.size
            and not compare.differing(wanted, other.array, one.stored).size
            for one, other in zip(together, alone, strict=True)
        )
    except (OpError, ChecksError, ValueError, IndexError):
        return False


def _choices(case: Case, lead: Shape) -> Sequence[tuple[str, ...]]:
    """Sets of inputs that may have these leading axes; one may have their sizes by chance."""
    shapes = {name: info.operand.shape for name, info in case.call.inputs.items()}
    alike = tuple(name for name, shape in shapes.items() if shape[: len(lead)] == lead)
    rank = max((len(shapes[name]) for name in alike), default=0)
    deepest = tuple(name for name in alike if len(shapes[name]) == rank)
    return [names for names in dict.fromkeys([alike, deepest, alike[1:]]) if names]


def find_cut(definition: Definition, case: Case) -> Cut | None:
    """The finest cut that the signature allows and the reference bears out."""
    first, *others = _output_shapes(case)
    for depth in range(min(_free_axes(case), len(first)), 0, -1):
        lead = first[:depth]
        if math.prod(lead) > 1 and all(shape[:depth] == lead for shape in others):
            for inputs in _choices(case, lead):
                if _holds(cut := Cut(definition, depth, inputs), case):
                    return cut
    return None


def expect_whole(definition: Definition, case: Case) -> tuple[Expected, ...]:
    """As `expect`, but a large backward call is worked out in the pieces of its forward call."""
    forward = definition.forward
    cut = find_cut(forward, case.forward) if forward and case.size > PIECE else None
    if cut is None:
        return expect(definition, case)
    outputs, power = case.call.outputs, 2 if definition.roundoffs[0] else 1
    given = tuple(map(grad_name, definition.signature.grad_outputs))
    own, cut_outputs = Cut(definition, cut.depth, cut.inputs + given), [*map(grad_name, cut.inputs)]
    totals = [np.zeros((2, *output.shape), np.longdouble) for output in outputs]
    for units in cut.pieces(case.forward):
        found = estimate_gradients(definition, own.case(case, units))
        for output, total, (value, error) in zip(outputs, totals, found, strict=True):
            if output.name in cut_outputs:
                total.reshape(2, cut.units(case.forward), -1)[:, units] = np.reshape(
                    [value, error], (2, units.size, -1)
                )
            else:
                total[...] = total[0] + value, (total[1] ** power + error**power) ** (1 / power)
    return expected_gradients(definition, case, [Estimate(*total) for total in totals])
