"""`python -m tools.mutation`."""

from __future__ import annotations

import argparse
import multiprocessing
import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import yaml

from opgen.build.library import Library
from opgen.errors import SpecError
from opgen.runtime.cpus import usable_cpus
from opgen.signature.model import backward_name
from tools.mutation.trial import Subject, warm_up

LEAST_SHARE = 0.95


class Result(NamedTuple):
    op: str
    name: str
    kind: str
    verdict: str  # an Outcome's, or "equivalent"
    detail: str

    def __str__(self) -> str:
        return f"{self.verdict:<10} {self.op}: {self.name}  [{self.detail}]"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m tools.mutation",
        description="Mutate specs and plant faults in the runtime, and see that the suites fail.",
        epilog=f"The exit status is 1 if under {LEAST_SHARE:.0%} are caught, or if a survivor has "
        "no reason in tools/mutation/equivalent.yaml. Run `opgen build` first.",
    )
    add = parser.add_argument
    add("ops", nargs="*", metavar="OP", help="the default is all")
    add("--each", type=int, default=3, metavar="N", help="mutants of each spec; the default is 3")
    add("--seed", type=int, default=0, help="picks other mutants")
    add("--match", default="", metavar="TEXT", help="only those whose name or kind has this text")
    add("--jobs", type=int, default=usable_cpus(), help="ops at a time")
    add("--thorough", action="store_true", help="give known equivalents every case too")
    add("--backward", action="store_true", help="try wrong derivatives on the ops' backward suites")
    add("--list", action="store_true", help="print every mutant, and run nothing")
    return parser


def run_op(spec: str, options: argparse.Namespace) -> list[Result]:
    library, op = Library(), backward_name(spec) if options.backward else spec
    known = yaml.safe_load(Path(__file__).with_name("equivalent.yaml").read_text()).get(op, {})
    try:
        subject = Subject(library.paths[spec], library, options.backward)
    except SpecError as error:
        return [Result(op, "the spec itself", "", "error", str(error))]
    results, left = [], options.each
    for mutant in subject.mutants(options.seed):
        if options.match not in f"{mutant.kind} {mutant.name}" or not (left or mutant.fault):
            continue
        start = time.monotonic()
        verdict: str
        verdict, detail = subject.trial(mutant, mutant.name in known and not options.thorough)
        if mutant.name in known and verdict == "survived":
            verdict, detail = "equivalent", known[mutant.name]
        elif mutant.name in known and verdict == "caught":
            verdict, detail = "error", f"it is listed as equivalent, but {detail} caught it"
        if verdict != "void":
            left -= not mutant.fault
            results.append(Result(op, mutant.name, mutant.kind, verdict, detail))
            print(f"{time.monotonic() - start:5.1f} s {results[-1]}", flush=True)
    if not results and options.each and not (options.match or options.backward):
        return [Result(op, "any mutant", "", "error", "none compiles to other code")]
    return results


def summarise(results: Sequence[Result]) -> tuple[str, bool]:
    """The report, and whether the run passed. An equivalent mutant is no fault to catch."""
    counts = Counter(result.verdict for result in results)
    faulty = counts["caught"] + counts["survived"]
    share = counts["caught"] / faulty if faulty else 0
    lines = [str(result) for result in results if result.verdict != "caught"]
    for kind in sorted({result.kind for result in results} - {""}):
        verdicts = Counter(result.verdict for result in results if result.kind == kind)
        lines.append(f"{kind:<10} {', '.join(f'{n} {word}' for word, n in verdicts.most_common())}")
    passed = share >= LEAST_SHARE and not counts["survived"] and not counts["error"]
    lines.append(
        f"{'PASSED' if passed else 'FAILED'}: caught {counts['caught']} of {faulty} ({share:.1%}), "
        f"or of {faulty + counts['equivalent']} with the equivalent ones; {counts['error']} errors"
    )
    if counts["survived"]:
        lines.append("Give each survivor a stronger case, or a reason in equivalent.yaml.")
    return "\n".join(lines), passed


def main(arguments: Sequence[str]) -> int:
    parser, library = _parser(), Library()
    options = parser.parse_args(arguments)
    if unknown := [op for op in options.ops if op not in library]:
        parser.error(f"unknown op {unknown[0]!r}")
    if options.jobs < 1 or options.each < 0:
        parser.error("--jobs must be at least 1, and --each at least 0")
    ops = options.ops or [
        op for op in library if library[op].signature.grad or not options.backward
    ]
    if lacking := [op for op in ops if options.backward and not library[op].signature.grad]:
        parser.error(f"{lacking[0]} has no backward op")
    if options.list:
        for op in ops:
            for mutant in Subject(library.paths[op], library, options.backward).mutants(
                options.seed
            ):
                print(f"{mutant.kind:<10} {op}: {mutant.name}")
        return 0
    warm_up()
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        found = [one for some in pool.map(partial(run_op, options=options), ops) for one in some]
    report, passed = summarise(found)
    print(f"\n{report}")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
