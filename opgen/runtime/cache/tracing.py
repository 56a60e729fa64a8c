"""Runs the planner on traced sizes, strides and attrs, for calls that differ only in those."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opgen.runtime import _core
from opgen.runtime.cache import keying
from opgen.runtime.library import BuiltOp
from opgen.runtime.planning.blueprint import Blueprint
from opgen.runtime.planning.operands import Outline
from opgen.signature.tape import Tape, Untraceable

Recipe = Blueprint | list[int]


def _outline(tape: Tape, position: int, value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    array = np.asarray(value)
    shape = [tape.read("size", position, *own) for own in enumerate(array.shape)]
    strides = [tape.read("stride", position, *own) for own in enumerate(array.strides)]
    return Outline(array, tuple(shape), tuple(strides))


def _attr(tape: Tape, position: int, value: Any) -> Any:
    if isinstance(value, tuple | list):
        return tuple([tape.read("item", position, *own) for own in enumerate(value)])
    return tape.read("number", position, 0, value) if type(value) in (int, float) else value


def _traced_arguments(op: BuiltOp, tape: Tape, arguments: Sequence[Any]) -> list[Any]:
    *values, out, arch = arguments
    for position in range(len(op.signature.inputs)):
        values[position] = _outline(tape, position, values[position])
    for position in keying.traced(op.table):
        values[position] = _attr(tape, position, values[position])
    outs = enumerate(out if isinstance(out, tuple) else [out], len(values))
    return [*values, None if out is None else tuple([_outline(tape, *own) for own in outs]), arch]


def trace(
    op: BuiltOp,
    arguments: Sequence[Any],
    plan: Callable[[Sequence[Any]], Recipe],
    launch: Callable[[Recipe], _core.Launch | list[int]],
) -> _core.Trace | None:
    """None if planning this call takes more than a tape can hold. A bad call is refused."""
    expected = plan(arguments)
    tape = Tape()
    try:
        recipe = plan(_traced_arguments(op, tape, arguments))
        steps = list(tape.steps)  # the comparison below adds guards
        return _core.Trace(steps, tape.constants, launch(recipe)) if recipe == expected else None
    except Untraceable:
        return None
