"""Print what the compiler makes of an op: its signature, passes and kernels."""

import argparse

from opgen import compiler
from opgen.build.lookup import find_op


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("op", metavar="OP", help="an op of the project, a built-in op, or a file")


def run(arguments: argparse.Namespace) -> int:
    name, library, is_backward = find_op(arguments.op)
    library.needs_tests = False
    analyses = compiler.analyse_all(library[name], library)
    print("\n\n".join(compiler.describe(own).rstrip("\n") for own in analyses[is_backward:]))
    return 0
