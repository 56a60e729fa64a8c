"""The Ascend profiles accept what data/ascend_dtypes.csv lists, and nothing else.

That table is model-labelled, from the vendor's source files that its last column names.
"""

import csv
import functools
from pathlib import Path

import numpy as np
import pytest
from contract import ASCEND

import opgen
from opgen import ops
from opgen.dtypes import DTYPES, GROUPS
from opgen.runtime.op import signature_of

TABLE = (Path(__file__).parents[1] / "data" / "ascend_dtypes.csv").read_text("utf-8")
ROWS = {
    (row["op"], arch): row
    for row in csv.DictReader(TABLE.splitlines())
    for arch in row["archs"].split()
}
NAMES = list(dict.fromkeys(name for name, _ in ROWS))
EVERY = ["bool", *GROUPS["ints"], *GROUPS["floats"]]
# For these the table lists the result's dtypes.
BY_RESULT = ("arange", "cumsum")


def arguments(name, dtype, rank):
    x = np.ones((1,) * (rank - 1) + (2,), DTYPES[dtype].numpy)
    required = [
        declared for declared in signature_of(getattr(ops, name)).inputs if not declared.optional
    ]
    return {
        "arange": (0, 2, 1, dtype),
        "where": (x != 0, x, x),
        "topk": (x, 1),
        "embedding": (np.ones((2, 2), x.dtype), np.zeros(x.shape, np.int64)),
    }.get(name, (x,) * len(required))


@functools.cache
def result(name, arch, dtype, rank=1):
    """The first result's dtype, or None if the call is refused."""
    try:
        found = getattr(ops, name)(*arguments(name, dtype, rank), arch=arch)
    except opgen.OpError:
        return None
    return (found[0] if isinstance(found, tuple) else found).dtype.name


@pytest.mark.parametrize("name", NAMES)
def test_dtypes_ranks_and_results(name):
    for arch in ASCEND:
        row = ROWS.get((name, arch), {"input_dtypes": ""})
        listed, ours = row["input_dtypes"].split(), [d for d in EVERY if result(name, "cpu", d)]
        expected = [
            d for d in ours if (result(name, "cpu", d) if name in BY_RESULT else d) in listed
        ]
        assert [d for d in EVERY if result(name, arch, d)] == expected, arch
        for dtype in expected:
            as_float = dtype if dtype in GROUPS["floats"] else "float32"
            by_rule = {"same": dtype, "to_float": as_float}.get(row["promotion"])
            assert result(name, arch, dtype) == (by_rule or result(name, "cpu", dtype)), arch
        if expected:
            assert result(name, arch, "float16", 8), arch
            assert (result(name, arch, "float16", 9) is None) == (row["max_rank"] == "8"), arch
    assert result(name, "cpu", "float16", 9)


@pytest.mark.parametrize("name", NAMES)
def test_promotion(name):
    rules = signature_of(getattr(ops, name)).promote
    for arch in ASCEND:
        if (rule := ROWS.get((name, arch), {}).get("promotion", "")).startswith("by_kind"):
            assert rules[arch] == rule, arch


def test_a_rank_is_refused_by_the_inputs_name():
    with pytest.raises(ValueError, match="max has rank 9; at most 8 is accepted"):
        ops.clip(np.ones(2), None, np.ones((1,) * 9), arch="ascend910b")


def test_a_lone_value_counts_for_less_on_ascend950():
    x, other = np.int8([100]), np.array(200, np.int32)
    assert ops.less(x, other, arch="ascend910b").tolist() == [True]
    assert ops.less(x, other, arch="ascend950").tolist() == [False]
