"""What `conform` and `cases` share: the options that choose cases, and a progress bar."""

import argparse
import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from opgen.testing.conformance.options import Options, Settings, make_options


def add_selection(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("which cases").add_argument
    add("--dtype", metavar="T", action="append", help="only inputs of this dtype; may be repeated")
    add("--arch", help="the arch whose rules hold (default: cpu)")
    add("--seed", type=int, metavar="N", help="for the random values (default: 0)")
    add("--max-size", type=int, metavar="N", help="leave out cases with an array larger than this")
    add("--case", metavar="ID", help="only this case or group, as a failure names it")
    add(
        "--profile", metavar="NAME|FILE", help="what the device promises: strict, accelerator, YAML"
    )
    add("--shape", metavar="NAME=AxB", action="append", help="an input's shape; may be repeated")
    add("--attr", metavar="NAME=VALUE", action="append", help="an attr's value; may be repeated")
    add("--inputs", metavar="FILE", action="append", help="captured inputs: safetensors or npz")
    add("--shapes-from", metavar="FILE", help="a CSV table of shapes, dtypes, ranges and attrs")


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
