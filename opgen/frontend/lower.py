"""Turns a body into typed nodes, for one choice of dtypes, enums and optional arguments."""

from __future__ import annotations

import ast
import contextlib
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from opgen import dtypes
from opgen.dtypes import DType
from opgen.errors import Problem, SpecError
from opgen.frontend import builtins
from opgen.frontend.derivatives import with_own_derivative
from opgen.frontend.exact import ExactBuilder
from opgen.frontend.faults import BodyError, NeedsArrays
from opgen.frontend.program import (
    Builtin,
    Define,
    DTypeCall,
    Function,
    Helper,
    OtherOp,
    ParsedBody,
    Program,
    assigned,
)
from opgen.frontend.syntax import BINARY, checked, members, own_names
from opgen.frontend.values import IS_NONE, Member, Weak, describe, is_several
from opgen.graph.nodes import HelperCall, Node
from opgen.signature.model import Signature
from opgen.signature.scope import constant_named
from opgen.spec import limits
from opgen.spec.model import Text
from opgen.spec.source import place_of

DECLARE_SHAPES = "declare the shapes of the inputs and outputs, as in `x: T[..., n]`"
_TESTS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}


# Stands for a name whose assignment failed. Its uses fail too, with no problem of their own.
_FAILED = object()


def _not_passed(define: Define, name: str) -> NoReturn:
    """An imported function sees its arguments and constants, and none of its op's names."""
    assert define.owner is not None
    if name in own_names(define.owner.spec.signature):
        cause = f"{define.tree.name} reads {name} of {define.owner.spec.name}"
        raise BodyError(f"{cause}, so it cannot be imported", "make that one of its parameters")
    raise KeyError(name)


@dataclass
class Session:
    """What all the code that goes into one kernel shares."""

    inline: Callable[[Frame, OtherOp, dict[str, Any]], Any]
    build: ExactBuilder
    signature: Signature  # of the outermost op
    axis: Callable[[], Any]  # what a row of the outermost op is; see calls.axis_of
    may_index: bool = False  # whether `NeedsArrays` will be caught, so that it is no fault yet


@dataclass(frozen=True)
class Frame:
    """One body or function call being lowered."""

    session: Session
    program: Program
    arguments: Callable[[str], Any]  # the op's own names; raises KeyError for others
    text: Text | None  # None where faults belong to the caller's line
    names: dict[str, Any] = field(default_factory=dict)
    callers: tuple[str, ...] = ()
    in_prelude: bool = False
    no_rows: BodyError | None = None  # inside an op whose rows are not the caller's

    @property
    def build(self) -> ExactBuilder:
        return self.session.build

    def entering(self, name: str) -> tuple[str, ...]:
        if name in self.callers:
            cycle = [*self.callers[self.callers.index(name) :], name]
            hint = "calls are written out, so none can recur; use reduce() or scan()"
            raise BodyError(f"{name} calls itself: {' -> '.join(cycle)}", hint)
        if len(self.callers) >= limits.MAX_CALL_DEPTH:
            raise BodyError(f"calls are nested more than {limits.MAX_CALL_DEPTH} deep")
        return (*self.callers, name)

    def run(self, statements: Iterable[ast.stmt]) -> None:
        """Runs assignments, and reports the faults of them all."""
        problems: list[Problem] = []
        failed = False
        for statement in statements:
            try:
                if statement in self.program.faulty:
                    raise SpecError(())
                self.located(statement, functools.partial(self.assign, statement))
            except SpecError as error:
                failed = True
                problems += error.problems
                self.names.update(dict.fromkeys(self.left_unset(statement), _FAILED))
                if len(problems) >= limits.MAX_PROBLEMS:
                    break
        if failed:
            raise SpecError(problems)

    def left_unset(self, statement: ast.stmt) -> Iterable[str]:
        """The names that a statement which fails should have given a value."""
        return assigned([statement])

    def located(self, node: ast.AST, action: Callable[[], Any]) -> Any:
        try:
            return action()
        except BodyError as error:
            if self.text is None or (isinstance(error, NeedsArrays) and self.session.may_index):
                raise
            cause, hint = error.cause, error.hint
            if cause == IS_NONE and (absent := self.first_none(node)):
                cause, node = f"{absent.id} is None in some calls", absent
                hint = f"ask first: `a if {absent.id} is None else b`"
            raise SpecError([Problem(place_of(self.text, node), cause, hint)]) from None

    def first_none(self, node: ast.AST) -> ast.Name | None:
        """The operand or argument of `node` that is a name for None."""
        for child in ast.iter_child_nodes(node):
            is_value = child is not getattr(node, "func", None)
            with contextlib.suppress(KeyError):
                if isinstance(child, ast.Name) and is_value and self.lookup(child.id) is None:
                    return child
        return None

    def assign(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.AugAssign):
            operands = self.value(statement.target), self.value(statement.value)
            self.bind(statement.target, self.build.apply(BINARY[type(statement.op)], *operands))
        elif isinstance(statement, ast.Assign):
            value = self.value(statement.value)
            for target in statement.targets:
                self.bind(target, value)
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            self.value(statement.value)

    def bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Tuple):
            if not is_several(value) or len(value) != len(target.elts):
                raise BodyError(f"{len(target.elts)} names are assigned {describe(value)}")
            for name, item in zip(target.elts, value, strict=True):
                self.bind(name, item)
            return
        if not isinstance(target, ast.Name):
            raise NeedsArrays("only an indexed body has subscripts and generators", DECLARE_SHAPES)
        self.names[target.id] = self.build.named(value, target.id)

    def value(self, node: ast.expr) -> Any:
        self.build.graph.step()
        return self.located(node, functools.partial(getattr(self, f"_{type(node).__name__}"), node))

    def plain(self, value: Any) -> Any:
        """A Python value as the body sees it."""
        return self.build.literal(value) if type(value) in (int, float) else value

    def lookup(self, name: str) -> Any:
        if name in self.names:
            if self.names[name] is _FAILED:
                raise SpecError(())
            return self.names[name]
        signature = self.program.spec.signature
        if self.in_prelude:
            return self.plain(constant_named(name, (), ()))
        try:
            return self.arguments(name)
        except KeyError:
            archs = signature.known_archs
            return self.plain(constant_named(name, archs, members(signature)))

    def _Name(self, node: ast.Name) -> Any:
        return self.lookup(node.id)

    def _Constant(self, node: ast.Constant) -> Any:
        return self.plain(node.value)

    def _Tuple(self, node: ast.Tuple | ast.List) -> tuple[Any, ...]:
        items = tuple(self.value(element) for element in node.elts)
        if any(map(is_several, items)):
            raise BodyError("a tuple cannot hold another tuple")
        return items

    _List = _Tuple

    def _Subscript(self, node: ast.Subscript) -> Any:
        raise NeedsArrays("only an indexed body has subscripts and generators", DECLARE_SHAPES)

    def _GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp) -> Any:
        raise NeedsArrays("only an indexed body has subscripts and generators", DECLARE_SHAPES)

    def _ListComp(self, node: ast.ListComp) -> Any:
        return self._GeneratorExp(node)

    def _BinOp(self, node: ast.BinOp) -> Any:
        operands = self.value(node.left), self.value(node.right)
        return self.build.apply(BINARY[type(node.op)], *operands)

    def _UnaryOp(self, node: ast.UnaryOp) -> Any:
        value = self.value(node.operand)
        if isinstance(node.op, ast.Not):
            return self.negated(self.condition(value))
        if isinstance(node.op, ast.UAdd):
            return self.build.number(value)
        return self.build.apply("negate" if isinstance(node.op, ast.USub) else "invert", value)

    def condition(self, value: Any) -> Node | bool:
        if isinstance(value, Weak) and value.literal is not None:
            return bool(value.literal)
        return value if isinstance(value, bool) else self.build.truth(value)

    def negated(self, condition: Node | bool) -> Any:
        return (
            not condition if isinstance(condition, bool) else self.build.apply("invert", condition)
        )

    def joined(self, conditions: Iterable[Any], decisive: bool) -> Any:
        """`or` (decisive is True) or `and`. A settled operand spares those after it."""
        result: Any = not decisive
        for condition in map(self.condition, conditions):
            if condition is decisive:
                return decisive
            if isinstance(condition, Node):
                is_first = isinstance(result, bool)
                result = condition if is_first else self.both(result, condition, decisive)
        return result

    def both(self, first: Node, second: Node, decisive: bool) -> Any:
        return self.build.apply("bit_or" if decisive else "bit_and", first, second)

    def _BoolOp(self, node: ast.BoolOp) -> Any:
        return self.joined(map(self.value, node.values), isinstance(node.op, ast.Or))

    def _IfExp(self, node: ast.IfExp) -> Any:
        condition = self.condition(self.value(node.test))
        if isinstance(condition, bool):
            return self.value(node.body if condition else node.orelse)
        return self.build.select(condition, self.value(node.body), self.value(node.orelse))

    def _Compare(self, node: ast.Compare) -> Any:
        values = [self.value(operand) for operand in [node.left, *node.comparators]]
        return self.joined(map(self.compared, node.ops, values, values[1:]), False)

    def compared(self, op: ast.cmpop, left: Any, right: Any) -> Any:
        self.build.graph.step()
        if isinstance(op, ast.Is | ast.IsNot):
            if right is not None:
                raise BodyError("`is` compares only with None", "use ==")
            return (left is None) == isinstance(op, ast.Is)
        if isinstance(op, ast.In | ast.NotIn):
            items = right if is_several(right) else (right,)
            found = self.joined((self.compared(ast.Eq(), left, item) for item in items), True)
            return found if isinstance(op, ast.In) else self.negated(found)
        if isinstance(right, Member) or (isinstance(right, DType) and type(left) is str):
            left, right = (right, left) if isinstance(op, ast.Eq | ast.NotEq) else (left, right)
        if isinstance(left, Member | DType | str | None) and isinstance(op, ast.Eq | ast.NotEq):
            same = self.same_word(left, right)
            return same if isinstance(op, ast.Eq) else self.negated(same)
        return self.build.apply(_TESTS[type(op)], left, right)

    def same_word(self, left: Member | DType | str | None, right: Any) -> Any:
        if isinstance(left, Member) and isinstance(right, DType):
            right = right.name  # a member that is spelled like a dtype
        if isinstance(left, Member) and isinstance(right, str) and right in left.choices:
            position = self.build.literal(left.choices.index(right))
            return self.build.apply("eq", left.position, position)
        signature = self.program.spec.signature
        words = [*members(signature), *(arch.name for arch in signature.known_archs)]
        if isinstance(left, DType) and isinstance(right, str):
            if right in members(signature) and left.name in members(signature):
                return left.name == right
            right = dtypes.from_spelling(right) or right
        if isinstance(right, str) and right not in words:
            raise BodyError(f"{right!r} is no enum member, dtype or arch, so this never holds")
        comparable = left is None or right is None or type(left) is type(right)
        if isinstance(left, Member) or not comparable:
            raise BodyError(f"cannot compare {describe(left)} with {describe(right)}")
        return left == right

    def _Call(self, node: ast.Call) -> Any:
        assert isinstance(node.func, ast.Name)
        function = self.program.find(node.func.id, self.in_prelude)
        assert function is not None
        positional = list(node.args)
        values: list[Any] = []
        if isinstance(function, Builtin) and function.name in builtins.TAKES_FUNCTION:
            step = self.program.find(ast.unparse(positional.pop(0)), self.in_prelude)
            assert step is not None
            values.append(lambda *pair: self.call(step, pair, {}))
        if function == Builtin("with_gradient_of") and positional and not self.build.for_gradient:
            return self.value(positional[0])
        values += map(self.value, positional)
        return self.call(function, values, {str(k.arg): self.value(k.value) for k in node.keywords})

    def call(self, function: Function, values: Iterable[Any], named: dict[str, Any]) -> Any:
        if isinstance(function, Define) and function.tree in self.program.faulty:
            raise SpecError(())
        if isinstance(function, Builtin):
            if self.no_rows and function.name in builtins.OVER_ROWS:
                raise self.no_rows
            return builtins.lookup(self.build, function.name)(*values, **named)
        if isinstance(function, DTypeCall):
            own, (value,) = self.program.spec.signature, values
            is_variable = function.name in own.variables or function.name in own.derived
            dtype = self.arguments(function.name) if is_variable else function.name
            return builtins.Builtins(self.build).cast(value, dtype)
        if isinstance(function, Helper):
            args, op = tuple(map(self.build.store, values, function.parameters)), self.program.spec
            owner = "" if op.name == self.callers[0] else op.name
            result = self.build.graph.add(HelperCall(function.result, args, function.name, owner))
            return self.with_derivative(function, function.name, result, args)
        given = dict(function.signature.bind(*values, **named).arguments)
        if isinstance(function, OtherOp):
            return self.session.inline(self, function, given)
        return self.expand(function, given)

    def expand(self, define: Define, given: dict[str, Any]) -> Any:
        frame = replace(
            self,
            program=checked(define.owner) if define.owner else self.program,
            arguments=functools.partial(_not_passed, define) if define.owner else self.arguments,
            text=self.text and define.text,
            names={},
            callers=self.entering(self.qualified(define)),
            in_prelude=define.text is None and define.owner is None,
        )
        for name, parameter in define.signature.parameters.items():
            given[name] = given[name] if name in given else frame.value(parameter.default)
        frame.names.update(given)
        *statements, last = define.tree.body
        frame.run(statements)
        assert isinstance(last, ast.Return) and last.value is not None
        arguments = [given[name] for name in define.signature.parameters]
        return self.with_derivative(define, define.tree.name, frame.value(last.value), arguments)

    def with_derivative(
        self, function: Define | Helper, name: str, result: Any, arguments: Sequence[Any]
    ) -> Any:
        """A function's result, marked with its own derivative if it has one."""
        own = self.program.derivative(function) if self.build.for_gradient else None
        if own is None:
            return result
        results = result if is_several(result) else (result,)
        if len(own.signature.parameters) != len(results) + len(arguments):
            wanted = f"a gradient for each result of {name}, then its {len(arguments)} arguments"
            raise BodyError(f"{own.tree.name} must take {wanted}")

        def gradients(given: list[Any]) -> Any:
            return Frame.call(self, own, [*given, *arguments], {})

        marked = with_own_derivative(self.build, name, results, arguments, gradients)
        return tuple(marked) if is_several(result) else marked[0]

    def gradients(self, given: Mapping[str, Any], wanted: Iterable[str]) -> list[Any]:
        """Runs the op's `backward`. `given` has its outputs, and their gradients."""
        body = self.program.backward
        assert body is not None
        frame = replace(self, text=self.text and body.text, names=dict(given))
        frame.run(body.statements)
        if missing := [name for name in wanted if name not in frame.names]:
            raise BodyError(f"{missing[0]} is never assigned")
        return [frame.names[name] for name in wanted]

    def qualified(self, define: Define) -> str:
        """A name that no op, and no function of another op, shares."""
        home = define.owner or (define.text and self.program)
        owner = home.spec.name if home else "prelude"
        return (
            f"{define.tree.name}()" if owner == self.callers[0] else f"{owner}.{define.tree.name}()"
        )

    def outputs(self, body: ParsedBody, output_dtypes: dict[str, DType]) -> dict[str, Node]:
        """Runs a body, and gives what each output receives."""
        self.run(body.statements)
        targets, stored = body.targets, {}
        problems: list[Problem] = []
        for name, dtype in output_dtypes.items():
            if name not in targets:
                raise SpecError(())
            store = functools.partial(self.build.store, self.names[name], dtype)
            try:
                stored[name] = self.located(targets[name], store)
            except SpecError as error:
                problems += error.problems
        if len(stored) < len(output_dtypes):
            raise SpecError(problems)
        return stored
