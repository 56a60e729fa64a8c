"""What is known of an op when it is tested: its signature and its `test:` block, never its body."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from opgen.signature.expression import ExpressionError, evaluate, mentions
from opgen.signature.model import Signature
from opgen.signature.resolve import Resolver
from opgen.signature.scope import Unknown
from opgen.spec.model import BackwardChecks, Bounds, Checks

UNBOUNDED: Bounds = (-math.inf, math.inf)
EMPTY: Bounds = (1, 0)


@dataclass(frozen=True, kw_only=True)
class Definition(Checks):
    signature: Signature
    # Of a backward op: the op whose cases it takes, and whose reference is differentiated.
    forward: "Definition | None" = None
    is_tame: bool = False  # whether floats are kept to the sizes at which gradients are judged
    # Of a backward op on a device: the relative error of one step, and of one addition in a sum.
    roundoffs: tuple[float, float] = (0, 0)

    @property
    def name(self) -> str:
        return self.signature.name

    @functools.cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.signature)

    def bounds(self, name: str, scope: Mapping[str, Any] | None = None) -> Bounds:
        """Without a call's scope, an end that is an expression is left open."""
        fixed = self.domain.get(name, UNBOUNDED)
        if scope is None or name not in self.ranges:
            return fixed
        low, high = self.ranges[name]
        absent = {size for size in self.signature.size_names if size not in scope}
        try:
            return (
                fixed[0] if absent & mentions(low) else evaluate(low, scope),
                fixed[1] if absent & mentions(high) else evaluate(high, scope),
            )
        except (ExpressionError, Unknown):  # such as a division by a size of 0
            return EMPTY


def _backward(signature: Signature, forward: Definition) -> Definition:
    own = forward.backward or BackwardChecks()
    forward = replace(forward, domain={**forward.domain, **own.domain}, is_tame=True)
    return Definition(
        own.reference or own.formula or forward.reference,
        own.examples,
        forward.domain,
        own.tolerances,
        peers={name: code for name, code in forward.peers.items() if name != "numpy"},
        ranges=forward.ranges,
        generate=forward.generate,
        backward=own,
        signature=signature,
        forward=forward,
    )


def define(signature: Signature, checks: Checks, conforming: bool = False) -> Definition:
    """`signature` must be the compiled one, which says which outputs have one value a row.

    `conforming` adds what the spec allows to other implementations only.
    """
    if signature.forward:
        return _backward(signature, define(signature.forward, checks, conforming))
    if conforming:
        checks = replace(checks, tolerances=checks.conform_tolerances + checks.tolerances)
    return Definition(**vars(checks), signature=signature)
