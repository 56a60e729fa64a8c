"""What holds for every op: the arch in force, the ISA, the threads and the pool of buffers."""

from __future__ import annotations

import contextlib
import contextvars
import operator
import os
from collections.abc import Iterable, Iterator

from opgen.archs import ARCHS, DEFAULT_ARCH, Arch, find_arch
from opgen.errors import OpValueError
from opgen.runtime import _core
from opgen.runtime.cpus import usable_cpus
from opgen.runtime.isa import ARCHITECTURE_ISAS, chosen_isa

MAX_THREADS = 1024
DEFAULT_POOL_MIB = 256

ISAS = ARCHITECTURE_ISAS["x86_64" if os.uname().machine == "x86_64" else "aarch64"]

_known_archs = list(ARCHS)
# An unknown default is refused at the call, since it may be an arch of a package not yet imported.
_default_arch = os.environ.get("OPGEN_ARCH", "").strip() or DEFAULT_ARCH
_arch = contextvars.ContextVar("opgen.arch", default=_default_arch)


def declare_archs(archs: Iterable[Arch]) -> None:
    """Makes a project's own archs known to `use_arch`."""
    _known_archs.extend(arch for arch in archs if arch not in _known_archs)


def current_arch() -> str:
    return _arch.get()


def use_arch(arch: str) -> contextlib.AbstractContextManager[None]:
    """Follow this arch's profile inside a `with` block, in this thread or task only."""
    found = find_arch(arch, _known_archs) if isinstance(arch, str) else None
    if found is None:
        known = ", ".join(own.name for own in _known_archs)
        raise OpValueError(f"unknown arch {arch!r}; the archs are {known}")
    return _using_arch(found.name)


@contextlib.contextmanager
def _using_arch(name: str) -> Iterator[None]:
    token = _arch.set(name)
    try:
        yield
    finally:
        _arch.reset(token)


def available_isas() -> tuple[str, ...]:
    """The instruction sets that were built and that this CPU has, from the plainest up."""
    return tuple(name for number, name in enumerate(ISAS) if _core.has_isa(number))


def current_isa() -> str:
    """The instruction set in use: the best available, unless OPGEN_ISA names another."""
    return ISAS[_core.get_isa()]


def _set_isa(name: str) -> None:
    if name not in available_isas():
        usable = ", ".join(available_isas())
        raise OpValueError(f"OPGEN_ISA is {name!r}; this build on this CPU can use {usable}")
    _core.set_isa(ISAS.index(name))


@contextlib.contextmanager
def using_isa(name: str) -> Iterator[None]:
    """For tests. It holds for the whole process."""
    before = current_isa()
    _set_isa(name)
    try:
        yield
    finally:
        _set_isa(before)


def get_num_threads() -> int:
    """The most threads that one call may use."""
    return _core.get_threads()


def set_num_threads(n: int) -> None:
    """Set the most threads that one call may use, for the whole process. Results do not change."""
    count = operator.index(n)
    if not 1 <= count <= MAX_THREADS:
        raise OpValueError(f"the number of threads must be 1 to {MAX_THREADS}, got {count}")
    _core.set_threads(count)


@contextlib.contextmanager
def using_threads(threads: int) -> Iterator[None]:
    before = get_num_threads()
    set_num_threads(threads)
    try:
        yield
    finally:
        set_num_threads(before)


def release_memory() -> int:
    """Give the idle result buffers back to the system, and return how many bytes that was."""
    return _core.release_pool()


def _number_from(variable: str, lowest: int, largest: int) -> int | None:
    text = os.environ.get(variable, "").strip()
    if text and not (text.isascii() and text.isdigit() and lowest <= int(text[:20]) <= largest):
        raise OpValueError(f"{variable} is {text!r}; it must be a number, {lowest} to {largest}")
    return int(text) if text else None


def _default_threads() -> int:
    if own := _number_from("OPGEN_NUM_THREADS", 1, MAX_THREADS):
        return own
    # This one is not ours to refuse. It may be a list, of which the first is the outer level.
    shared = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()[:20]
    return min(
        MAX_THREADS, (shared.isascii() and shared.isdigit() and int(shared)) or usable_cpus()
    )


def _start() -> None:
    _core.set_arch_variable(_arch)
    _set_isa(chosen_isa() or available_isas()[-1])
    _core.set_threads(_default_threads())
    pool = _number_from("OPGEN_POOL_MIB", 0, 2**30)
    _core.set_pool_cap((DEFAULT_POOL_MIB if pool is None else pool) << 20)


_start()
