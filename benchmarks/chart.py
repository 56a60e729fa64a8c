"""One chart: a bar for each op's mean ratio, and a dot for each of its cases."""

from __future__ import annotations

import importlib
import math
from pathlib import Path
from statistics import geometric_mean

from benchmarks import targets
from benchmarks.libraries import OURS
from benchmarks.results import Results

_FASTER, _SLOWER, _INK = "#7fb2dd", "#eda37c", "#22303c"


def draw(results: Results, path: Path) -> None:
    """It needs matplotlib, and at least one case with a ratio."""
    ratios = targets.ratios_by_op(results["rows"])
    ops = sorted(ratios, key=lambda op: geometric_mean(ratios[op]))
    means = [geometric_mean(ratios[op]) for op in ops]
    figure_type = importlib.import_module("matplotlib.figure").Figure
    figure = figure_type(figsize=(8, 1.9 + 0.2 * len(ops)), layout="constrained")
    axes, places = figure.subplots(), range(len(ops))
    colours = [_FASTER if mean >= 1 else _SLOWER for mean in means]
    axes.barh(places, [mean - 1 for mean in means], 0.72, left=1, color=colours)
    dots = [(value, place) for place, op in enumerate(ops) for value in ratios[op]]
    axes.scatter(*zip(*dots, strict=True), s=5, color=_INK, alpha=0.55, linewidths=0, zorder=3)
    axes.axvline(1, color=_INK, linewidth=1)

    low = min(0, math.floor(math.log2(min(dots)[0])))
    high = max(1, math.ceil(math.log2(max(dots)[0])))
    ticks = [2.0**power for power in range(low, high + 1)]
    axes.set_xscale("log")
    axes.set(xlim=(ticks[0] / 1.1, ticks[-1] * 1.1), ylim=(-0.7, len(ops) - 0.3), axisbelow=True)
    axes.set_xticks(ticks, [f"{tick:.3g}x" if tick < 100 else f"{tick:.0f}x" for tick in ticks])
    axes.minorticks_off()
    axes.set_yticks(places, ops, fontsize=8)
    right = axes.secondary_yaxis("right")
    right.set_yticks(places, [f"{mean:.1f}x" for mean in means], fontsize=8)
    for one in (axes, right):
        one.spines[:].set_visible(False)
        one.tick_params(length=0)
    axes.grid(axis="x", color="#e2e6ea")
    axes.set_xlabel("Fastest peer's time over opgen's (bar: geometric mean; dot: one case)")

    run = results["runs"][0]
    peers = {name for row in results["rows"] for name in row["times"] if name != OURS}
    mean = targets.mean_ratio(results["rows"])
    figure.suptitle(f"opgen runs at {mean:.1f}x the speed of the fastest peer", weight="bold")
    detail = f"{', '.join(sorted(peers))}; fresh results; 65,536 elements and up"
    axes.set_title(f"{detail}\n{run['cpu']}, {run['threads']} threads", fontsize=9)
    figure.savefig(path, dpi=130, metadata={"Date": None} if path.suffix == ".svg" else None)
