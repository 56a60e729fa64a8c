"""What is known of an op when it is tested: its signature and its `test:` block, never its body."""

import functools
import math
from dataclasses import dataclass, replace

from opgen.signature.model import Signature
from opgen.signature.resolve import Resolver
from opgen.spec.model import Bounds, Checks

UNBOUNDED: Bounds = (-math.inf, math.inf)


@dataclass(frozen=True, kw_only=True)
class Definition(Checks):
    signature: Signature

    @property
    def name(self) -> str:
        return self.signature.name

    @functools.cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.signature)

    def bounds(self, name: str) -> Bounds:
        return self.domain.get(name, UNBOUNDED)


def define(signature: Signature, checks: Checks, conforming: bool = False) -> Definition:
    """`signature` must be the compiled one, which says which outputs have one value a row.

    `conforming` adds what the spec allows to other implementations only.
    """
    if conforming:
        checks = replace(checks, tolerances=checks.conform_tolerances + checks.tolerances)
    return Definition(**vars(checks), signature=signature)
