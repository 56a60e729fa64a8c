"""The kinds of value in a signature expression."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from opgen.signature.functions import NUMERIC

_DESCRIPTIONS = {
    "bool": "True or False",
    "int": "an integer",
    "number": "a number",
    "float": "a float",
    "enum": "a string",
    "arch": "an arch",
    "dtype": "a dtype",
    "array": "an array",
    "list": "a list",
    "none": "None",
}


class Kind(NamedTuple):
    """What is known of a value before the call. `any` fits anywhere, so faults do not spread."""

    name: str
    options: frozenset[str] | None = None  # all that an enum, arch or dtype can be, if known
    item: Kind | None = None  # of a list

    def __str__(self) -> str:
        return _DESCRIPTIONS.get(self.name, "a value")

    def fits(self, names: Iterable[str]) -> bool:
        return self.name in ("any", *names)

    def may_equal(self, other: Kind) -> bool:
        if "any" in (self.name, other.name) or {self.name, other.name} <= set(NUMERIC):
            return True
        if self.name != other.name:
            return False
        return self.options is None or other.options is None or bool(self.options & other.options)


ANY, NONE, ARRAY = Kind("any"), Kind("none"), Kind("array")
BOOL, INT, NUMBER, FLOAT = map(Kind, NUMERIC)
DTYPE = Kind("dtype")
INTS = Kind("list", item=INT)
ATTRIBUTES = {"shape": INTS, "ndim": INT, "size": INT, "dtype": DTYPE}


def one_of(name: str, options: Iterable[str]) -> Kind:
    return Kind(name, frozenset(options))


def list_of(item: Kind) -> Kind:
    return Kind("list", item=item)


def join(kinds: Iterable[Kind]) -> Kind:
    """The kind of a value that has one of `kinds`."""
    kinds = [kind for kind in kinds if kind != NONE]
    names = {kind.name for kind in kinds}
    if len(names) != 1:
        is_numeric = names and names <= set(NUMERIC)
        return ANY if not is_numeric else INT if names == {"bool", "int"} else NUMBER
    if names == {"list"}:
        return list_of(join(kind.item or ANY for kind in kinds))
    known = [kind.options for kind in kinds if kind.options is not None]
    return Kind(names.pop(), frozenset().union(*known) if len(known) == len(kinds) else None)


def describe(names: tuple[str, ...]) -> str:
    shown = [name for name in names if name not in NUMERIC]
    shown += ["number"] if "float" in names else ["int"] if "int" in names else []
    return " or ".join(_DESCRIPTIONS[name] for name in shown or names)
