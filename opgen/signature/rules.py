"""How a signature's dtype variables and rules are read, alike at build time and in a call."""

import ast
import functools
from collections.abc import Mapping, Sequence

from opgen.dtypes import DTYPES, DType
from opgen.signature.expression import ExpressionError, evaluate, mentions, parse
from opgen.signature.model import Signature
from opgen.signature.scope import LEADING, Scope


def new_scope(signature: Signature) -> Scope:
    return Scope(signature.known_archs, (m for attr in signature.attrs for m in attr.choices))


def accepted_dtypes(lists: Mapping[str, Sequence[str]]) -> dict[str, tuple[DType, ...]]:
    """Each variable's list, under its key in a scope."""
    return {f"accepted({v})": tuple([DTYPES[name] for name in own]) for v, own in lists.items()}


def compute_dtype(signature: Signature, declared: str, scope: Scope) -> DType:
    """The type in which a body sees the inputs that are declared as `declared`."""
    if declared in signature.compute:
        return as_dtype(signature.compute[declared], scope).compute
    return scope[declared].compute  # type: ignore[no-any-return]


def as_dtype(source: str, scope: Scope) -> DType:
    value = evaluate(source, scope)
    if not isinstance(value, DType):
        raise ExpressionError(f"`{source}` gives {value!r}, which is not a dtype", parse(source))
    return value


def is_legal_combination(signature: Signature, scope: Scope) -> bool:
    return not signature.combinations or any(
        all(scope[v] is None or scope[v].name in names for v, names in combination.items())
        for combination in signature.combinations
    )


def rule_stage(signature: Signature, check: str) -> str:
    """When a `require` entry is checked; that follows from what it reads."""
    required = [i.name for i in signature.inputs if not i.optional]
    required += [attr.name for attr in signature.attrs if not attr.optional]
    if _tested_for_none(check).intersection(required):
        return "none"
    read = mentions(check)
    if read & {".shape", ".size", "count()", LEADING, *signature.size_names}:
        return "shape"
    if ".ndim" in read:
        return "rank"
    valued = any(attr.name in read and attr.kind != "dtype" for attr in signature.attrs)
    typed = ".dtype" in read or read & {*signature.variables, *signature.derived}
    return "dtype" if typed and not valued else "value"


@functools.cache
def _tested_for_none(check: str) -> frozenset[str]:
    return frozenset(
        node.left.id
        for node in ast.walk(parse(check))
        if isinstance(node, ast.Compare)
        and isinstance(node.left, ast.Name)
        and isinstance(node.ops[0], ast.Is | ast.IsNot)
    )
