"""A picture of error against input."""

import io
import math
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
    """The points with the largest errors, and an even sample of the others."""
    if len(points) <= most:
        return points
    order = np.argsort(-points[:, 1], kind="stable")
    rest = np.sort(order[most // 4 :])
    return points.take(np.concatenate([order[: most // 4], rest[:: 2 * rest.size // most + 1]]), 0)


def _tick(position: float, _: object) -> str:
    return f"{np.sign(position):.0f}e{round(abs(position)) - _DECADES}" if position else "0"


class Plot:
    """Gathers a bounded number of points for each op, dtype and output."""

    def __init__(self, suffix: str) -> None:
        try:
            from matplotlib.figure import Figure
        except ImportError:
            raise ConformanceError("--plot needs matplotlib: pip install matplotlib") from None
        self._figure = Figure(layout="constrained")
        self._format = suffix.removeprefix(".").lower() or "png"
        if self._format not in ("png", "svg", "pdf"):
            raise ConformanceError(f"--plot writes .png, .svg or .pdf, not {suffix}")
        self._panels: dict[tuple[str, str], Array] = {}

    def observe(self, case: Case, expected: Expected, got: Array) -> None:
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
        points = np.stack([values.reshape(-1).astype(np.float64), errors], axis=-1)
        points = _thinned(points[np.isfinite(points[:, 0])], _FROM_A_CASE)
        key = f"{case.call.signature.name}, {row_of(case)}: {expected.name}", against
        if key in self._panels or len(self._panels) < _MOST_PANELS:
            joined = np.concatenate([self._panels.get(key, points[:0]), points])
            self._panels[key] = _thinned(joined, _IN_A_PANEL)

    def render(self) -> bytes:
        count = max(len(self._panels), 1)
        columns = min(count, 3)
        rows = math.ceil(count / columns)
        self._figure.set_size_inches(5.5 * columns, 3.5 * rows)
        for number, ((title, against), points) in enumerate(self._panels.items(), 1):
            axes = self._figure.add_subplot(rows, columns, number)
            axes.set(title=title, xlabel=against, ylabel="error (ULP)")
            _draw(axes, points)
        picture = io.BytesIO()
        mark = {"Software" if self._format == "png" else "Creator": CREATOR}
        self._figure.savefig(picture, format=self._format, dpi=110, metadata=mark)
        return picture.getvalue()


def _draw(axes: Any, points: Array) -> None:
    # Matplotlib's own symmetric log scale overflows near float64's limits.
    values, errors = points.T
    positions = np.sign(values) * (np.log10(np.abs(values) + 10.0**-_DECADES) + _DECADES)
    finite = np.isfinite(errors)
    heights = np.minimum(errors[finite], 1e20)
    top = 2 * heights.max(initial=1)
    axes.scatter(positions[finite], heights, s=3, linewidths=0, rasterized=True)
    if not finite.all():
        marks = np.full(np.count_nonzero(~finite), top)
        axes.scatter(positions[~finite], marks, marker="x", color="red", label="NaN or inf wrong")
        axes.legend(loc="upper left")
    axes.set_yscale("symlog", linthresh=1)
    axes.set_ylim(-0.05, top * 2 ** (1 + math.log10(top + 1) / 2))
    axes.locator_params(axis="x", nbins=7, integer=True)
    axes.xaxis.set_major_formatter(_tick)
