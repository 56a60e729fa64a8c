"""Report every error in the specs at once.

This only reads. Building a spec compiles its inline Cython, and its tests run its Python; this
command does neither, so it is safe on a spec that you do not trust, and finds no errors that only
running that code would show.
"""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from opgen import compiler
from opgen.build.library import Library
from opgen.cli import FINDING
from opgen.cli.wording import counted
from opgen.errors import Problem, SpecError, UsageError
from opgen.project import current_project, find_project, shown, spec_files, specs_by_name
from opgen.spec import read_spec_partly


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="a spec, a folder of specs, or the name of one of the project's ops (default: all)",
    )


def run(arguments: argparse.Namespace) -> int:
    words = arguments.files or [str(current_project().specs)]
    paths = list(dict.fromkeys(path for word in words for path in _specs_named(word)))
    problems = {problem for path in paths for problem in _problems(path)}
    for folder in {path.parent for path in paths}:
        try:
            specs_by_name(path for path in paths if path.parent == folder)
        except SpecError as error:
            problems.update(error.problems)
    if not problems:
        print(f"no errors in {counted(len(paths), 'spec')}")
        return 0
    faulty = {problem.place.path for problem in problems}
    print(SpecError(problems), file=sys.stderr)
    print(f"{counted(len(problems), 'error')} in {counted(len(faulty), 'spec')}", file=sys.stderr)
    return FINDING


def _specs_named(word: str) -> list[Path]:
    path = Path(os.path.abspath(word))
    if path.is_dir():
        return spec_files(path)
    if path.exists():
        return [path]
    project = find_project()
    if project and (named := [path for path in spec_files(project.specs) if path.stem == word]):
        return named
    raise UsageError(f"there is no file or folder {word}")


def _problems(path: Path) -> list[Problem]:
    library = Library.around(path)
    spec, problems = read_spec_partly(path, library.archs, shown(path))
    if spec is not None:
        try:
            compiler.analyse(spec, library)
        except SpecError as error:
            problems += error.problems
    return problems
