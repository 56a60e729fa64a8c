"""`python -m benchmarks`."""

from __future__ import annotations

import argparse
import importlib.util
import os
import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks import chart, report, results, targets
from benchmarks.cases import CASE_DTYPES, SIZES, VARIANTS, Case, Unsized, cases_of
from benchmarks.libraries import OURS, PEERS
from benchmarks.runner import Runner
from benchmarks.subjects import BenchmarkError, Subject, find_subjects
from opgen.errors import BuildError, OpError, SpecError

_CORE = {"dtype": ["float32", "bfloat16"], "size": ["medium", "large"], "variant": ["base"]}
_ROWS_PRINTED = 40


def _words(text: str) -> list[str]:
    return text.split(",")


def _parser() -> argparse.ArgumentParser:
    variants = "\n".join(f"  {name:<18}{meaning}" for name, meaning in VARIANTS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description="Time ops beside their peers, each library in a process of its own.",
        epilog=f"variants:\n{variants}\n\nFilters take comma-separated lists. The exit status is "
        "1 if one of our calls failed, or with --check if a target was missed.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("ops", nargs="*", metavar="OP", help="the default is all")
    for name, choices in (("peer", PEERS), ("size", SIZES), ("dtype", CASE_DTYPES)):
        add(f"--{name}", type=_words, action="extend", help=", ".join(choices))
    add("--variant", type=_words, action="extend", help="see below")
    add("--core", action="store_true", help="float32 and bfloat16, the larger sizes, base variant")
    add("--project", type=Path, metavar="DIR", help="time this project's ops")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for every library")
    add("--budget", type=float, default=0.012, metavar="S", help="seconds for a case's repeats")
    add("--output", type=Path, default=Path("build/benchmark"), metavar="DIR")
    add("--chart", choices=("png", "svg"), default="png")
    add("--report", nargs="+", type=Path, metavar="FILE", help="merge and render earlier runs")
    add("--list", action="store_true", help="print the cases, and time nothing")
    add("--check", action="store_true", help="exit 1 if a target was missed")
    return parser


def _select(subjects: Sequence[Subject], options: argparse.Namespace) -> list[Case]:
    cases: list[Case] = []
    for subject in subjects:
        try:
            cases += cases_of(subject)
        except (OpError, Unsized) as error:
            print(f"skipped {error}; give its arguments in benchmarks.yaml", file=sys.stderr)
    fields: dict[str, Callable[[Case], set[str]]] = {
        "dtype": lambda case: {case.dtype},
        "size": lambda case: {case.size_name, str(case.size)},
        "variant": lambda case: {case.variant},
    }
    usual = {*CASE_DTYPES, *SIZES, *VARIANTS}
    chosen = cases
    for name, words_of in fields.items():
        wanted = set(getattr(options, name) or (_CORE[name] if options.core else ()))
        if unknown := wanted.difference(usual, *map(words_of, cases)):
            raise BenchmarkError(f"no case has the {name} {min(unknown)!r}")
        chosen = [case for case in chosen if not wanted or wanted & words_of(case)]
    if not chosen:
        raise BenchmarkError("no case matches the filters")
    # The tenfold inputs would push all others out of the worker's store.
    return sorted(chosen, key=lambda case: case.variant == "scaling")


def _peers(asked: Sequence[str] | None) -> list[str]:
    names = [{"jax": "jax.jit"}.get(name, name) for name in asked or ()]
    if unknown := set(names) - set(PEERS):
        raise BenchmarkError(f"unknown peer {min(unknown)!r}; the peers are {', '.join(PEERS)}")
    missing = [name for name in PEERS if not importlib.util.find_spec(PEERS[name])]
    if missing and not names:
        print(f"not installed, so left out: {', '.join(missing)}", file=sys.stderr)
    return names or [name for name in PEERS if name not in missing]


def _render(found: results.Results, options: argparse.Namespace) -> int:
    rows, folder = found["rows"], options.output
    (folder / "table.md").write_text("\n".join(report.case_table(rows)) + "\n")
    (folder / "summary.md").write_text(report.summary(found))
    print(*report.case_table(rows, _ROWS_PRINTED), "", *report.target_table(rows), sep="\n")
    if not importlib.util.find_spec("matplotlib"):
        print("no chart: it needs matplotlib", file=sys.stderr)
    elif targets.mean_ratio(rows):
        chart.draw(found, folder / f"chart.{options.chart}")
    print(f"\nAll {len(rows)} cases, the summary and the chart are in {folder}")
    failed = [row for row in rows if results.seconds(row) is None]
    for row in failed:
        print(f"failed: {results.label(row)}: {row['times'][OURS]['why']}", file=sys.stderr)
    missed = options.check and any(verdict.met is False for verdict in targets.judge(rows))
    return int(bool(failed or missed))


def _main(options: argparse.Namespace, command: str) -> int:
    if options.report:
        found = results.merge(options.report)
        options.output.mkdir(parents=True, exist_ok=True)
        results.save(found, options.output / "merged.json")
        return _render(found, options)
    if not 1 <= options.threads <= (cpus := len(os.sched_getaffinity(0))):
        raise BenchmarkError(f"--threads must be 1 to {cpus}, got {options.threads}")
    peers, subjects = _peers(options.peer), find_subjects(options.ops, options.project)
    cases = _select(subjects, options)
    if options.list:
        print(*cases, sep="\n")
        return 0
    options.output.mkdir(parents=True, exist_ok=True)
    runner = Runner(subjects, peers, options.threads, options.budget)
    return _render(runner.run(cases, command, options.output / "results.json"), options)


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        return _main(options, shlex.join(["python", "-m", "benchmarks", *arguments]))
    except (BenchmarkError, BuildError, SpecError, ImportError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main(sys.argv[1:]))
