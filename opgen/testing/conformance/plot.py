"""A picture of error against input."""

import importlib.util
import io
import math
from pathlib import Path
from typing import Any

import numpy as np

from opgen.dtypes import Array
from opgen.errors import ConformanceError
from opgen.testing.case import Case
from opgen.testing.conformance.destinations import CREATOR
from opgen.testing.conformance.selection import row_of
from opgen.testing.oracle import compare, explain
from opgen.testing.oracle.reference import Expected
from opgen.testing.rounding import decode

_FROM_A_CASE = 400
_IN_A_PANEL = 20_000
_MOST_PANELS = 36
_DECADES = 6  # magnitudes below 10^-6 are drawn close to zero


def _thinned(points: Array, most: int) -> Array:
    """The points with the largest errors, the wrong ones first, and a sample of the others."""
    if len(points) <= most:
        return points
    order = np.lexsort((-points[:, 1], -points[:, 2]))
    rest = np.sort(order[most // 4 :])
    return points.take(np.concatenate([order[: most // 4], rest[:: 2 * rest.size // most + 1]]), 0)


def _tick(position: float, _: object) -> str:
    return f"{np.sign(position):.0f}e{round(abs(position)) - _DECADES}" if position else "0"


def can_draw() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def picture_format(name: str) -> str:
    """That of the file which `--plot` names."""
    if not can_draw():
        raise ConformanceError("--plot needs matplotlib: pip install matplotlib")
    suffix = Path(name).suffix
    if suffix.lower() not in ("", ".png", ".svg", ".pdf"):
        raise ConformanceError(f"--plot writes .png, .svg or .pdf, not {suffix}")
    return suffix.removeprefix(".").lower() or "png"


class Plot:
    """Gathers a bounded number of points for each op, dtype and output."""

    def __init__(self) -> None:
        self._panels: dict[tuple[str, str], Array] = {}

    def observe(self, case: Case, expected: Expected, got: Array, wrong: Array) -> None:
        inputs = explain.inputs_at(case, expected)
        first = next(iter(case.call.inputs), "")
        has_axis = case.call.signature.axis != "all" or any(
            output.per_row and output.name == expected.name for output in case.call.outputs
        )
        if first in inputs and not has_axis:
            against, values = first, decode(*inputs[first])
        else:
            against, values = f"expected {expected.name}", decode(expected.array, expected.stored)
        errors = compare.measure(expected, got, np.arange(got.size)).ulps
        points = np.stack(
            [values.reshape(-1).astype(np.float64), errors, np.zeros(got.size)], axis=-1
        )
        points[wrong, 2] = 1
        points = _thinned(points[np.isfinite(points[:, 0])], _FROM_A_CASE)
        key = f"{case.call.signature.name}, {row_of(case)}: {expected.name}", against
        if key in self._panels or len(self._panels) < _MOST_PANELS:
            joined = np.concatenate([self._panels.get(key, points[:0]), points])
            self._panels[key] = _thinned(joined, _IN_A_PANEL)

    def render(self, kind: str) -> bytes:
        return _picture(self._panels, kind)

    def pictures(self) -> list[tuple[str, bytes]]:
        """The title and a PNG of each panel."""
        return [(key[0], _picture({key: points}, "png")) for key, points in self._panels.items()]


def _picture(panels: dict[tuple[str, str], Array], kind: str) -> bytes:
    from matplotlib.figure import Figure

    count = max(len(panels), 1)
    columns = min(count, 3)
    rows = math.ceil(count / columns)
    figure = Figure((5.5 * columns, 3.5 * rows), layout="constrained")
    for number, ((title, against), points) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set(title=title, xlabel=against, ylabel="error (ULP)")
        _draw(axes, points)
    picture = io.BytesIO()
    mark = {"Software" if kind == "png" else "Creator": CREATOR}
    figure.savefig(picture, format=kind, dpi=110, metadata=mark)
    return picture.getvalue()


def _draw(axes: Any, points: Array) -> None:
    # Matplotlib's own symmetric log scale overflows near float64's limits.
    values, errors, wrong = points.T
    positions = np.sign(values) * (np.log10(np.abs(values) + 10.0**-_DECADES) + _DECADES)
    finite = np.isfinite(errors)
    heights = np.minimum(errors[finite], 1e20)
    top = 2 * heights.max(initial=1)
    for is_wrong, colour in ((0, "tab:blue"), (1, "red")):
        own = wrong[finite] == is_wrong
        axes.scatter(
            positions[finite][own], heights[own], s=3, c=colour, linewidths=0, rasterized=True
        )
    if not finite.all():
        marks = np.full(np.count_nonzero(~finite), top)
        axes.scatter(positions[~finite], marks, marker="x", color="red", label="NaN or inf wrong")
        axes.legend(loc="upper left")
    axes.set_yscale("symlog", linthresh=1)
    axes.set_ylim(-0.05, top * 2 ** (1 + math.log10(top + 1) / 2))
    axes.locator_params(axis="x", nbins=7, integer=True)
    axes.xaxis.set_major_formatter(_tick)
