"""Run the compiler on the specs that have changed, and recall its output for the others."""

from __future__ import annotations

import functools
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from opgen.build.cache import Cache
from opgen.build.files import key_of
from opgen.build.library import Library
from opgen.build.workers import run_all
from opgen.errors import Place, Problem, SpecError
from opgen.project import PACKAGE_FOLDER

_FOLDERS_WITHOUT_EFFECT_ON_TEXT = {"__pycache__", "build", "cli", "native", "ops", "specs"}
_SUFFIXES_WITHOUT_EFFECT_ON_TEXT = (".so", ".pyx", ".pxd", ".h")


class GeneratedOp(NamedTuple):
    name: str
    source: str  # the spec's path, as headers give it
    digest: str
    files: Mapping[str, str]  # by their paths under generated/
    spec: str  # its own name, or that of the op whose backward op it is

    @property
    def kernel_path(self) -> str:
        return f"kernels/{self.name}.pyx"


class Generator:
    """The compiler behind a cache. Nothing of it is imported unless something has changed."""

    def __init__(self, library: Library, package: str, cache: Cache) -> None:
        self._library = library
        self._package = package
        self._cache = cache

    def ops(self, sources: Mapping[str, str], cpus: int = 1) -> list[GeneratedOp]:
        """The text for each op and its backward op. A SpecError has the problems of them all."""
        stored = {name: self._recall(name, source) for name, source in sources.items()}
        due = [(name, source) for name, source in sources.items() if stored[name] is None]
        problems: list[Problem] = []
        step = functools.partial(_compile, self._library, self._package)
        for (name, source), made in run_all(step, due, cpus):
            if isinstance(made, SpecError):
                problems += made.problems
            else:
                self._cache.put(self._key(name, source), made)
                stored[name] = made
        if problems:
            raise SpecError(problems)
        found = {name: json.loads(data) for name, data in stored.items() if data}
        return [
            GeneratedOp(name, sources[spec], digest, files, spec)
            for spec, (ops, _) in found.items()
            for name, digest, files in ops
        ]

    def index(self, names: Sequence[str]) -> dict[str, str]:
        """The files that depend only on the list of ops."""
        key = key_of("index", _compiler_fingerprint(), self._package, list(names))
        if stored := self._cache.get(key):
            return dict(json.loads(stored))
        from opgen import compiler

        texts = compiler.compile_index(names, self._package)
        self._cache.put(key, json.dumps(texts).encode())
        return texts

    def spec_lines(self, op: GeneratedOp) -> Mapping[int, Place]:
        """The place in a spec of each line of inline Cython in the op's kernel."""
        from opgen import compiler

        own = compiler.compile_spec(self._library[op.spec], self._library, self._package, op.source)
        return (own.backward if own.backward and op.name != op.spec else own).spec_lines

    def _key(self, name: str, source: str) -> str:
        settings = (self._package, self._library.archs, name, source)
        return key_of("op", _compiler_fingerprint(), settings, self._library.fingerprint(name))

    def _recall(self, name: str, source: str) -> bytes | None:
        with suppress(SpecError):  # Compiling it will say which file cannot be read.
            if stored := self._cache.get(self._key(name, source)):
                callees = json.loads(stored)[1]
                return stored if callees == _fingerprints(self._library, callees) else None
        return None


def _compile(library: Library, package: str, op: tuple[str, str]) -> bytes | SpecError:
    """JSON: each op's name, digest and files, and a hash of each spec that they depend on."""
    from opgen import compiler

    name, source = op
    library.asked.clear()
    try:
        compiled = compiler.compile_spec(library[name], library, package, source)
        callees = _fingerprints(library, {*library.asked, *compiled.callees})
    except SpecError as error:
        return error
    ops = [
        (own.signature.name, own.digest, own.files) for own in (compiled, compiled.backward) if own
    ]
    return json.dumps([ops, callees]).encode()


def _fingerprints(library: Library, names: Iterable[str]) -> dict[str, str]:
    return {name: library.fingerprint(name) for name in names}


@functools.cache
def _compiler_fingerprint() -> str:
    """A hash of the compiler's sources and templates, the same in a checkout and in a wheel."""
    parts: list[object] = [sys.version_info[:2]]
    for folder, subfolders, names in os.walk(PACKAGE_FOLDER):
        subfolders[:] = sorted(set(subfolders) - _FOLDERS_WITHOUT_EFFECT_ON_TEXT)
        for name in sorted(names):
            if not name.startswith(".") and not name.endswith(_SUFFIXES_WITHOUT_EFFECT_ON_TEXT):
                path = Path(folder, name)
                parts += [str(path.relative_to(PACKAGE_FOLDER)), path.read_bytes()]
    return key_of(*parts)
