"""What is settled at build time, and how a call finds the version of an op that serves it."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from opgen.dtypes import FLOAT64, DType
from opgen.signature.integers import EXACT, exact_variables
from opgen.signature.model import Input, Signature
from opgen.signature.rules import as_dtype, compute_dtype
from opgen.signature.scope import Scope, Symbol

Statics = dict[str, str | None]
# What to do with a value that an integer dtype cannot hold; "member" passes an enum's position.
# "residue" passes what a float64 leaves out of an integer.
Policy = Literal["refuse", "wrap", "clamp", "member", "residue"]


class Variant(NamedTuple):
    """One case of an op, with all that is known of a call at build time."""

    special: int | None
    scope: Scope


class Choice(NamedTuple):
    """The versions of one case, by the `variant_value` of each of `names`."""

    names: tuple[str, ...]
    kernels: Mapping[tuple[str | None, ...], int]


def static_names(signature: Signature) -> list[str]:
    """The names on which the choice of a kernel may depend, the most telling first."""
    valued = [attr.name for attr in signature.attrs if attr.kind != "dtype"]
    inputs = [declared.name for declared in signature.inputs]
    return [*signature.variables, *signature.derived, *valued, *inputs, EXACT, "arch"]


def is_exact(signature: Signature, declared: Input, scope: Scope) -> bool:
    """Whether the kernel reads this input as a pair."""
    if scope[EXACT] is not True or declared.dtype not in exact_variables(signature, scope):
        return False
    return compute_dtype(signature, declared.dtype, scope).is_float


def loaded_dtype(signature: Signature, declared: Input, scope: Scope) -> DType:
    """The dtype in which the runtime hands a kernel this input."""
    if is_exact(signature, declared, scope):
        return FLOAT64
    source = signature.compute.get(declared.dtype)
    if declared.per_call or (source and as_dtype(source, scope) is not scope[declared.dtype]):
        return compute_dtype(signature, declared.dtype, scope)
    return scope[declared.dtype]  # type: ignore[no-any-return]


def variant_value(signature: Signature, scope: Scope, name: str) -> str | None:
    """The part of a name's value that is compiled in. It is the same at build and call time."""
    value: Any = scope[name]
    if value is None:
        return None
    for declared in signature.inputs:
        if declared.name == name:
            return loaded_dtype(signature, declared, scope).name
    for attr in signature.attrs:
        if attr.name == name and attr.kind == "number":
            return value.kind if isinstance(value, Symbol) else value.__class__.__name__
        if attr.name == name and (attr.dynamic or attr.kind not in ("enum", "dtype")):
            return "given"
    return str(value)
