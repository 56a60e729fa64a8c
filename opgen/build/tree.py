"""The generated folder: which of its files are up to date, and which are stale."""

from __future__ import annotations

import importlib.util
import json
import os
import py_compile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from opgen.build import files, ownership
from opgen.build.files import key_of
from opgen.build.generate import GeneratedOp
from opgen.toolchain import EXTENSION_SUFFIX


class Tree:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Spares the compilers when the cache has been emptied. Losing it costs only time.
        self._record = ownership.record(folder) or {}

    def require_own(self, texts: Iterable[str], binaries: Iterable[Path]) -> None:
        """Raise BuildError if writing these would replace anything that a build did not write."""
        paths = [self.folder / name for name in texts if not ownership.is_text(self.folder, name)]
        paths += [
            path
            for path in binaries
            if not (path.name in self._record and files.is_plain(path))
            and not ownership.is_binary(path)
        ]
        files.require_free(paths, ". opgen replaces only its own files, so move or delete yours")

    def holds_binary(self, path: Path, key: str) -> bool:
        """Whether a binary was made from the recipe that has `key`, and is as we left it."""
        data = files.read(path)
        return data is not None and self._record.get(path.name) == key_of(key, data)

    def install_binary(self, path: Path, key: str, data: bytes) -> None:
        files.update(path, data)
        self._record[path.name] = key_of(key, data)

    def save_record(self, removed: Iterable[Path]) -> None:
        for path in removed:
            self._record.pop(path.name, None)
        path = self.folder / ownership.RECORD
        if not os.path.lexists(path) or ownership.record(self.folder) is not None:
            files.update(path, json.dumps(self._record, indent=0, sort_keys=True).encode())

    def differing(self, texts: Mapping[str, str]) -> list[str]:
        return [
            name for name, text in texts.items() if files.read(self.folder / name) != text.encode()
        ]

    def byte_compile(self, names: Iterable[str], rewritten: Collection[str]) -> None:
        """As pip does for a wheel. Compiling fifty wrappers would double each import's time."""
        for name in names:
            source = str(self.folder / name)
            if not name.startswith("ops/") or not name.endswith(".py"):
                continue
            if name in rewritten or not Path(importlib.util.cache_from_source(source)).exists():
                by_content = py_compile.PycInvalidationMode.CHECKED_HASH
                py_compile.compile(source, invalidation_mode=by_content)

    def built_ops(self) -> set[str]:
        """The ops that have a wrapper, and a kernel for this Python."""
        return {
            kernel[1]
            for _, kernel in ownership.kernel_names(self.folder)
            if kernel[3] == EXTENSION_SUFFIX and (self.folder / f"ops/_{kernel[1]}.py").exists()
        }

    def stale_texts(self, current: Collection[str]) -> list[Path]:
        """The text files that a build wrote, other than `current`."""
        own = ownership.texts(self.folder)
        return [path for path in own if path.relative_to(self.folder).as_posix() not in current]

    def stale_kernels(
        self, ops: Iterable[GeneratedOp], current: Collection[Path], *, all_ops: bool
    ) -> list[Path]:
        """Kernels that nothing can load. Those for other Pythons stay while their digest holds."""
        digests = {op.name: op.digest for op in ops}
        return [
            path
            for path, kernel in ownership.kernel_names(self.folder)
            if path not in current
            and (all_ops or kernel[1] in digests)
            and (kernel[3] == EXTENSION_SUFFIX or kernel[2] != digests.get(kernel[1]))
            and ownership.is_binary(path)
        ]
