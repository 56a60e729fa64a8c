"""Lowers an op's own indexed body, for one variant."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from opgen.dtypes import DTYPES, DType
from opgen.errors import Problem
from opgen.frontend.arguments import Arguments
from opgen.frontend.exact import ExactBuilder
from opgen.frontend.indexed.arrays import Arrays, Target
from opgen.frontend.indexed.calls import call_op
from opgen.frontend.indexed.statements import IndexedFrame
from opgen.frontend.lower import Session
from opgen.frontend.program import Program
from opgen.graph.indexed import Array, IndexedFormula
from opgen.signature.model import Rule
from opgen.spec import limits
from opgen.spec.model import Spec


def unindexable(spec: Spec) -> list[Problem]:
    """What the signature has that an indexed body cannot work with."""
    signature, found = spec.signature, []
    for key, is_used in (("block", signature.geometry.pitch), ("split", spec.parts)):
        if is_used:
            found.append((key, f"`{key}` is for row bodies", "use subscripts to do the same"))
    if signature.axis not in ("all", -1):
        found.append(
            ("axis", "an indexed body names its axes, so `axis` has no effect", "remove it")
        )
    if signature.out_shape != "exact":
        found.append(
            ("out", "an indexed body needs an `out` of the exact shape", "remove this key")
        )
    for kind, listed in (("inputs", signature.inputs), ("outputs", signature.all_outputs)):
        for own in listed:
            where, hint = f"{kind}.{own.name}", "write `...` for any leading axes"
            if own.axes is None:
                found.append((where, "an indexed body must know each array's named axes", hint))
            elif len(own.axes.sizes) > limits.MAX_NAMED_AXES:
                found.append((where, f"the limit is {limits.MAX_NAMED_AXES} named axes", hint))
    return [Problem(spec.place(key), cause, hint) for key, cause, hint in found]


def lower_indexed(
    program: Program,
    special: int | None,
    arguments: Arguments,
    dtypes: Mapping[str, DType],
) -> tuple[IndexedFormula, list[Rule]]:
    """The formula, and the checks that make the sizes agree where whole arrays meet."""
    signature, build = program.spec.signature, arguments.build
    assert isinstance(build, ExactBuilder)
    memory, targets = Arrays(build, signature), {}

    def declared(name: str, dtype: DType, axes: Any) -> Array:
        return memory.declare(Array(name, dtype, axes.leading, tuple(map(memory.size, axes.sizes))))

    def argument(name: str) -> Any:
        for own in signature.inputs:
            if own.name == name and not own.per_call:
                loaded = arguments.static(name)
                return loaded and memory.whole(declared(name, DTYPES[loaded], own.axes))
        return arguments(name)

    for output in signature.outputs_of(special):
        array = declared(output.name, dtypes[output.name], output.axes)
        targets[output.name] = target = Target(array, (memory.row,) * array.leading)
        if output.updated:
            target.is_filled, target.compute = (
                True,
                DTYPES[str(arguments.static(output.name))].compute,
            )
    body, session = program.body(special), Session(call_op, build, signature, lambda: None)
    frame = IndexedFrame(
        session,
        program,
        argument,
        body.text,
        callers=(signature.name,),
        memory=memory,
        targets=targets,
    )
    frame.finish(body.statements)
    return IndexedFormula(build.graph, memory.arrays, tuple(memory.statements)), memory.rules
