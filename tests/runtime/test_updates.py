"""Inputs that a row body or a whole kernel changes in place."""

from pathlib import Path

import numpy as np
import pytest

import opgen
from opgen import ops


def state(shape=(3, 40)):
    return [np.full(shape, value, np.float32) for value in (1, 4, 0, 0)]


def step(param, grad, m, v):
    """From `state`, it gives 0.375, 2 and 4."""
    return ops.adamw_step(param, grad, m, v, 1, 0.5, 0.5, 0.75, 0, 0.25)


@pytest.fixture(scope="module")
def accumulate(private_cache):
    return opgen.load(Path(__file__).parent / "accumulate.yaml")


def test_the_arguments_themselves_are_returned(laid):
    for _ in range(3):
        param, grad, m, v = map(laid, state())
        found = step(param, grad, m, v)
        assert found.param is param and found.m is m and found.v is v
        assert [np.unique(own).tolist() for own in (param, grad, m, v)] == [[0.375], [4], [2], [4]]


def test_a_whole_kernel_updates_along_its_axis(accumulate, laid):
    x = np.arange(6, dtype=np.float32).reshape(3, 2)
    total, out = laid(x), np.zeros((1, 2))
    assert accumulate(total, x).total is total
    assert accumulate(total, total[::-1], out=out).last is out
    assert (total.tolist(), out.tolist()) == ([[8, 12]] * 3, [[8, 12]])


def test_an_input_that_overlaps_is_read_as_it_was():
    param, _, m, v = state(100)
    param[:50] = -1
    step(param, param[::-1], m, v)
    assert param.tolist() == [-1.375] * 50 + [1.375] * 50


def test_a_plan_updates_at_each_run(accumulate):
    total = np.zeros(3, np.float32)
    plan = opgen.plan(accumulate, total, np.float32(2))
    assert not total.any()
    assert plan.run().total is plan.run().total is total
    assert total.tolist() == [4, 4, 4]


@pytest.mark.parametrize(
    ("change", "kind", "cause"),
    [
        (lambda own: own.tolist(), TypeError, "m is a list, which cannot be updated"),
        (lambda own: own[0, 0], TypeError, "m is a float32, which cannot be updated"),
        (lambda own: 0.0, TypeError, "m is updated in place.* is a Python number"),
        (lambda own: own[0], ValueError, "m is updated in place, so it cannot be broadcast"),
        (lambda own: np.broadcast_to(own, own.shape), ValueError, "m is read-only"),
        (
            lambda own: np.lib.stride_tricks.as_strided(own, strides=(0, 4)),
            ValueError,
            "m overlaps itself",
        ),
    ],
)
def test_what_cannot_be_updated_is_refused(change, kind, cause):
    step(*state())
    param, grad, m, v = state()
    with pytest.raises(kind, match=cause):
        step(param, grad, change(m), v)
    assert (param == 1).all() and not v.any()


def test_written_arrays_may_not_overlap(accumulate):
    step(*state())
    param, grad, m, _ = state()
    with pytest.raises(ValueError, match="m and v overlap"):
        step(param, grad, m, m)
    with pytest.raises(ValueError, match="total and out overlap"):
        accumulate(m, grad, out=m[:1])
