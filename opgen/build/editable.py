"""The files that make an install editable."""

from __future__ import annotations

import os
import re
from pathlib import Path

from opgen.project import PACKAGE_FOLDER, Project

_TYPING = ".opgen/typing"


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
        if _is_own_link(link, project.package) and os.readlink(link) != links.get(link.name):
            link.unlink()
    for name, target in links.items():
        if not os.path.lexists(stubs / name):
            (stubs / name).symlink_to(target)


def _is_own_link(link: Path, package: str) -> bool:
    """Whether we would have made it, wherever in the project the package or the ops then were."""
    name = "__init__.py" if link.name == "__init__.pyi" else link.name
    folder = "[^.].*" if name == "ops" else f"(src/)?{package}"
    pattern = rf"(\.\./){{3}}{folder}/{re.escape(name)}"
    return link.is_symlink() and re.fullmatch(pattern, os.readlink(link)) is not None
