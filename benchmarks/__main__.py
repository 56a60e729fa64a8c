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

from benchmarks import chart, report, results, selection, targets
from benchmarks.cases import ALONE, CASE_DTYPES, SIZES, VARIANTS, Case, Unsized, cases_of
from benchmarks.libraries import OURS, PEERS
from benchmarks.runner import Runner, Settings
from benchmarks.subjects import BenchmarkError, Subject, find_subjects
from benchmarks.worker import ALLOCATORS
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
        epilog=f"variants:\n{variants}\n\nFilters take comma-separated lists. With --dtype or "
        "--variant they choose from all cases, and else from those of the published run. "
        "The exit status is 1 if one of our calls failed, or with --check if a target was missed.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("ops", nargs="*", metavar="OP", help="the default is all")
    for name, choices in (("peer", PEERS), ("size", SIZES), ("dtype", CASE_DTYPES)):
        add(f"--{name}", type=_words, action="extend", help=", ".join(choices))
    add("--variant", type=_words, action="extend", help="see below")
    add("--all", action="store_true", help="every dtype and variant, which takes hours")
    add("--core", action="store_true", help="float32 and bfloat16, the larger sizes, base variant")
    add("--project", type=Path, metavar="DIR", help="time this project's ops")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for every library")
    add("--budget", type=float, default=0.012, metavar="S", help="seconds for a case's repeats")
    add("--turns", type=int, default=4, help="further turns of repeats for the fastest libraries")
    add("--allocator", choices=ALLOCATORS, default="warm", help="glibc also finds peak memory")
    add(
        "--compilers", type=int, metavar="N", help="processes that fill torch.compile's cache first"
    )
    add("--compile-only", action="store_true", help="fill that cache, and time nothing")
    add("--resume", action="store_true", help="go on with the run in the output folder")
    add("--against", type=Path, metavar="FILE", help="time only ours, beside this run's peers")
    add("--output", type=Path, default=Path("build/benchmark"), metavar="DIR")
    add("--chart", choices=("png", "svg"), default="png")
    add("--report", nargs="+", type=Path, metavar="FILE", help="merge and render earlier runs")
    add("--list", action="store_true", help="print the cases, and time nothing")
    add("--check", action="store_true", help="exit 1 if a target was missed")
    return parser


def _select(subjects: Sequence[Subject], options: argparse.Namespace) -> list[Case]:
    cases: list[Case] = []
    is_open = options.all or options.core or options.dtype or options.variant or options.against
    for subject in subjects:
        try:
            cases += [c for c in cases_of(subject) if is_open or selection.is_published(subject, c)]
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
    return sorted(chosen, key=lambda case: case.variant in ALONE)


def _peers(asked: Sequence[str] | None) -> list[str]:
    names = [{"jax": "jax.jit"}.get(name, name) for name in asked or ()]
    if unknown := set(names) - set(PEERS):
        raise BenchmarkError(f"unknown peer {min(unknown)!r}; the peers are {', '.join(PEERS)}")
    missing = [name for name in PEERS if not importlib.util.find_spec(PEERS[name].module)]
    if missing and not names:
        print(f"not installed, so left out: {', '.join(missing)}", file=sys.stderr)
    return names or [name for name in PEERS if name not in missing]


def _render(found: results.Results, options: argparse.Namespace) -> int:
    rows, folder = found["rows"], options.output
    (folder / "table.md").write_text("\n".join(report.case_table(rows)) + "\n")
    (folder / "summary.md").write_text(report.summary(found))
    print(*report.brief_table(rows, _ROWS_PRINTED), "", *report.family_table(rows), sep="\n")
    print("", *report.target_table(rows), sep="\n")
    if not importlib.util.find_spec("matplotlib"):
        print("no chart: it needs matplotlib", file=sys.stderr)
    elif targets.mean_ratio(rows):
        chart.draw(found, folder / f"chart.{options.chart}")
    print(f"\nAll {len(rows)} cases, the summary and the chart are in {folder}")
    return _status(rows, options)


def _status(rows: Sequence[results.Row], options: argparse.Namespace) -> int:
    failed = [row for row in rows if results.seconds(row) is None]
    for row in failed:
        print(f"failed: {results.label(row)}: {row['times'][OURS]['why']}", file=sys.stderr)
    missed = options.check and any(verdict.met is False for verdict in targets.judge(rows))
    return int(bool(failed or missed))


def _retime(
    runner: Runner, cases: Sequence[Case], found: results.Results, options: argparse.Namespace
) -> int:
    """It writes nothing, since a figure to publish needs all libraries timed together."""
    earlier = results.merge([options.against])
    results.check_alike([*earlier["runs"], *found["runs"]])
    before = {results.key(row): row for row in earlier["rows"]}
    if not (cases := [case for case in cases if case.key in before]):
        raise BenchmarkError(f"{options.against} has none of these cases")
    runner.run(cases, found, None)
    rows = [results.retimed(before[results.key(row)], row) for row in found["rows"]]
    print(*report.brief_table(rows, before=earlier["rows"]), sep="\n")
    print("", *report.family_table(rows), sep="\n")
    return _status(rows, options)


def _main(options: argparse.Namespace, command: str) -> int:
    if options.report:
        merged = results.merge(options.report)
        options.output.mkdir(parents=True, exist_ok=True)
        results.save(merged, options.output / "merged.json")
        return _render(merged, options)
    if not 1 <= options.threads <= (cpus := len(os.sched_getaffinity(0))):
        raise BenchmarkError(f"--threads must be 1 to {cpus}, got {options.threads}")
    peers = [] if options.against else _peers(options.peer)
    subjects = find_subjects(options.ops, options.project)
    cases = _select(subjects, options)
    if options.list:
        print(*cases, sep="\n")
        return 0
    compilers = min(options.threads, 4) if options.compilers is None else options.compilers
    settings = Settings(
        options.threads, options.allocator, options.budget, options.turns, compilers
    )
    runner, path = Runner(subjects, peers, settings), options.output / "results.json"
    run = {"command": command, "threads": options.threads, "allocator": options.allocator}
    found: results.Results = {
        "format": results.FORMAT,
        "runs": [run | results.machine()],
        "rows": [],
    }
    if options.against:
        return _retime(runner, cases, found, options)
    if options.compile_only:
        runner.run(cases, found, None, compiles_only=True)
        return 0
    if options.resume:
        earlier = results.merge([path])
        found = {**earlier, "runs": earlier["runs"] + found["runs"]}
        results.check_alike(found["runs"])
        done = set(map(results.key, found["rows"]))
        cases = [case for case in cases if case.key not in done]
    options.output.mkdir(parents=True, exist_ok=True)
    runner.run(cases, found, path)
    return _render(found, options)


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
