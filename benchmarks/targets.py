"""The speed targets, judged on a run's rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.libraries import OURS
from benchmarks.results import Row, copy_share, growth, label, ratio, read_share
from benchmarks.selection import EVERYDAY, SPECIAL

ANY_CASE = 0.95
COPY_SHARE = 0.9
GROWTH = 12
_BOTH = ("medium", "large")
_IN_ORDER = ("base", "out", "axis-0", "whole")  # the variants that go straight through memory
_MEANS = {"the everyday ops": (EVERYDAY, 1.6), "sorting, generators and quantizers": (SPECIAL, 8)}
_READ_SHARES = {"matvec": 0.8, "q8_0_matvec": 0.7, "q4_0_matvec": 0.5}


class Target(NamedTuple):
    """The least ratio for each of these cases, in every dtype that ran."""

    ops: str
    least: float
    note: str = ""
    sizes: tuple[str, ...] = _BOTH
    variants: tuple[str, ...] = ("base",)

    def holds(self, row: Row) -> bool:
        is_named = row["op"] in self.ops.split(", ")
        return is_named and row["size_name"] in self.sizes and row["variant"] in self.variants


_TRANSPOSED = Target("sum", 0.9, " of a whole transposed array", variants=("whole-transposed",))
_RATIOS = (
    Target("softmax, log_softmax, logsumexp", 1.5),
    Target("exp, tanh, sigmoid, gelu, silu_mul", 1.8, " at 65,536", ("medium",)),
    Target(
        "sum, mean, amax", 1.3, " at 65,536, along either axis", ("medium",), ("base", "axis-0")
    ),
    _TRANSPOSED,
    Target("rope, cross_entropy, moe_gate, group_norm, adamw_step, decode_attention", 2),
)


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
    found: dict[str, list[float]] = {}
    for row in larger(rows):
        if value := ratio(row, peer):
            found.setdefault(row["op"], []).append(value)
    return found


def mean_ratio(rows: Sequence[Row], peer: str | None = None) -> float | None:
    """Each op weighs the same, however many cases it has."""
    means = [geometric_mean(values) for values in ratios_by_op(rows, peer).values()]
    return geometric_mean(means) if means else None


def means_by_size(rows: Sequence[Row]) -> list[float | None]:
    return [mean_ratio([row for row in rows if row["size_name"] == size]) for size in _BOTH]


def _mean(work: str, rows: Sequence[Row], least: float) -> Verdict:
    """It must hold at each of the two sizes."""
    work, target = f"geometric mean of {work}", f"at least {least:.2f}"
    means = {size: mean for size, mean in zip(_BOTH, means_by_size(rows), strict=True) if mean}
    if not means:
        return Verdict(work, target, "not measured", None)
    parts = ", ".join(f"{size} {mean:.2f}" for size, mean in means.items())
    return Verdict(work, target, f"{mean_ratio(rows):.2f} ({parts})", min(means.values()) >= least)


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
    measured = f"{values[0][0]:{style}}"
    if len(values) > 1:
        count, mean = len(values), geometric_mean(v for v, _ in values)
        measured = f"{count - len(missed)} of {count} cases; mean {mean:{style}}, worst {measured}"
    misses = tuple(f"{name}: {v:{style}}" for v, name in missed)
    return Verdict(work, target, measured, not missed, misses)


def _with_bits(verdict: Verdict, rows: Sequence[Row]) -> Verdict:
    if verdict.met is None:
        return verdict
    same = all(row["times"][OURS]["same_bits"] for row in rows)
    bits = "the bits of a contiguous one" if same else "other bits than a contiguous one"
    return verdict._replace(measured=f"{verdict.measured}; {bits}", met=verdict.met and same)


def judge(rows: Sequence[Row]) -> Iterator[Verdict]:
    for work, (families, least) in _MEANS.items():
        yield _mean(work, [row for row in rows if row["family"] in families], least)
    raced = larger(rows)
    for target in _RATIOS:
        held = [row for row in raced if target.holds(row)]
        verdict = _each(target.ops + target.note, held, ratio, target.least)
        yield _with_bits(verdict, held) if target is _TRANSPOSED else verdict
    simple = [row for row in rows if row["simple"] and row["variant"] in _IN_ORDER]
    work = "what memory limits, as a share of a threaded copy"
    yield _each(work, simple, copy_share, COPY_SHARE, style=".0%")
    for op, share in _READ_SHARES.items():
        work, own = f"{op}, as a share of the read bandwidth", [r for r in rows if r["op"] == op]
        yield _each(work, own, read_share, share, style=".0%")
    small = [row for row in rows if row["size_name"] == "small"]
    yield _each("16 elements in arrays, against NumPy", small, lambda row: ratio(row, "numpy"), 1)
    yield _each("16 elements in tensors, against torch", small, lambda row: ratio(row, "torch"), 1)
    others = [row for row in raced if not any(target.holds(row) for target in _RATIOS)]
    yield _each("any other case", others, ratio, ANY_CASE)
    if any(map(growth, rows)):
        yield _each("ten times the elements, growth in time", rows, growth, GROWTH, at_most=True)
