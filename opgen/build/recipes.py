"""What each binary is made from, and the cache keys that follow from that."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from opgen.build.files import key_of
from opgen.build.translate import cython_identity
from opgen.project import PACKAGE_FOLDER
from opgen.toolchain import Toolchain

RUNTIME = "opgen/runtime"
CORE = f"{RUNTIME}/_core.pyx"

# That of the oldest NumPy we run on, whichever one we are built against.
_NUMPY_API = (
    "-DNPY_TARGET_VERSION=NPY_2_0_API_VERSION",
    "-DNPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION",
)
_CYTHON_SUFFIXES = (".pyx", ".pxd", ".pxi")
_SOURCE_SUFFIXES = (*_CYTHON_SUFFIXES, ".c", ".h", ".inc")
# Generous on purpose: any quoted file name, and any word of a line that cimports.
_QUOTED_FILE = re.compile(rb"""["'<](?:[\w.]+/)*([\w-]+\.(?:h|c|inc|pxi))["'>]""")
_CIMPORT = re.compile(rb"^[^\n]*\bcimport\b(?:\s*\([^)]*\)|[^\n]*)", re.MULTILINE)
# In inline Cython, and in the C that it holds word for word.
_HEADER_NAMED = re.compile(
    rb"""\bextern\s+from\s+["'](<.+?>|.+?)["']|#\s*include\s*(<.+?>|".+?"|(?<=#include )\w+)"""
)


class Source(NamedTuple):
    path: str  # in the folder where the build works
    data: bytes
    module: str  # empty for C
    translation_key: str  # covers what Cython reads
    key: str  # covers that, and what the C compiler reads


class Object(NamedTuple):
    source: Source
    isa: str
    flags: tuple[str, ...]
    includes: tuple[str, ...]  # absolute, or in the folder where the build works
    key: str


class Binary(NamedTuple):
    objects: tuple[Object, ...]
    key: str


class Recipes:
    """Reads the runtime's sources once. Builds use that copy, so an edit cannot outdate a key."""

    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self._outside_headers = functools.cache(toolchain.outside_headers)
        self.runtime_files = {
            path.relative_to(PACKAGE_FOLDER.parent).as_posix(): path.read_bytes()
            for path in sorted((PACKAGE_FOLDER / "runtime").rglob("[!.]*"))
            if path.suffix in _SOURCE_SUFFIXES
        }
        self._keys = {path: key_of(data) for path, data in self.runtime_files.items()}
        self._by_name: dict[str, list[str]] = {}
        for path in self.runtime_files:
            self._by_name.setdefault(PurePosixPath(path).name, []).append(path)
        self._mentions = {path: self._named_in(data) for path, data in self.runtime_files.items()}

    def kernel(self, op: str, text: bytes, isa: str) -> Binary:
        """An op's extension module for one ISA."""
        source = self._source(f"kernels/{op}.pyx", text, f"_opgen_kernel_{op}")
        return self._binary([self._object(source, isa, "kernel", [], [f"{RUNTIME}/include"])])

    def runtime(self, isas: Sequence[str]) -> Binary:
        """The one extension that all ops share. `isas` starts with the plainest."""
        import numpy

        includes = [f"{RUNTIME}/include", f"{RUNTIME}/native", RUNTIME]
        linked = [f"-DOG_HAVE_{isa.replace('-', '_')}=1" for isa in isas]
        core = self._source(
            CORE, self.runtime_files[CORE], "opgen.runtime._core", numpy.__version__
        )
        numpy_flags = [*linked, *_NUMPY_API]
        objects = [
            self._object(core, isas[0], "runtime", numpy_flags, [*includes, numpy.get_include()])
        ]
        for source in self._c_sources(f"{RUNTIME}/native"):
            objects.append(self._object(source, isas[0], "runtime", linked, includes))
        for source in self._c_sources(f"{RUNTIME}/native/isa"):
            for isa in isas:
                flags = [*linked, f"-DOG_ISA={isa.replace('-', '_')}"]
                objects.append(self._object(source, isa, "runtime", flags, includes))
        return self._binary(objects)

    def _c_sources(self, folder: str) -> list[Source]:
        return [
            self._source(path, data)
            for path, data in self.runtime_files.items()
            if path.endswith(".c") and path.rpartition("/")[0] == folder
        ]

    def _source(self, path: str, data: bytes, module: str = "", versions: str = "") -> Source:
        own_declarations = {str(Path(path).with_suffix(".pxd"))} if module else set()
        reached = self._reached(self._named_in(data) | (own_declarations & self._keys.keys()))
        keys = [(name, self._keys[name]) for name in sorted(reached)]
        read_by_cython = [pair for pair in keys if pair[0].endswith(_CYTHON_SUFFIXES)]
        translator = cython_identity() if module else ""
        translation_key = key_of(path, module, data, read_by_cython, translator, versions)
        return Source(path, data, module, translation_key, key_of(translation_key, keys))

    def _object(
        self, source: Source, isa: str, role: str, defines: list[str], includes: list[str]
    ) -> Object:
        flags = (*self.toolchain.compile_flags(isa, role), *defines)
        named = self._others_headers(source.data) if role == "kernel" else ()
        outside = self._outside_headers(named, isa, PACKAGE_FOLDER / "runtime" / "include")
        key = key_of("object", source.key, self.toolchain.identity, flags, *outside)
        return Object(source, isa, flags, tuple(includes), key)

    def _binary(self, objects: list[Object]) -> Binary:
        keys = [part.key for part in objects]
        return Binary(tuple(objects), key_of("binary", keys, self.toolchain.link_flags()))

    def _others_headers(self, kernel: bytes) -> tuple[str, ...]:
        """The headers that a kernel names and that are not ours, as operands of #include."""
        names = [
            (included or (extern if extern.startswith(b"<") else b'"%s"' % extern)).decode()
            for extern, included in _HEADER_NAMED.findall(kernel)
        ]
        return tuple(name for name in names if name.strip('"') not in self._by_name)

    def _named_in(self, data: bytes) -> set[str]:
        names = set(_QUOTED_FILE.findall(data))
        if b"cimport" in data:
            words = re.findall(rb"\w+", b" ".join(_CIMPORT.findall(data)))
            names.update(word + b".pxd" for word in words)
        return {path for name in names for path in self._by_name.get(name.decode(), ())}

    def _reached(self, paths: set[str]) -> set[str]:
        reached: set[str] = set()
        while paths:
            reached |= paths
            paths = {other for path in paths for other in self._mentions[path]} - reached
        return reached
