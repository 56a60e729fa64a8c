"""The arrays that a step of a backward op reads and writes."""

from __future__ import annotations

from opgen.graph import indexed
from opgen.graph.indexed import Array
from opgen.graph.nodes import Argument, Load, reachable
from opgen.graph.versions import BackwardStep, Formula
from opgen.signature.model import Input, Output, Signature


def _shape(array: Array) -> tuple[str, ...]:
    """Only the rank is ever read."""
    return ("...",) * array.leading + ("n",) * len(array.sizes)


def arrays_of(
    step: BackwardStep, backward: Signature
) -> tuple[tuple[Input, ...], tuple[Output, ...]]:
    formula, inputs = step.formula, dict[str, Input]()
    if isinstance(formula, Formula):
        nodes, per_row = reachable(formula.stores), formula.per_row
        inputs |= {n.array: Input(n.array, n.stored.name) for n in nodes if isinstance(n, Load)}
        outputs = [
            Output(s.array, s.dtype.name, per_row=s.array in per_row) for s in formula.stores
        ]
    else:
        nodes, outputs = reachable(indexed.roots(formula.statements)), []
        written = {name for own in formula.statements for name in indexed.written(own)}
        for name, array in formula.arrays.items():
            if name not in written:
                inputs[name] = Input(name, array.dtype.name, shape=_shape(array) or None)
            elif not array.is_temporary:
                outputs.append(Output(name, array.dtype.name, f"[{', '.join(_shape(array))}]"))
    read = {node.source for node in nodes if isinstance(node, Argument)}
    inputs |= {own.name: own for own in backward.inputs if own.per_call and own.name in read}
    return tuple(inputs.values()), tuple(outputs)
