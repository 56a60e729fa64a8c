"""A spec's code once it is parsed: its bodies, and the functions that they can call."""

from __future__ import annotations

import ast
import functools
import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import resources
from typing import NamedTuple

from opgen import dtypes
from opgen.dtypes import DType
from opgen.errors import Place, Problem, SpecError
from opgen.lang import builtins
from opgen.spec.model import Spec, Text
from opgen.spec.source import parse_python


class Body(NamedTuple):
    text: Text
    statements: list[ast.stmt]
    targets: Mapping[str, ast.Name]


def assigned(statements: Iterable[ast.stmt]) -> dict[str, ast.Name]:
    """The names that these statements set, each with its last target."""
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {n.id: n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


class Define(NamedTuple):
    text: Text | None  # None for the prelude's, whose faults are shown at the call
    tree: ast.FunctionDef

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


class Cast(NamedTuple):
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
        pairs = [(i.name, None if i.optional else empty) for i in own.inputs]
        pairs += [(attr.name, empty if attr.required else attr.default) for attr in own.attrs]
        return inspect.Signature([inspect.Parameter(n, kind, default=d) for n, d in pairs])


Function = Define | Helper | Builtin | Cast | OtherOp


# The prelude's functions that specs may call; the rest serve these, and are free to change.
# Users copy the built-in specs, so whatever one of those calls is public for ever.
PUBLIC_PRELUDE = (
    *("square", "rsqrt", "relu", "isfinite", "sign", "clamp", "logistic", "silu", "log1p_exp"),
    *("cast_like", "wide_sum", "wide_mean", "wide_sum_of_squares", "safe_mean"),
    *("variance", "over_root_mean_square", "standardized"),
)
# These primitives rank as the prelude does, since a stored spec may have its own use for the name.
YIELDING = ("normal_tail", "is_exact")


@functools.cache
def prelude() -> dict[str, Define]:
    source = resources.files("opgen.lang").joinpath("prelude.txt").read_text(encoding="utf-8")
    trees = [tree for tree in ast.parse(source).body if isinstance(tree, ast.FunctionDef)]
    return {tree.name: Define(None, tree) for tree in trees}


@dataclass
class Program:
    spec: Spec
    library: Mapping[str, Spec]
    bodies: dict[int | None, Body] = field(default_factory=dict)  # by special case
    functions: dict[str, Define | Helper] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    faulty: set[ast.AST] = field(default_factory=set)  # statements and `def`s with a problem
    others: dict[str, Program] = field(default_factory=dict)  # the ops that it inlines
    is_parsed: bool = True  # whether all its code is Python at least

    def body(self, special: int | None) -> Body:
        return self.bodies.get(special) or self.bodies[None]

    def find(self, name: str, in_prelude: bool = False) -> Function | None:
        """What a called name means. Ops come before the prelude, so that it can grow."""
        signature = self.spec.signature
        if name in self.functions and not in_prelude:
            return self.functions[name]
        if name in builtins.SIGNATURES and name not in YIELDING:
            return Builtin(name)
        if name in signature.variables or name in signature.derived or dtypes.from_spelling(name):
            return Cast(name)
        if name != self.spec.name and not in_prelude and name in self.library:
            return OtherOp(self.library[name])
        if name in YIELDING:
            return Builtin(name)
        return prelude().get(name) if in_prelude or name in PUBLIC_PRELUDE else None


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


def _read_defines(program: Program, text: Text) -> None:
    for tree in _statements(program, text) or ():
        place: Place = text.at(tree.lineno, tree.col_offset, 3)
        if not isinstance(tree, ast.FunctionDef):
            program.problems.append(Problem(place, "`define` holds only `def` functions"))
        elif tree.name in program.functions:
            program.problems.append(Problem(place, f"{tree.name} is defined twice"))
        else:
            program.functions[tree.name] = Define(text, tree)


def parse_program(spec: Spec, library: Mapping[str, Spec]) -> Program:
    """Parses a spec's code. Faults are left in `problems`."""
    program = Program(spec, library)
    if spec.cython:
        _read_helpers(program, spec.cython)
    for text in spec.defines:
        _read_defines(program, text)
    texts = {None: spec.body} | {i: special.body for i, special in enumerate(spec.specials)}
    for special, body in texts.items():
        if body is not None and (statements := _statements(program, body)) is not None:
            program.bodies[special] = Body(body, statements, assigned(statements))
    return program
