"""The table of arch profiles. An arch changes what an op accepts, never how fast it runs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Arch(NamedTuple):
    """A profile's names. In a spec, `family` stands for all the archs that share it."""

    name: str
    aliases: tuple[str, ...] = ()
    product: str = ""
    family: str = ""


DEFAULT_ARCH = "cpu"

ARCHS: tuple[Arch, ...] = (
    Arch("cpu", (), "this machine"),
    Arch("ascend910", ("dav_1001",), "Atlas training series", "ascend"),
    Arch("ascend310p", ("dav_2002",), "Atlas inference series", "ascend"),
    Arch("ascend910b", ("dav_2201", "ascend910_93"), "Atlas A2 and A3", "ascend"),
    Arch("ascend310b", ("dav_3002",), "Atlas 200I/500 A2", "ascend"),
    Arch("ascend950", ("dav_3510", "ascend910_95"), "Ascend 950", "ascend"),
)

_WITHOUT_BFLOAT16 = ("ascend910", "ascend310p", "ascend310b")
NAMED_LISTS = ("common_ints", "native_halves")


def named_list(word: str, arch: str = DEFAULT_ARCH) -> tuple[str, ...]:
    """The dtypes that a word in a spec's list stands for on an arch: itself, if it is a dtype."""
    if word == "native_halves":
        return ("float16",) if arch in _WITHOUT_BFLOAT16 else ("float16", "bfloat16")
    return ("int8", "uint8", "int16", "int32", "int64") if word == "common_ints" else (word,)


def find_arch(word: str, archs: Iterable[Arch] = ARCHS) -> Arch | None:
    """The arch that `word` names, in any letter case."""
    word = word.strip().lower()
    return next((arch for arch in archs if word == arch.name or word in arch.aliases), None)


def family_members(word: str, archs: Iterable[Arch] = ARCHS) -> tuple[str, ...]:
    """The names of the archs in the family `word`; empty if there is no such family."""
    return tuple(arch.name for arch in archs if arch.family and arch.family == word.lower())
