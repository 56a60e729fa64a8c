"""Report every error in the specs at once.

This only reads. Building a spec compiles its inline Cython, and its tests run its Python; this
command does neither, so it is safe on a spec that you do not trust, and finds no errors that only
running that code would show.
"""

import argparse
import os
import sys
from pathlib import Path

from opgen import compiler
from opgen.build.library import Library
from opgen.cli import FINDING, counted
from opgen.errors import Problem, SpecError, UsageError
from opgen.project import current_project, find_project, shown, spec_files, specs_by_name
from opgen.spec.reader import read_spec_partly


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="a spec, a folder of specs, or an op's name (default: the project's specs)",
    )


def run(arguments: argparse.Namespace) -> int:
    named = [path for word in arguments.files for path in _specs_named(word)]
    paths = list(dict.fromkeys(named)) or spec_files(current_project().specs)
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
    if word and path.is_dir():
        if not (paths := spec_files(path)):
            raise UsageError(
                f"there are no specs in {word}; with no FILE, the project's are checked"
            )
        return paths
    if word and path.exists():
        return [path]
    if named := Library.of_project(find_project()).paths.get(word):
        return [named]
    raise UsageError(f"there is no file, folder or op {word!r}")


def _problems(path: Path) -> list[Problem]:
    library = Library.around(path)
    spec, problems = read_spec_partly(path, library.archs, shown(path))
    if spec is not None:
        try:
            compiler.analyse_all(spec, library)
        except SpecError as error:
            problems += error.problems
    return problems
