"""Makes the steps of an op's backward op, for each variant of the op that has floats."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import replace

from opgen.errors import Problem, SpecError
from opgen.frontend.analysis import choices, lower_all
from opgen.frontend.backward.by_rows import RowSteps
from opgen.frontend.backward.by_subscripts import indexed_steps
from opgen.frontend.faults import TooLarge
from opgen.frontend.indexed.own_backward import moves_axis
from opgen.frontend.lowering import Lowered
from opgen.frontend.program import Program, parse_program
from opgen.frontend.syntax import check_syntax
from opgen.graph.demand import MAX_CONTEXTS, TooManyContexts
from opgen.graph.gradients.marks import NoDerivative
from opgen.graph.nodes import HelperCall
from opgen.graph.versions import Analysis, Backward, Version
from opgen.signature.backward import backward_signature
from opgen.signature.model import Signature
from opgen.spec import limits
from opgen.spec.model import Spec
from opgen.spec.source import place_of


def _refusal(program: Program, special: int | None, error: NoDerivative) -> Problem:
    """At the call or the name that it is about, if the body has that."""
    node, place = error.node, program.spec.place("grad")
    word = node.function if isinstance(node, HelperCall) else node and node.name
    if program.spec.body and word:
        body = program.body(special)
        names = (own for line in body.statements for own in ast.walk(line))
        found = [own for own in names if isinstance(own, ast.Name) and own.id == word]
        place = place_of(body.text, found[0]) if found else place
    return Problem(place, error.cause, error.hint)


def _version(program: Program, backward: Signature, lowered: Lowered) -> Version:
    spec = program.spec
    lowered.rows.graph.is_limited = False  # type: ignore[attr-defined]
    try:
        if lowered.formula:
            steps = list(indexed_steps(spec, backward, lowered))
        else:
            steps = RowSteps(spec, backward, lowered).steps()
    except NoDerivative as error:
        raise SpecError([_refusal(program, lowered.variant.special, error)]) from None
    except (TooLarge, TooManyContexts) as error:
        cause = str(error) or f"a subscript is used under more than {MAX_CONTEXTS} conditions"
        raise SpecError([Problem(spec.place("grad"), cause)]) from None
    is_moved = bool(lowered.formula) and moves_axis(spec)
    return Version(lowered.variant, lowered.statics, Backward(tuple(steps), is_moved))


def analyse_backward(forward: Analysis, library: Mapping[str, Spec]) -> Analysis:
    """Checks that an op with `grad` has a derivative."""
    spec, backward = forward.spec, backward_signature(forward.signature)
    assert backward.forward is not None
    if not (backward.grad_outputs and backward.dtypes):
        raise SpecError(
            [Problem(spec.place("grad"), "no output is a float, so nothing has a gradient")]
        )
    if spec.kernel and not spec.backward:
        cause = "`kernel` is inline Cython, which has no derivative"
        hint = "add `backward`, a body that assigns " + ", ".join(o.name for o in backward.outputs)
        raise SpecError([Problem(spec.place("grad"), cause, hint)])
    if len(backward.inputs) > limits.MAX_INPUTS:
        cause = f"with its grad_ arguments, the backward op has over {limits.MAX_INPUTS} inputs"
        raise SpecError([Problem(spec.place("grad"), cause)])
    program = parse_program(replace(spec, signature=backward.forward), library)
    program.for_gradient = True
    check_syntax(program)
    kernels, served = lower_all(program)
    versions = tuple(_version(program, backward, lowered) for lowered in kernels)
    callees = sorted((other.spec for other in program.others.values()), key=lambda own: own.name)
    return Analysis(spec, backward, versions, choices(backward.forward, served), tuple(callees))
