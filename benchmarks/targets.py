"""The speed targets, judged on a run's rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.results import Row, copy_share, growth, label, ratio

MEAN_RATIO = 2
COPY_SHARE = 0.85
SMALL_CALL_OVER_NUMPY = 1.25
GROWTH = 12


class Verdict(NamedTuple):
    work: str
    target: str
    measured: str
    met: bool | None  # None if no such case ran
    misses: tuple[str, ...] = ()


def larger(rows: Sequence[Row]) -> list[Row]:
    """The cases of the two larger sizes that some peer ran too."""
    return [row for row in rows if row["size_name"] != "small" and ratio(row)]


def ratios_by_op(rows: Sequence[Row], peer: str | None = None) -> dict[str, list[float]]:
    """Those that count towards the mean: fresh results at the two larger sizes."""
    found: dict[str, list[float]] = {}
    for row in larger(rows):
        if row["variant"] != "out" and not row["exempt"] and (value := ratio(row, peer)):
            found.setdefault(row["op"], []).append(value)
    return found


def mean_ratio(rows: Sequence[Row], peer: str | None = None) -> float | None:
    """Each op weighs the same, however many cases it has."""
    means = [geometric_mean(values) for values in ratios_by_op(rows, peer).values()]
    return geometric_mean(means) if means else None


def _each(
    work: str,
    rows: Sequence[Row],
    value: Callable[[Row], float | None],
    limit: float,
    *,
    at_most: bool = False,
    style: str = ".2f",
) -> Verdict:
    target = f"at {'most' if at_most else 'least'} {limit:{style}}"
    values = [(found, label(row)) for row in rows if (found := value(row))]
    values.sort(reverse=at_most)
    if not values:
        return Verdict(work, target, "not measured", None)
    missed = [(v, name) for v, name in values if (v > limit if at_most else v < limit)]
    measured = f"{len(values) - len(missed)} of {len(values)} cases; worst {values[0][0]:{style}}"
    misses = tuple(f"{name}: {v:{style}}" for v, name in missed)
    return Verdict(work, target, measured, not missed, misses)


def _over_numpy(row: Row) -> float | None:
    found = ratio(row, "numpy")
    return found and 1 / found


def judge(rows: Sequence[Row]) -> Iterator[Verdict]:
    mean = mean_ratio(rows)
    measured, met = (f"{mean:.2f}", mean >= MEAN_RATIO) if mean else ("not measured", None)
    yield Verdict("geometric mean over ops, fresh", f"at least {MEAN_RATIO:.2f}", measured, met)
    held = [row for row in larger(rows) if not row["exempt"]]
    # Its misses have a table of their own.
    yield _each("any single case", held, ratio, 1)._replace(misses=())
    own = [row for row in held if row["target"] and row["variant"] == "base"]
    for op, target in sorted({(row["op"], row["target"]) for row in own}):
        chosen = [row for row in own if (row["op"], row["target"]) == (op, target)]
        dtypes = ", ".join(dict.fromkeys(row["dtype"] for row in chosen))
        yield _each(f"{op} ({dtypes})", chosen, ratio, target)
    simple = [row for row in rows if row["simple"] and row["variant"] == "out"]
    yield _each("simple ops with out=, share of copy", simple, copy_share, COPY_SHARE, style=".0%")
    small = [row for row in rows if row["size_name"] == "small"]
    yield _each("16 elements, torch over ours", small, lambda row: ratio(row, "torch"), 1)
    limit = SMALL_CALL_OVER_NUMPY
    yield _each("16 elements, ours over NumPy", small, _over_numpy, limit, at_most=True)
    yield _each("ten times the elements, growth in time", rows, growth, GROWTH, at_most=True)
