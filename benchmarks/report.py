"""The table of all cases, and the Markdown summary."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from benchmarks import targets
from benchmarks.libraries import OURS, PEERS
from benchmarks.results import Results, Row, copy_share, fastest_peer, growth, label, ratio, seconds


def duration(value: float | None) -> str:
    if value is None:
        return ""
    scale, unit = next((s, u) for s, u in ((1e6, "µs"), (1e3, "ms"), (0, "s")) if value * s < 999.5)
    return f"{value * (scale or 1):.3g} {unit}"


def _number(value: float | None, style: str = ".2f") -> str:
    return "" if value is None else format(value, style)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Markdown, padded so that it also reads well as plain text."""
    cells = [[cell.replace("|", "\\|") for cell in row] for row in (header, *rows)]
    if len(cells) == 1:
        return ["None."]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells]


def _time(row: Row, library: str) -> str:
    return duration(seconds(row, library)) or row["times"].get(library, {}).get("excluded", "")


def _peak(row: Row, library: str | None) -> str:
    peak = row["times"].get(library, {}).get("peak_bytes")
    return "" if peak is None else f"{peak / 2**20:.0f}"


def _peers(rows: Sequence[Row]) -> list[str]:
    return [peer for peer in PEERS if any(peer in row["times"] for row in rows)]


def case_table(rows: Sequence[Row], most: int | None = None) -> list[str]:
    """Worst ratio first; the small calls, which have other targets, come after the rest."""
    libraries = [OURS, *_peers(rows)]
    rows = [row for row in rows if row["variant"] != "scaling"]
    rows.sort(key=lambda row: (row["size_name"] == "small", ratio(row) or float("inf")))
    return _table(
        ["Case", "Ratio", *libraries, "Of copy", "Peak MiB", "Best peer's"],
        (
            [
                label(row) + " (exempt)" * row["exempt"],
                _number(ratio(row)),
                *(_time(row, library) for library in libraries),
                _number(copy_share(row), ".0%"),
                _peak(row, OURS),
                _peak(row, fastest_peer(row)),
            ]
            for row in rows[:most]
        ),
    )


def target_table(rows: Sequence[Row]) -> list[str]:
    words = {True: "yes", False: "**no**", None: ""}
    lines = ([v.work, v.target, v.measured, words[v.met]] for v in targets.judge(rows))
    return _table(["Work", "Target", "Measured", "Met"], lines)


def _op_table(rows: Sequence[Row]) -> list[str]:
    lines = []
    for op, ratios in sorted(targets.ratios_by_op(rows).items()):
        large = [row for row in rows if row["op"] == op and row["size_name"] == "large"]
        first = {row["variant"]: row for row in reversed(large)}
        base, out, scaling = (first.get(name, {"times": {}}) for name in ("base", "out", "scaling"))
        line = [op, *map(_number, (geometric_mean(ratios), min(ratios)))]
        line += [_number(copy_share(base), ".0%"), _number(copy_share(out), ".0%")]
        line += [_peak(base, OURS), _peak(base, fastest_peer(base))]
        lines.append([*line, _number(growth(scaling), ".1f")])
    header = ["Op", "Mean ratio", "Worst", "Of copy, fresh", "Of copy, out=", "Peak MiB"]
    return _table([*header, "Best peer's", "10x growth"], lines)


def _exclusions(rows: Sequence[Row]) -> list[str]:
    groups: dict[tuple[str, str, str], list[Row]] = {}
    for row in rows:
        for library, entry in row["times"].items():
            if "excluded" in entry:
                groups.setdefault((row["op"], library, entry["excluded"]), []).append(row)
    lines = []
    for (op, library, kind), found in sorted(groups.items()):
        dtypes = ", ".join(dict.fromkeys(row["dtype"] for row in found))
        why = found[0]["times"][library]["why"].replace("`", "'")
        lines.append([op, library, kind, f"{len(found)} ({dtypes})", f"`{why}`"])
    return _table(["Op", "Library", "Kind", "Cases", "First reason"], lines)


def _setting(results: Results) -> list[str]:
    lines = []
    for run in results["runs"]:
        versions = {PEERS.get(name, name): one for name, one in run.get("versions", {}).items()}
        listed = ", ".join(f"{name} {version}" for name, version in versions.items())
        lines.append(
            f"- `{run['command']}` on {run['cpu']} ({run['isa']}), {run['threads']} threads; "
            f"Python {run['python']}, {listed}"
        )
    return lines


def summary(results: Results) -> str:
    rows = results["rows"]
    means = [[peer, _number(targets.mean_ratio(rows, peer))] for peer in _peers(rows)]
    misses = [[v.work, miss] for v in targets.judge(rows) for miss in v.misses]
    sections = {
        "Targets": target_table(rows),
        "Against each peer": _table(["Peer", "Geometric mean of its time over ours"], means),
        "By op": _op_table(rows),
        "Every case where a peer wins": case_table([r for r in rows if (ratio(r) or 1) < 1]),
        "Other missed targets": _table(["Work", "Case"], misses),
        "Not counted": _exclusions(rows),
    }
    lines = [
        "# Benchmark results",
        "",
        "A ratio is the fastest peer's time over ours, so above 1 we are faster. Times are the",
        "best of the repeats, without compiling. Peak memory is what one call adds to the process.",
        "",
        *_setting(results),
    ]
    for title, body in sections.items():
        lines += ["", f"## {title}", "", *body]
    return "\n".join(lines) + "\n"
