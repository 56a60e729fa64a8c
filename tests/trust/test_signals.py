"""A signal handler that raises leaves the caller's arrays all old or all new."""

import contextlib
import itertools
import signal
import sys

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import ops
from opgen.runtime import settings


class Stop(BaseException):
    pass


@contextlib.contextmanager
def stopped_once(has_begun):
    """Raises at the first chance that a handler gets after `has_begun()` turns true."""

    def handle(*_):
        if has_begun():
            signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
            raise Stop

    before = signal.signal(signal.SIGVTALRM, handle)
    try:
        with pytest.raises(Stop), settings.using_threads(1):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.001, 0.001)
            yield
            while has_begun():  # until the next tick
                pass
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


# This remainder is slow, so the call outlasts several of the runtime's looks for a signal.
HUGE, DIVISOR, SIZE = 1e300, 0.7, 500_000
LONG_CALLS = {
    "aliased": lambda x: ops.remainder(x, DIVISOR, out=x),
    "mirrored": lambda x: ops.remainder(x[::-1], DIVISOR, out=x),
    "apart": lambda x: ops.remainder(x.copy(), DIVISOR, out=x),
    "planned": lambda x: opgen.plan(ops.remainder, x, DIVISOR, out=x).run(),
}


@pytest.mark.parametrize("call", LONG_CALLS.values(), ids=LONG_CALLS)
def test_a_call_that_writes_out_finishes_first(call):
    x = np.full(SIZE, HUGE)
    with stopped_once(lambda: x[0] != HUGE):
        call(x)
    assert (x == HUGE % DIVISOR).all()


@pytest.mark.parametrize("negated", [False, True])
def test_a_tensor_is_finished_and_marked_as_changed(negated):
    torch = pytest.importorskip("torch")
    ops.abs(torch.ones(1))
    memory = np.full(SIZE, -HUGE if negated else HUGE)
    x = torch.from_numpy(memory)._neg_view() if negated else torch.from_numpy(memory)
    with stopped_once(lambda: abs(memory[0]) != HUGE):
        ops.remainder(x, DIVISOR, out=x)
    assert x._version == 1 and (x == HUGE % DIVISOR).all()


def test_a_whole_kernel_finishes_first():
    rows = np.tile(np.random.default_rng(0).permutation(1000).astype(np.float64), (8000, 1))
    first, indices = rows[0].copy(), np.full(rows.shape, -1)
    with stopped_once(lambda: indices[0, 0] != -1):
        ops.sort(rows, out=(rows, indices))
    assert (rows == np.arange(1000)).all() and (indices == np.argsort(first)).all()


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("dtype", [np.float32, ">f4", np.float64, ml_dtypes.bfloat16])
def test_copies_into_out_are_made_all_or_none(dtype, axis):
    """A handler may raise at any line of Python, so each line gets its turn."""
    x = np.float32([[3, 1, 2], [0, 5, -1]])

    def trace(frame, *_):
        if frame.f_code.co_name == "run" or frame.f_code.co_filename.endswith("copies.py"):
            if next(lines) == last:
                raise Stop
            return trace

    for last in itertools.count():  # noqa: B007
        values, indices = np.full((2, 6), 9, dtype)[:, ::2], np.full((2, 3), 9)
        lines, before = itertools.count(), sys.gettrace()
        sys.settrace(trace)
        try:
            ops.sort(x, axis, out=(values, indices))
            break
        except Stop:
            assert len({*(values == 9).flat, *(indices == 9).flat}) == 1
        finally:
            sys.settrace(before)
    assert last and (values == np.sort(x, axis)).all() and (indices == np.argsort(x, axis)).all()
