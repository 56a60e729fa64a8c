"""Small wrong versions of a spec, and faults planted beneath a right one."""

from __future__ import annotations

import ast
import copy
import dataclasses
import itertools
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from opgen.graph.operations import OPERATIONS
from opgen.spec.model import Spec, Text
from tools.mutation import indexing

_OPERATORS: dict[type[ast.AST], type[Any]] = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mod, ast.Mod: ast.FloorDiv, ast.Pow: ast.Mult,
    ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.BitXor: ast.BitOr,
    ast.LShift: ast.RShift, ast.RShift: ast.LShift, ast.And: ast.Or, ast.Or: ast.And,
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
}  # fmt: skip
_FUNCTIONS = {
    "min": "max", "max": "min", "abs": "square", "square": "abs", "sqrt": "rsqrt",
    "rsqrt": "sqrt", "floor": "ceil", "ceil": "floor", "trunc": "floor", "rint": "trunc",
    "exp": "exp2", "exp2": "exp", "expm1": "exp", "log": "log2", "log2": "log", "log1p": "log",
    "tanh": "erf", "erf": "tanh", "erfc": "erf", "pow": "max", "copysign": "min",
    "isnan": "isinf", "isinf": "isnan", "isfinite": "isinf", "signbit": "isnan",
    "trunc_divide": "fmod", "fmod": "trunc_divide", "largest": "lowest", "lowest": "largest",
    "reduce_max": "reduce_min", "reduce_min": "reduce_max", "reduce_sum": "reduce_prod",
    "reduce_prod": "reduce_sum", "reduce_any": "reduce_all", "reduce_all": "reduce_any",
    "reduce_argmax": "reduce_argmin", "scan_sum": "reduce_sum", "float64": "float32",
    "wide_sum": "wide_mean", "wide_mean": "wide_sum", "safe_mean": "wide_mean",
    "logistic": "silu", "silu": "logistic", "log1p_exp": "relu", "logical_and": "max",
    "standardized": "over_root_mean_square", "over_root_mean_square": "standardized",
}  # fmt: skip
_MODES = {"rint": "round", "round": "rint", "floor": "ceil", "ceil": "floor", "trunc": "floor"}
_CYTHON_WORDS = {" and ": " or ", " or ": " and ", " == ": " != ", " = 0": " = 1"}

# Derivatives that are right on paper, or nearly everywhere.
_TEMPTING = {
    "tanh": "g * (1 - y * y)",
    "expm1": "g * (y + 1)",
    "asin": "g / sqrt(1 - a * a)",
    "abs": "-g if a < 0 else g",
    "min": "g if not a > b else 0, g if a > b else 0",
    "max": "g if not a < b else 0, g if a < b else 0",
    "pow": "g * (b * y / a), g * (y * log(a))",
}


class Fault(NamedTuple):
    """An entry of faults.yaml."""

    file: str
    pattern: str
    replacement: str
    kernels: str = ""


class Mutant(NamedTuple):
    name: str  # it does not change when another part of the spec does
    kind: str
    spec: Spec
    fault: Fault | None = None
    rule: tuple[str, str] | None = None  # a primitive, and a wrong derivative for it


def _edited(node: Any, **fields: Any) -> Any:
    edited = copy.copy(node)
    vars(edited).update(fields)
    return edited


def _nudged(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1
    if isinstance(value, float):
        return value * (1 + 2**-10) if value else 2**-10
    return _MODES.get(value)


def _changes(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """What might stand in this node's place, each with its kind."""
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) if type(op) in _OPERATORS:
            yield "operator", _edited(node, op=_OPERATORS[type(op)]())
        case ast.Compare(ops=[op, *rest]) if type(op) in _OPERATORS:
            yield "operator", _edited(node, ops=[_OPERATORS[type(op)](), *rest])
        case ast.UnaryOp():
            yield "operator", node.operand
        case ast.IfExp():
            yield "operator", _edited(node, body=node.orelse, orelse=node.body)
        case ast.Call(func=ast.Name("fma"), args=[a, b, c]):
            yield "primitive", _edited(node, args=[a, c, b])
        case ast.Call(func=ast.Name(name)) if name in _FUNCTIONS:
            yield "primitive", _edited(node, func=ast.Name(_FUNCTIONS[name]))
        case ast.Constant(value) if _nudged(value) is not None:
            yield "constant", ast.Constant(_nudged(value))


def _negations(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(node, ast.Assign):
        yield "operator", _edited(node, value=ast.UnaryOp(ast.USub(), node.value))


def _with(tree: ast.AST, old: ast.AST, new: ast.AST) -> str:
    return ast.unparse(copy.deepcopy(tree, {id(old): new}))


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 70 else f"{line[:40]} ... {line[-25:]}"


def _of_python(
    source: str, changes: Callable[[ast.AST], Iterator[tuple[str, ast.AST]]]
) -> Iterator[tuple[str, str, str]]:
    """The kind, the description and the whole new source of each change."""
    tree = ast.parse(source)
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            for kind, new in changes(node):
                # A number alone would not say where it stands.
                shown = parent if isinstance(node, ast.Constant) else node
                before, after = _short(ast.unparse(shown)), _short(_with(shown, node, new))
                yield kind, f"{before} -> {after}", _with(tree, node, new)


def _of_cython(source: str, flags: list[str]) -> Iterator[tuple[str, str, str]]:
    swaps = {re.escape(old): new for old, new in _CYTHON_WORDS.items()}
    swaps |= {rf"\b{flag}\b": f"(not {flag})" for flag in flags}
    for line in source.splitlines():
        for pattern, new in swaps.items():
            edited = re.sub(pattern, new, line, count=1)
            if edited != line and not line.lstrip().startswith("#"):
                yield "operator", _short(edited), source.replace(line, edited, 1)


def _put(items: tuple[Any, ...], position: int, *new: Any) -> tuple[Any, ...]:
    return (*items[:position], *new, *items[position + 1 :])


def _with_special_body(spec: Spec, position: int, body: Text | None) -> Spec:
    special = dataclasses.replace(spec.specials[position], body=body)
    return dataclasses.replace(spec, specials=_put(spec.specials, position, special))


def _of_bodies(spec: Spec, changes: Any) -> Iterator[Mutant]:
    def edits(text: Text | None) -> Iterator[tuple[str, str, Text]]:
        for kind, what, source in _of_python(text.value, changes) if text else ():
            yield kind, what, Text(source, text.starts if text else ())

    for kind, what, text in edits(spec.body):
        yield Mutant(what, kind, dataclasses.replace(spec, body=text))
    for position, define in enumerate(spec.defines):
        for kind, what, text in edits(define):
            defines = _put(spec.defines, position, text)
            yield Mutant(f"define {what}", kind, dataclasses.replace(spec, defines=defines))
    for position, special in enumerate(spec.specials):
        for kind, what, text in edits(special.body):
            yield Mutant(f"special {what}", kind, _with_special_body(spec, position, text))


def _of_specials(spec: Spec) -> Iterator[Mutant]:
    """A case that has a body loses it to the general one. Any other leaves the signature."""
    for position, special in enumerate(spec.specials):
        if special.body:
            dropped = _with_special_body(spec, position, None)
        else:
            signature = spec.signature._replace(specials=_put(spec.signature.specials, position))
            specials = _put(spec.specials, position)
            dropped = dataclasses.replace(spec, signature=signature, specials=specials)
        yield Mutant(f"drop when {_short(special.when.value)}", "special", dropped)


def mutants_of(spec: Spec, seed: int = 0) -> list[Mutant]:
    """All of them, shuffled so that the first few are of different kinds. Some won't compile."""
    inputs = [declared.name for declared in spec.signature.inputs]
    found = [*_of_bodies(spec, _changes), *_of_specials(spec)]
    found += _of_bodies(spec, lambda node: indexing.changes(node, inputs))
    if spec.kernel:
        flags = [attr.name for attr in spec.signature.attrs if attr.kind == "bool"]
        for kind, what, source in _of_cython(spec.kernel.value, flags):
            kernel = dataclasses.replace(spec.kernel, value=source)
            found.append(Mutant(f"kernel {what}", kind, dataclasses.replace(spec, kernel=kernel)))
    # These are easy to catch, so they go only to a body that has little else to change.
    found += _of_bodies(spec, _negations) if len(found) < 2 else ()
    return _shuffled(found, seed)


def _wrong_slopes(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    yield from _changes(node)
    if isinstance(node, ast.Name) and node.id == "g":
        yield "slope", ast.BinOp(node, ast.Mult(), ast.Constant(_nudged(1.0)))


def backward_mutants_of(spec: Spec, primitives: set[str], seed: int = 0) -> list[Mutant]:
    """Wrong derivatives for these primitives, and wrong forms of those that the spec gives."""
    found = [
        Mutant(f"rule of {name}: {what}", "rule", spec, rule=(name, source))
        for name in sorted(primitives)
        for _, what, source in _of_python(OPERATIONS[name].derivative, _wrong_slopes)
    ]
    for name in sorted(_TEMPTING.keys() & primitives):
        rule = name, _TEMPTING[name]
        found.append(Mutant(f"rule of {name}: {rule[1]}", "tempting", spec, rule=rule))
    for _, what, source in _of_python(spec.backward.value if spec.backward else "", _changes):
        own = dataclasses.replace(spec, backward=Text(source, ()))
        found.append(Mutant(f"backward {what}", "backward", own))
    return _shuffled(found, seed)


def _shuffled(found: list[Mutant], seed: int) -> list[Mutant]:
    seen, by_kind = Counter[str](), dict[str, list[Mutant]]()
    for mutant in found:
        seen[mutant.name] += 1
        name = mutant.name + f" ({seen[mutant.name]})" * (seen[mutant.name] > 1)
        by_kind.setdefault(mutant.kind, []).append(mutant._replace(name=name))
    for same in by_kind.values():
        same.sort(key=lambda mutant: random.Random(f"{seed} {mutant.name}").random())
    rounds = itertools.zip_longest(*(by_kind[kind] for kind in sorted(by_kind)))
    return [mutant for turn in rounds for mutant in turn if mutant]


def faults_of(spec: Spec) -> list[Mutant]:
    found = []
    for name, entry in yaml.safe_load(Path(__file__).with_name("faults.yaml").read_text()).items():
        if spec.name in (ops := entry.pop("ops")):
            found.append(Mutant(name, "runtime", spec, Fault(**entry, kernels=ops[spec.name])))
    return found
