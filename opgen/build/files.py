"""Writing files so that a reader, a second build or a kill never meets half of one."""

from __future__ import annotations

import fcntl
import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from opgen.errors import BuildError
from opgen.project import shown

KEY = re.compile("[0-9a-f]{32}")

_UNFINISHED_SUFFIX = ".opgen-unfinished"


def key_of(*parts: object) -> str:
    """A hash of bytes, and of plain data whose repr is the same in every process."""
    total = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else ascii(part).encode()
        total.update(b"%d:" % len(data))
        total.update(data)
    return total.hexdigest()[:32]


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None


def is_plain(path: Path) -> bool:
    """We write no other kind of file, so a link is someone else's, wherever it leads."""
    return os.path.isfile(path) and not os.path.islink(path)


def read_plain(path: Path, most: int = -1) -> bytes:
    """The start or the whole of a plain file. Anything else is empty."""
    with suppress(OSError):
        if is_plain(path):
            with path.open("rb") as file:
                return file.read(most)
    return b""


def require_free(paths: Iterable[Path], remedy: str = "") -> None:
    """Raise BuildError if any of the paths exists, or has a file where a folder should be."""
    taken = {
        shown(part) + ("" if part == path else " with a folder"): None
        for path in paths
        for part in (path, *path.parents)
        if os.path.lexists(part) and (part == path or not part.is_dir())
    }
    if taken:
        raise BuildError(f"will not overwrite {', '.join(taken)}; nothing was written{remedy}")


def write(path: Path, data: bytes) -> None:
    """Replace a file in one step. A process that has the old one mapped keeps it intact."""
    path.parent.mkdir(parents=True, exist_ok=True)
    private = path.with_name(unfinished_name(os.urandom(8).hex()))
    try:
        private.write_bytes(data)
        _forget_bytecode(path)
        private.replace(path)
    finally:
        private.unlink(missing_ok=True)


def unfinished_name(token: str) -> str:
    """Such a file may hold anything, so its name has a checksum by which we know it."""
    return f".{token}.{key_of(token)[:8]}{_UNFINISHED_SUFFIX}"


def unfinished(folder: Path) -> list[Path]:
    """What a process that was killed in `write` left in or below a folder."""
    return [
        path
        for path in folder.rglob(f".*{_UNFINISHED_SUFFIX}")
        if path.name == unfinished_name(path.name.split(".")[1]) and is_plain(path)
    ]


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
        for bytecode in path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.cpython-*.pyc"):
            bytecode.unlink(missing_ok=True)
