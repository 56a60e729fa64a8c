"""`python -m tools.platforms`. docs/platforms.md says what each check shows."""

from __future__ import annotations

import argparse
import sys

from opgen.runtime.cpus import usable_cpus
from opgen.toolchain import ISAS
from tools.platforms import same_bits, sanitize, versions
from tools.platforms.place import ROOT, CheckError


def _op(name: str) -> str:
    if not (ROOT / "specs" / f"{name}.yaml").exists():
        raise argparse.ArgumentTypeError(f"there is no op {name!r}")
    return name


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.platforms")
    commands = parser.add_subparsers(dest="check", required=True)
    sanitizers = commands.add_parser("sanitize", description=sanitize.__doc__)
    sanitizers.add_argument("--isa", choices=ISAS, help="default: this CPU's best")
    bits = commands.add_parser("same-bits", description=same_bits.__doc__)
    bits.add_argument("--on", action="append", choices=same_bits.TARGETS, help="default: all")
    bits.add_argument("--all-calls", action="store_true", help="under Bochs; default: a sample")
    pythons = commands.add_parser("versions", description=versions.__doc__)
    pythons.add_argument(
        "--on", action="append", choices=versions.ENVIRONMENTS, help="default: all"
    )
    for command in (sanitizers, bits):
        command.add_argument("ops", nargs="*", type=_op, metavar="OP", help="default: all")
    for command in (sanitizers, bits, pythons):
        command.add_argument("-j", "--jobs", type=int, default=usable_cpus(), metavar="N")
    return parser


def main() -> None:
    given = _parser().parse_args()
    jobs = max(1, given.jobs)
    try:
        if given.check == "sanitize":
            sanitize.check(given.ops, given.isa, jobs)
        elif given.check == "same-bits":
            same_bits.check(given.ops, given.on or same_bits.TARGETS, jobs, given.all_calls)
        else:
            versions.check(given.on or list(versions.ENVIRONMENTS), jobs)
    except CheckError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
