"""The steps of a backward op that has subscripts."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from opgen.dtypes import DTYPES, INT64
from opgen.frontend.backward.broadcasts import may_be_broadcast
from opgen.frontend.lowering import Lowered
from opgen.graph import indexed
from opgen.graph.check import check
from opgen.graph.gradients.arrays import Undoing
from opgen.graph.indexed import Array
from opgen.graph.nodes import Argument
from opgen.graph.versions import BackwardStep
from opgen.signature.expression import parse
from opgen.signature.model import Input, Signature
from opgen.spec.model import Spec

_POSITIVE = r"(\w+) (?:> \d|>= [1-9])\d*|(?:\d+ <|[1-9]\d* <=) (\w+)(?: <=? .+)?"


def _positive(signature: Signature) -> list[str]:
    """The attrs and sizes that a check keeps above 0."""
    found = []
    for rule in signature.rules:
        tree = parse(rule.check)
        is_conjunction = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
        for test in ast.iter_child_nodes(tree) if is_conjunction else [tree]:
            if match := re.fullmatch(_POSITIVE, ast.unparse(test)):
                found.append(match[1] or match[2])
    return found


def indexed_steps(spec: Spec, backward: Signature, lowered: Lowered) -> Iterator[BackwardStep]:
    formula, signature = lowered.formula, lowered.signature or spec.signature
    assert formula is not None
    inputs = [own for own in signature.inputs if own.name in lowered.graded]
    loose = [own for own in spec.signature.inputs if own.name in lowered.graded]
    shaped = spec.signature._replace(indexed=True)
    apart = {own.name for own in loose if may_be_broadcast(shaped, own)}
    groups = [([own for own in inputs if own.name not in apart], False)]
    groups += [([own], sums) for own in inputs if own.name in apart for sums in (False, True)]

    def array(own: Input) -> Array:
        sizes = [] if own.per_call else own.axes.sizes
        nodes = [
            formula.graph.constant(int(size), INT64)
            if size.isdigit()
            else formula.graph.add(Argument(INT64, (), size))
            for size in sizes
        ]
        leading = own.axes.leading and not own.per_call
        return Array(own.name, DTYPES[lowered.graded[own.name]], leading, tuple(nodes))

    for group, sums in groups:
        if not group:
            continue
        if spec.backward:
            undoing = Undoing(formula, (), ())
            for own in group:
                undoing.adopt(own.name, sums)
        else:
            seeds = [name for name in backward.grad_outputs if formula.arrays[name].dtype.is_float]
            undoing = Undoing(formula, [own.name for own in group], seeds, _positive(signature))
            undoing.undo()
            for own in group:
                undoing.write(own.name, array(own), sums)
        made = undoing.finished()
        check(indexed.roots(made.statements))
        made = replace(
            made,
            arrays={own.name: array(own) for own in group if not own.per_call} | dict(made.arrays),
        )
        yield BackwardStep(made, "rows" if sums else "")
