"""Writes another op's body into the caller's."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any, NoReturn

from opgen.archs import DEFAULT_ARCH
from opgen.dtypes import FLOAT32, FLOAT64, DType, from_spelling
from opgen.errors import OpError
from opgen.frontend import builtins
from opgen.frontend.faults import BodyError
from opgen.frontend.lower import Frame
from opgen.frontend.program import OtherOp, Program
from opgen.frontend.syntax import checked
from opgen.frontend.values import Axes, Weak, describe, is_float
from opgen.signature import expression, promotion, rules
from opgen.signature.binding import Binding
from opgen.signature.model import Attr
from opgen.signature.scope import Operand, Symbol, Unknown, fill


def axis_of(value: Any) -> Any:
    """What is known of an axis at build time: a number, the caller's attr, or "all"."""
    if isinstance(value, tuple) and len(value) == 1:
        return axis_of(value[0])
    if isinstance(value, Weak | Axes):
        return Axes(value.attr) if value.attr else getattr(value, "literal", None)
    return "all" if value is None else value


def _program(caller: Program, op: OtherOp) -> Program:
    name, signature = op.spec.name, op.spec.signature
    if op.spec.cython or op.spec.kernel:
        raise BodyError(f"{name} has inline Cython, and cannot be inlined")
    if signature.updates:
        raise BodyError(f"{name} updates its inputs in place, and cannot be inlined")
    moves_attrs = any(attr.takes_over for attr in signature.attrs)
    if not signature.geometry.is_plain or moves_attrs or any(o.shape for o in signature.outputs):
        raise BodyError(f"{name} has shapes of its own, and cannot be inlined")
    return checked(caller.other(op.spec))


class _Callee(Binding):
    """The callee's names, both as its body sees them and as its signature's expressions do."""

    def __init__(self, caller: Frame, program: Program, given: Mapping[str, Any]) -> None:
        self.build, self.signature = caller.build, program.spec.signature
        signature, by_arch = self.signature, self.signature.dtypes
        self.values: dict[str, Any] = {i.name: given.get(i.name) for i in signature.inputs}
        self.scope = scope = rules.new_scope(signature)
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
        self.no_rows = self.other_rows(caller)
        self.bind_sizes()
        self.derive()
        for declared in self.given_inputs():
            dtype = rules.compute_dtype(signature, declared.dtype, scope)
            value = self.build.number(self.values[declared.name])
            self.values[declared.name] = self.build.passed(value, dtype)
        self.values |= {name: scope[name] for name in (*self.lists, *signature.derived, "arch")}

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

    def other_rows(self, caller: Frame) -> BodyError | None:
        """The error for any work along a row, unless the callee's rows are the caller's."""
        name, axis = self.signature.name, self.signature.axis
        own = axis_of(self.values[axis] if isinstance(axis, str) and axis != "all" else axis)
        if own is not None and own == caller.session.axis() and not caller.no_rows:
            return None
        hint = "give both the same `axis`, and no `block`"
        hint += f"; or did you mean reduce_{name}?" * (f"reduce_{name}" in builtins.SIGNATURES)
        return BodyError(f"{name} works along other rows than its caller does", hint)

    def bind_sizes(self) -> None:
        """The only size that a caller's values have is the length of their row."""
        signature = self.signature
        last = {declared.shape[-1] for declared in signature.inputs if declared.shape}
        for size in signature.size_names:
            if self.no_rows or signature.axis != -1 or size not in last:
                cause = f"{signature.name} has shapes of its own, and cannot be inlined"
                raise self.no_rows or BodyError(cause)
            self.values[size], self.scope[size] = (
                builtins.Builtins(self.build).count(),
                Symbol("int"),
            )

    def settled(self, source: str) -> bool | None:
        try:
            return bool(expression.evaluate(source, self.scope))
        except Unknown:
            return None


def _case(caller: Frame, program: Program, callee: _Callee, special: int | None) -> tuple[Any, ...]:
    signature = callee.signature
    if special is not None and signature.specials[special].dtypes:
        raise BodyError(f"{signature.name} changes its dtypes in this case, and cannot be inlined")
    callers = caller.entering(signature.name)
    frame = Frame(
        caller.session,
        program,
        callee.values.__getitem__,
        None,
        callers=callers,
        no_rows=callee.no_rows,
    )
    declared = {output.name: callee.scope[output.dtype] for output in signature.outputs_of(special)}
    if None in declared.values():
        raise BodyError(f"no argument gives {signature.name}'s output a dtype")
    stored = frame.outputs(program.body(special), declared)
    return tuple(caller.build.returned(frame.names[name], node) for name, node in stored.items())


def _means_the_same(program: Program, call: ast.Call) -> bool:
    """Whether a body can make this call of a signature's function."""
    name = ast.unparse(call.func)
    function = None if name in program.functions else program.find(name)
    if function is None or isinstance(function, OtherOp):
        return False
    return len(call.args) == len(function.signature.parameters)


def _condition(caller: Frame, program: Program, callee: _Callee, source: str) -> Any:
    """A special case that only the call settles becomes a choice between it and the rest."""
    tree = expression.parse(source)
    for node in ast.walk(tree):
        is_call = isinstance(node, ast.Call) and not _means_the_same(program, node)
        if is_call or isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
            raise BodyError(f"{program.spec.name} has a special case that cannot be inlined")
    names, callers = {**callee.values, "out": None}, caller.entering(program.spec.name)
    frame = Frame(
        caller.session, program, names.__getitem__, None, callers=callers, no_rows=callee.no_rows
    )
    return frame.condition(frame.value(tree))


def _chosen(caller: Frame, program: Program, callee: _Callee, first: int) -> Any:
    for position, special in list(enumerate(callee.signature.specials))[first:]:
        holds = callee.settled(special.when)
        condition = _condition(caller, program, callee, special.when) if holds is None else holds
        if condition is True:
            return _case(caller, program, callee, position)
        if condition is not False:
            own = _case(caller, program, callee, position)
            return caller.build.select(
                condition, own, _chosen(caller, program, callee, position + 1)
            )
    return _case(caller, program, callee, None)


def inline_op(caller: Frame, op: OtherOp, given: dict[str, Any]) -> Any:
    """The callee's result, or a tuple of them. Of its checks, only those settled now are made."""
    name = op.spec.name
    caller.entering(name)
    program = _program(caller.program, op)
    try:
        callee = _Callee(caller, program, given)
        for rule in callee.signature.rules:
            if callee.settled(rule.check) is False:
                known = {k: v for k, v in callee.scope.items() if not isinstance(v, Symbol)}
                raise BodyError(f"{name} refuses this: {fill(rule.error, known)}")
        results = _chosen(caller, program, callee, 0)
    except (Unknown, expression.ExpressionError):
        raise BodyError(f"the dtypes of {name} cannot be settled here") from None
    return results[0] if len(results) == 1 else results
