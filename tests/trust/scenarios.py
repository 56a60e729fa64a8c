"""Things that other people's programs do round our calls. Each runs in a process of its own."""

import concurrent.futures
import contextlib
import ctypes
import gc
import multiprocessing
import os
import platform
import resource
import signal
import sys
import threading
import time

import numpy as np

import opgen
from opgen import ops

X = np.random.default_rng(0).standard_normal((512, 1024)).astype(np.float32)


def work(_=None):
    results = ops.minimum(X, 0), ops.softmax(X, 0), ops.sum(X), ops.sort(X[:64]).indices
    return [result.tobytes() for result in results]


@contextlib.contextmanager
def meanwhile(action):
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            action()

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        future = pool.submit(repeat)
        try:
            yield
        finally:
            stop.set()
        future.result()


def check_in_child(expected):
    child = os.fork()
    if not child:
        signal.alarm(60)
        os._exit(work() != expected)
    assert os.waitpid(child, 0)[1] == 0


def fork_after_threads():
    expected = work()
    with contextlib.suppress(ImportError):
        import torch

        torch.ones(1 << 22).exp().sum()
    check_in_child(expected)
    assert work() == expected


def fork_during_a_call():
    expected = work()
    with meanwhile(work):
        for _ in range(10):
            check_in_child(expected)


def multiprocessing_by_fork_and_spawn():
    expected = work()
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(work, range(2)) == [expected] * 2
            assert pool.apply(ops.minimum, (X, 0)).tobytes() == expected[0]


def eight_threads_from_the_first_call():
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, range(40)))
    assert results == [work()] * 40


def thread_count_changes_during_calls():
    expected, counts = work(), iter(range(10**9))
    with meanwhile(lambda: (opgen.set_num_threads(next(counts) % 7 + 1), time.sleep(1e-4))):
        assert all(work() == expected for _ in range(20))


def exit_during_a_call():
    work()
    threading.Thread(target=lambda: [work() for _ in iter(int, 1)], daemon=True).start()
    time.sleep(0.05)


def interrupt():
    """These would each take hours, so only an interrupt lets the scenario end."""
    endless = np.broadcast_to(np.float32(1), (1 << 44,))
    side_by_side = np.broadcast_to(X[0], (1 << 34, 1024))
    calls = [(ops.sum, endless), (ops.logsumexp, side_by_side, 0), (ops.amax, side_by_side.T, 1)]
    expected = work()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for threads in (1, 3):
        opgen.set_num_threads(threads)
        for op, *arguments in calls:
            plan = opgen.plan(op, *arguments)
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.1)
                plan.run()
            except KeyboardInterrupt:
                continue
            raise AssertionError("the call ended by itself")
    assert work() == expected


def interrupt_is_answered_within_a_second():
    """Of this thread's CPU time, so that a busy machine cannot fail it."""
    keys = np.random.default_rng(0).integers(0, 1 << 62, 1 << 26)
    endless = np.broadcast_to(np.float32(1), (1 << 44,))
    huge = np.broadcast_to(1e300, keys.shape)
    calls = [
        lambda: ops.sum(endless),
        lambda: ops.sort(keys),
        lambda: ops.unique2(keys, True, True, True),
        lambda: ops.remainder(huge, 0.7),
    ]
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    for threads in (1, 3):
        opgen.set_num_threads(threads)
        for number, call in enumerate(calls):
            start = time.thread_time()
            with contextlib.suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_PROF, 0.1)
                call()
                raise AssertionError(f"call {number} ended by itself")
            assert time.thread_time() - start < 1.1, (number, threads)


def idle_workers_sleep():
    work()
    for _ in range(100):
        time.sleep(0.02)
        others = set(os.listdir("/proc/self/task")) - {str(os.getpid())}
        states = []
        for task in others:
            with open(f"/proc/self/task/{task}/stat") as file:
                states.append(file.read().rpartition(")")[2].split()[0])
        if states and set(states) == {"S"}:
            return
    raise AssertionError(states)


def address_space():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[0]) * resource.getpagesize()


def expect_no_memory(call):
    try:
        call()
    except (MemoryError, opgen.OpError):
        return
    raise AssertionError("the call found memory")


def memory_runs_out():
    expected = work()
    expect_no_memory(lambda: ops.linspace(0, 1, 1 << 55))
    expect_no_memory(lambda: ops.linspace(0, 1, 10**30))
    expect_no_memory(lambda: ops.abs(np.broadcast_to(np.int8(1), (1 << 31, 1 << 31))))
    keys = np.random.default_rng(0).integers(0, 1 << 62, 1 << 23)
    out = np.zeros_like(keys), np.zeros_like(keys)
    opgen.release_memory()
    resource.setrlimit(resource.RLIMIT_AS, (address_space() + (40 << 20), resource.RLIM_INFINITY))
    expect_no_memory(lambda: ops.sort(keys, out=out))
    expect_no_memory(lambda: ops.unique2(keys, return_inverse=True))
    assert not out[0].any() and not out[1].any()
    assert work() == expected


def threads_cannot_be_created():
    opgen.set_num_threads(1)
    expected, out = ops.exp(X), np.zeros_like(X)
    opgen.set_num_threads(16)
    before, unlimited = len(os.listdir("/proc/self/task")), resource.RLIM_INFINITY
    resource.setrlimit(resource.RLIMIT_AS, (address_space() + (1 << 20), unlimited))
    ops.exp(X, out=out)
    resource.setrlimit(resource.RLIMIT_AS, (unlimited, unlimited))
    assert len(os.listdir("/proc/self/task")) < before + 15
    assert np.array_equal(out, expected)


def foreign_float_state():
    libm = ctypes.CDLL("libm.so.6")
    tiny = np.full(300_000, 1e-40, np.float32)

    def results():
        return [
            ops.multiply(tiny, 0.3).tobytes(),
            ops.minimum(tiny[:3], 1e-42).tobytes(),
            ops.linspace(0, 1e-310, 1000, np.float64).tobytes(),
            ops.quant_max(tiny, 1e38).amax.tobytes(),
            ops.unique2(tiny).values.tobytes(),
            *work(),
        ]

    saved, hostile, after = ((ctypes.c_uint32 * 8)() for _ in range(3))
    libm.fegetenv(saved)
    hostile[:] = saved[:]
    # Flush-to-zero and rounding upwards: in MXCSR, the last word of fenv_t, or in FPCR, the first.
    word, bits = (7, 0xC040) if platform.machine() == "x86_64" else (0, 0x1400000)
    hostile[word] |= bits
    libm.fesetenv(hostile)
    got = results()
    libm.fegetenv(after)
    libm.fesetenv(saved)
    assert after[word] & bits == bits
    assert got == results()
    assert np.frombuffer(got[0], np.float32)[-1] == np.float32(1e-40) * np.float32(0.3) > 0


def input_changes_during_a_sort():
    keys = np.random.default_rng(0).integers(0, 1000, 1 << 18)
    others = [keys.copy(), keys << 40, -keys]
    with meanwhile(lambda: [np.copyto(keys, other) for other in others]):
        for _ in range(20):
            assert ops.unique2(keys, True, True, True).values.size <= keys.size
            assert ops.sort(keys).values.shape == keys.shape


def results_larger_than_the_cache():
    """These are stored past the cache, in aligned pieces, whatever the alignment of `out`."""
    for dtype in (np.int8, np.float16, np.float32, np.float64):
        size = (13 << 20) // np.dtype(dtype).itemsize + 37
        x = np.resize(np.arange(-50, 51).astype(dtype), size)
        for skipped in (0, 1):
            out = np.full(size + skipped, 99, dtype)
            ops.maximum(x, 3, out=out[skipped:])
            assert np.array_equal(out[skipped:], np.maximum(x, 3)) and (out[:skipped] == 99).all()
    x = np.resize(X[:, :1001], (3400, 1001))
    assert np.array_equal(
        ops.softmax(x, out=np.empty_like(x)), np.resize(ops.softmax(x[:512]), x.shape)
    )


def calls_leak_nothing(rounds=3000):
    x, out = np.ones(16, np.float32), np.ones(16, np.float32)
    big = np.ones(1 << 16, np.float32)

    def calls(count):
        for step in range(count):
            ops.minimum(x, step + 0.5)
            ops.minimum(x, x, out=out)
            ops.minimum(x[1:], [1], out=x[:-1])
            ops.sum(big[: step + 1])
            ops.abs(big)
            ops.unique2(x, True, True, True)
            ops.frexp(x)
            for bad in ((x, big), (x, None), (x.astype(np.uint8), 300)):
                with contextlib.suppress(opgen.OpError):
                    ops.minimum(*bad)
        gc.collect()
        counts = [sys.getrefcount(own) for own in (x, out, big)]
        return np.array(
            [sys.getallocatedblocks(), address_space(), sys.getrefcount(x.dtype), *counts]
        )

    before = calls(3000)
    blocks, space, dtype_references, *references = calls(rounds) - before
    assert blocks < 1000 and space < 2 << 20 and abs(dtype_references) < 100, (blocks, space)
    assert references == [0, 0, 0]


def a_million_calls_leak_nothing():
    calls_leak_nothing(100_000)


def more_than_two_billion_elements():
    size = 2**31 + 77
    x = np.zeros(size, np.int8)
    x[-2:] = -5, 9
    assert ops.sum(x) == 4 and ops.argmax(x) == size - 1
    assert ops.minimum(x, 1)[-3:].tolist() == [0, -5, 1]
    assert ops.cumsum(x, out=x)[-3:].tolist() == [0, -5, 4]
    rows = np.zeros((2**21 + 1, 1024), np.float16)
    rows[-1, -1] = 1
    ops.rms_norm(rows, eps=2**-10 * 3, out=rows)
    assert rows[-1, -2:].tolist() == [0, 16] and ops.sum(rows) == 16
    assert ops.sum(np.broadcast_to(np.int8(1), (2**32 + 5,))) == 2**32 + 5


if __name__ == "__main__":
    opgen.set_num_threads(3)
    globals()[sys.argv[1]]()
