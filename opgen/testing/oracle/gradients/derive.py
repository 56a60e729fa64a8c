"""The gradients that a forward reference implies."""

import ast
import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import Array
from opgen.signature.domain import Shape
from opgen.testing.oracle import precise
from opgen.testing.oracle.gradients import differences
from opgen.testing.oracle.gradients.functions import tracing
from opgen.testing.oracle.gradients.tape import Arithmetic, Estimate, SlopeTape
from opgen.testing.oracle.gradients.traced import Tracked, lifted


class Snippet(NamedTuple):
    """Some Python, and what it reads and assigns."""

    run: Callable[[dict[str, Any]], object]
    variables: Mapping[str, Any]
    floats: tuple[str, ...]  # the inputs that hold floats
    outputs: Mapping[str, Shape]
    is_map: bool  # whether each result follows from that place of the inputs alone

    def fresh(self) -> dict[str, Any]:
        return {k: v.copy() if isinstance(v, np.ndarray) else v for k, v in self.variables.items()}


@functools.cache
def without_measures(source: str, outputs: tuple[str, ...]) -> str:
    """Up to the last statement that may bear on an output. The rest is for tolerances."""
    for statement in reversed(ast.parse(source).body):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement]
        if not all(isinstance(own, ast.Name) and own.id not in outputs for own in targets):
            return "\n".join(source.split("\n")[: statement.end_lineno])
    return source


def _fitted(array: Array, shape: Shape) -> Array:
    return array.reshape(shape) if array.size == np.prod(shape) else np.broadcast_to(array, shape)


class _Trace(NamedTuple):
    tape: SlopeTape
    inputs: list[Array]
    outputs: list[Tracked]

    def gradients(self, seeds: list[Estimate], among: list[Any]) -> list[Estimate]:
        """`among` selects the elements of each output that count."""
        chosen = [
            (output.places[own], Estimate(seed.value[own], seed.error[own]))
            for output, seed, own in zip(self.outputs, seeds, among, strict=True)
        ]
        return self.tape.gradients(chosen, self.inputs)


def _trace(formula: Snippet, wanted: list[str], tape: SlopeTape) -> _Trace:
    variables = tracing(formula.fresh(), tape)
    places = {name: tape.add(variables[name], 0, name in wanted) for name in formula.floats}
    variables.update({name: Tracked(tape, own.copy()) for name, own in places.items()})
    formula.run(variables)
    outputs = [
        Tracked(tape, _fitted(lifted(tape, variables[name]).places, shape))
        for name, shape in formula.outputs.items()
    ]
    return _Trace(tape, [places[name] for name in wanted], outputs)


def _in_range(seeds: list[Estimate], results: list[Array], largest: float) -> list[Estimate]:
    """A result that a kernel cannot hold has no gradient to speak of."""
    return [
        Estimate(seed.value, np.where(np.abs(result) <= largest, seed.error, np.inf))
        for seed, result in zip(seeds, results, strict=True)
    ]


def _by_tape(
    formula: Snippet, wanted: list[str], seeds: list[Estimate], arithmetic: Arithmetic
) -> list[Estimate]:
    """Where a comparison is a tie, the slope of the other arm passes too, if the arms meet."""
    first = _trace(formula, wanted, SlopeTape(arithmetic))
    seeds = _in_range(seeds, [own.values for own in first.outputs], arithmetic.compute.largest)
    found = first.gradients(seeds, [...] * len(seeds))
    for output in first.outputs:
        # The reference gives inf or NaN outright, and does not show which inputs led to it.
        is_lost = ~np.isfinite(output.values) & ~first.tape.varies[output.places]
        for own in found * bool(is_lost.any()):
            own.error[is_lost if formula.is_map and own.error.shape == is_lost.shape else ...] = (
                np.inf
            )
    for lean in (1, -1)[: 2 * first.tape.has_ties]:
        other = _trace(formula, wanted, SlopeTape(arithmetic, lean))
        meet = [
            np.abs(a.values - b.values) <= first.tape.reach(a.errors + b.errors)
            for a, b in zip(first.outputs, other.outputs, strict=True)
        ]
        sides = zip(found, first.gradients(seeds, meet), other.gradients(seeds, meet), strict=True)
        for position, (own, here, there) in enumerate(sides):
            gap = np.abs(there.value - here.value)
            error = np.maximum(own.error, np.where(gap == 0, 0, gap + there.error))
            found[position] = Estimate(own.value, error)
    return found


def _plain_results(formula: Snippet, changes: Mapping[str, Any]) -> list[Array]:
    variables = formula.fresh() | dict(changes)
    formula.run(variables)
    return [
        _fitted(precise.as_floats(variables[name]).astype(np.longdouble), shape)
        for name, shape in formula.outputs.items()
    ]


def _smooth(formula: Snippet) -> differences.Function:
    """Roundings are left out, and what `stop_gradient` gave in the first run stays."""
    stopped: list[Any] = []

    def run(inputs: Mapping[str, Array]) -> list[Array]:
        earlier = iter(list(stopped))

        def stop_gradient(value: Any) -> Any:
            if (kept := next(earlier, None)) is None:
                stopped.append(kept := np.array(value))
            return kept

        helpers = dict.fromkeys(("rounded", "round_to", "decode"), lambda value, *_, **__: value)
        copies = {name: array.copy() for name, array in inputs.items()}
        return _plain_results(formula, {**helpers, "stop_gradient": stop_gradient, **copies})

    return run


def gradients(
    formula: Snippet,
    wanted: list[str],
    seeds: list[Estimate],
    arithmetic: Arithmetic,
) -> list[Estimate]:
    """Those of the `wanted` inputs, given one for each output."""
    try:
        return _by_tape(formula, wanted, seeds, arithmetic)
    except Exception:  # A fault of the formula's own is raised again below.
        smooth = _smooth(formula)
    inputs = {name: formula.variables[name].astype(np.longdouble) for name in formula.floats}
    seeds = _in_range(seeds, smooth(inputs), arithmetic.compute.largest)
    return [
        differences.by_differences(smooth, inputs, name, seeds, arithmetic, formula.is_map)
        for name in wanted
    ]


def evaluated(formula: Snippet, arithmetic: Arithmetic) -> list[Estimate]:
    """The outputs themselves, where a formula gives the gradients outright."""
    try:
        trace = _trace(formula, [], SlopeTape(arithmetic))
        found = [Estimate(own.values, trace.tape.reach(own.errors)) for own in trace.outputs]
    except Exception:
        found = [
            Estimate(own, 8 * arithmetic.unit * abs(own)) for own in _plain_results(formula, {})
        ]
    return [Estimate(value, error + 2 * arithmetic.unit * np.abs(value)) for value, error in found]
