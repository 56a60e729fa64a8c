"""Lowers one variant of a spec: by rows, as an indexed body, or not at all for a whole kernel."""

from __future__ import annotations

import contextlib
import copy
import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from opgen.dtypes import DTYPES, FLOAT32, DType
from opgen.errors import Problem, SpecError
from opgen.frontend.arguments import Arguments
from opgen.frontend.calls import axis_of, inline_op
from opgen.frontend.exact import ExactBuilder
from opgen.frontend.faults import TooLarge
from opgen.frontend.indexed.body import lower_indexed
from opgen.frontend.indexed.own_backward import as_op
from opgen.frontend.lower import Frame, Session
from opgen.frontend.program import Program
from opgen.frontend.requirements import Requires, required
from opgen.frontend.rows import Rows
from opgen.graph import indexed
from opgen.graph.check import check
from opgen.graph.demand import MAX_CONTEXTS, TooManyContexts, demands, needed_by
from opgen.graph.gradients.cutting import Cutter
from opgen.graph.indexed import Checked, IndexedFormula
from opgen.graph.nodes import Node
from opgen.graph.rewrite import fingerprint, rewrite
from opgen.graph.substitute import Substitution
from opgen.graph.versions import Formula, Version
from opgen.signature.model import Rule, Signature, grad_name
from opgen.signature.scope import Symbol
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
    graded: Mapping[str, str] = field(default_factory=dict)  # the dtype of each gradient
    signature: Signature | None = None  # of `formula`, if that is the op's own `backward`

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
        return *self.graded.items(), *self._computed(signature)

    def _computed(self, signature: Signature) -> tuple[Any, ...]:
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
    if isinstance(statement, indexed.OwnBackward):
        return tuple(map(_outline, statement.statements)), fingerprint(
            indexed.roots(statement.statements)
        )
    assert isinstance(statement, indexed.Write)
    return statement.array, statement.adds


def _without_checks(node: Node) -> Node | None:
    return node.args[0] if isinstance(node, Requires) else None


def _own_gradients(
    frame: Frame, lowered: Lowered, outputs: Mapping[str, Node], dtypes: Mapping[str, DType]
) -> dict[str, Node]:
    """What a `backward` without subscripts gives each element. A kernel's results are read."""
    spec, build, given = frame.program.spec, frame.build, dict[str, Any]()
    cutter = Cutter(build.graph, build.rows.element)
    for output in spec.signature.outputs:
        name, dtype = output.name, dtypes[output.name]
        if spec.kernel and output.shape:
            cause = f"{name} has a shape of its own, so `backward` needs subscripts"
            raise SpecError([Problem(spec.place("backward"), cause)])
        given[name] = build.graph.decode(outputs[name]) if outputs else cutter.load(name, dtype)
        if dtype.is_float:
            seed = cutter.load(grad_name(name), dtype)
            given[grad_name(name)] = cutter.by_row(seed) if output.per_row else seed
        else:
            given[grad_name(name)] = None
    names = [grad_name(part) for own in lowered.graded for part in spec.parts.get(own, (own,))]
    targets = frame.program.backward.targets  # type: ignore[union-attr]
    frame = replace(frame, text=spec.backward)
    return {
        name: frame.located(targets[name], functools.partial(build.typed, value))
        for name, value in zip(names, frame.gradients(given, names), strict=True)
    }


def _own_indexed(program: Program, lowered: Lowered, arguments: Arguments) -> Lowered:
    own = as_op(program, lowered.variant.special)
    signature, scope = own.spec.signature, copy.copy(lowered.variant.scope)
    more = signature.inputs[len(program.spec.signature.inputs) :]
    scope.update({declared.name: Symbol() for declared in more})
    for name in (*program.spec.signature.variables, *signature.derived):
        arguments.static(name)
    reading = Arguments(arguments.build, own.spec, scope)
    dtypes = {o.name: DTYPES.get(o.dtype) or scope[o.dtype] or FLOAT32 for o in signature.outputs}
    plain = replace(lowered, variant=Variant(None, scope))
    formula = _indexed(own, plain, reading, dtypes).formula
    arguments.read.update({n: v for n, v in reading.read.items() if n in lowered.variant.scope})
    return replace(lowered, formula=formula, signature=signature)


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
    body = program.backward if signature.whole_kernel else program.body(lowered.variant.special)
    assert body is not None
    session = Session(inline_op, build, signature, axis, may_index and not program.for_gradient)
    frame = Frame(session, program, arguments, body.text, callers=(signature.name,))
    outputs, rules = {} if signature.whole_kernel else frame.outputs(body, dtypes), list[Rule]()
    if program.for_gradient and program.backward:
        outputs = _own_gradients(frame, lowered, outputs, dtypes)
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
    if program.for_gradient:
        loaded = {name: arguments.static(name) for name in signature.grad}
        lowered = replace(lowered, graded={name: own for name, own in loaded.items() if own})
        if program.backward and (program.backward.is_indexed or signature.indexed):
            return _own_indexed(program, lowered, arguments)
    elif signature.whole_kernel:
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
