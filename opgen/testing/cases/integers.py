"""Integers just past what a float holds, beside values that differ from them only there."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from opgen.archs import DEFAULT_ARCH
from opgen.dtypes import Array, DType
from opgen.signature.model import Signature
from opgen.testing.case import Case
from opgen.testing.cases.builder import CaseBuilder, Fill, Slot, Wish
from opgen.testing.cases.variants import CaseVariant, input_choices

# Past each of these a float dtype, or int64, runs out.
_LIMITS = (2**8, 2**11, 2**24, 2**31, 2**53, 2**63)
_SHAPE = (4 * len(_LIMITS), 6)


def exact_integers(signature: Signature, variant: CaseVariant) -> list[str]:
    """The variables whose integers no kernel may round."""
    wide = [v for v, dtype in variant.dtypes.items() if dtype.is_integer and dtype.bits > 8]
    return [v for v in wide if v in signature.exact and variant.arch == DEFAULT_ARCH]


def _around_limits(builder: CaseBuilder) -> Fill:
    """Each limit has a row of one sign, one of the other, and two whose signs cancel."""
    signs = np.array([[1] * 6, [-1] * 6, [1, -1] * 3, [-1, -1, 1] * 2], object)

    def fill(slot: Slot) -> Array:
        offsets = builder.random.integers(-1, 3, (len(_LIMITS), *signs.shape)).astype(object)
        numbers = np.array(_LIMITS, object)[:, None, None] * signs + offsets
        inside = np.clip(numbers.reshape(-1), slot.values.low, slot.values.high)
        return slot.values.near(builder.random, inside)

    return fill


def near_limits(builder: CaseBuilder) -> Iterator[Case]:
    signature, variant, fill = builder.signature, builder.variant, _around_limits(builder)
    yield from builder.cases(builder.rows(*_SHAPE, complete=True), fill)
    for variable in exact_integers(signature, variant):
        others: list[DType] = input_choices(signature, variant.arch, variable)
        for declared in [i for i in signature.inputs if i.dtype == variable][1:]:
            for dtype in [own for own in others if own.is_float or own.bits == 64]:
                if builder.values(declared, dtype).exist:
                    wish = Wish(_SHAPE, inputs={declared.name: dtype}, complete=True, exact=True)
                    yield from builder.cases(wish, fill)
