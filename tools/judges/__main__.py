"""Puts faulty and honest kernels before four judges, and writes the tables of docs/judges.md.

Exits with 1 if one of our profiles passes a faulty kernel, or `accelerator` fails an honest one.
"""

import argparse
import contextlib
import functools
import sys
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import torch

from opgen import conformance
from opgen.testing.conformance import runs
from opgen.testing.conformance.options import make_options
from tools.judges import indexed, rivals  # noqa: F401 (it adds to both shelves)
from tools.judges.faulty import FAULTY
from tools.judges.honest import HONEST
from tools.judges.kernel import Kernel

PAGE = Path(__file__).parents[2] / "docs" / "judges.md"
_START = "<!-- python -m tools.judges writes the rest of this page. -->"

_definition = functools.cache(conformance.find_definition)


def _ours(profile: str, kernel: Kernel, dtype: str) -> bool:
    """The verdict of `opgen conform`, which is settled by the first group that fails."""
    options = make_options({"dtype": dtype, "tensors": "cpu", "profile": profile})
    run = runs.Run(_definition(kernel.op), kernel.op, kernel.function, options, isolate=False)
    report = conformance.Report(kernel.name, [kernel.op], options)
    with mock.patch.object(runs, "_SECONDS_SHRINKING", 0), contextlib.closing(run):
        for step in run.steps():
            run.take(step, report)
            if report.failed:
                return False
    report.trivial[kernel.op] = run.weights.triviality()
    return report.ok


def _theirs(rule: rivals.Rule, kernel: Kernel, dtype: str) -> bool:
    return rivals.passes(rule, _definition(kernel.op), kernel, dtype)


# Each says whether a kernel passes in a dtype.
JUDGES: dict[str, Callable[[Kernel, str], bool]] = {
    "`accelerator`": functools.partial(_ours, "accelerator"),
    "`strict`": functools.partial(_ours, "strict"),
    "KernelBench": functools.partial(_theirs, rivals.KERNEL_BENCH),
    "`assert_close`": functools.partial(_theirs, rivals.ASSERT_CLOSE),
}

# For each kernel and judge, the dtypes in which it fails.
Verdicts = dict[Kernel, dict[str, list[str]]]


def _judged(kernels: list[Kernel]) -> Verdicts:
    verdicts = {}
    for kernel in kernels:
        verdicts[kernel] = {
            name: [dtype for dtype in kernel.dtypes if not judge(kernel, dtype)]
            for name, judge in JUDGES.items()
        }
        print(kernel.name, *(_cell(kernel, own) for own in verdicts[kernel].values()), sep=" | ")
    return verdicts


def _cell(kernel: Kernel, failing: list[str]) -> str:
    if len(failing) == len(kernel.dtypes):
        return "fails"
    return f"fails in {failing[0]}" if failing else "passes"


def _table(headings: list[str], rows: list[list[str]]) -> str:
    return "\n".join(
        f"| {' | '.join(cells)} |" for cells in [headings, ["---"] * len(headings), *rows]
    )


def _totals(title: str, verdicts: Verdicts) -> list[str]:
    trials = sum(len(kernel.dtypes) for kernel in verdicts)
    counts = (sum(len(own[name]) for own in verdicts.values()) for name in JUDGES)
    return [f"{len(verdicts)} {title} kernels, in {trials} runs", *map(str, counts)]


def _listing(heading: str, verdicts: Verdicts) -> str:
    rows = [
        [
            f"`{kernel.op}`",
            f"{kernel.function.__doc__}"
            + f" ({kernel.dtypes[0]} only)" * (len(kernel.dtypes) == 1),
            *(_cell(kernel, failing) for failing in own.values()),
        ]
        for kernel, own in verdicts.items()
    ]
    return _table(["Op", heading, *JUDGES], rows)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.judges", description=__doc__)
    parser.add_argument("ops", nargs="*", help="only these; the page is then left as it is")
    ops = parser.parse_args().ops
    torch.set_num_threads(1)
    faulty, honest = (
        _judged([k for k in own if k.op in (ops or [k.op])]) for own in (FAULTY, HONEST)
    )
    if not ops:
        totals = [_totals("faulty", faulty), _totals("honest", honest)]
        parts = [
            PAGE.read_text("utf-8").partition(_START)[0] + _START,
            f"## Results\n\nWith torch {torch.__version__} on the CPU.",
            _table(["Runs that fail", *JUDGES], totals),
            f"### Faulty kernels\n\n{_listing('Fault', faulty)}",
            f"### Honest kernels\n\n{_listing('Kernel', honest)}",
        ]
        PAGE.write_text("\n\n".join(parts) + "\n", "utf-8")
    accelerator, strict, *_ = JUDGES
    misses = [k for k, own in faulty.items() if not own[accelerator] == own[strict] == [*k.dtypes]]
    return int(bool(misses) or any(own[accelerator] for own in honest.values()))


if __name__ == "__main__":
    sys.exit(main())
