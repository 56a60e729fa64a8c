"""Test another implementation against an op's spec: a Python callable, a library that the spec
names as a peer, or the files that a device wrote. Exit 1 on any failure, and if the run was cut
short or had too little to judge."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from opgen.build import files
from opgen.cli import FINDING
from opgen.cli.selection import add_selection, progress_bar, read_options
from opgen.conformance import find_definition
from opgen.errors import UsageError
from opgen.testing.conformance import exchange
from opgen.testing.conformance.destinations import is_stream, report_path
from opgen.testing.conformance.page import render_page
from opgen.testing.conformance.plot import Plot, can_draw, picture_format
from opgen.testing.conformance.report import Report
from opgen.testing.conformance.runs import Run, execute


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ops", nargs="+", metavar="OP", help="an op's name, or a spec's path")
    add = parser.add_argument_group("what is tested").add_argument
    add(
        "--impl", metavar="MODULE:FUNCTION", help="or a module, FILE.py:FUNCTION, numpy, torch, jax"
    )
    add("--tensors", metavar="DEVICE", help="it takes and returns torch tensors: cpu, cuda, npu")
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
    add("--baseline", metavar="IMPL", help="allow ratios of this implementation's errors")
    add = parser.add_argument_group("reports").add_argument
    add("--json", nargs="?", const="-", metavar="FILE", help="write JSON; to stdout if no FILE")
    add("--junit", metavar="FILE", help="write JUnit XML")
    add("--html", metavar="FILE", help="write one page with the tables, failures and plots")
    add("--plot", metavar="FILE", help="draw error against input, as .png, .svg or .pdf")


def _check_usage(arguments: argparse.Namespace) -> None:
    folders = [arguments.cases, arguments.outputs]
    if any(folders) if arguments.impl else not all(folders):
        raise UsageError("give either --impl, or both --cases and --outputs")
    if not arguments.impl:
        if len(arguments.ops) > 1:
            raise UsageError("a folder of cases is for one op")
        names = ["arch", "seed", "out", "refusals", "inputs", "shapes_from"]
        for name in names + ["timeout", "tensors"] * (not arguments.baseline):
            if getattr(arguments, name) is not None and getattr(arguments, name) is not False:
                option = name.replace("_", "-")
                raise UsageError(f"--{option} goes with --impl; exported cases are already fixed")


def _is_stdout(name: str) -> bool:
    try:
        return name == "-" or (
            Path(name).is_file() and os.path.samestat(os.stat(name), os.fstat(1))
        )
    except OSError:
        return False


def _destinations(arguments: argparse.Namespace) -> dict[str, Path | None]:
    """Where each report that was asked for goes; None is stdout."""
    chosen: dict[str, Path | None] = {}
    for option in ("json", "junit", "html", "plot"):
        name = getattr(arguments, option)
        if name is None:
            continue
        path = None if _is_stdout(name) else report_path(option, name)
        for other, taken in chosen.items():
            if taken == path and path != Path(os.devnull):
                raise UsageError(f"--{other} and --{option} cannot both go to {path or 'stdout'}")
        chosen[option] = path
    return chosen


def run(arguments: argparse.Namespace) -> int:
    _check_usage(arguments)
    destinations = _destinations(arguments)
    options = read_options(arguments)
    definitions = {word: find_definition(word) for word in arguments.ops}
    plot, kind = Plot(), picture_format(arguments.plot) if arguments.plot else ""
    observer = plot.observe if arguments.plot or (arguments.html and can_draw()) else None
    with progress_bar() as progress:
        if arguments.impl:
            runs = [
                Run(definition, word, arguments.impl, options, observer=observer)
                for word, definition in definitions.items()
            ]
            report = execute(runs, progress)
        else:
            word, folders = arguments.ops[0], (arguments.cases, arguments.outputs)
            profile = options.profile if arguments.profile else None
            report = exchange.judge_files(
                definitions[word], word, folders, options, progress, observer, profile
            )
    _show(report, Console(stderr=None in destinations.values()))
    contents: dict[str, Callable[[], bytes]] = {
        "json": lambda: report.to_json().encode(),
        "junit": lambda: report.to_junit().encode(),
        "html": lambda: render_page(report, plot.pictures() if can_draw() else None),
        "plot": lambda: plot.render(kind),
    }
    for option, path in destinations.items():
        _write(option, path, contents[option]())
    return 0 if report.ok else FINDING


def _show(report: Report, console: Console) -> None:
    if not console.is_terminal:
        print(report, file=console.file)
        return
    if report.failed:
        console.print(Text(report.details() + "\n"), soft_wrap=True)
    for headings, lines in report.tables():
        columns = [Column(heading, no_wrap=True) for heading in headings[:-1]]
        last = Column(headings[-1], overflow="fold")
        table = Table(*columns, last, box=None, padding=(0, 1, 0, 0))
        for tally, cells in lines:
            style = "red" if tally.failed else "green" if tally.passed else "dim"
            table.add_row(*map(Text, cells), style=style)
        console.print(table, "")
    console.print(Text(report.summary()), soft_wrap=True)


def _write(option: str, path: Path | None, data: bytes) -> None:
    if path is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
    elif is_stream(path):
        path.write_bytes(data)
    else:
        # A file may have appeared there during the run.
        path = report_path(option, str(path))
        mode = path.stat().st_mode if path.exists() else None
        files.write(path, data)
        if mode is not None:
            path.chmod(mode)
