"""An op's `backward`, where it has subscripts, as the indexed body of an op of its own."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from opgen.errors import Problem, SpecError
from opgen.frontend.derivatives import is_real, rerouted
from opgen.frontend.faults import BodyError
from opgen.frontend.indexed.arrays import Arrays, Target
from opgen.frontend.indexed.shapes import ArrayCallee
from opgen.frontend.indexed.statements import IndexedFrame
from opgen.frontend.program import Program
from opgen.graph.indexed import OwnBackward, Range
from opgen.graph.nodes import Node
from opgen.signature.model import Input, Output, Signature, grad_name
from opgen.signature.steps import length_name
from opgen.spec.model import Spec


def moves_axis(spec: Spec) -> bool:
    """Whether that body sees arrays without a declared shape as `[..., n]`, with the row last."""
    signature = spec.signature
    return not signature.indexed and any(own.shape is None for own in signature.inputs)


def _refuse(spec: Spec, cause: str) -> SpecError:
    hint = "declare the shape of each input and output, as in `T[..., n]`"
    return SpecError([Problem(spec.place("backward"), cause, hint)])


def _shaped_inputs(spec: Spec) -> list[Input]:
    signature = spec.signature
    if not moves_axis(spec):
        return list(signature.inputs)
    attrs = [attr.name for attr in signature.attrs if attr.kind == "int" and not attr.optional]
    has_one_axis = isinstance(signature.axis, int) or signature.axis in attrs
    if not has_one_axis or sum(not own.per_call for own in signature.inputs) > 1:
        raise _refuse(spec, "`backward` has subscripts, so its arrays need named axes")
    return [i._replace(shape=i.shape or ("...", length_name(i.name))) for i in signature.inputs]


def _shape(spec: Spec, output: Output, inputs: list[Input]) -> tuple[str, ...]:
    spanning = [own.axes for own in inputs if not own.per_call]
    widest = max(spanning, key=lambda axes: len(axes.sizes))
    axes = output.axes
    if moves_axis(spec) and (axes is None or not output.shape):
        return ("...", length_name(output.name))[: 2 - output.per_row]
    if axes is None or moves_axis(spec):
        raise _refuse(spec, f"`backward` cannot tell the axes of {output.name}")
    if not (output.shape or spec.signature.indexed):
        sizes = widest.sizes[: len(widest.sizes) - output.per_row]
        return ("...",) * any(own.leading for own in spanning) + sizes
    return ("...",) * axes.leading + axes.sizes


class _Counted(ast.NodeTransformer):
    def __init__(self, size: str) -> None:
        self.size = size

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_count = ast.unparse(node) == "count()"
        size = ast.copy_location(ast.Name(self.size, ast.Load()), node)
        return size if is_count else self.generic_visit(node)


def as_op(program: Program, special: int | None) -> Program:
    """Its inputs are the gradients, the op's inputs, and those outputs that the body reads."""
    spec, body = program.spec, program.backward
    signature = spec.signature
    assert body is not None
    if not signature.geometry.is_plain:
        raise SpecError(
            [
                Problem(
                    spec.place("backward"),
                    "with `block` or `split`, `backward` can have no subscripts",
                )
            ]
        )
    inputs = _shaped_inputs(spec)
    read = {n.id for line in body.statements for n in ast.walk(line) if isinstance(n, ast.Name)}
    more = [
        Input(name, output.dtype, shape=_shape(spec, output, inputs))
        for output in signature.outputs_of(special)
        for name in (grad_name(output.name), output.name)
        if name in read
    ]
    gradients = [
        Output(
            grad_name(own.name),
            own.dtype,
            f"[{', '.join(map(str, () if own.per_call else own.shape or ['...']))}]",
        )
        for own in inputs
        if own.name in signature.grad
    ]
    own = Signature(
        signature.name,
        (*inputs, *more),
        signature.attrs,
        tuple(gradients),
        signature.dtypes,
        signature.promote,
        signature.derived,
        signature.compute,
        own_archs=signature.own_archs,
        indexed=True,
    )
    if moves_axis(spec):
        counted = _Counted(next(i for i in inputs if not i.per_call).axes.sizes[-1])
        body = body._replace(statements=[counted.visit(copy.deepcopy(s)) for s in body.statements])
    spec = replace(spec, signature=own, kernel=None, body=spec.backward, specials=())
    return replace(program, spec=spec, bodies={None: body}, backward=None, for_gradient=False)


def _held(memory: Arrays, name: str, value: Node, outer: Sequence[Range]) -> Target:
    shape = memory.shape(value)
    target = memory.temporary(name, value.dtype, outer, shape)
    memory.store(target, value, shape)
    return target


def with_own_backward(
    caller: IndexedFrame,
    program: Program,
    callee: ArrayCallee,
    results: Sequence[Any],
    run: Callable[[IndexedFrame, Program, ArrayCallee], Sequence[Node]],
) -> tuple[Any, ...]:
    """A call's results, read from arrays whose gradients the called op's `backward` takes."""
    memory, build, signature = caller.memory, caller.build, callee.signature
    rank = len(memory.shape(callee.spanning())) if moves_axis(program.spec) else 0
    if moves_axis(program.spec) and callee.row_places(rank) != [-1]:
        cause = f"the `backward` of {signature.name} can be called only along the last axis"
        raise BodyError(cause, "pass a generator that has that axis last")
    outer, op = callee.outer(), as_op(program, None)
    kept = {
        own.name: _held(
            memory, f"{signature.name}.{own.name}", rerouted(build, build.typed(result)), outer
        )
        for own, result in zip(signature.outputs, results, strict=True)
    }
    values = {name: memory.read(target) for name, target in kept.items()}
    start = len(memory.statements)
    seeds = {n: _held(memory, f"{n}.seed", v, outer) for n, v in values.items() if is_real(v)}
    del memory.statements[start:]  # They are filled when the call is undone.
    given = {grad_name(name): memory.read(target) for name, target in seeds.items()} | values
    # These have the types that the call gave them, which a signature may have derived.
    inputs = [
        own._replace(dtype=given[own.name].dtype.name) if own.name in given else own
        for own in op.spec.signature.inputs
    ]
    op = replace(op, spec=replace(op.spec, signature=op.spec.signature._replace(inputs=(*inputs,))))
    gradients: dict[str, Target] = {}
    found = run(caller, op, ArrayCallee(caller, op, {**callee.given, **given}))
    names = [own.name for own in signature.inputs if own.name in signature.grad]
    for name, value in zip(names, found, strict=True):
        if is_real(callee.values[name]):
            gradients[name] = _held(memory, f"{name}.gradient", value, outer)
    statements = tuple(memory.statements[start:])
    del memory.statements[start:]
    sources = {}
    for name, target in gradients.items():
        spread = memory.shaped(callee.values[name], memory.axes(target.sizes))
        sources[_held(memory, f"{signature.name}.{name}", spread, outer).array.name] = (
            target.array.name
        )
    pairs = {kept[name].array.name: target.array.name for name, target in seeds.items()}
    memory.commit(OwnBackward((), pairs, statements, sources))
    return tuple(values.values())
