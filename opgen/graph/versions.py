"""What the front end hands to a target: an op's signature, and a graph for each of its variants."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from opgen.graph.graph import Graph
from opgen.graph.indexed import IndexedFormula
from opgen.graph.nodes import Index, Node, Store
from opgen.signature.integers import EXACT
from opgen.signature.model import Signature
from opgen.signature.statics import Choice, Statics, Variant, is_exact, static_names
from opgen.signature.steps import Sums
from opgen.spec.model import Spec


@dataclass(frozen=True)
class Formula:
    """The outputs of a body that works along rows."""

    graph: Graph
    stores: tuple[Store, ...]
    element: Index  # the innermost index, which reductions run over
    position: Node  # the subscript of that element along the op's axis
    length: Node  # of that axis

    @property
    def per_row(self) -> list[str]:
        return [store.array for store in self.stores if self.element not in store.varies]


@dataclass(frozen=True)
class BackwardStep:
    """A part of a backward op that is an op by itself."""

    formula: Formula | IndexedFormula
    sums: Sums = ""
    is_reversed: bool = False  # whether it sees each row from its end


@dataclass(frozen=True)
class Backward:
    """A call runs those that it needs, in this order."""

    steps: tuple[BackwardStep, ...]
    moves_axis: bool = False  # whether they see the op's axis as the last


@dataclass(frozen=True)
class Version:
    """What an op computes for some of its variants, described by the first of them."""

    variant: Variant
    statics: Statics  # the build-time values on which it depends
    formula: Formula | IndexedFormula | Backward | None  # None where the spec gives a whole kernel


@dataclass(frozen=True)
class Analysis:
    spec: Spec
    signature: Signature  # the spec's, with what the bodies show
    versions: tuple[Version, ...]
    cases: Mapping[int | None, Choice]  # which version serves a call, by special case
    callees: tuple[Spec, ...]  # the ops that it calls or imports from

    def telling(self, version: Version) -> Statics:
        """The build-time values that a version was made for, less those that others imply."""
        signature = self.signature.forward or self.signature
        statics, scope = version.statics, version.variant.scope
        implied = {
            a.name for a in signature.attrs if statics.get(a.name) == "given" and not a.optional
        }
        for declared in signature.inputs:
            if statics.get(declared.name) and is_exact(signature, declared, scope):
                statics = statics | {declared.name: "exact"}
            elif statics.get(declared.name, "") == statics.get(declared.dtype, declared.dtype):
                implied.add(declared.name)
        names = [name for name in static_names(signature) if name not in (*implied, EXACT)]
        return {name: statics[name] for name in names if name in statics}

    def title(self, version: Version) -> str:
        words = [f"{name} = {value}" for name, value in self.telling(version).items()]
        special = version.variant.special
        specials = (self.signature.forward or self.signature).specials
        when = [] if special is None else [f"when {specials[special].when}"]
        return "; ".join(filter(None, [", ".join(words), *when])) or "every call"
