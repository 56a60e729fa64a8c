"""Run the compiler on the specs that have changed, and recall its output for the others."""

from __future__ import annotations

import functools
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from opgen.build.cache import Cache
from opgen.build.files import key_of
from opgen.build.library import Library
from opgen.errors import Place, Problem, SpecError
from opgen.project import PACKAGE_FOLDER

_FOLDERS_WITHOUT_EFFECT_ON_TEXT = {"__pycache__", "build", "cli", "native", "ops", "specs"}
_SUFFIXES_WITHOUT_EFFECT_ON_TEXT = (".so", ".pyx", ".pxi")


class GeneratedOp(NamedTuple):
    name: str
    source: str  # the spec's path, as headers give it
    digest: str
    files: Mapping[str, str]  # by their paths under generated/

    @property
    def kernel_path(self) -> str:
        return f"kernels/{self.name}.pyx"


class Generator:
    """The compiler behind a cache. Nothing of it is imported unless something has changed."""

    def __init__(self, library: Library, package: str, cache: Cache) -> None:
        self._library = library
        self._package = package
        self._cache = cache

    def ops(self, sources: Mapping[str, str]) -> list[GeneratedOp]:
        """The text for each op. A SpecError has the problems of all of them."""
        ops: list[GeneratedOp] = []
        problems: list[Problem] = []
        for name, source in sources.items():
            try:
                ops.append(self._op(name, source))
            except SpecError as error:
                problems += error.problems
        if problems:
            raise SpecError(problems)
        return ops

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

        spec = self._library[op.name]
        return compiler.compile_spec(spec, self._library, self._package, op.source).spec_lines

    def _op(self, name: str, source: str) -> GeneratedOp:
        library = self._library
        settings = (self._package, library.archs, name, source)
        key = key_of("op", _compiler_fingerprint(), settings, library.fingerprint(name))
        if stored := self._cache.get(key):
            digest, texts, callees = json.loads(stored)
            if callees == self._fingerprints(callees):
                return GeneratedOp(name, source, digest, texts)
        from opgen import compiler

        library.asked.clear()
        compiled = compiler.compile_spec(library[name], library, self._package, source)
        callees = self._fingerprints({*library.asked, *compiled.callees})
        self._cache.put(key, json.dumps([compiled.digest, compiled.files, callees]).encode())
        return GeneratedOp(name, source, compiled.digest, compiled.files)

    def _fingerprints(self, names: Iterable[str]) -> dict[str, str]:
        return {name: self._library.fingerprint(name) for name in names}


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
