"""Generate and compile the project's ops, redoing only what has changed.

Building a spec compiles its inline Cython, and its tests run its Python: build only specs that
you would trust as code.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from opgen.build.steps import BuildReport, build, out_of_date
from opgen.cli import FINDING, counted
from opgen.errors import UsageError, unknown
from opgen.project import (
    PACKAGE_FOLDER,
    SPEC_SUFFIXES,
    Project,
    current_project,
    shown,
    spec_files,
)

_MOST_NAMES_LISTED = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ops", nargs="*", metavar="OP", help="the ops to build (default: all)")
    parser.add_argument(
        "--check",
        action="store_true",
        help="change nothing; list the generated files that are out of date, and exit 1 if any is",
    )
    parser.add_argument(
        "-j", "--jobs", type=int, metavar="N", help="compilers to run at once (default: one a CPU)"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.jobs is not None and arguments.jobs < 1:
        raise UsageError(f"--jobs must be at least 1, got {arguments.jobs}")
    project = current_project()
    names = [_op_name(word, project) for word in arguments.ops]
    if project.is_opgen and project.package_folder.resolve() != PACKAGE_FOLDER:
        return _hand_over(project, names, arguments)
    if arguments.check:
        return _check(project, names)
    start = time.perf_counter()
    report = build(project, names, jobs=arguments.jobs or 0)
    for path in report.removed:
        if path.suffix != ".so":
            print(f"removed {shown(path)}")
    print(f"{_summary(report)} ({', '.join(report.isas)}; {time.perf_counter() - start:.1f} s)")
    return 0


def _op_name(word: str, project: Project) -> str:
    known = [path.stem for path in spec_files(project.specs)]
    path = Path(word)
    is_spec = path.suffix.lower() in SPEC_SUFFIXES and path.parent.resolve() == project.specs
    name = path.stem if is_spec else word
    if name not in known:
        raise unknown("op", name, known)
    return name


def _check(project: Project, names: list[str]) -> int:
    found = out_of_date(project, names)
    for path, reason in sorted(found.items()):
        print(f"{shown(path)}: {reason}")
    if found:
        print(f"{counted(len(found), 'file')} out of date; run `opgen build`")
        return FINDING
    print(f"{shown(project.generated)} is up to date")
    return 0


def _summary(report: BuildReport) -> str:
    changed, total = report.changed_ops, counted(len(report.ops), "op")
    if not changed:
        return f"{total} up to date" + (", shared files rebuilt" if report.written else "")
    if len(changed) <= _MOST_NAMES_LISTED:
        return f"built {', '.join(changed)}"
    return f"built {len(changed)} of {total}"


def _hand_over(project: Project, names: list[str], arguments: argparse.Namespace) -> int:
    """A checkout of opgen is built by its own compiler, whichever copy was started."""
    if not (project.package_folder / "__main__.py").is_file():
        raise UsageError("tool.opgen.package is 'opgen', which is opgen's own; choose another name")
    options = ["--check"] if arguments.check else []
    options += [f"--jobs={arguments.jobs}"] if arguments.jobs else []
    path = os.pathsep.join(filter(None, [str(project.root), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", "opgen", "build", *options, *names]
    return subprocess.call(command, env={**os.environ, "PYTHONPATH": path})
