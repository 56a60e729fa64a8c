"""Print versions, the compiler, ISAs, threads and the cache. Include this in a bug report."""

import argparse
import platform
import shlex
from collections.abc import Callable
from importlib import metadata

import opgen
from opgen.build.cache import Cache
from opgen.cli import counted
from opgen.errors import BuildError
from opgen.project import PACKAGE_FOLDER, find_project, spec_files
from opgen.toolchain import build_isas, find_toolchain

_LIBRARIES = ("numpy", "ml_dtypes", "Cython", "Jinja2", "PyYAML")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(arguments: argparse.Namespace) -> int:
    rows: dict[str, Callable[[], object]] = {
        "opgen": lambda: f"{opgen.__version__} in {PACKAGE_FOLDER}",
        "Python": lambda: f"{platform.python_version()} on {platform.platform()}",
        "libraries": lambda: ", ".join(f"{name} {metadata.version(name)}" for name in _LIBRARIES),
        "compiler": _compiler,
        "ISAs to build": lambda: ", ".join(build_isas(in_place=True)),
        "ISAs available": lambda: ", ".join(opgen.available_isas()),
        "ISA in use": lambda: opgen.current_isa(),
        "threads": lambda: opgen.get_num_threads(),
        "cache": _cache,
        "project": _project,
    }
    for label, find in rows.items():
        # This command is most wanted when something is broken, so one fault hides nothing else.
        try:
            value = find()
        except (BuildError, ImportError, OSError, ValueError) as error:
            value = f"unavailable: {error}"
        print(f"{label:<16}{value}")
    return 0


def _compiler() -> str:
    toolchain = find_toolchain()
    return f"{toolchain.version}, run as {shlex.join(toolchain.command + toolchain.user_flags)}"


def _cache() -> str:
    cache = Cache(read_only=True)
    used = sum(item.size for item in cache.items())
    return f"{cache.folder} ({used / 2**20:.0f} of {cache.limit // 2**20} MB)"


def _project() -> str:
    project = find_project()
    if project is None:
        return "none"
    return (
        f"{project.package} in {project.root} ({counted(len(spec_files(project.specs)), 'spec')})"
    )
