"""Writing files so that a reader, a second build or a kill never meets half of one."""

from __future__ import annotations

import fcntl
import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

UNFINISHED_SUFFIX = ".opgen-unfinished"


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def write(path: Path, data: bytes) -> None:
    """Replace a file in one step. A process that has the old one mapped keeps it intact."""
    path.parent.mkdir(parents=True, exist_ok=True)
    private = path.with_name(f".{os.urandom(8).hex()}{UNFINISHED_SUFFIX}")
    try:
        private.write_bytes(data)
        _forget_bytecode(path)
        private.replace(path)
    finally:
        private.unlink(missing_ok=True)


def update(path: Path, data: bytes) -> bool:
    """Write a file unless it already holds `data`, and say whether it was written."""
    changed = read(path) != data
    if changed:
        write(path, data)
    return changed


def remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    _forget_bytecode(path)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for other processes that hold `folder`. The lock ends with its process."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems cannot lock a folder.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        with suppress(OSError):  # Closing is not enough if another thread has forked meanwhile.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def _forget_bytecode(path: Path) -> None:
    # Python trusts bytecode whose source has the same size and was written in the same second.
    if path.suffix == ".py":
        for bytecode in path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc"):
            bytecode.unlink(missing_ok=True)
