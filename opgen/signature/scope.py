"""What the names in a signature's expressions and messages stand for."""

import functools
import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from opgen import dtypes
from opgen.archs import Arch, family_members, find_arch
from opgen.dtypes import DTYPES, DType

ATTRIBUTES = ("shape", "ndim", "size", "dtype")
LEADING = "..."  # a scope's key for the sizes of the leading axes


class Unknown(Exception):
    """The value is not known until the call."""


class Symbol:
    """At build time, an argument that is given. `kind` is "int", "float", "bool" or ""."""

    def __init__(self, kind: str = "", dtype: DType | None = None) -> None:
        self.kind, self.dtype = kind, dtype  # an array's, where that is known


UNKNOWN = Symbol()  # might even be None


class Operand(NamedTuple):
    """An array as the checks see it. A Python scalar has no dtype, and is held in `scalar`."""

    shape: tuple[int, ...]
    dtype: DType | None
    scalar: bool | int | float | None = None
    numpy: np.dtype[Any] | None = None

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def constant_named(name: str, archs: Iterable[Arch], members: Iterable[str]) -> Any:
    """What a name that is no argument stands for. Raises KeyError if nothing."""
    if name in DTYPES:
        return DTYPES[name]
    if name in members:
        return name
    return _word_named(name, tuple(archs))


@functools.lru_cache(maxsize=1024)
def _word_named(name: str, archs: tuple[Arch, ...]) -> Any:
    if name in ("inf", "nan", "pi"):
        return getattr(math, name)
    if name in dtypes.GROUPS:
        return tuple(DTYPES[member] for member in dtypes.GROUPS[name])
    arch = find_arch(name, archs)
    found = dtypes.from_spelling(name) or (arch and arch.name) or family_members(name, archs)
    if not found:
        raise KeyError(name)
    return found


class Scope(dict[str, Any]):
    """Names and their values; dtypes, archs and enum members are found on demand.

    `count()` is read from the key "count()", and `accepted(T)` from "accepted(T)".
    """

    def __init__(self, archs: Iterable[Arch], members: Iterable[str]) -> None:
        self.archs, self.members = tuple(archs), frozenset(members)

    def __missing__(self, name: str) -> Any:
        if name.endswith(")") or name == LEADING:
            return UNKNOWN
        return constant_named(name, self.archs, self.members)


_FIELD = re.compile(r"\{(\w+|count\(\)|accepted\(\w+\))(?:\.(shape|ndim|size|dtype))?\}")


def fill(text: str, scope: dict[str, Any]) -> str:
    """Puts values in place of {name} and {name.shape}; all other text stays as it is."""

    def replace(match: re.Match[str]) -> str:
        name, attribute = match.groups()
        if name not in scope:
            return match[0]
        value = scope[name]
        if isinstance(value, Operand):
            if attribute:
                return str(getattr(value, attribute))
            return f"{value.dtype}{list(value.shape)}" if value.dtype else str(value.scalar)
        return ", ".join(map(str, value)) if name.startswith("accepted(") else str(value)

    return _FIELD.sub(replace, text)
