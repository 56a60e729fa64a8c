"""Two writes to neighbouring elements, as `x[2 * j]` and `x[2 * j + 1]`, stored as one run."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from opgen.cpu.expressions import c_type
from opgen.cpu.nests.writing.scopes import CodeBlock
from opgen.cpu.nests.writing.strips import Strip
from opgen.graph.indexed import Context, Leaf, Reduced, Write
from opgen.graph.linear import Linear, difference
from opgen.graph.nodes import HelperCall, is_constant, reachable


def _are_neighbours(strip: Strip, even: Write, odd: Write) -> bool:
    last = len(even.subscripts) - 1 - strip.scalars.shared.arrays[even.array].leading
    is_alike = (even.array, even.subscripts[:-1]) == (odd.array, odd.subscripts[:-1])
    if not is_alike or last < 0 or strip.axes(even.array, even.subscripts) != [last]:
        return False
    step = strip.steps[even.subscripts[-1]]
    is_next = difference(odd.subscripts[-1], even.subscripts[-1]) == Linear({}, 1)
    return is_next and step is not None and is_constant(step, 2)


def write_in_pairs(
    strip: Strip,
    scope: CodeBlock,
    made: Sequence[tuple[Write | Leaf, Context]],
    fenced: Callable[[str], str],
) -> bool:
    """Gives False, having written nothing, if the statements are not two such writes."""
    writes = [write for write, _ in made if isinstance(write, Write)]
    if len(writes) != 2 or strip.lanes != "LANES" or not _are_neighbours(strip, *writes):
        return False
    # Both values are computed whatever their conditions, which must then be cheap and harmless.
    values = reachable([write.value for write in writes])
    is_even = all(strip.steps.is_uniform(test) for _, context in made for test in context)
    if not is_even or any(isinstance(node, Reduced | HelperCall) for node in values):
        return False
    scalars, (name, subscripts) = strip.scalars, (writes[0].array, writes[0].subscripts)
    dtype, (axis,) = writes[0].value.dtype, strip.axes(name, subscripts)
    tests = [" and ".join(f"({scalars.text(scope, own)})" for own in tests) for _, tests in made]
    buffers = [strip.buffer(name) for _ in writes]
    pointers = [f"(<{c_type(dtype)}*>{own})" for own in buffers]
    strip.blocks(scope, [strip.into(to, w.value) for to, w in zip(pointers, writes, strict=True)])
    listed = [*buffers, *(own or "True" for own in tests), strip.count, str(dtype.itemsize)]
    listed += [scalars.place(scope, name, subscripts, but=[axis]), scalars.axis(name, axis)]
    listed += [scalars.text(scope, subscripts[-1]), fenced(name)]
    scope.lines.append(f"og_drain_pairs({', '.join(listed)})")
    return True
