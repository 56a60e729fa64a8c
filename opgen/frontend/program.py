"""A spec's code once it is parsed: its bodies, and the functions that they can call."""

from __future__ import annotations

import ast
import functools
import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from opgen import dtypes
from opgen.dtypes import DType
from opgen.errors import Place, Problem, SpecError
from opgen.frontend import builtins
from opgen.frontend.built_in import (
    PUBLIC_PRELUDE,
    built_in_spec,
    is_built_in,
    prelude,
    spec_defining,
)
from opgen.graph.operations import FURTHER
from opgen.signature.model import backward_name
from opgen.spec.model import Spec, Text
from opgen.spec.source import parse_python


class ParsedBody(NamedTuple):
    text: Text
    statements: list[ast.stmt]
    targets: Mapping[str, ast.Name]

    @property
    def is_indexed(self) -> bool:
        nodes = (node for statement in self.statements for node in ast.walk(statement))
        return any(isinstance(node, ast.Subscript | ast.For | ast.comprehension) for node in nodes)


def assigned(statements: Iterable[ast.stmt]) -> dict[str, ast.Name]:
    """The names that these statements set, each with its last target."""
    nodes = (node for statement in statements for node in ast.walk(statement))
    stored = (node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store))
    names = (node.value if isinstance(node, ast.Subscript) else node for node in stored)
    return {node.id: node for node in names if isinstance(node, ast.Name)}


class Define(NamedTuple):
    text: Text | None  # None for another file's, whose faults are shown at the call
    tree: ast.FunctionDef
    owner: Program | None = None  # the op that it was imported from

    @property
    def signature(self) -> inspect.Signature:
        names = [argument.arg for argument in self.tree.args.args]
        defaults = [inspect.Parameter.empty] * len(names) + self.tree.args.defaults
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        pairs = zip(names, defaults[len(defaults) - len(names) :], strict=True)
        return inspect.Signature([inspect.Parameter(n, kind, default=d) for n, d in pairs])


class Helper(NamedTuple):
    """A scalar function in inline Cython."""

    name: str
    result: DType
    parameters: tuple[DType, ...]

    @property
    def signature(self) -> inspect.Signature:
        return builtins.positional([f"argument{i + 1}" for i in range(len(self.parameters))])


class Builtin(NamedTuple):
    name: str

    @property
    def signature(self) -> inspect.Signature:
        return builtins.SIGNATURES[self.name]


class DTypeCall(NamedTuple):
    """A dtype or a dtype variable, called."""

    name: str

    @property
    def signature(self) -> inspect.Signature:
        return builtins.positional(["value"])


class OtherOp(NamedTuple):
    spec: Spec

    @property
    def signature(self) -> inspect.Signature:
        kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        own = self.spec.signature
        defaults = {i.name: None if i.optional else empty for i in own.inputs}
        defaults |= {attr.name: empty if attr.required else attr.default for attr in own.attrs}
        pairs = [(parameter.name, defaults[parameter.name]) for parameter in own.positional]
        return inspect.Signature([inspect.Parameter(n, kind, default=d) for n, d in pairs])


Function = Define | Helper | Builtin | DTypeCall | OtherOp


# These primitives rank as the prelude does, since a stored spec may have its own use for the name.
YIELDING = (
    *("normal_tail", "is_exact", "computed_as", "random_bits", "random_uniform", *FURTHER),
    *("stop_gradient", "with_gradient_of"),
)


@dataclass
class Program:
    spec: Spec
    library: Mapping[str, Spec]
    bodies: dict[int | None, ParsedBody] = field(default_factory=dict)  # by special case
    functions: dict[str, Define | Helper] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    faulty: set[ast.AST] = field(default_factory=set)  # statements and `def`s with a problem
    others: dict[str, Program] = field(default_factory=dict)  # the ops that it uses, by path
    is_parsed: bool = True  # whether all its code is Python at least
    is_checked: bool = False
    backward: ParsedBody | None = None
    for_gradient: bool = False  # whether it is lowered for its backward op

    def body(self, special: int | None) -> ParsedBody:
        return self.bodies.get(special) or self.bodies[None]

    @functools.cached_property
    def is_indexed(self) -> bool:
        """Whether its text shows that. The ops that it calls can make it so too."""
        return any(body.is_indexed for body in self.bodies.values())

    def find(self, name: str, in_prelude: bool = False) -> Function | None:
        """What a called name means. A project's ops come before the prelude, and the built-in
        ones after it, so that both can grow."""
        signature = self.spec.signature
        if name in self.functions and not in_prelude:
            return self.functions[name]
        if name in builtins.SIGNATURES and name not in YIELDING:
            return Builtin(name)
        if name in signature.variables or name in signature.derived or dtypes.from_spelling(name):
            return DTypeCall(name)
        other = None if in_prelude else self.other_spec(name)
        if other and not (name in (*YIELDING, *PUBLIC_PRELUDE) and is_built_in(other)):
            return OtherOp(other)
        if name in YIELDING:
            return Builtin(name)
        if name in prelude() and (in_prelude or name in PUBLIC_PRELUDE):
            return Define(None, prelude()[name])
        return self.imported(spec_defining(name), name) if name in PUBLIC_PRELUDE else None

    def derivative(self, function: Define | Helper) -> Define | None:
        """The function that stands beside one, under its name and `_backward`."""
        if isinstance(function, Helper):
            found = self.functions.get(backward_name(function.name))
        elif function.owner:
            found = self.imported(function.owner.spec, backward_name(function.tree.name))
        elif function.text:
            found = self.functions.get(backward_name(function.tree.name))
        else:
            tree = prelude().get(backward_name(function.tree.name))
            found = Define(None, tree) if tree else None
        return found if isinstance(found, Define) else None

    def other_spec(self, name: str) -> Spec | None:
        """A built-in op means the same in every project, so it sees only other built-in ones."""
        if name == self.spec.name:
            return None
        if self.is_built_in:
            return built_in_spec(name)
        return self.library[name] if name in self.library else None  # noqa: SIM401

    def other(self, spec: Spec) -> Program:
        if spec.path not in self.others:
            self.others[spec.path] = other = Program(spec, self.library, others=self.others)
            _parse(other)
        return self.others[spec.path]

    def imported(self, spec: Spec, name: str) -> Define | None:
        owner = self.other(spec)
        found = owner.functions.get(name)
        return Define(None, found.tree, found.owner or owner) if isinstance(found, Define) else None

    @functools.cached_property
    def is_built_in(self) -> bool:
        return is_built_in(self.spec)


_HELPER = re.compile(r"^cdef\s+(?:inline\s+)?(\w+)\s+(\w+)\s*\(([^()]*)\)([^:\n]*):", re.MULTILINE)
_C_TYPES = {"bint": "bool", "boolean": "bool", "double": "float64", "float": "float32"}


def _c_dtype(word: str) -> DType | None:
    dtype = dtypes.DTYPES.get(_C_TYPES.get(word, word.removesuffix("_t")))
    return None if dtype is None or dtype.is_narrow or word == "bool" else dtype


def _read_helpers(program: Program, text: Text) -> None:
    """Finds the functions whose types a body can use; others are private to the Cython."""
    for match in _HELPER.finditer(text.value):
        words = [part.split() for part in match[3].split(",") if part.strip()]
        types = [_c_dtype(pair[0]) if len(pair) == 2 else None for pair in [[match[1], ""], *words]]
        known = [dtype for dtype in types if dtype is not None]
        if len(known) < len(types):
            continue
        if not {"noexcept", "nogil"} <= set(match[4].split()):
            place = text.at(text.value.count("\n", 0, match.start()) + 1, 0, len(match[0]))
            program.problems.append(Problem(place, f"{match[2]} must be `noexcept nogil`"))
        program.functions[match[2]] = Helper(match[2], known[0], tuple(known[1:]))


class _DottedDtypes(ast.NodeTransformer):
    """Makes one name of a spelling such as `torch.bfloat16`."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and isinstance(node.ctx, ast.Load):
            word = f"{node.value.id}.{node.attr}"
            if dtypes.from_spelling(word):
                return ast.copy_location(ast.Name(word, node.ctx), node)
        return self.generic_visit(node)


def _statements(program: Program, text: Text) -> list[ast.stmt] | None:
    try:
        tree = parse_python(text, "exec")
    except SpecError as error:
        program.problems += error.problems
        program.is_parsed = False
        return None
    assert isinstance(tree, ast.Module)
    if re.search(r"\.\s*[A-Za-z]", text.value):
        _DottedDtypes().visit(tree)
    return tree.body


def _import(program: Program, tree: ast.ImportFrom) -> Iterator[str]:
    """Takes in another op's functions, and gives the faults."""
    spec = None if tree.level else program.other_spec(tree.module or "")
    for alias in tree.names:
        found, name = spec and program.imported(spec, alias.name), alias.asname or alias.name
        if not found:
            module = "." * tree.level + (tree.module or "")
            yield f"there is no other op {module} that defines {alias.name}"
        elif program.functions.setdefault(name, found) is not found:
            yield f"{name} is defined twice"


def _read_defines(program: Program, text: Text) -> None:
    for tree in _statements(program, text) or ():
        place: Place = text.at(tree.lineno, tree.col_offset, 3)
        if isinstance(tree, ast.ImportFrom):
            program.problems += [Problem(place, cause) for cause in _import(program, tree)]
        elif not isinstance(tree, ast.FunctionDef):
            program.problems.append(Problem(place, "`define` holds only `def` functions"))
        elif tree.name in program.functions:
            program.problems.append(Problem(place, f"{tree.name} is defined twice"))
        else:
            program.functions[tree.name] = Define(text, tree)


def _parse(program: Program) -> None:
    spec = program.spec
    if spec.cython:
        _read_helpers(program, spec.cython)
    for text in spec.defines:
        _read_defines(program, text)
    texts = {None: spec.body} | {i: special.body for i, special in enumerate(spec.specials)}
    for special, body in texts.items():
        if body is not None and (statements := _statements(program, body)) is not None:
            program.bodies[special] = ParsedBody(body, statements, assigned(statements))
    if spec.backward and (statements := _statements(program, spec.backward)) is not None:
        program.backward = ParsedBody(spec.backward, statements, assigned(statements))


def parse_program(spec: Spec, library: Mapping[str, Spec]) -> Program:
    """Parses a spec's code. Faults are left in `problems`."""
    program = Program(spec, library)
    _parse(program)
    return program
