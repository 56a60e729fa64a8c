"""The rules of indexed bodies, each against NumPy or a loop."""

import functools
import math
import re
import textwrap
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opgen
from opgen import compiler
from opgen.frontend.built_in import built_in_spec
from opgen.spec.reader import parse_spec

SPECS = Path(__file__).parent / "specs"


@functools.cache
def op(name):
    return opgen.load(SPECS / f"{name}.yaml")


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(math.prod(shape)).normal(size=shape).astype(dtype)


def softmax(x, axis):
    power = np.exp(x.astype(np.float64))
    return power / power.sum(axis, keepdims=True)


def test_an_op_that_works_along_rows_uses_its_own_axis():
    x, b = normal(5, 46), normal(2, 3, 46)
    found, wide = op("by_rows")(x, b), x.astype(np.float64)
    centred = b - b.mean(-1, keepdims=True, dtype=np.float64)
    peaks = np.maximum.reduceat(np.abs(x), [0, 20, 40], -1)
    wanted = {
        "down": softmax(x * 2, 0),
        "totals": wide.sum(-1),
        "centred": centred / np.sqrt(np.mean(centred**2, -1, keepdims=True) + 0.5),
        "running": wide.cumsum(0),
        "everything": x.max(),
        "gated": wide[:, :23] / (1 + np.exp(-wide[:, :23])) * wide[:, 23:],
        "codes": wide / np.repeat(peaks, 20, -1)[:, :46],
        "ramp": np.arange(46),
        "tail": [np.log(np.exp(wide[i, i:]).sum()) for i in range(5)],
    }
    for name, values in wanted.items():
        assert_allclose(getattr(found, name), values, rtol=2e-6, atol=1e-7, err_msg=name)


@pytest.mark.parametrize(
    ("shape", "eps", "message"),
    [
        ((2, 4), -1, "rms_norm refuses this: eps must not be negative, got -1"),
        ((2, 3), 0, "swiglu needs an axis that is a multiple of 2"),
        ((0, 4), 0, "amax refuses this"),
    ],
)
def test_the_checks_of_a_called_op_are_made(shape, eps, message):
    with pytest.raises(ValueError, match=message):
        op("by_rows")(normal(*shape), normal(shape[1]), eps)


def test_a_body_without_subscripts_can_pass_whole_arrays():
    logits = normal(3, 2, 70).astype(ml_dtypes.bfloat16)
    weights, experts = op("chosen")(logits, 4)
    shares = softmax(logits, -1)
    assert_array_equal(experts, np.argsort(-shares, -1, kind="stable")[..., :4])
    best = np.take_along_axis(shares, experts, -1)
    assert_allclose(weights, best / best.sum(-1, keepdims=True), rtol=1e-6)  # so not via bfloat16
    with pytest.raises(ValueError, match="topk refuses this"):
        op("chosen")(logits, 71)


def test_indexed_ops_kernels_and_inline_cython_can_be_called():
    table, cache = np.round(normal(6, 40) * 4), np.zeros((3, 40), np.float32)
    ids = np.array([[0, 5, 5, 2], [1, 1, 3, 4]])
    found = op("composed")(table, ids, cache, 2)
    assert found.cache is cache
    assert_array_equal(cache, [[0] * 40, [0] * 40, table.sum(0)])
    assert_array_equal(found.ordered, np.sort(table, 0))
    assert_array_equal(found.picked, np.sort(table, 0))
    assert_array_equal(found.counts, [np.bincount(row, minlength=6) for row in ids])
    assert_array_equal(found.divisors, np.gcd(ids + 6, 12))
    assert_array_equal(found.products, table[ids] @ table.T)


@pytest.mark.parametrize(
    ("first", "at", "named"),
    [(6, 0, "6"), (0, 3, "3 is outside axis 0 .s. of cache"), (0, -1, "-1")],
)
def test_a_bad_subscript_in_a_called_op_leaves_everything_as_it_was(first, at, named):
    table, cache = normal(6, 40), np.ones((3, 40), np.float32)
    with pytest.raises(IndexError, match=named):
        op("composed")(table, np.array([[first, 1]]), cache, at)
    assert (cache == 1).all()


def test_scans_and_folds_take_generators():
    a, u = normal(7, 45, dtype=np.float64), normal(45, 7, dtype=np.float64).T
    a[3] = -1
    found, states, last = op("recurrences")(a, u), [np.zeros(45)], np.ones(45)
    for k in range(7):
        states.append(a[k] * states[-1] + u[k])
        last = last if k == 1 else a[k] * last + u[k]
    assert_array_equal(found.h, states[1:])
    assert_array_equal(found.last, last)
    assert_array_equal(found.prefix, [[math.fsum(row[: j + 1]) for j in range(45)] for row in u])
    kept = [[k for k in range(44, 0, -1) if a[i, k] > 0] for i in range(7)]
    assert [*found.best] == [max(own, key=u[i].item, default=-1) for i, own in enumerate(kept)]
    assert_allclose(found.spread, a.mean(-1) + (a * u).sum(-1), rtol=1e-13)


@pytest.mark.parametrize("twice", [False, True])
def test_each_statement_reads_the_arrays_as_they_were_before_it(twice):
    old, slow, x = normal(5, 35), normal(35, 5).T, normal(4, 3, 35)
    cache, speed = old.copy(), slow.copy()
    source, to = np.int32([0, 1, 4, 3]), np.int32([1, 2, 0, 2])
    found = op("in_order")(cache, source, to, speed, x, np.float32([3]), twice)
    assert_array_equal(found.evicted, old[to])
    assert_array_equal(speed, slow * 2 + 1)
    assert_array_equal(cache, old[[4, 0, 3, 3, 4]] - (slow * 2 + 1))
    assert_array_equal(found.error, x * 3 - (x * 3).astype(ml_dtypes.bfloat16).astype(np.float32))
    assert_array_equal(found.summed, x.sum((0, 1), dtype=np.float64).astype(np.float32))
    assert_array_equal(found.shifted, np.maximum(np.arange(35) - 1 - twice, -1))


def test_ranges_may_be_data_and_a_scatter_sums_widely():
    x, bins = np.float32([2**24, 1, 1, -(2**24), 5]), np.uint8([100, 100, 100, 100, 0])
    ends = np.array([0, 0, 4, 2**62, -(2**63)])
    sums, weighed = op("ragged")(x, ends, np.array([True, True, False, True]), bins)
    assert [*sums] == [0, 2, -1, 0]
    assert {place: weighed[place] for place in np.flatnonzero(weighed)} == {44: 2, 200: 5}
    with pytest.raises(IndexError, match=r"5 is outside axis 0 \(m\) of x"):
        op("ragged")(x, ends, np.ones(4, bool), bins)


def documented():
    page = (Path(__file__).parents[3] / "docs" / "indexed-bodies.md").read_text("utf-8")
    return dict(re.findall(r"(?s)```yaml\n# (\w+)\.yaml\n(.*?)```", page))


@pytest.mark.parametrize("name", documented())
def test_each_spec_in_the_docs_compiles_and_can_be_shown(name):
    text = documented()[name]
    text += "" if "\ntest:" in text else "test: {reference: pass, examples: [True]}"
    spec = parse_spec(text.encode(), name, f"{name}.yaml")
    library = {own: built_in_spec(own) for own in ("topk", "softmax")}
    assert (
        "NestKernel"
        in compiler.compile_spec(spec, library, "ops", name).files[f"ops/_tables/{name}.py"]
    )
    assert "nest 1:" in compiler.describe(compiler.analyse(spec, library))


def test_a_scatter_computes_a_shared_reduction_once_and_in_little_memory():
    text = """
    inputs: {x: "float32[b, n]", rows: "float32[n, d]", ids: "int64[n]"}
    outputs: {y: "float32[n, d]"}
    body: |
      for i in range(b):
          for t in range(n):
              y[ids[t], j] += exp(x[i, t] - reduce_max(x[i, k] for k in range(n))) * rows[t, j]
    """
    n = 400_000  # a value for each place and each of the fullest place's rounds would take 160 GB
    x, rows, ids = normal(1, n), normal(n, 2), np.arange(n) * (np.arange(n) % 2)
    wanted = np.zeros((n, 2))
    np.add.at(wanted, ids, np.exp(x[0].astype(float) - x.max())[:, None] * rows)
    found = opgen.loads(textwrap.dedent(text), name="weighed")(x, rows, ids)
    assert_allclose(found, wanted, rtol=1e-5)
