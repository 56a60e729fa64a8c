"""Which elements of a result a profile's arithmetic can account for."""

import itertools
from collections.abc import Sequence

import numpy as np

from opgen.dtypes import FLOAT16, Array
from opgen.testing import formats
from opgen.testing.case import Case
from opgen.testing.devices.drift import RUNS, Drift, allowance, is_coarse
from opgen.testing.devices.noise import Precision, roundoff
from opgen.testing.devices.pieces import Cut
from opgen.testing.oracle import compare, precise
from opgen.testing.oracle.explain import Finding
from opgen.testing.oracle.reference import Allowance, Expected
from opgen.testing.rounding import decode, round_to

# Most results are explained by a few runs, and the later ones see only the rows that are not.
_STAGES = (2, 4, 10, RUNS - 16)
# A slow formula gets a few runs. They reach less far than all would, so their moves are doubled.
_FEW_STAGES = (2, 6)
# The bias, in roundings, that constants rounded to the storage type may cause.
_STEADY_BIAS = 1.25
_ENOUGH = 1000  # elements, to speak of a tendency


def _at(expected: Expected, places: Array, allowed: Array) -> Expected:
    array = expected.array.reshape(-1)[places]
    true = np.asarray(expected.unrounded).reshape(-1)[places]
    if is_coarse(expected.result):
        true = decode(array, expected.stored)
    return Expected(*expected[:3], array, true, Allowance(plus=allowed))


def _unexplained(
    expected: Expected, got: Array, places: Array, furthest: Array, precision: Precision
) -> Array:
    """Which of `places` are wrong even so, as positions among them."""
    true = precise.as_floats(np.asarray(expected.unrounded).reshape(-1)[places])
    seen, dtype = got.reshape(-1)[places], expected.stored
    with np.errstate(all="ignore"):
        allowed = allowance(furthest, true, expected.result, precision)
        is_wrong = np.zeros(places.size, bool)
        is_wrong[compare.wrong_places(_at(expected, places, allowed), seen)] = True
        values = decode(seen, dtype)
        if precision.flushes and not is_coarse(dtype):
            least = formats.smallest_normal(dtype)
            is_lost = (values == 0) | ((allowed > 0) & (np.abs(values) < least))
            is_wrong &= ~(is_lost & (np.abs(true) - allowed < least))
        if precision.fine and dtype.largest > FLOAT16.largest and dtype.is_float:
            # In the top binade, a step such as the exp of a sinh overflows first.
            is_wrong &= ~(
                (allowed > 0)
                & (values == np.copysign(np.inf, true))
                & (np.abs(true) > dtype.largest / 2)
            )
    if expected.unwritten is not None:
        is_wrong |= expected.unwritten.reshape(-1)[places]
    return np.flatnonzero(is_wrong)


def beyond_drift(
    drift: Drift,
    cut: Cut | None,
    case: Case,
    pairs: Sequence[tuple[Expected, Array]],
    doubtful: list[Array],
    precision: Precision,
) -> tuple[list[Array], list[Array]]:
    """Of each output's doubtful places, those that no run explains, and how far the runs went."""
    doubtful, furthest = list(doubtful), [np.zeros(places.size) for places in doubtful]
    count = cut.units(case) if cut else 1
    widths = [max(got.size // count, 1) for _, got in pairs]
    stages, gain = (_FEW_STAGES, 2) if drift.is_slow else (_STAGES, 1)
    for runs in stages:
        units = np.unique(np.concatenate([p // w for p, w in zip(doubtful, widths, strict=True)]))
        if not units.size:
            break
        smaller, moved_to = case, doubtful
        if cut and units.size < count / 2:
            smaller = cut.case(case, units)
            moved_to = [
                np.searchsorted(units, places // width) * width + places % width
                for places, width in zip(doubtful, widths, strict=True)
            ]
        for moves in itertools.islice(drift.runs(smaller), runs):
            for output, move in enumerate(moves):
                furthest[output] = np.fmax(furthest[output], gain * np.abs(move[moved_to[output]]))
        for output, (expected, got) in enumerate(pairs):
            left = _unexplained(expected, got, doubtful[output], furthest[output], precision)
            doubtful[output], furthest[output] = doubtful[output][left], furthest[output][left]
    return doubtful, furthest


def _normal(expected: Expected) -> tuple[Array, Array]:
    """The places of the results that are far from both ends of the range, and those results."""
    true, dtype = precise.as_floats(expected.unrounded).reshape(-1), expected.stored
    size = np.abs(true)
    places = np.flatnonzero(
        (size > 2 * formats.smallest_normal(dtype)) & (size < dtype.largest / 2)
    )
    return places, true[places]


def bias(
    drift: Drift, case: Case, output: int, expected: Expected, got: Array, precision: Precision
) -> Finding | None:
    """Roundings go both ways, so a fault too small to show in one element shows in the median."""
    places, true = _normal(expected)
    if places.size < _ENOUGH:
        return None
    seen = float(np.median(decode(got.reshape(-1)[places], expected.stored) / true - 1))
    allowed = _STEADY_BIAS * max(precision.coarse, roundoff(expected.stored))
    for moves in itertools.islice(drift.runs(case), RUNS // 2 if abs(seen) > allowed else 0):
        allowed = max(allowed, abs(float(np.median(moves[output][places] / true))))
    if not abs(seen) > allowed:
        return None
    message = (
        f"{expected.name}: the median element is {abs(seen):.2%} too "
        f"{'large' if seen > 0 else 'small'} (roundings explain {allowed:.2%})"
    )
    return Finding(("bias",), message, expected.name, total=got.size)


def truncation(expected: Expected, got: Array) -> Finding | None:
    places, true = _normal(expected)
    cut_off = round_to(true, expected.stored, "trunc")
    telling = compare.differing(cut_off, expected.array.reshape(-1)[places], expected.stored)
    misses = compare.differing(cut_off, got.reshape(-1)[places], expected.stored)
    if telling.size < _ENOUGH or misses.size > telling.size / 20:
        return None
    message = f"{expected.name} is cut off toward zero, and not rounded to the nearest"
    return Finding(("truncated",), message, expected.name, telling.size, got.size)
