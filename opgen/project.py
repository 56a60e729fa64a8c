"""A folder of specs, and its settings in `[tool.opgen]`."""

import keyword
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from opgen.archs import ARCHS, Arch
from opgen.errors import BuildError, Place, Problem, SpecError, suggest

PACKAGE_FOLDER = Path(__file__).resolve().parent
BUILT_IN_SPECS = (
    PACKAGE_FOLDER / "specs"
    if (PACKAGE_FOLDER / "specs").is_dir()
    else PACKAGE_FOLDER.parent / "specs"
)
SPEC_SUFFIXES = (".yaml", ".yml")

_ARCH_NAME = re.compile(r"[a-z][a-z0-9_]*")


class Project(NamedTuple):
    """Where a project keeps things. All paths are absolute."""

    root: Path
    package: str
    specs: Path
    generated: Path
    archs: tuple[Arch, ...] = ()

    @property
    def is_opgen(self) -> bool:
        return self.package == "opgen"

    @property
    def package_folder(self) -> Path:
        nested = self.root / "src" / self.package
        return nested if nested.is_dir() else self.root / self.package


def find_project(start: Path | None = None) -> Project | None:
    """The nearest project at or above `start`, which is by default the working directory."""
    start = (start or Path.cwd()).resolve()
    return next(filter(None, map(read_project, (start, *start.parents))), None)


def current_project() -> Project:
    project = find_project()
    if project is None:
        raise BuildError(
            f"no pyproject.toml with a [tool.opgen] table in {Path.cwd()} or above it; "
            "`opgen init DIR` starts a project"
        )
    return project


def read_project(root: Path) -> Project | None:
    """The project whose pyproject.toml is in `root`, if there is one."""
    path = root / "pyproject.toml"
    if not os.path.isfile(path) or b"opgen" not in (data := path.read_bytes()):
        return None
    try:
        tool = tomllib.loads(data.decode("utf-8-sig")).get("tool")
        if not isinstance(tool, dict) or "opgen" not in tool:
            return None
        return _project(root, tool["opgen"])
    except ValueError as error:
        raise BuildError(f"{shown(path)}: {error}") from None


def spec_files(folder: Path) -> list[Path]:
    """The specs in a folder. Hidden files, such as editors leave, are not specs."""
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return [
        path
        for path in paths
        if path.suffix.lower() in SPEC_SUFFIXES
        and not path.name.startswith(".")
        and not path.is_dir()
    ]


def specs_by_name(paths: Iterable[Path]) -> dict[str, Path]:
    """Each spec by its op's name. Two files for one op are an error."""
    found: dict[str, Path] = {}
    problems = [
        Problem(Place(shown(path)), f"{shown(first)} defines {path.stem!r} too", "remove one")
        for path in paths
        if (first := found.setdefault(path.stem, path)) != path
    ]
    if problems:
        raise SpecError(problems)
    return found


def shown(path: Path) -> str:
    """A path as messages give it: from the working directory, if it is under that."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def is_package_name(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name)


def _project(root: Path, value: object) -> Project:
    table = _table(value, "tool.opgen", ("package", "specs", "generated", "archs"))
    package = _string(table, "tool.opgen", "package", "")
    if not is_package_name(package):
        came = f"got {package!r}" if "package" in table else "but it is missing"
        raise ValueError(f'tool.opgen.package must name a Python package, such as "myops", {came}')
    project = Project(
        root,
        package,
        _folder(root, table, "specs"),
        _folder(root, table, "generated"),
        _archs(_table(table.get("archs", {}), "tool.opgen.archs")),
    )
    for other in (project.specs, project.package_folder):
        if other.is_relative_to(project.generated) or project.generated.is_relative_to(other):
            raise ValueError(f"tool.opgen.generated must be a folder apart from {shown(other)}")
    return project


def _folder(root: Path, table: Mapping[str, Any], key: str) -> Path:
    name = _string(table, "tool.opgen", key, key)
    folder = Path(os.path.normpath(root / name))
    if root not in folder.parents:
        raise ValueError(f"tool.opgen.{key} must be a folder inside the project, got {name!r}")
    return folder


def _archs(tables: Mapping[str, Any]) -> tuple[Arch, ...]:
    archs = tuple(_arch(name, value) for name, value in tables.items())
    taken = {word: f"a name of {a.name}" for a in ARCHS for word in (a.name, *a.aliases)}
    families = {arch.family: "a family" for arch in ARCHS + archs}
    for arch in archs:
        for word in (arch.name, *arch.aliases):
            if use := taken.get(word) or families.get(word):
                raise ValueError(f"tool.opgen.archs.{arch.name}: {word!r} is already {use}")
            taken[word] = f"a name of {arch.name}"
        if use := taken.get(arch.family):
            raise ValueError(f"tool.opgen.archs.{arch.name}: {arch.family!r} is already {use}")
    return archs


def _arch(name: str, value: object) -> Arch:
    where = f"tool.opgen.archs.{name}"
    table = _table(value, where, ("aliases", "product", "family"))
    aliases = table.get("aliases", [])
    if not isinstance(aliases, list) or not all(isinstance(alias, str) for alias in aliases):
        raise ValueError(f"{where}.aliases must be a list of strings, got {aliases!r}")
    family = _string(table, where, "family", "")
    for word in (name, *aliases, *filter(None, [family])):
        if not _ARCH_NAME.fullmatch(word) or keyword.iskeyword(word) or word == "default":
            raise ValueError(
                f"{where}: {word!r} cannot name an arch or a family; use lower-case letters, "
                "digits and underscores, starting with a letter, and no keyword or 'default'"
            )
    return Arch(name, tuple(aliases), _string(table, where, "product", ""), family)


def _table(value: object, where: str, keys: tuple[str, ...] = ()) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{where} must be a table, got {value!r}")
    for key in value:
        if keys and key not in keys:
            hint = suggest(key, keys) or f"the keys are {', '.join(keys)}"
            raise ValueError(f"unknown key {key!r} in [{where}]; {hint}")
    return value


def _string(table: Mapping[str, Any], where: str, key: str, default: str) -> str:
    value = table.get(key, default)
    if not isinstance(value, str):
        raise ValueError(f"{where}.{key} must be a string, got {value!r}")
    return value
