"""One chart: the ops by family, with a bar for each one's mean ratio and a dot for each case."""

from __future__ import annotations

import importlib
import math
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from benchmarks import targets
from benchmarks.libraries import PEERS
from benchmarks.results import Results, Row
from benchmarks.selection import FAMILIES

_FASTER, _SLOWER, _INK = "#7fb2dd", "#eda37c", "#22303c"
_MOST_LINES = 48  # in a column
_TICKS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)


class _Line(NamedTuple):
    """An op with its ratios, or without any, a heading."""

    text: str
    ratios: tuple[float, ...] = ()


def _lines(rows: list[Row]) -> list[_Line]:
    lines = []
    for family in FAMILIES:
        own = [row for row in rows if row["family"] == family]
        if ratios := targets.ratios_by_op(own):
            lines.append(_Line(f"{family}: {targets.mean_ratio(own):.2f}x"))
            ops = sorted(ratios, key=lambda op: -geometric_mean(ratios[op]))
            lines += [_Line(op, tuple(ratios[op])) for op in ops]
    return lines


def _columns(lines: list[_Line]) -> list[list[_Line]]:
    """Each begins with a heading, and none ends with one."""
    height = math.ceil(len(lines) / math.ceil(len(lines) / _MOST_LINES)) + 1
    columns: list[list[_Line]] = [[]]
    heading = lines[0]
    for line in lines:
        if len(columns[-1]) >= height - (not line.ratios) and line is not lines[-1]:
            columns.append([heading] if line.ratios else [])
        heading = heading if line.ratios else line
        columns[-1].append(line)
    return columns


def _shown(value: float) -> float:
    return min(max(value, _TICKS[0]), _TICKS[-1])


def _column(axes: Any, lines: list[_Line], height: int) -> None:
    means = [geometric_mean(line.ratios) if line.ratios else 1 for line in lines]
    places, colours = range(len(lines)), [_FASTER if mean >= 1 else _SLOWER for mean in means]
    axes.barh(places, [_shown(mean) - 1 for mean in means], 0.72, left=1, color=colours)
    dots = [(_shown(value), place) for place in places for value in lines[place].ratios]
    axes.scatter(*zip(*dots, strict=True), s=6, color=_INK, alpha=0.6, linewidths=0, zorder=3)
    axes.axvline(1, color=_INK, linewidth=1)
    axes.set_xscale("log")
    axes.set(xlim=(_TICKS[0] / 1.1, _TICKS[-1] * 1.1), ylim=(height - 0.3, -0.7), axisbelow=True)
    axes.set_xticks(_TICKS, [f"{tick:g}".removeprefix("0") for tick in _TICKS], fontsize=8)
    axes.minorticks_off()
    for place, (line, mean) in enumerate(zip(lines, means, strict=True)):
        if line.ratios:
            axes.text(_TICKS[0] / 1.3, place, f"{mean:.2f}", ha="right", va="center", fontsize=9)
    axes.set_yticks(places, [line.text for line in lines], fontsize=9)
    for text, line in zip(axes.get_yticklabels(), lines, strict=True):
        text.set_fontweight("normal" if line.ratios else "bold")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.tick_params(axis="y", pad=36)
    axes.grid(axis="x", color="#e2e6ea")


def draw(results: Results, path: Path) -> None:
    """It needs matplotlib, and at least one case with a ratio."""
    rows, run = results["rows"], results["runs"][0]
    columns = _columns(_lines(rows))
    count, height = len(columns), max(map(len, columns))
    figure_type = importlib.import_module("matplotlib.figure").Figure
    figure = figure_type(figsize=(max(8, 3.6 * count), 1.7 + 0.19 * height), layout="constrained")
    for lines, axes in zip(columns, figure.subplots(1, count, squeeze=False)[0], strict=True):
        _column(axes, lines, height)
    title = f"opgen runs at {targets.mean_ratio(rows):.2f} times the speed of the fastest peer"
    figure.suptitle(title, weight="bold")
    peers = ", ".join(name for name in PEERS if any(name in row["times"] for row in rows))
    figure.supxlabel(
        "The fastest peer's time over opgen's. A bar is a geometric mean, and a dot is one case.\n"
        f"{peers}\n{run['cpu']}, {run['threads']} threads, the {run['allocator']} allocator",
        fontsize=9,
    )
    figure.savefig(path, dpi=110, metadata={"Date": None} if path.suffix == ".svg" else None)
