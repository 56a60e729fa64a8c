"""The table of all cases, and the Markdown summary."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from benchmarks import targets
from benchmarks.libraries import OURS, PEERS
from benchmarks.results import (
    Results,
    Row,
    copy_share,
    fastest_peer,
    key,
    label,
    ratio,
    read_share,
    seconds,
)
from benchmarks.selection import EVERYDAY, FAMILIES, SPECIAL


def duration(value: float | None) -> str:
    if value is None:
        return ""
    scale, unit = next((s, u) for s, u in ((1e6, "µs"), (1e3, "ms"), (0, "s")) if value * s < 999.5)
    return f"{value * (scale or 1):.3g} {unit}"


def _number(value: float | None, style: str = ".2f") -> str:
    return "" if value is None else format(value, style)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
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


def _worst_first(rows: Iterable[Row]) -> list[Row]:
    """The small calls, which have other targets, come after the rest."""
    return sorted(rows, key=lambda row: (row["size_name"] == "small", ratio(row) or float("inf")))


def _share(row: Row) -> str:
    return _number(copy_share(row) or read_share(row), ".0%")


def case_table(rows: Sequence[Row]) -> list[str]:
    """Every library's time. Peak memory is what one call adds to the process."""
    libraries = [OURS, *_peers(rows)]
    has_peaks = any(_peak(row, OURS) for row in rows)
    return table(
        ["Case", "Ratio", *libraries, "Of bandwidth", *["Peak MiB", "Best peer's"] * has_peaks],
        (
            [
                label(row),
                _number(ratio(row)),
                *(_time(row, name) for name in libraries),
                _share(row),
            ]
            + [_peak(row, OURS), _peak(row, fastest_peer(row))] * has_peaks
            for row in _worst_first(rows)
        ),
    )


def brief_table(
    rows: Sequence[Row], most: int | None = None, before: Sequence[Row] = ()
) -> list[str]:
    """Ours beside the fastest peer, and beside our time in an earlier run."""
    earlier = {key(row): _time(row, OURS) for row in before}
    lines = []
    for row in _worst_first(rows)[:most]:
        peer = fastest_peer(row) or ""
        line = [label(row), _number(ratio(row)), _time(row, OURS), peer, _time(row, peer)]
        lines.append([*line, _share(row), *[earlier.get(key(row), "")] * bool(before)])
    header = ["Case", "Ratio", OURS, "Fastest peer", "Its time", "Of bandwidth"]
    return table([*header, *["Before"] * bool(before)], lines)


def family_table(rows: Sequence[Row]) -> list[str]:
    groups: dict[str, Sequence[str]] = {family: [family] for family in FAMILIES}
    groups |= {"**everyday**: maps to softmax": EVERYDAY, "**sorting to quantizers**": SPECIAL}
    lines = []
    for name, families in {**groups, "**all**": FAMILIES}.items():
        if own := targets.larger([row for row in rows if row["family"] in families]):
            means = map(_number, (targets.mean_ratio(own), *targets.means_by_size(own)))
            losses = sum((ratio(row) or 1) < 1 for row in own)
            ops = {row["op"] for row in own}
            lines.append([name, str(len(ops)), *means, f"{losses} of {len(own)}"])
    return table(["Family", "Ops", "Geometric mean", "Medium", "Large", "Cases lost"], lines)


def _peer_table(rows: Sequence[Row]) -> list[str]:
    lines = []
    for peer in _peers(rows):
        wins = sum(fastest_peer(row) == peer for row in targets.larger(rows))
        ops = len(targets.ratios_by_op(rows, peer))
        lines.append([peer, str(ops), _number(targets.mean_ratio(rows, peer)), str(wins)])
    return table(["Peer", "Ops", "Its time over ours", "Cases as the fastest peer"], lines)


def target_table(rows: Sequence[Row]) -> list[str]:
    words = {True: "yes", False: "**no**", None: ""}
    lines = ([v.work, v.target, v.measured, words[v.met]] for v in targets.judge(rows))
    return table(["Work", "Target", "Measured", "Met"], lines)


def _op_table(rows: Sequence[Row]) -> list[str]:
    lines = []
    for op, ratios in sorted(targets.ratios_by_op(rows).items()):
        own = [row for row in rows if row["op"] == op]
        small = {row["variant"]: ratio(row) for row in reversed(own) if row["size_name"] == "small"}
        values = geometric_mean(ratios), *targets.means_by_size(own), min(ratios)
        values += small.get("base"), small.get("tensors")
        lines.append([op, own[0]["family"], *map(_number, values)])
    header = ["Op", "Family", "Mean", "Medium", "Large", "Worst", "16, arrays", "16, tensors"]
    return table(header, lines)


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
    return table(["Op", "Library", "Kind", "Cases", "First reason"], lines)


def _setting(results: Results) -> list[str]:
    lines = []
    for run in results["runs"]:
        versions = {
            PEERS[name].module if name in PEERS else name: one
            for name, one in run.get("versions", {}).items()
        }
        listed = ", ".join(f"{name} {version}" for name, version in versions.items())
        lines.append(
            f"- `{run['command']}` on {run['cpu']} ({run['isa']}), {run['threads']} threads, "
            f"the {run['allocator']} allocator, {run.get('minutes', 0):.0f} minutes; "
            f"Python {run['python']}, {listed}"
        )
    return lines


def summary(results: Results) -> str:
    rows = results["rows"]
    misses = [[v.work, miss] for v in targets.judge(rows) for miss in v.misses]
    sections = {
        "By family": family_table(rows),
        "Targets": target_table(rows),
        "Against each peer": _peer_table(rows),
        "Every case where a peer wins": brief_table([r for r in rows if (ratio(r) or 1) < 1]),
        "Every case that misses its target": table(["Work", "Case"], misses),
        "By op": _op_table(rows),
        "Not counted": _exclusions(rows),
    }
    lines = [
        "# Benchmark results",
        "",
        "A ratio is the fastest peer's time over ours, so above 1 we are faster. Times are the",
        "best of the repeats, without compiling. A mean weighs each op the same.",
        "",
        *_setting(results),
    ]
    for title, body in sections.items():
        lines += ["", f"## {title}", "", *body]
    return "\n".join(lines) + "\n"
