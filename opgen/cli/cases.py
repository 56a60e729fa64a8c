"""Write an op's inputs, attrs and expected outputs as raw little-endian files with a JSON manifest,
for a device that Python cannot call. `opgen conform --cases DIR --outputs DIR2` judges its results.
"""

import argparse
import sys
from pathlib import Path

from opgen.cli import FINDING
from opgen.cli.selection import add_selection, progress_bar, read_options
from opgen.conformance import find_definition
from opgen.testing.conformance import exchange, ttk


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("op", metavar="OP", help="an op's name, or a spec's path")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--format",
        choices=("opgen", "ttk"),
        default="opgen",
        help="ttk adds the table that Ascend's ops-test-kit runs",
    )
    add_selection(parser)


def run(arguments: argparse.Namespace) -> int:
    options, definition = read_options(arguments, "out"), find_definition(arguments.op)
    with progress_bar() as progress:
        count = exchange.export(
            definition, arguments.out, options, progress, arguments.format == "ttk"
        )
    if not count:
        print(f"opgen: error: no case of {definition.name} matches the options", file=sys.stderr)
        return FINDING
    print(f"wrote {count} cases of {definition.name} to {arguments.out}")
    if arguments.format == "ttk":
        print(f"ops-test-kit reads {arguments.out / ttk.NAME}")
    return 0
