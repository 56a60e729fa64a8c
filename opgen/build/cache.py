"""The user's cache: results of build steps, each under a hash of all that went into it."""

from __future__ import annotations

import hashlib
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from opgen.build import files
from opgen.errors import BuildError

DEFAULT_LIMIT_MB = 1024

_CHECKSUM_SIZE = hashlib.sha256().digest_size
# A running process may yet open a kernel of an op that it loaded, so those stay for a while.
_LOADED_GRACE_SECONDS = 24 * 3600


def key_of(*parts: object) -> str:
    """A hash of bytes, and of plain data whose repr is the same in every process."""
    total = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else ascii(part).encode()
        total.update(b"%d:" % len(data))
        total.update(data)
    return total.hexdigest()[:32]


def cache_folder() -> Path:
    if chosen := os.environ.get("OPGEN_CACHE_DIR"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    base = os.environ.get("XDG_CACHE_HOME", "")
    return Path(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "opgen").absolute()


class Entry(NamedTuple):
    last_used: float
    size: int
    path: Path


class Cache:
    """A cache that is damaged, full or not writable makes a build slower, and never wrong."""

    def __init__(self, *, read_only: bool = False) -> None:
        self.folder = cache_folder()
        self.results = self.folder / "results"
        self.loaded = self.folder / "loaded"
        self.limit = _limit_in_bytes()
        self._read_only = read_only
        self._has_grown = False

    def get(self, key: str) -> bytes | None:
        stored = files.read(self.results / key) or b""
        data = stored[_CHECKSUM_SIZE:]
        if hashlib.sha256(data).digest() != stored[:_CHECKSUM_SIZE]:
            return None
        self.mark_used(self.results / key)
        return data

    def put(self, key: str, data: bytes) -> None:
        if not self._read_only:
            with suppress(OSError):
                files.write(self.results / key, hashlib.sha256(data).digest() + data)
                self._has_grown = True

    def mark_used(self, path: Path) -> None:
        if not self._read_only:
            with suppress(OSError):
                os.utime(path)

    def entries(self) -> list[Entry]:
        """What the cache holds, least recently used first."""
        found = []
        for path in (*self.results.glob("*"), *self.loaded.glob("*")):
            with suppress(OSError):  # Another process may be trimming.
                parts = path.rglob("*") if path.is_dir() else [path]
                size = sum(part.stat().st_size for part in parts)
                found.append(Entry(path.stat().st_mtime, size, path))
        return sorted(found)

    def trim(self) -> None:
        """Drop what was used least recently, until the rest is within the limit."""
        entries = self.entries() if self._has_grown else []
        excess = sum(entry.size for entry in entries) - self.limit
        for entry in entries:
            if excess <= 0:
                break
            if entry.path.parent == self.results:
                with suppress(OSError):
                    entry.path.unlink()
            elif entry.last_used < time.time() - _LOADED_GRACE_SECONDS:
                shutil.rmtree(entry.path, ignore_errors=True)
            else:
                continue
            excess -= entry.size


def _limit_in_bytes() -> int:
    text = os.environ.get("OPGEN_CACHE_MB", "").strip() or str(DEFAULT_LIMIT_MB)
    if not text.isdecimal():
        raise BuildError(f"OPGEN_CACHE_MB must be a whole number of megabytes, got {text!r}")
    return int(text) * 2**20
