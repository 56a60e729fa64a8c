"""The JSON file of a run, and what follows from one of its rows.

A row has op, family, dtype, size, size_name, variant, bytes, and `times`: for each library, either
seconds and repeats, or `excluded` and `why`. Some have the memory's copy or read bandwidth too.
"""

from __future__ import annotations

import json
import os
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import opgen
from benchmarks.libraries import OURS
from benchmarks.subjects import BenchmarkError

FORMAT = "opgen-benchmark-2"

Row = dict[str, Any]
Results = dict[str, Any]  # "format", "runs" and "rows"


def machine() -> dict[str, Any]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return {
        "cpu": next(models, platform.machine()),
        "isa": opgen.current_isa(),
        "python": platform.python_version(),
    }


def save(results: Results, path: Path) -> None:
    """A row to a line. The file is whole at every moment."""
    head = json.dumps({name: value for name, value in results.items() if name != "rows"})
    rows = ",\n".join(map(json.dumps, results["rows"]))
    unfinished = path.with_name(f"{path.name}.opgen-unfinished")
    unfinished.write_text(f'{head[:-1]}, "rows": [\n{rows}\n]}}\n')
    os.replace(unfinished, path)


def key(row: Row) -> tuple[str, ...]:
    return row["op"], row["dtype"], row["size_name"], row["variant"]


def retimed(earlier: Row, row: Row) -> Row:
    """The later row, with the peers and bandwidths that only the earlier one has."""
    return {**earlier, **row, "times": {**earlier["times"], **row["times"]}}


def check_alike(runs: Sequence[dict[str, Any]]) -> None:
    if len({(run["cpu"], run["threads"], run["allocator"]) for run in runs}) > 1:
        raise BenchmarkError(
            "these runs differ in CPU, threads or allocator, so their times do not compare"
        )


def merge(paths: Sequence[Path]) -> Results:
    """A later row replaces an earlier one of its case, but keeps the peers that it lacks."""
    runs, rows = [], dict[tuple[Any, ...], Row]()
    for path in paths:
        try:
            results = json.loads(path.read_text())
        except (OSError, ValueError) as error:
            raise BenchmarkError(f"cannot read {path}: {error}") from None
        if not isinstance(results, dict) or results.get("format") != FORMAT:
            raise BenchmarkError(f"{path} is not the JSON of a run of this benchmark")
        runs += [run for run in results["runs"] if run not in runs]
        for row in results["rows"]:
            rows[key(row)] = retimed(rows.get(key(row), row), row)
    check_alike(runs)
    return {"format": FORMAT, "runs": runs, "rows": list(rows.values())}


def seconds(row: Row, library: str = OURS) -> float | None:
    return row["times"].get(library, {}).get("seconds")  # type: ignore[no-any-return]


def fastest_peer(row: Row) -> str | None:
    timed = {name: time for name in row["times"] if name != OURS and (time := seconds(row, name))}
    return min(timed, key=timed.__getitem__, default=None)


def ratio(row: Row, peer: str | None = None) -> float | None:
    """A peer's time over ours; by default the fastest peer's."""
    peer = peer or fastest_peer(row)
    ours, theirs = seconds(row), seconds(row, peer) if peer else None
    return theirs / ours if ours and theirs else None


def _share(row: Row, bandwidth: str) -> float | None:
    ours, whole = seconds(row), row.get(bandwidth)
    return row["bytes"] / ours / whole if ours and whole and row["bytes"] else None


def copy_share(row: Row) -> float | None:
    return _share(row, "copy_bandwidth")


def read_share(row: Row) -> float | None:
    return _share(row, "read_bandwidth")


def growth(row: Row) -> float | None:
    """How many times longer ten times the elements take."""
    ours, tenfold = seconds(row), row.get("tenfold_seconds")
    return tenfold / ours if ours and tenfold else None


def label(row: Row) -> str:
    return f"{row['op']} {row['dtype']} {row['size']:,} {row['variant']}"
