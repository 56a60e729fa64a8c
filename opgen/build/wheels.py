"""Reading and writing wheels, and the files that make an install editable."""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import sys
import sysconfig
import zipfile
from collections.abc import Mapping
from pathlib import Path

from opgen import __version__
from opgen.build import files
from opgen.project import PACKAGE_FOLDER, Project

_TYPING = ".opgen/typing"
_EARLIEST_ZIP_TIME = (1980, 1, 1, 0, 0, 0)
_FILE_MODE = 0o100644


def read_wheel(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def write_wheel(folder: Path, members: Mapping[str, bytes]) -> str:
    """Write a wheel for this Python and platform, the same each time, and return its name."""
    (metadata,) = {name.partition("/")[0] for name in members if is_metadata(name)}
    record, tag = f"{metadata}/RECORD", _tag()
    members = {name: data for name, data in members.items() if name != record}
    members[f"{metadata}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: opgen {__version__}\nRoot-Is-Purelib: false\nTag: {tag}\n"
    ).encode()
    names = sorted(members, key=lambda name: (is_metadata(name), name))
    rows = io.StringIO()
    listed = [(name, _checksum(members[name]), len(members[name])) for name in names]
    csv.writer(rows, lineterminator="\n").writerows([*listed, (record, "", "")])
    members[record] = rows.getvalue().encode()
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in (*names, record):
            entry = zipfile.ZipInfo(name, _EARLIEST_ZIP_TIME)
            entry.external_attr = _FILE_MODE << 16
            archive.writestr(entry, members[name], zipfile.ZIP_DEFLATED)
    path = folder / f"{metadata.removesuffix('.dist-info')}-{tag}.whl"
    files.write(path, content.getvalue())
    return path.name


def is_metadata(name: str) -> bool:
    return name.partition("/")[0].endswith(".dist-info")


def editable_files(project: Project) -> dict[str, bytes]:
    """An import hook for the package alone: the project's root would expose all its folders."""
    module = f"_editable_{project.package}"
    hook = (PACKAGE_FOLDER / "build" / "editable_hook.py").read_bytes()
    folder = str(project.package_folder)
    start = f"import {module}; {module}.install({project.package!r}, {folder!a})\n"
    typing_folder = os.fsencode(project.root / _TYPING)
    # Python 3.11 reads this file in the locale's encoding, and fails to start if it cannot.
    for_type_checkers = typing_folder + b"\n" if typing_folder.isascii() else b""
    return {f"{module}.py": hook, f"{module}.pth": start.encode() + for_type_checkers}


def link_for_type_checkers(project: Project, *, create: bool = False) -> None:
    """Type checkers run no import hooks, so give them a stub package of links to the sources."""
    stubs = project.root / _TYPING / f"{project.package}-stubs"
    if not (create or stubs.is_dir()):
        return
    stubs.mkdir(parents=True, exist_ok=True)
    targets = {path.name: path for path in project.package_folder.glob("[!.]*")}
    targets["__init__.pyi"] = project.package_folder / "__init__.py"
    targets["ops"] = project.generated / "ops"
    links = {name: os.path.relpath(path, stubs) for name, path in targets.items()}
    for link in stubs.iterdir():
        if link.is_symlink() and os.readlink(link) != links.get(link.name):
            link.unlink()
    for name, target in links.items():
        if not os.path.lexists(stubs / name):
            (stubs / name).symlink_to(target)


def _tag() -> str:
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
    return f"{python}-{python}{sys.abiflags}-{platform}"


def _checksum(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
