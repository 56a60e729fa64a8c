"""No count, attr or integer input is wrapped or rounded before a body works on it."""

import functools
from pathlib import Path

import numpy as np
import pytest

import opgen
from opgen.conformance import conform

FOLDER = Path(__file__).parent / "pass"


@functools.cache
def op(name):
    return opgen.load(FOLDER / f"{name}.yaml")


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint64])
@pytest.mark.parametrize("length", [2, 300])
def test_counts_and_attrs_do_not_wrap(dtype, length):
    info = np.iinfo(dtype)
    row = ([5, 5, info.max, info.min, 10, info.max - 5] * 50)[:length]

    def wrapped(value):
        return (value - info.min) % 2**info.bits + info.min

    expected = {
        "clamped": [min(max(v, -200), 200) for v in row],
        "share": [v // length for v in row],
        "rest": [wrapped(v % (length - 1)) for v in row],
        "above": [v > i - 1 for i, v in enumerate(row)],
        "chosen": [(v if i else length - 1000) // 2 for i, v in enumerate(row)],
        "called": [min(v, length) for v in row],
        "folded": max(row),
        "lowest_seen": min(-1, *row),
        "hashed": [wrapped(v % (length - 1) * 3 + length ^ 1) >> 1 for v in row],
        "weighed": pytest.approx(
            [
                v * 200**9 if dtype is np.uint64 else (v >> 1) * i / length
                for i, v in enumerate(row)
            ],
            rel=1e-15,
        ),
    }
    found = op("integers")(np.array(row, dtype))
    assert {name: value.tolist() for name, value in found._asdict().items()} == expected


def test_integers_meet_floats_in_a_body():
    real = np.float32([1.7e9, -1, 2**24])
    for dtype in (np.int32, np.int64):
        x = np.array([1700000001, 3 * (2**24 + 3), 0], dtype)
        found = op("mixed")(x, real, 1700000050.0, 2**24 + 1)
        assert found.below.all() and not found.same.any()
        assert (found.gap[0], found.ratio[1], found.power[1]) == (1, 2**24 + 4, -1)
    assert op("mixed")(np.int8([1]), real[:1], 1.00000001, 1).below.all()


def test_what_is_made_of_integers_stays_exact():
    x = np.int64([1700000001, 1700000002, 1700000003])
    found = op("mixed")(x, np.float32(0), 0, 1)
    assert found.centred.tolist() == [-1, 0, 1] and found.above.all()
    assert found.half.tolist() == [850000000, 850000001, 850000001]


def test_a_count_past_float32_is_exact():
    real = np.broadcast_to(np.float32(2**24), 2**24 + 1)
    assert op("mixed")(np.int8(0), real, 0, 1).short[0] == -1


def test_rows_of_a_users_op_are_exact():
    x = np.int64([2**62 + 2, 2**62 + 3, 2**62 + 1] * 40)
    since, running, latest, whole = op("timestamps")(x)
    assert since.tolist() == [1, 2, 0] * 40
    assert running.tolist() == np.cumsum([-1, 0, -2] * 40).tolist()
    assert latest == 1 and whole.tolist() == x.tolist()


def test_without_an_exact_kernel_integers_that_would_round_are_refused():
    out = np.zeros(1, np.int32)
    assert op("float_bits")(np.int64([2])) == 128
    with pytest.raises(ValueError, match="convert x to a float dtype first"):
        op("float_bits")(np.int64([2**24 + 1]), out=out)
    assert out == 0
    report = conform(FOLDER / "float_bits.yaml", op("float_bits"), max_size=100, isolate=False)
    assert report.ok, report
