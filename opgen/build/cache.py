"""The user's cache: results of build steps, each under a hash of all that went into it."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from opgen.build import files, ownership
from opgen.errors import BuildError

DEFAULT_LIMIT_MB = 1024

_CHECKSUM_SIZE = hashlib.sha256().digest_size
# A loaded op may be on its way to another process in a pickle, so those stay for a while.
_LOADED_GRACE_SECONDS = 24 * 3600
# Trimming reads every result, so it leaves room for many builds before the next time.
_SHARE_KEPT = 0.9


def cache_folder() -> Path:
    if chosen := os.environ.get("OPGEN_CACHE_DIR"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    base = os.environ.get("XDG_CACHE_HOME", "")
    return Path(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "opgen").absolute()


class CacheItem(NamedTuple):
    last_used: float
    size: int
    path: Path  # a result, or the folder of a loaded op
    parts: list[Path]  # the files that we wrote


class Cache:
    """A cache that is damaged, full or not writable makes a build slower, and never wrong.

    Its folder may hold other people's files, which are neither counted nor removed.
    """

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

    def items(self) -> list[CacheItem]:
        """What the cache holds, least recently used first."""
        return [
            item
            for item in sorted(self._candidates())
            if not files.KEY.fullmatch(item.path.name) or _is_result(item.path)
        ]

    def trim(self) -> None:
        """Once the cache is past its limit, drop what was used least recently."""
        if not self._has_grown or sum(item.size for item in self._candidates()) <= self.limit:
            return
        items = self.items()
        size = sum(item.size for item in items)
        goal = self.limit * _SHARE_KEPT if size > self.limit else size
        for item in items:
            if size <= goal:
                break
            is_loaded = item.path.parent == self.loaded
            if is_loaded and item.last_used > time.time() - _LOADED_GRACE_SECONDS:
                continue
            with suppress(OSError):
                for part in item.parts:
                    files.remove(part)
            if is_loaded:
                _remove_empty_folders(item)
            size -= item.size

    def _candidates(self) -> Iterator[CacheItem]:
        """Our items, and any files that only a reading would tell from results."""
        results = [path for path in self.results.glob("*") if files.KEY.fullmatch(path.name)]
        results += files.unfinished(self.results)
        found = {path: [path] for path in results if files.is_plain(path)}
        for folder in self.loaded.glob("*_*"):
            if files.KEY.fullmatch(folder.name.rpartition("_")[2]) and not folder.is_symlink():
                found[folder] = ownership.everything(folder)
        for path, parts in found.items():
            with suppress(OSError):  # Another process may be trimming.
                if size := sum(part.stat().st_size for part in parts):
                    yield CacheItem(path.stat().st_mtime, size, path, parts)


def _is_result(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(_CHECKSUM_SIZE) == hashlib.file_digest(file, "sha256").digest()
    return False


def _remove_empty_folders(item: CacheItem) -> None:
    folders = {
        above for part in item.parts for above in (part.parent / "__pycache__", *part.parents)
    }
    for folder in sorted(folders, reverse=True):
        if folder.is_relative_to(item.path):
            with suppress(OSError):
                folder.rmdir()


def _limit_in_bytes() -> int:
    text = os.environ.get("OPGEN_CACHE_MB", "").strip() or str(DEFAULT_LIMIT_MB)
    if not text.isdecimal():
        raise BuildError(f"OPGEN_CACHE_MB must be a whole number of megabytes, got {text!r}")
    return int(text) * 2**20
