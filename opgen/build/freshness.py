"""What generated tests call, so that they never pass on a build of specs that have since changed.

Tests that were copied out of their project have no specs to be compared with, and just run.
"""

from __future__ import annotations

from pathlib import Path
from types import ModuleType
from typing import NoReturn

import pytest

from opgen.build import files
from opgen.build.cache import Cache
from opgen.build.generate import Generator
from opgen.build.library import Library
from opgen.errors import SpecError
from opgen.project import Project, find_project, shown, spec_files, specs_by_name
from opgen.signature.model import backward_name


def require_built(test_file: str, ops: ModuleType, name: str) -> None:
    """Fail unless a spec's ops and their tests are what it gives. Other ops may be unbuilt."""
    if (project := _project_of(test_file)) is None:
        return
    cache = Cache()
    try:
        spec = specs_by_name(p for p in spec_files(project.specs) if p.stem == name).get(name)
        if spec is None:
            _fail(project, ops, f"{shown(project.specs)} has no spec of {name}")
        generator = Generator(Library.of_project(project), project.package, cache)
        made = generator.ops({name: spec.relative_to(project.root).as_posix()})
    except SpecError as error:
        _fail(project, ops, f"{error}\n{name} cannot be built until that is mended")
    cache.trim()
    # The kernel's text needs no look: the table has its digest, which names the binary.
    folders = {"ops": _folder_of(ops), "tests": project.generated / "tests"}
    for place, text in (pair for op in made for pair in op.files.items()):
        part, _, rest = place.partition("/")
        if part in folders and files.read(folders[part] / rest) != text.encode():
            _fail(project, ops, f"{shown(folders[part] / rest)} does not match {shown(spec)}")


def require_all_built(test_file: str, ops: ModuleType) -> None:
    """Fail unless there is an op and a test file for each spec, and a spec for each op."""
    if (project := _project_of(test_file)) is None:
        return
    specs = {path.stem for path in spec_files(project.specs)}
    tested = {name for name in specs if (project.generated / f"tests/test_{name}.py").exists()}
    built = set(ops.__all__) - (set(map(backward_name, specs)) - specs)
    if odd := (specs ^ built) | (specs - tested):
        _fail(project, ops, f"the build and the specs differ in {', '.join(sorted(odd))}")


def _project_of(test_file: str) -> Project | None:
    folder = Path(test_file).absolute().parent
    # The generated folder may be a link to a place outside the project.
    project = find_project(folder) or next(filter(None, map(find_project, folder.parents)), None)
    if project and project.specs.is_dir() and folder.resolve() == _real(project, "tests"):
        return project
    return None


def _real(project: Project, part: str) -> Path:
    return (project.generated / part).resolve()


def _folder_of(ops: ModuleType) -> Path:
    return Path(next(iter(ops.__path__))).resolve()


def _fail(project: Project, ops: ModuleType, cause: str) -> NoReturn:
    remedy = f"run `opgen build` in {project.root}"
    if _folder_of(ops) != _real(project, "ops"):
        remedy += f", and install {project.package} again, as Python finds it in {_folder_of(ops)}"
    raise pytest.fail.Exception(f"{cause}; {remedy}", pytrace=False) from None
