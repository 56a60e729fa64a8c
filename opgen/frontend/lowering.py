"""Lowers one variant of a spec: by rows, as an indexed body, or not at all for a whole kernel."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from opgen.dtypes import DTYPES, DType
from opgen.errors import Problem, SpecError
from opgen.frontend.arguments import Arguments
from opgen.frontend.calls import axis_of, inline_op
from opgen.frontend.exact import ExactBuilder
from opgen.frontend.faults import TooLarge
from opgen.frontend.indexed.body import lower_indexed
from opgen.frontend.lower import Frame, Session
from opgen.frontend.program import Program
from opgen.frontend.requirements import Requires, required
from opgen.frontend.rows import Rows
from opgen.graph import indexed
from opgen.graph.check import check
from opgen.graph.demand import MAX_CONTEXTS, TooManyContexts, demands, needed_by
from opgen.graph.indexed import Checked, IndexedFormula
from opgen.graph.nodes import Node
from opgen.graph.rewrite import fingerprint, rewrite
from opgen.graph.substitute import Substitution
from opgen.graph.versions import Formula, Version
from opgen.signature.model import Rule, Signature
from opgen.signature.statics import Statics, Variant, static_names


@dataclass(frozen=True)
class Lowered:
    """A version, before it is known which outputs have one value for each row."""

    variant: Variant
    statics: Statics
    rows: Rows
    outputs: Mapping[str, Node] = field(default_factory=dict)  # of a row body
    formula: IndexedFormula | None = None
    rules: tuple[Rule, ...] = ()  # the checks of the ops that it calls

    def version(self, signature: Signature) -> Version:
        if not self.outputs:
            check(indexed.roots(self.formula.statements) if self.formula else ())
            return Version(self.variant, self.statics, self.formula)
        rows = self.rows
        stores = tuple(
            rows.store(o.name, self.outputs[o.name], o.per_row) for o in signature.outputs
        )
        check(stores)
        formula = Formula(rows.graph, stores, rows.element, rows.position, rows.length)
        return Version(self.variant, self.statics, formula)

    def structure(self, signature: Signature) -> tuple[Any, ...]:
        """A key that is equal for versions that compute the same."""
        if self.formula:
            statements = self.formula.statements
            arrays = [(own.name, own.dtype, own.leading) for own in self.formula.arrays.values()]
            nodes = [
                *indexed.roots(statements),
                *(s for a in self.formula.arrays.values() for s in a.sizes),
            ]
            return *arrays, *map(_outline, statements), fingerprint(nodes), self.rules
        if self.outputs:
            return fingerprint(list(self.outputs.values())), self.rules
        declared = signature.outputs_of(self.variant.special)
        return *self.statics.items(), *(self.variant.scope[o.dtype] for o in declared)


def _outline(statement: indexed.Statement) -> tuple[Any, ...]:
    """All of a statement but its values."""
    if isinstance(statement, indexed.For | indexed.When):
        return type(statement), *map(_outline, statement.body)
    if isinstance(statement, indexed.KernelCall):
        return statement.spec.path, *statement.statics.items()
    assert isinstance(statement, indexed.Write)
    return statement.array, statement.adds


def _without_checks(node: Node) -> Node | None:
    return node.args[0] if isinstance(node, Requires) else None


def _by_rows(
    program: Program, lowered: Lowered, arguments: Arguments, dtypes: dict[str, DType]
) -> Lowered:
    signature, build = program.spec.signature, arguments.build
    assert isinstance(build, ExactBuilder)

    def axis() -> Any:
        is_attr = isinstance(signature.axis, str) and signature.axis != "all"
        own = axis_of(arguments(str(signature.axis)) if is_attr else signature.axis)
        return None if signature.geometry.pitch else own

    has_axes = any(own.axes and own.axes.sizes and not own.per_call for own in signature.inputs)
    may_index = has_axes and signature.geometry.is_plain and signature.axis in ("all", -1)
    body = program.body(lowered.variant.special)
    session = Session(inline_op, build, signature, axis, may_index)
    frame = Frame(session, program, arguments, body.text, callers=(signature.name,))
    outputs, rules = frame.outputs(body, dtypes), list[Rule]()
    if any(isinstance(node, Requires) for node in build.graph.nodes.values()):
        build.graph.is_limited = False
        with contextlib.suppress(TooManyContexts):
            rules = required(build.graph, [(own, ()) for own in outputs.values()], signature)
        plain = rewrite(build.graph, list(outputs.values()), lambda _, node: _without_checks(node))
        outputs = dict(zip(outputs, plain, strict=True))
    return replace(lowered, outputs=outputs, rules=tuple(rules))


def _indexed(
    program: Program, lowered: Lowered, arguments: Arguments, dtypes: dict[str, DType]
) -> Lowered:
    formula, rules = lower_indexed(program, lowered.variant.special, arguments, dtypes)
    graph = arguments.build.graph
    graph.is_limited = False
    try:
        rules += required(graph, needed_by(graph, formula.statements), program.spec.signature)
        statements = Substitution(graph, _without_checks).statements(formula.statements)
        demands(graph, needed_by(graph, statements), lambda node: isinstance(node, Checked))
    except TooManyContexts:
        raise TooLarge(f"a subscript is used under more than {MAX_CONTEXTS} conditions") from None
    formula = replace(formula, statements=statements)
    return replace(lowered, formula=formula, rules=tuple(dict.fromkeys(rules)))


def lower(program: Program, variant: Variant, build: ExactBuilder) -> Lowered:
    signature = program.spec.signature
    arguments = Arguments(build, program.spec, variant.scope)
    lowered = Lowered(variant, arguments.read, build.rows)
    declared = signature.outputs_of(variant.special)
    dtypes = {o.name: DTYPES.get(o.dtype) or arguments(o.dtype) for o in declared}
    if signature.whole_kernel:
        for name in static_names(signature)[:-2]:
            arguments.static(name)
        return lowered
    if None in dtypes.values():
        cause = "no argument gives this case's outputs a dtype in some calls"
        raise SpecError([Problem(program.spec.specials[variant.special or 0].when.place, cause)])
    try:
        return (_indexed if signature.indexed else _by_rows)(program, lowered, arguments, dtypes)
    except RecursionError:
        raise TooLarge("with its calls written out, the body is nested too deeply") from None
