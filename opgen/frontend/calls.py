"""Writes another op's body into the caller's."""

from __future__ import annotations

import ast
import contextlib
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn

from opgen.archs import DEFAULT_ARCH
from opgen.dtypes import FLOAT32, FLOAT64, DType, from_spelling
from opgen.errors import OpError
from opgen.frontend import builtins
from opgen.frontend.derivatives import with_own_derivative
from opgen.frontend.faults import BodyError, NeedsArrays
from opgen.frontend.lower import DECLARE_SHAPES, Frame
from opgen.frontend.program import OtherOp, Program
from opgen.frontend.requirements import Requires, Translator, Unsayable, source_of
from opgen.frontend.syntax import checked
from opgen.frontend.values import Axes, Weak, describe, is_float, is_several, mapped
from opgen.graph.graph import Graph
from opgen.graph.nodes import Node
from opgen.signature import expression, promotion, rules
from opgen.signature.binding import Binding
from opgen.signature.model import Attr, Rule, grad_name
from opgen.signature.scope import Operand, Symbol, Unknown, fill


def axis_of(value: Any) -> Any:
    """What is known of an axis at build time: a number, the caller's attr, or "all"."""
    if isinstance(value, tuple) and len(value) == 1:
        return axis_of(value[0])
    if isinstance(value, Weak | Axes):
        return Axes(value.attr) if value.attr else getattr(value, "literal", None)
    return "all" if value is None else value


class Callee(Binding):
    """The callee's names, both as its body sees them and as its signature's expressions do."""

    def __init__(self, caller: Frame, program: Program, given: Mapping[str, Any]) -> None:
        self.build, self.signature = caller.build, program.spec.signature
        signature, by_arch = self.signature, self.signature.dtypes
        self.given, self.caller_signature = given, caller.session.signature
        self.no_rows: BodyError | None = None
        self.values: dict[str, Any] = {i.name: given.get(i.name) for i in signature.inputs}
        self.scope = scope = rules.new_scope(signature)
        self.translate = Translator(scope, self.caller_source)
        arch = DEFAULT_ARCH if DEFAULT_ARCH in by_arch else next(iter(by_arch))
        scope.update(arch=arch, out=None)
        scope.update({n: None if v is None else Symbol() for n, v in self.values.items()})
        for attr in signature.attrs:
            scope[attr.name] = self.known(attr, given.get(attr.name, caller.plain(attr.default)))
        on_any_arch = {
            variable: [*dict.fromkeys(name for own in by_arch.values() for name in own[variable])]
            for variable in signature.variables
        }
        self.accept(
            on_any_arch, "to_float" if signature.promote.get(arch) == "to_float" else "by_kind"
        )
        self.check_given()
        self.read_attrs()
        self.check_members()
        self.bind_variables()
        self.fill_defaults()
        for attr in signature.attrs:
            self.values.setdefault(attr.name, caller.plain(scope[attr.name]))
        self.bind_rows(caller)
        self.derive()
        for declared in self.given_inputs():
            dtype = rules.compute_dtype(signature, declared.dtype, scope)
            value = self.build.number(self.values[declared.name])
            self.values[declared.name] = self.build.passed(value, dtype)
        self.values |= {name: scope[name] for name in (*self.lists, *signature.derived, "arch")}
        for rule in signature.rules:
            if self.settled(rule.check) is False:
                known = {k: v for k, v in scope.items() if not isinstance(v, Symbol)}
                self.refuse(OpError, fill(rule.error, known))

    def refuse(self, kind: type[OpError], text: str, status: int = 0) -> NoReturn:
        raise BodyError(f"{self.signature.name} refuses this: {text}") from None

    def known(self, attr: Attr, value: Any) -> Any:
        """An attr as a caller would give it; or a Symbol, and then the body gets `value` itself."""
        if value is None:
            return None
        if attr.kind in ("axes", "shape"):
            self.values[attr.name] = value
            return Symbol()
        if isinstance(value, Weak) and value.literal is not None:
            return value.literal
        if isinstance(value, DType):
            return value.name
        if isinstance(value, bool | str):
            return (attr.kind == "dtype" and from_spelling(str(value))) or value
        if attr.kind in ("dtype", "enum"):
            wanted = "a dtype" if attr.kind == "dtype" else f"one of {', '.join(attr.choices)}"
            raise BodyError(f"{attr.name} must be {wanted}, got {describe(value)}")
        value = self.build.number(value)
        if attr.kind == "int" and is_float(value):
            raise BodyError(f"{attr.name} must be an integer, got {describe(value)}")
        if attr.kind == "float" and not is_float(value):
            value = self.build.weaken(self.build.convert(value, FLOAT64))
        self.values[attr.name] = value
        return Symbol("float" if is_float(value) else "int")

    def promoted(self, variable: str) -> DType | None:
        """A body's values are in compute types, so they may mix, and an attr's dtype overrules."""
        given = [self.values[i.name] for i in self.given_inputs() if i.dtype == variable]
        numbers = list(map(self.build.number, given))
        if not numbers or any(
            self.scope[attr.name] for attr in self.signature.attrs if attr.variable == variable
        ):
            return None
        operands = [
            Operand((), None, 0.0 if own.is_float else 0)
            if isinstance(own, Weak)
            else Operand((), own.dtype)
            for own in numbers
        ]
        alone = FLOAT64 if any(map(is_float, numbers)) else FLOAT32
        accepted = self.scope[f"accepted({variable})"]
        dtype = promotion.promote(self.rule, operands, accepted, alone)
        if dtype not in accepted:
            got = dtype or " with ".join(str(own.dtype) for own in operands if own.dtype)
            hint = f"it takes {', '.join(self.lists[variable])}"
            raise BodyError(f"{self.signature.name} does not take {got}", hint)
        return dtype

    def axis(self) -> Any:
        axis = self.signature.axis
        return axis_of(self.values[axis] if isinstance(axis, str) and axis != "all" else axis)

    def other_rows(self, caller: Frame) -> BodyError | None:
        """The error for any work along a row, unless the callee's rows are the caller's."""
        name, own = self.signature.name, self.axis()
        if own is not None and own == caller.session.axis() and not caller.no_rows:
            return None
        hint = "give both the same `axis`, and no `block`"
        hint += f"; or did you mean reduce_{name}?" * (f"reduce_{name}" in builtins.SIGNATURES)
        return NeedsArrays(f"{name} works along other rows than its caller does", hint)

    def bind_rows(self, caller: Frame) -> None:
        """The only size that a caller's values have is the length of their row."""
        signature, self.no_rows = self.signature, self.other_rows(caller)
        last = {declared.shape[-1] for declared in signature.inputs if declared.shape}
        for size in signature.size_names:
            if self.no_rows or signature.axis != -1 or size not in last:
                cause = f"{signature.name} takes whole arrays"
                raise self.no_rows or NeedsArrays(cause, DECLARE_SHAPES)
            self.values[size], self.scope[size] = (
                builtins.Builtins(self.build).count(),
                Symbol("int"),
            )

    def caller_source(self, name: str) -> str:
        """The outermost op's signature expression for an attr, a size or `count()` of this one."""
        is_attr = not any(declared.name == name for declared in self.signature.inputs)
        value = self.values.get(name) if is_attr else None
        if name == "count()" and not self.no_rows:
            value = self.build.rows.count
        if isinstance(value, Axes):
            return value.attr
        parts: Any = value if is_several(value) else (value,)
        if not all(isinstance(part, Weak | Node) for part in parts):
            raise Unsayable
        sources = [source_of(self.build.typed(part), self.caller_signature) for part in parts]
        return f"[{', '.join(sources)}]" if is_several(value) else sources[0]

    def unsettled(self, source: str) -> Node | None:
        """A condition as a value that the planner works out, if it can."""
        return None

    def settled(self, source: str) -> bool | None:
        try:
            return bool(expression.evaluate(source, self.scope))
        except Unknown:
            return None


def _frame(caller: Frame, program: Program, callee: Callee) -> Frame:
    callers, look_up = caller.entering(callee.signature.name), callee.values.__getitem__
    return Frame(caller.session, program, look_up, None, callers=callers, no_rows=callee.no_rows)


def with_backward(
    caller: Frame, program: Program, callee: Callee, results: Sequence[Any]
) -> tuple[Any, ...]:
    """A call's results, marked with the op's `backward`, which has no subscripts."""
    signature, parts = callee.signature, program.spec.parts
    names = [part for name in signature.grad for part in parts.get(name, (name,))]
    names = [name for name in names if callee.values[name] is not None]
    outputs = {own.name: result for own, result in zip(signature.outputs, results, strict=True)}

    def gradients(given: list[Any]) -> Any:
        seeds = dict(zip(map(grad_name, outputs), given, strict=True))
        frame = _frame(caller, program, callee)
        return tuple(frame.gradients(outputs | seeds, [*map(grad_name, names)]))

    arguments = [callee.values[name] for name in names]
    return tuple(with_own_derivative(caller.build, signature.name, results, arguments, gradients))


def _case(caller: Frame, program: Program, callee: Callee, special: int | None) -> tuple[Any, ...]:
    signature, frame = callee.signature, _frame(caller, program, callee)
    declared = {output.name: callee.scope[output.dtype] for output in signature.outputs_of(special)}
    if None in declared.values():
        raise BodyError(f"no argument gives {signature.name}'s output a dtype")
    stored = frame.outputs(program.body(special), declared)
    results = [caller.build.returned(frame.names[name], node) for name, node in stored.items()]
    own = program.backward if caller.build.for_gradient else None
    if own and own.is_indexed and not caller.session.signature.indexed:
        raise BodyError(f"the `backward` of {signature.name} takes whole arrays", DECLARE_SHAPES)
    if own and not own.is_indexed:
        return with_backward(caller, program, callee, results)
    return tuple(results)


def _means_the_same(program: Program, call: ast.Call) -> bool:
    """Whether a body can make this call of a signature's function."""
    name = ast.unparse(call.func)
    function = None if name in program.functions else program.find(name)
    if function is None or isinstance(function, OtherOp):
        return False
    return len(call.args) == len(function.signature.parameters)


def _condition(caller: Frame, program: Program, callee: Callee, source: str) -> Any:
    """A special case that only the call settles becomes a choice between it and the rest."""
    tree = expression.parse(source)
    for node in ast.walk(tree):
        is_call = isinstance(node, ast.Call) and not _means_the_same(program, node)
        if is_call or isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
            if found := callee.unsettled(source):
                return found
            cause = f"{program.spec.name} has a special case that cannot be inlined"
            raise NeedsArrays(cause, DECLARE_SHAPES)
    names, callers = {**callee.values, "out": None}, caller.entering(program.spec.name)
    frame = Frame(
        caller.session, program, names.__getitem__, None, callers=callers, no_rows=callee.no_rows
    )
    return frame.condition(frame.value(tree))


def cases(caller: Frame, program: Program, callee: Callee) -> Iterator[tuple[int | None, Any]]:
    """Each case that can be the first to match, with its condition. The last one's is True."""
    signature = callee.signature
    for position, special in enumerate(signature.specials):
        holds = callee.settled(special.when)
        condition = _condition(caller, program, callee, special.when) if holds is None else holds
        if condition is not False and (special.dtypes or (special.outputs and program.is_indexed)):
            raise BodyError(
                f"{signature.name} changes its dtypes in this case, and cannot be inlined"
            )
        if condition is not False:
            yield position, condition
        if condition is True:
            return
    yield None, True


def by_case(caller: Frame, program: Program, callee: Callee) -> tuple[Any, ...]:
    """The results of a row body."""
    found = [
        (when, _case(caller, program, callee, n)) for n, when in cases(caller, program, callee)
    ]
    results = found.pop()[1]
    for condition, own in reversed(found):
        results = caller.build.select(condition, own, results)
    return results


def with_checks(callee: Callee, results: tuple[Any, ...]) -> tuple[Any, ...]:
    """A check that depends on an element, or on a shape that is not known, is not made."""
    for rule in callee.signature.rules:
        with contextlib.suppress(Unsayable):
            if callee.settled(rule.check) is None:
                own = callee.translate.rule(callee.signature.name, rule)
                results = mapped(results, functools.partial(_requiring, callee.build.graph, own))
    return results


def _requiring(graph: Graph, rule: Rule, node: Node) -> Node:
    return graph.add(Requires(node.dtype, (node,), *rule))


@contextlib.contextmanager
def entering(caller: Frame, op: OtherOp) -> Iterator[Program]:
    caller.entering(op.spec.name)
    try:
        yield checked(caller.program.other(op.spec))
    except (Unknown, Unsayable, expression.ExpressionError):
        raise BodyError(f"the dtypes and sizes of {op.spec.name} cannot be settled here") from None


def inline_op(caller: Frame, op: OtherOp, given: dict[str, Any]) -> Any:
    """In a row body: the callee's result, or a tuple of them."""
    name, signature = op.spec.name, op.spec.signature
    with entering(caller, op) as program:
        if any(attr.takes_over for attr in signature.attrs):
            raise BodyError(f"{name} moves its arguments about, and cannot be inlined")
        has_shapes = not signature.geometry.is_plain or any(o.shape for o in signature.outputs)
        if has_shapes or signature.whole_kernel or signature.updates or program.is_indexed:
            raise NeedsArrays(f"{name} takes whole arrays", DECLARE_SHAPES)
        callee = Callee(caller, program, given)
        results = with_checks(callee, by_case(caller, program, callee))
    return results[0] if len(results) == 1 else results
