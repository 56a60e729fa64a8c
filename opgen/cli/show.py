"""Print what the compiler makes of an op: its signature, passes and kernels."""

import argparse

from opgen import compiler
from opgen.build.lookup import find_spec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("op", metavar="OP", help="an op of the project, a built-in op, or a file")


def run(arguments: argparse.Namespace) -> int:
    name, library = find_spec(arguments.op)
    analyses = compiler.analyse_all(library[name], library)
    print("\n\n".join(compiler.describe(own).rstrip("\n") for own in analyses))
    return 0
