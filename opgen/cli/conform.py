"""Test another implementation against an op's spec: a Python callable, a library that the spec
names as a peer, or the files that a device wrote. Exit 1 on any failure, and if no case ran."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Column, Table
from rich.text import Text

from opgen import compiler
from opgen.cli import FINDING, UsageError
from opgen.cli.lookup import find_spec
from opgen.testing import conformance, exchange
from opgen.testing.api import Settings, make_options
from opgen.testing.definition import ChecksError, ConformanceError, Definition, define
from opgen.testing.plot import Plot
from opgen.testing.report import HEADINGS, Report
from opgen.testing.selection import Options


def add_selection(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("which cases").add_argument
    add("--dtype", metavar="T", action="append", help="only inputs of this dtype; may be repeated")
    add("--arch", help="the arch whose rules hold (default: cpu)")
    add("--seed", type=int, metavar="N", help="for the random values (default: 0)")
    add("--max-size", type=int, metavar="N", help="leave out cases with an array larger than this")
    add("--case", metavar="ID", help="only this case or group, as a failure names it")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ops", nargs="+", metavar="OP", help="an op's name, or a spec's path")
    add = parser.add_argument_group("what is tested").add_argument
    add("--impl", metavar="MODULE:FUNCTION", help="or a module, FILE.py:FUNCTION, numpy or torch")
    add("--cases", type=Path, metavar="DIR", help="the folder that `opgen cases` wrote")
    add("--outputs", type=Path, metavar="DIR", help="the folder of the device's results")
    add("--out", action="store_true", help="also pass out=, in every layout and overlapping")
    add("--refusals", action="store_true", help="also require the arch's refusals")
    add_selection(parser)
    add = parser.add_argument_group("limits").add_argument
    add("--timeout", type=float, metavar="SECONDS", help="for one call (default: 10)")
    add("--time-limit", type=float, metavar="SECONDS", help="for the whole run")
    add("--ulp", type=float, metavar="N", help="allow this many ULPs where the spec allows fewer")
    add("--rtol", type=float, metavar="R", help="allow an error of A + R * |expected|")
    add("--atol", type=float, metavar="A", help="see --rtol")
    add("--mismatches", type=float, metavar="SHARE", help="allow this share of wrong elements")
    add = parser.add_argument_group("reports").add_argument
    add("--json", nargs="?", const="-", metavar="FILE", help="write JSON; to stdout if no FILE")
    add("--junit", metavar="FILE", help="write JUnit XML")
    add("--plot", metavar="FILE", help="draw error against input, as .png, .svg or .pdf")


def find_definition(word: str) -> Definition:
    """The op is analysed but not built, so no C compiler is needed."""
    try:
        name, library = find_spec(word)
    except UsageError as error:
        raise ConformanceError(str(error)) from None
    return define(compiler.analyse(library[name], library).signature, library[name].checks)


def read_options(arguments: argparse.Namespace, *ignored: str) -> Options:
    names = Settings.__annotations__.keys() - set(ignored)
    settings: Any = {name: value for name, value in vars(arguments).items() if name in names}
    return make_options(settings)


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False))
    with Progress(
        *columns, console=console, transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("")
        yield lambda name, done, total: bar.update(
            task, description=name, completed=done, total=total
        )


def guarded(command: Callable[[argparse.Namespace], int], arguments: argparse.Namespace) -> int:
    try:
        return command(arguments)
    except ConformanceError as error:
        raise UsageError(str(error)) from None
    except ChecksError as error:
        print(f"opgen: error: {error}", file=sys.stderr)
        return FINDING


def run(arguments: argparse.Namespace) -> int:
    return guarded(_conform, arguments)


def _check_usage(arguments: argparse.Namespace) -> None:
    folders = [arguments.cases, arguments.outputs]
    if any(folders) if arguments.impl else not all(folders):
        raise UsageError("give either --impl, or both --cases and --outputs")
    if not arguments.impl:
        if len(arguments.ops) > 1:
            raise UsageError("a folder of cases is for one op")
        for name in ("arch", "seed", "timeout", "out", "refusals"):
            if getattr(arguments, name) is not None and getattr(arguments, name) is not False:
                raise UsageError(f"--{name} goes with --impl; exported cases are already fixed")
    for name in ("json", "junit", "plot"):
        path = getattr(arguments, name)
        if path is not None and (Path(path).is_dir() or not Path(path).parent.is_dir()):
            raise UsageError(f"--{name} must name a file in a folder that exists, got {path!r}")


def _conform(arguments: argparse.Namespace) -> int:
    _check_usage(arguments)
    options = read_options(arguments)
    definitions = {word: find_definition(word) for word in arguments.ops}
    plot = Plot(Path(arguments.plot).suffix) if arguments.plot else None
    observer = plot.observe if plot else None
    with progress_bar() as progress:
        if arguments.impl:
            runs = [
                conformance.Run(definition, word, arguments.impl, options, observer=observer)
                for word, definition in definitions.items()
            ]
            report = conformance.execute(runs, progress)
        else:
            word, folders = arguments.ops[0], (arguments.cases, arguments.outputs)
            report = exchange.judge_files(
                definitions[word], word, folders, options, progress, observer
            )
    _show(report, Console(stderr="-" in (arguments.json, arguments.junit)))
    if arguments.json:
        _write(arguments.json, report.to_json().encode())
    if arguments.junit:
        _write(arguments.junit, report.to_junit().encode())
    if plot:
        _write(arguments.plot, plot.render())
    return 0 if report.ok else FINDING


def _show(report: Report, console: Console) -> None:
    if not console.is_terminal:
        print(report, file=console.file)
        return
    columns = [Column(heading, no_wrap=True) for heading in HEADINGS[:-1]]
    table = Table(*columns, Column(HEADINGS[-1], overflow="fold"), box=None, padding=(0, 1, 0, 0))
    for row in report.rows:
        style = "red" if row.failed else "green" if row.passed else "dim"
        table.add_row(*map(Text, row.cells()), style=style)
    if report.failed:
        console.print(Text(report.details() + "\n"), soft_wrap=True)
    if report.rows:
        console.print(table, "")
    console.print(Text(report.summary()), soft_wrap=True)


def _write(name: str, data: bytes) -> None:
    path = Path(name)
    if name == "-":
        sys.stdout.write(data.decode())
    elif path.is_symlink() or (path.exists() and not path.is_file()):
        path.write_bytes(data)
    else:
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            partial.write_bytes(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
