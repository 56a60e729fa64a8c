"""Runs conformance on NumPy and torch, and writes the table of what differs for the docs."""

from __future__ import annotations

import argparse
import importlib.metadata
import json
import multiprocessing
import platform
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import yaml

from opgen.build.library import Library
from opgen.conformance import ConformanceError, conform
from opgen.runtime.cpus import usable_cpus
from opgen.testing.conformance import runs as conformance_runs

ROOT = Path(__file__).resolve().parent.parent
LIBRARIES = ("numpy", "torch")
VERDICTS = {
    "wrong": "a value is far from the true one, or NaN or inf is lost or made up",
    "less accurate": "it misses our tolerance by rounding errors, which cancellation can magnify",
    "convention": "it defines the case otherwise, or refuses it",
    "formula": "the library has no such function, and the usual formula fails; not its fault",
}
# The verdict on a kind of failure that has no explanation. Any other kind is a wrong result.
_BY_KIND = {
    **dict.fromkeys(("rounding", "tie", "accuracy"), "less accurate"),
    **dict.fromkeys(("dtype", "shape", "output count", "exception", "sign of zero"), "convention"),
}
# These say where errors lie, and come with another kind that says what they are.
_QUALIFIERS = ("tail only", "one layout only")
# For each op and library. The usual allowance would be most of the run, for a few examples.
_SECONDS_SHRINKING = 0.3
# A child process costs a new import of the library, so it is kept for integer division.
_MAY_TRAP = ("divide", "remainder")

Run = dict[str, Any]


def examine(op: str, library: str, max_size: int | None) -> Run:
    """One op in one library: for each dtype, the counts and an example of each kind of failure."""
    with mock.patch.object(conformance_runs, "_SECONDS_SHRINKING", _SECONDS_SHRINKING):
        report = conform(op, library, max_size=max_size, isolate=op in _MAY_TRAP)
    rows = []
    for row in report.rows:
        examples: dict[str, str] = {}
        for failure in row.failures:
            for kind in failure.kinds:
                examples.setdefault(kind, failure.smallest or failure.call)
        counts = {name: getattr(row, name) for name in ("passed", "failed", "unsupported")}
        kinds = {kind: examples.get(kind, "") for kind in row.kinds}
        failures = [str(failure) for failure in row.failures]
        rows.append({"dtype": row.name, **counts, "kinds": kinds, "failures": failures})
    return {"op": op, "library": library, "rows": rows}


def judge(facts: Mapping[str, str], explanations: Sequence[Mapping[str, Any]]) -> tuple[str, str]:
    """The verdict and the reason, for the ops, libraries, dtypes and kinds in `facts`."""
    for entry in explanations:
        if all(value in entry.get(key, [value]) for key, value in facts.items()):
            return entry["verdict"], entry["why"]
    return _BY_KIND.get(facts["kinds"], "wrong"), ""


def findings(run: Run, explanations: Sequence[Mapping[str, Any]]) -> Iterator[list[str]]:
    """The cells of a line for each verdict and reason, the gravest first."""
    groups: dict[tuple[str, str], list[tuple[str, str, str]]] = {}
    for row in run["rows"]:
        for kind in [kind for kind in row["kinds"] if kind not in _QUALIFIERS] or row["kinds"]:
            facts = {"ops": run["op"], "libraries": run["library"], "dtypes": row["dtype"]}
            key = judge({**facts, "kinds": kind}, explanations)
            groups.setdefault(key, []).append((row["dtype"], kind, row["kinds"][kind]))
    for verdict, why in sorted(groups, key=lambda key: list(VERDICTS).index(key[0])):
        dtypes, kinds, examples = zip(*groups[verdict, why], strict=True)
        example = min(filter(None, examples), key=len, default="")
        listed = [", ".join(dict.fromkeys(words)) for words in (dtypes, kinds)]
        yield [run["op"], verdict, *listed, f"`{example}`" if example else "", why]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    lines = [" | ".join(" ".join(c.split()).replace("|", "\\|") for c in row) for row in rows]
    return [f"| {' | '.join(header)} |", "|---" * len(header) + "|", *(f"| {x} |" for x in lines)]


def _overview(run: Run | None, explanations: Sequence[Mapping[str, Any]]) -> list[str]:
    if run is None:
        return ["", "no peer"]
    passed, failed = (sum(row[name] for row in run["rows"]) for name in ("passed", "failed"))
    verdicts = ", ".join(dict.fromkeys(line[1] for line in findings(run, explanations)))
    return [f"{passed} of {passed + failed}", verdicts or ("agrees" if passed else "no case ran")]


def _differences(runs: Sequence[Run], explanations: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """A section for each verdict, with a line for each reason and the ops that share it."""
    sections: dict[str, dict[str, dict[str, list[str]]]] = {verdict: {} for verdict in VERDICTS}
    for run in runs:
        for op, verdict, dtypes, kinds, example, why in findings(run, explanations):
            if why or verdict != "less accurate":
                reason = why or f"Not explained: {kinds} in {dtypes}. {example}"
                sections[verdict].setdefault(reason, {}).setdefault(run["library"], []).append(op)
    for verdict, reasons in sections.items():
        rows = [
            [*(", ".join(ops.get(name, ())) for name in LIBRARIES), reason]
            for reason, ops in reasons.items()
        ]
        if rows:
            yield from (f"## {verdict.capitalize()}", "")
            yield from (*_table([*LIBRARIES, "What happens"], rows), "")


def render(found: Mapping[str, Any], explanations: Sequence[Mapping[str, Any]]) -> str:
    runs = {(run["op"], run["library"]): run for run in found["runs"]}
    ops = sorted({op for op, _ in runs})
    libraries = [name for name in LIBRARIES if any(name == own for _, own in runs)]
    versions = ", ".join(f"{name} {version}" for name, version in found["versions"].items())
    overview = [
        [
            op,
            *(cell for name in libraries for cell in _overview(runs.get((op, name)), explanations)),
        ]
        for op in ops
    ]
    lines = [
        "# NumPy and torch under the suites",
        "",
        "These are [conformance runs](conformance.md) of each spec's `test.peers`. Where a library",
        "has no such function, the peer is a few of its calls, and a verdict is on that formula.",
        "NumPy's bfloat16 and fp8 arithmetic comes from ml_dtypes.",
        "",
        f"Written by `{found['command']}` on {found['machine']}, with {versions}.",
        "`opgen conform OP --impl torch` shows one op's failures in full.",
        "",
        *_table(["Verdict", "Meaning"], list(VERDICTS.items())),
        "",
        *_differences(found["runs"], explanations),
        "## Cases passed",
        "",
        "The cases dwell on extremes, and one wrong element fails a case. Dtypes that a library",
        "lacks are not counted. Failures in the last bits alone appear only here.",
        "",
        *_table(["Op", *(word for name in libraries for word in (name, "Verdict"))], overview),
    ]
    return "\n".join(lines) + "\n"


def _examine_all(pairs: Sequence[tuple[str, str]], options: argparse.Namespace) -> Iterator[Run]:
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        sizes = [None if op in options.uncapped else options.max_size for op, _ in pairs]
        for done, run in enumerate(pool.map(examine, *zip(*pairs, strict=True), sizes), 1):
            print(f"{done}/{len(pairs)} {run['op']} in {run['library']}", file=sys.stderr)
            yield run


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python tools/peer_table.py", description=__doc__)
    add = parser.add_argument
    add("ops", nargs="*", metavar="OP", help="the default is all")
    add("--library", choices=LIBRARIES, action="append", help="the default is both")
    add("--max-size", type=int, metavar="N", help="no case with a larger array")
    add("--uncapped", action="append", default=[], metavar="OP", help="exempt from --max-size")
    add("--jobs", type=int, default=usable_cpus(), help="runs at a time")
    add("--output", type=Path, default=ROOT / "docs" / "peers.md", metavar="FILE")
    add("--findings", type=Path, default=ROOT / "build" / "peers.json", metavar="FILE")
    add("--resume", action="store_true", help="run only what the findings file lacks")
    return parser


def main(arguments: Sequence[str]) -> int:
    parser, specs = _parser(), Library()
    options = parser.parse_args(arguments)
    if unknown := [op for op in (*options.ops, *options.uncapped) if op not in specs]:
        parser.error(f"unknown op {unknown[0]!r}")
    libraries = options.library or LIBRARIES
    words = [*options.ops, *(f"--library={name}" for name in options.library or ())]
    words += [f"--max-size={options.max_size}"] * (options.max_size is not None)
    words += [f"--uncapped={op}" for op in options.uncapped]
    try:
        found: dict[str, Any] = {
            "command": shlex.join(["python", "tools/peer_table.py", *words]),
            "machine": platform.machine(),
            "versions": {n: importlib.metadata.version(n) for n in (*libraries, "ml_dtypes")},
            "runs": [],
        }
        if options.resume and options.findings.exists():
            earlier = json.loads(options.findings.read_text())
            if {**earlier, "runs": []} != found:
                parser.error(f"{options.findings} is from another command or other versions")
            found = earlier
        done = {(run["op"], run["library"]) for run in found["runs"]}
        pairs = [(op, name) for op in options.ops or specs for name in libraries]
        pairs = [
            pair for pair in pairs if pair[1] in specs[pair[0]].checks.peers and pair not in done
        ]
        options.findings.parent.mkdir(parents=True, exist_ok=True)
        for run in _examine_all(pairs, options) if pairs else ():
            found["runs"].append(run)
            unfinished = options.findings.with_suffix(".opgen-unfinished")
            unfinished.write_text(json.dumps(found, indent=1))
            unfinished.replace(options.findings)
        explanations = yaml.safe_load(
            Path(__file__).with_name("peer_explanations.yaml").read_text()
        )
        options.output.write_text(render(found, explanations))
    except (ConformanceError, ImportError, OSError, ValueError) as error:
        parser.error(str(error))
    print(f"wrote {options.output}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
