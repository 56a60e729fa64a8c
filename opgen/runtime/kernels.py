"""How compiled kernels are laid out, and which one serves a call, as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from opgen.dtypes import FLOAT64, DType
from opgen.runtime.expression import Scope, Symbol
from opgen.runtime.integers import EXACT, exact_variables
from opgen.runtime.rules import as_dtype, compute_dtype
from opgen.runtime.signature import Input, Signature

# What to do with a value that an integer dtype cannot hold; "member" passes an enum's position.
# "residue" passes what a float64 leaves out of an integer.
Policy = Literal["refuse", "wrap", "clamp", "member", "residue"]


class Parameter(NamedTuple):
    """A value that the caller's side puts in the kernel's per-call slots."""

    name: str  # an attr, a size, a one-value input, or "count()"
    dtype: str
    policy: Policy = "refuse"


class Source(NamedTuple):
    """An array that a kernel reads."""

    name: str
    dtype: str
    part: int = 0  # of a split input
    is_residue: bool = False  # what a float64 leaves out of each element


class Pass(NamedTuple):
    """One sweep over a row. Functions are given by their place in the module's table; 0 is none."""

    run: int
    reads: tuple[int, ...] = ()  # positions in Kernel.sources
    totals: tuple[int, ...] = ()  # the item size of each accumulator
    merge: int = 0
    fold: int = 0
    finish: int = 0
    rerun: int = 0  # in place of `run` for a row too long for scratch
    rereads: tuple[int, ...] = ()
    sequential: int = 0  # cycles for each element, roughly, in its scans and folds in strict order
    rounds: bool = False  # has a reduction whose bits depend on the order of merging
    condition: int = 0  # the row slot, if any, that must be true for a shortcut to go on
    continues: bool = False  # whether the next pass belongs to the same route
    tabulable: bool = False  # whether it may run on every code of an input, to fill a table


class Kernel(NamedTuple):
    sources: tuple[Source, ...]
    passes: tuple[Pass, ...]  # the full route, then its shortcut if it has one
    cost: int  # vector instructions for each element, roughly
    parameters: tuple[Parameter, ...] = ()
    setup: int = 0
    call_slots: int = 0
    row_slots: int = 0
    row_outputs: tuple[int, ...] = ()  # the slot of each per-row output
    scratch: tuple[int, ...] = ()  # the item size of each value kept between passes
    positional: bool = False  # whether the order of a row's elements matters
    divisible: bool = False  # whether parts of a row can be reduced apart, and then merged
    argmax_slots: tuple[int, ...] = ()  # if so, the first accumulator of each argmax
    discrete: bool = False  # whether an integer's last bit can change the whole result

    @property
    def is_map(self) -> bool:
        """Whether no element depends on another, or on its place."""
        return not (self.row_slots or self.positional)


class WholeKernel(NamedTuple):
    """Inline Cython that stands for the whole op."""

    run: int
    workspace: int
    parameters: tuple[Parameter, ...]


class Choice(NamedTuple):
    """The kernels of one case, by the `variant_value` of each of `names`."""

    names: tuple[str, ...]
    kernels: Mapping[tuple[str | None, ...], int]


class Table(NamedTuple):
    """All that a call needs to know of a built op."""

    signature: Signature
    digest: str  # of the kernel's source, and part of each compiled file's name
    kernels: tuple[Kernel | WholeKernel, ...]
    cases: Mapping[int | None, Choice]  # by special case; None is the general one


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
