"""Marks the derivatives that functions and called ops give for themselves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from opgen.frontend.exact import ExactBuilder
from opgen.frontend.faults import BodyError
from opgen.frontend.values import describe, is_several
from opgen.graph.gradients.marks import Cotangent, OwnDerivative, Surrogate
from opgen.graph.nodes import Node


def is_real(value: Any) -> bool:
    """Whether it is a value that a gradient can pass through."""
    return isinstance(value, Node) and value.dtype.is_float


def rerouted(build: ExactBuilder, value: Any, other: Any = None) -> Any:
    """`value`, whose gradient goes to `other` and nowhere else."""
    if is_several(value):
        others = other if is_several(other) and len(other) == len(value) else [other] * len(value)
        return tuple(rerouted(build, *pair) for pair in zip(value, others, strict=True))
    others = [] if other is None else [build.typed(other)]
    if not (build.for_gradient and (is_real(value) or any(map(is_real, others)))):
        return value
    value = build.typed(value)
    args = value, *filter(is_real, others)
    return build.graph.add(Surrogate(value.dtype, args)) if is_real(value) else value


def with_own_derivative(
    build: ExactBuilder,
    name: str,
    results: Sequence[Any],
    arguments: Sequence[Any],
    gradients: Callable[[list[Any]], Any],
) -> list[Any]:
    """`gradients` takes one for each result, and gives one for each of the first arguments."""
    marked, zero = list(results), build.literal(0)
    for place, result in enumerate(results):
        if not is_real(result):
            continue
        cotangent = build.graph.add(Cotangent(result.dtype, (result,)))
        found = gradients([cotangent if n == place else zero for n in range(len(results))])
        found = found if is_several(found) else (found,)
        if len(found) > len(arguments):
            cause = f"{name}_backward gives {describe(found)}, for {len(arguments)} arguments"
            raise BodyError(cause, "return a gradient for each argument, or for the first ones")
        pairs = zip(arguments, found, strict=False)
        kept = [(own, build.typed(g)) for own, g in pairs if is_real(own) and g is not None]
        args = result, cotangent, *(own for own, _ in kept), *(g for _, g in kept)
        marked[place] = build.graph.add(OwnDerivative(result.dtype, args, name))
    return marked
