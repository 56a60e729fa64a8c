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

CORE = "opgen/runtime/_core.pyx"
KERNEL_HEADERS = ("opgen/native/include", "opgen/native/maths")

_SOURCE_FOLDERS = ("native", "runtime")
_RUNTIME_HEADERS = (*KERNEL_HEADERS, "opgen/native/driver", "opgen/native/sorting")

# That of the oldest NumPy we run on, whichever one we are built against.
_NUMPY_API = (
    "-DNPY_TARGET_VERSION=NPY_2_0_API_VERSION",
    "-DNPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION",
)
_CYTHON_SUFFIXES = (".pyx", ".pxd")
_SOURCE_SUFFIXES = (*_CYTHON_SUFFIXES, ".c", ".h")
# Generous on purpose: any quoted file name, and any word of a line that cimports.
_QUOTED_FILE = re.compile(rb"""["'<](?:[\w.]+/)*([\w-]+\.[hc])["'>]""")
_CIMPORT = re.compile(rb"^[^\n]*\bcimport\b(?:\s*\([^)]*\)|[^\n]*)", re.MULTILINE)
# In inline Cython, and in the C that it holds word for word.
_HEADER_NAMED = re.compile(
    rb"""\bextern\s+from\s+["'](<.+?>|.+?)["']|#\s*include\s*(<.+?>|".+?"|(?<=#include )\w+)"""
)


class SourceFile(NamedTuple):
    path: str  # in the folder where the build works
    data: bytes
    module: str  # empty for C
    translation_key: str  # covers what Cython reads
    key: str  # covers that, and what the C compiler reads


class ObjectFile(NamedTuple):
    source: SourceFile
    isa: str
    flags: tuple[str, ...]
    includes: tuple[str, ...]  # absolute, or in the folder where the build works
    key: str


class Binary(NamedTuple):
    objects: tuple[ObjectFile, ...]
    key: str


class Recipes:
    """Reads the runtime's sources once. Builds use that copy, so an edit cannot outdate a key."""

    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self._outside_headers = functools.cache(toolchain.outside_headers)
        self.runtime_files = {
            path.relative_to(PACKAGE_FOLDER.parent).as_posix(): path.read_bytes()
            for folder in _SOURCE_FOLDERS
            for path in sorted((PACKAGE_FOLDER / folder).rglob("[!.]*"))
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
        return self._binary([self._object(source, isa, "kernel", [], KERNEL_HEADERS)])

    def runtime(self, isas: Sequence[str]) -> Binary:
        """The one binary that all ops share. C in a folder named isa/ is compiled for each of
        `isas`, and the rest for the first, which is the plainest."""
        import numpy

        linked = [f"-DOG_HAVE_{isa.replace('-', '_')}=1" for isa in isas]
        objects = []
        for path, data in self.runtime_files.items():
            if path.endswith(".pyx"):
                module = path.removesuffix(".pyx").replace("/", ".")
                source = self._source(path, data, module, numpy.__version__)
                includes = (*_RUNTIME_HEADERS, numpy.get_include())
                objects.append(self._object(source, isas[0], "runtime", _NUMPY_API, includes))
            elif path.endswith(".c"):
                source = self._source(path, data)
                for isa in isas if "/isa/" in path else isas[:1]:
                    defines = [f"-DOG_ISA={isa.replace('-', '_')}"] if "/isa/" in path else linked
                    objects.append(self._object(source, isa, "runtime", defines, _RUNTIME_HEADERS))
        return self._binary(objects)

    def _source(self, path: str, data: bytes, module: str = "", versions: str = "") -> SourceFile:
        own_declarations = {str(Path(path).with_suffix(".pxd"))} if module else set()
        reached = self._reached(self._named_in(data) | (own_declarations & self._keys.keys()))
        keys = [(name, self._keys[name]) for name in sorted(reached)]
        read_by_cython = [pair for pair in keys if pair[0].endswith(_CYTHON_SUFFIXES)]
        translator = cython_identity() if module else ""
        translation_key = key_of(path, module, data, read_by_cython, translator, versions)
        return SourceFile(path, data, module, translation_key, key_of(translation_key, keys))

    def _object(
        self,
        source: SourceFile,
        isa: str,
        role: str,
        defines: Sequence[str],
        includes: Sequence[str],
    ) -> ObjectFile:
        flags = (*self.toolchain.compile_flags(isa, role), *defines)
        named = self._others_headers(source.data) if role == "kernel" else ()
        own = tuple(PACKAGE_FOLDER.parent / folder for folder in KERNEL_HEADERS)
        outside = self._outside_headers(named, isa, own)
        key = key_of("object", source.key, self.toolchain.identity, flags, *outside)
        return ObjectFile(source, isa, flags, tuple(includes), key)

    def _binary(self, objects: list[ObjectFile]) -> Binary:
        keys = [part.key for part in objects]
        return Binary(tuple(objects), key_of("binary", keys, self.toolchain.link_flags()))

    def _others_headers(self, kernel: bytes) -> tuple[str, ...]:
        """The headers that a kernel names and that are not ours, as operands of #include."""
        names = [
            (included or (extern if extern.startswith(b"<") else b'"%s"' % extern)).decode()
            for extern, included in _HEADER_NAMED.findall(kernel)
        ]
        own = [f'"{PurePosixPath(p).name}"' for p in self._keys if p.startswith(KERNEL_HEADERS)]
        return tuple(name for name in names if name not in own)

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
