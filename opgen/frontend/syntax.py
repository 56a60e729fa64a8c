"""Checks code against the list of what the language has, and that its names exist.

This needs no types, so it also covers arms that no dtype ever takes.
"""

import ast
import contextlib
from collections.abc import Iterable, Iterator, Sequence

from opgen import dtypes
from opgen.errors import Problem, SpecError, suggest
from opgen.frontend import builtins
from opgen.frontend.built_in import PUBLIC_PRELUDE
from opgen.frontend.program import (
    Builtin,
    Define,
    Function,
    OtherOp,
    ParsedBody,
    Program,
    assigned,
)
from opgen.signature.model import Signature, grad_name
from opgen.signature.scope import constant_named
from opgen.spec import limits
from opgen.spec.model import Text
from opgen.spec.source import place_of
from opgen.spec.words import TRUTH

BINARY: dict[type[ast.operator], str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.FloorDiv: "quotient",
    ast.Mod: "modulo",
    ast.Pow: "pow",
    ast.BitAnd: "bit_and",
    ast.BitOr: "bit_or",
    ast.BitXor: "bit_xor",
    ast.LShift: "shift_left",
    ast.RShift: "shift_right",
}

_HINTS: dict[type[ast.AST], tuple[str, str]] = {
    ast.If: ("an `if` statement here", "write `a if condition else b`, or a `special` case"),
    ast.For: ("a loop in a function", "use a reduction or a scan"),
    ast.Slice: ("slices", "write the subscript of one element, as in x[..., j + 1]"),
    ast.Break: ("`break`", "put the rest of the loop under an `if`"),
    ast.Continue: ("`continue`", "put the rest of the loop under an `if`"),
    ast.While: ("a loop", "use a reduction, a scan or a `cython` helper"),
    ast.Attribute: ("an attribute", "call functions by their bare name; count() is a row's length"),
    ast.FunctionDef: ("`def`", "put helper functions under `define`"),
    ast.Lambda: ("`lambda`", "put helper functions under `define`"),
    ast.Return: ("`return` here", "a body assigns its outputs, and a function ends in its return"),
    ast.Starred: ("`*` before a value", "write each argument out"),
    ast.AnnAssign: ("annotations", "a name has its value's type; cast it, as in float32(v)"),
    ast.Expr: ("a value that is not assigned", "write `name = value`"),
}

_COMPOUND = ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.IfExp | ast.Compare | ast.Tuple | ast.List
_RESPELLED = {**TRUTH, "none": None, "null": None, "nil": None}


def subscripts(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def is_ellipsis(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...


def own_names(signature: Signature) -> list[str]:
    """Those that an op's functions can read, as its body can."""
    attrs = [attr.name for attr in signature.attrs]
    return [*signature.size_names, *signature.variables, *signature.derived, *attrs, "arch"]


def members(signature: Signature) -> list[str]:
    """The words that stand for themselves."""
    return [m for attr in signature.attrs for m in attr.choices] + list(dtypes.ROUNDING_MODES)


class _Checker:
    def __init__(self, program: Program, text: Text, names: Iterable[str]) -> None:
        self.program, self.text = program, text
        self.signature = program.spec.signature
        self.known = {*names, *own_names(self.signature)}
        self.faults = 0
        self.has_loops = False  # whether `for` and `if` statements are allowed

    @property
    def is_full(self) -> bool:
        return len(self.program.problems) >= limits.MAX_PROBLEMS

    def report(self, node: ast.AST, cause: str, hint: str = "") -> None:
        self.faults += 1
        if not self.is_full:
            self.program.problems.append(Problem(place_of(self.text, node), cause, hint))

    def nearest(self, name: str, known: Sequence[str]) -> str:
        return "" if self.is_full else _ambiguity(name) or suggest(name, known[:300])

    def refuse(self, node: ast.AST) -> None:
        what, hint = _HINTS.get(type(node), ("this syntax", ""))
        self.report(node, f"the body language does not have {what}", hint)

    def statements(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            before = self.faults
            self.statement(statement)
            if self.faults > before:
                self.program.faulty.add(statement)
                self.known.update(() if isinstance(statement, ast.For) else assigned([statement]))

    def statement(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets=targets):
                with self.binding(name for own in targets for name in self.indices(own)):
                    self.expression(statement.value)
                    names = [name for own in targets for name in self.target(own)]
                self.known.update(names)
            case ast.AugAssign() if type(statement.op) in BINARY:
                with self.binding(self.indices(statement.target)):
                    self.expression(statement.target)
                    self.expression(statement.value)
            case ast.For(orelse=[]) if self.has_loops:
                with self.binding(self.loop(statement.target, statement.iter)):
                    self.statements(statement.body)
            case ast.If() if self.has_loops:
                self.expression(statement.test)
                self.statements([*statement.body, *statement.orelse])
            case ast.Expr(value=ast.Call(func=ast.Name(id=name))) if self.updates_arguments(name):
                self.expression(statement.value)
            case ast.For() if self.has_loops:
                self.report(statement.orelse[0], "a `for` cannot have an `else`")
            case _:
                self.refuse(statement)

    def updates_arguments(self, name: str) -> bool:
        function = self.program.find(name)
        return isinstance(function, OtherOp) and bool(function.spec.signature.updates)

    @contextlib.contextmanager
    def binding(self, names: Iterable[str]) -> Iterator[None]:
        """These names, and any that are assigned meanwhile, are known only inside."""
        outside, self.known = self.known, {*self.known, *names}
        yield
        self.known = outside

    def indices(self, target: ast.expr) -> list[str]:
        """The names that stand alone in a target's subscripts."""
        if isinstance(target, ast.Tuple):
            return [name for own in target.elts for name in self.indices(own)]
        parts = subscripts(target) if isinstance(target, ast.Subscript) else []
        return [part.id for part in parts if isinstance(part, ast.Name)]

    def loop(self, variable: ast.expr, over: ast.expr) -> list[str]:
        match over:
            case ast.Call(func=ast.Name(id="range"), args=[_, *more], keywords=[]) if len(more) < 3:
                for bound in over.args:
                    self.expression(bound)
            case _:
                self.report(over, "a `for` runs over range(stop) or range(start, stop[, step])")
        if not isinstance(variable, ast.Name):
            self.report(variable, "a `for` has one variable", "write a `for` for each")
        return [own.id for own in ast.walk(variable) if isinstance(own, ast.Name)]

    def generator(self, element: ast.expr, clauses: Sequence[ast.comprehension]) -> None:
        with self.binding(()):
            for clause in clauses:
                self.known.update(self.loop(clause.target, clause.iter))
                for condition in clause.ifs:
                    self.expression(condition)
            self.expression(element)

    def subscripts(self, node: ast.Subscript) -> None:
        for place, part in enumerate(subscripts(node)):
            if not is_ellipsis(part):
                self.expression(part)
            elif place:
                self.report(part, "`...` stands for the leading axes, so it must come first")

    def target(self, target: ast.expr) -> Iterator[str]:
        for own in target.elts if isinstance(target, ast.Tuple) else [target]:
            match own:
                case ast.Name(id=name):
                    yield name
                case ast.Subscript(value=ast.Name(id=name)):
                    self.subscripts(own)
                    yield name
                case ast.Subscript():
                    self.report(own, "write all subscripts in one pair of brackets, as in y[i, j]")
                case _:
                    self.refuse(own)

    def expression(self, node: ast.expr) -> None:
        match node:
            case ast.Name():
                self.name(node)
            case ast.Constant(value=bool() | int() | float() | str() | None):
                pass
            case ast.Call():
                self.call(node)
            case ast.Subscript():
                self.expression(node.value)
                self.subscripts(node)
            case ast.GeneratorExp() | ast.ListComp():
                self.generator(node.elt, node.generators)
            case ast.BinOp() if type(node.op) not in BINARY:
                self.refuse(node)
            case _ if isinstance(node, _COMPOUND):
                for child in ast.iter_child_nodes(node):
                    if isinstance(child, ast.expr):
                        self.expression(child)
            case _:
                self.refuse(node)

    def name(self, node: ast.Name) -> None:
        signature, name = self.signature, node.id
        if name in self.known:
            return
        try:
            constant_named(name, signature.known_archs, members(signature))
        except KeyError:
            if parts := self.program.spec.parts.get(name):
                hint = f"{name} is split; use {' and '.join(parts)}"
            elif any(name == declared.name for declared in signature.inputs):
                hint = "a function sees no inputs; pass it as an argument"
            elif name.lower() in _RESPELLED:
                hint = f"a body has Python's syntax; write {_RESPELLED[name.lower()]}"
            elif name in builtins.SIGNATURES or name in self.program.functions:
                hint = f"it is a function; call it: {name}(...)"
            else:
                hint = self.nearest(name, [*dtypes.DTYPES, *members(signature), *self.known])
            self.report(node, f"unknown name {name!r}", hint)

    def call(self, node: ast.Call) -> None:
        arguments = list(node.args)
        if not isinstance(node.func, ast.Name):
            self.refuse(node.func)
        elif (function := self.program.find(node.func.id)) is None:
            self.unknown_function(node.func)
        else:
            if _takes_function(function):
                self.step_function(node, arguments.pop(0) if arguments else node)
            self.arguments(node, node.func.id, function)
        for argument in [*arguments, *(keyword.value for keyword in node.keywords)]:
            self.expression(argument)

    def arguments(self, node: ast.Call, name: str, function: Function) -> None:
        named: dict[str, int] = {}
        for keyword in node.keywords:
            if keyword.arg is None:
                return self.refuse(keyword)
            if keyword.arg in named:
                return self.report(keyword, f"{name}: {keyword.arg} is given twice")
            named[keyword.arg] = 0
        try:
            function.signature.bind(*node.args, **named)
        except TypeError as error:
            takes = ", ".join(function.signature.parameters)
            over_row = f"reduce_{name}" in builtins.SIGNATURES and len(node.args) == 1
            hint = f"it takes ({takes})" + f"; over a row, write reduce_{name}(v)" * over_row
            self.report(node, f"{name}: {error}", hint)
        except ValueError:
            self.faults += 1  # its parameters are at fault, which is reported at its `def`

    def step_function(self, call: ast.Call, node: ast.expr) -> None:
        function = self.program.find(node.id) if isinstance(node, ast.Name) else None
        try:
            if function is None or _takes_function(function):
                raise TypeError
            function.signature.bind(0, *_values_in_step(call))
        except (TypeError, ValueError):
            name = ast.unparse(call.func)
            cause = f"the first argument of {name} must name a function of two values"
            self.report(node, cause, "write one under `define`")

    def unknown_function(self, node: ast.Name) -> None:
        program, name = self.program, node.id
        known = [*program.functions, *builtins.SIGNATURES, *PUBLIC_PRELUDE, *dtypes.DTYPES]
        hint = self.nearest(name, [*known, *program.library])
        if name == program.spec.name:
            hint = "an op cannot call itself"
        elif program.spec.cython and name in program.spec.cython.value:
            hint = "declare a helper with dtypes: `cdef float64 f(float64 a) noexcept nogil:`"
        self.report(node, f"unknown function {name!r}", hint)


def _takes_function(function: Function) -> bool:
    return isinstance(function, Builtin) and function.name in builtins.TAKES_FUNCTION


def _values_in_step(call: ast.Call) -> list[ast.AST]:
    """A generator may give a step several values, as a tuple."""
    match call.args[1:2]:
        case [ast.GeneratorExp(elt=ast.Tuple(elts=values))]:
            return [*values]
    return [call]


def _ambiguity(name: str) -> str:
    meanings = dtypes.AMBIGUOUS.get(name.lower())
    return f"as a dtype it is ambiguous; write {' or '.join(meanings)}" if meanings else ""


def _check_define(program: Program, define: Define) -> None:
    assert define.text is not None
    tree, arguments = define.tree, define.tree.args
    names = [argument.arg for argument in arguments.args]
    checker = _Checker(program, define.text, ())
    unusual = arguments.posonlyargs or arguments.kwonlyargs or arguments.vararg or arguments.kwarg
    if unusual or tree.decorator_list or len(set(names)) < len(names):
        checker.report(tree, f"{tree.name} may have only plain, distinct parameters")
        names = [node.arg for node in ast.walk(arguments) if isinstance(node, ast.arg)]
    for default in arguments.defaults:
        checker.expression(default)
    checker.known.update(names)
    *statements, last = tree.body
    checker.statements(statements[ast.get_docstring(tree) is not None :])
    if isinstance(last, ast.Return) and last.value is not None:
        checker.expression(last.value)
    else:
        checker.report(last, f"{tree.name} must end in `return value`")
    if checker.faults:
        program.faulty.add(tree)


def _passed_for_update(statement: ast.stmt) -> list[ast.Name]:
    calls = (own for own in ast.walk(statement) if isinstance(own, ast.Expr))
    return [own for call in calls for own in ast.walk(call) if isinstance(own, ast.Name)]


def _check_body(program: Program, body: ParsedBody) -> None:
    signature = program.spec.signature
    names = [n for i in signature.inputs for n in program.spec.parts.get(i.name, (i.name,))]
    checker = _Checker(program, body.text, names)
    checker.has_loops = program.is_indexed
    checker.known.update(output.name for output in signature.outputs if program.is_indexed)
    checker.statements(body.statements)
    passed = {own.id for line in body.statements for own in _passed_for_update(line)}
    for output in signature.outputs:
        if output.name not in body.targets and not (output.updated and output.name in passed):
            cause = f"the output {output.name!r} is never assigned"
            program.problems.append(Problem(body.text.place, cause, f"add `{output.name} = ...`"))


def _check_backward(program: Program, body: ParsedBody) -> None:
    signature, parts = program.spec.signature, program.spec.parts
    inputs = [name for own in signature.inputs for name in parts.get(own.name, (own.name,))]
    outputs = [name for own in signature.outputs for name in (own.name, grad_name(own.name))]
    gradients = [grad_name(name) for own in signature.grad for name in parts.get(own, (own,))]
    checker = _Checker(program, body.text, [*inputs, *outputs, *gradients * body.is_indexed])
    checker.has_loops = body.is_indexed
    checker.statements(body.statements)
    for name in gradients:
        if name not in body.targets:
            cause = f"the gradient {name!r} is never assigned"
            program.problems.append(Problem(body.text.place, cause, f"add `{name} = ...`"))


def check_syntax(program: Program) -> None:
    """Adds every fault to the program's problems."""
    if program.is_checked:
        return
    program.is_checked = True
    for function in program.functions.values():
        if isinstance(function, Define) and function.text:
            _check_define(program, function)
    for body in program.bodies.values():
        _check_body(program, body)
    if program.backward:
        _check_backward(program, program.backward)


def checked(program: Program) -> Program:
    """Another op, whose faults are this one's too."""
    check_syntax(program)
    if program.problems:
        raise SpecError(program.problems)
    return program
