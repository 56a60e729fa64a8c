"""An op's `backward`, where it has subscripts, as the indexed body of an op of its own."""

from __future__ import annotations

import ast
import copy
from dataclasses import replace

from opgen.errors import Problem, SpecError
from opgen.frontend.program import Program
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
