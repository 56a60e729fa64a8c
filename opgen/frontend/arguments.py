"""An op's own names, as its body sees them."""

from __future__ import annotations

from typing import Any

from opgen.dtypes import BOOL, DTYPES, INT32
from opgen.frontend.faults import BodyError
from opgen.frontend.values import Axes, Builder, Member
from opgen.graph.nodes import Load, Node
from opgen.graph.pairs import Pair
from opgen.signature.integers import EXACT
from opgen.signature.model import Attr, Input
from opgen.signature.scope import Scope
from opgen.signature.statics import Statics, is_exact, variant_value
from opgen.spec.model import Spec


class Arguments:
    """It notes which build-time values were read."""

    def __init__(self, build: Builder, spec: Spec, scope: Scope) -> None:
        self.build, self.signature, self.parts, self.scope = (
            build,
            spec.signature,
            spec.parts,
            scope,
        )
        self.read: Statics = {}

    def static(self, name: str) -> str | None:
        self.read[name] = variant_value(self.signature, self.scope, name)
        return self.read[name]

    def __call__(self, name: str) -> Any:
        signature = self.signature
        for declared in signature.inputs:
            parts = self.parts.get(declared.name, (declared.name,))
            if name in parts:
                return self.input(declared, name, parts.index(name))
        for attr in signature.attrs:
            if attr.name == name:
                return self.attr(attr)
        if name in signature.size_names:
            return self.size(name)
        if name == "arch" or name in signature.variables or name in signature.derived:
            self.static(name)
            return self.scope[name]
        raise KeyError(name)

    def size(self, name: str) -> Any:
        """It is None when every input whose shape has it is."""
        sized = (i for i in self.signature.inputs if name in (i.shape or ()))
        is_given = any(not i.optional or self.static(i.name) for i in sized)
        return self.build.attr(name, is_float=False) if is_given else None

    def input(self, declared: Input, name: str, part: int) -> Node | Pair | None:
        loaded = self.static(declared.name)
        if loaded is None:
            return None
        dtype = DTYPES[loaded].compute

        def load(is_residue: bool) -> Node:
            if declared.per_call:
                return self.build.parameter(name, dtype, "residue" if is_residue else "refuse")
            subscripts = self.build.rows.subscripts(part)
            node = Load(dtype, subscripts, declared.name, DTYPES[loaded], is_residue)
            return self.build.graph.add(node, name + "_low" * is_residue)

        self.static(EXACT)
        is_pair = is_exact(self.signature, declared, self.scope)
        keeps_all = is_pair and self.signature.integers == "exact"
        return Pair(load(False), load(True)) if keeps_all else load(False)

    def attr(self, attr: Attr) -> Any:
        if attr.kind == "dtype":
            return self(attr.variable)
        value = self.static(attr.name)
        if value is None or (attr.kind == "enum" and not attr.dynamic):
            return value
        if attr.kind == "enum":
            return Member(self.build.parameter(attr.name, INT32, "member"), attr.choices)
        if attr.kind == "bool":
            return self.build.parameter(attr.name, BOOL)
        if attr.kind == "axes" and attr.name == self.signature.axis:
            return Axes(attr.name)
        if attr.kind in ("axes", "shape"):
            raise BodyError(f"{attr.name} is a list of integers, which a body cannot use")
        return self.build.attr(attr.name, is_float="float" in (attr.kind, value))
