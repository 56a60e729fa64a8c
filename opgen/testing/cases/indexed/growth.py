"""Finds the sizes whose square a reference costs, so that large cases stay quick.

The cost is counted in lines run and bytes held, not in time, so that cases are the same everywhere.
"""

import sys
import tracemalloc
from types import FrameType
from typing import Any

from opgen.errors import ChecksError
from opgen.signature.scope import LEADING
from opgen.testing.cases import fills
from opgen.testing.cases.builder import UnfilledCall, Wish
from opgen.testing.cases.indexed.builder import IndexedBuilder
from opgen.testing.oracle import reference

_LENGTHS = (128, 256, 512)


def _cost(builder: IndexedBuilder, name: str, size: int) -> tuple[int, int]:
    sizes = dict.fromkeys(builder.size_names, 1)
    wish = Wish((size,), sizes=sizes) if name == LEADING else Wish((1,), sizes=sizes | {name: size})
    draft = builder.draft(wish)
    return (0, 0) if draft is None else cost(builder, draft)


def cost(builder: IndexedBuilder, draft: UnfilledCall) -> tuple[int, int]:
    """The lines that the reference runs for a call, and the most bytes that it holds."""
    lines = 0

    def count(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal lines
        lines += 1
        return count if frame.f_code.co_filename == "test.reference" else None

    case = builder.fill(draft, fills.tame(builder.random))
    variables, source = reference.variables_of(case), builder.definition.reference
    was_tracing, tracer = tracemalloc.is_tracing(), sys.gettrace()
    tracemalloc.start()
    tracemalloc.reset_peak()
    held = tracemalloc.get_traced_memory()[0]
    sys.settrace(count)
    try:
        reference.run_python(source, "reference", variables, case)
        return lines, tracemalloc.get_traced_memory()[1] - held
    finally:
        sys.settrace(tracer)
        variables.clear()
        if not was_tracing:
            tracemalloc.stop()


def powers(builder: IndexedBuilder) -> dict[str, int]:
    """2 for each size whose doubling adds more than three times what the last doubling did.

    A size that one array has twice counts so too. An attr of a few values, as a stride is, gets 0.
    """
    found, signature = {}, builder.signature
    every = [own.axes for own in signature.inputs] + [own.axes for own in signature.outputs]
    shapes = [axes.sizes for axes in every if axes]
    for name in [*builder.size_names, *[LEADING] * builder.has_leading]:
        if (most := max((sizes.count(name) for sizes in shapes), default=0)) > 1:
            found[name] = most
            continue
        if not most and max(map(abs, builder.definition.bounds(name))) <= 8:
            found[name] = 0
            continue
        try:
            # The first pays for any imports.
            costs = [_cost(builder, name, length) for length in (2, *_LENGTHS)][1:]
        except ChecksError:  # the families report it
            continue
        least = _LENGTHS[-1] ** 2 // 4
        if any(c - b > max(3 * (b - a), least) for a, b, c in zip(*costs, strict=True)):
            found[name] = 2
    return found
