"""og_sort_rows and og_distinct against NumPy's stable sort, with guard bytes round every array."""

import ctypes
import functools
import itertools
import os
import shlex
import threading
import time

import ml_dtypes
import numpy as np
import pytest
from harness import NATIVE, compile_library, host_isas, isa_suffix

SOURCES = [
    NATIVE / "driver/pool.c",
    NATIVE / "sorting/ordering.c",
    *sorted(NATIVE.glob("sorting/isa/*.c")),
]
# In the order of OG_DTYPES.
DTYPES = [
    *map(np.dtype, ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2"]),
    *map(np.dtype, [ml_dtypes.bfloat16, "f4", "f8"]),
]
FLOATS = DTYPES[9:]
THREADS = [1, 2, 3, 7]
# Each side of: pairwise ranking, the network's sizes, a key block, a leaf, a thread's part.
SHORT_COUNTS = [0, 1, 2, 3, 5, 15, 16, 17, 32, 33, 64, 65, 129, 256, 257, 513, 1024, 1025, 2048]
LONG_COUNTS = [2049, 4097, 16383, 16384, 24577]
GUARD = 256

Poll = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)


class Team(ctypes.Structure):
    _fields_ = (
        ("threads", ctypes.c_int),
        ("poll", Poll),
        ("poll_argument", ctypes.c_void_p),
        ("cancelled", ctypes.c_int),
        ("next_poll", ctypes.c_int64),
    )


class Guarded:
    """An aligned array of junk, between guard bytes."""

    def __init__(self, count, dtype):
        size = count * np.dtype(dtype).itemsize
        memory = np.full(size + 2 * GUARD + 64, 0xA5, np.uint8)
        start = GUARD + -memory.ctypes.data % 64
        self.array = memory[start : start + size].view(dtype)
        self.address = memory.ctypes.data + start
        self.guards = memory[:start], memory[start + size :]

    def checked(self):
        assert all(guard.tobytes() == b"\xa5" * guard.size for guard in self.guards)
        return self.array


class Ordering:
    def __init__(self, isa):
        flags = shlex.split(os.environ.get("OPGEN_TEST_CFLAGS", ""))
        library = compile_library(SOURCES, isa, ["-pthread", "-Wall", "-Werror", *flags])

        def bind(name, result, arguments):
            types = {"i": ctypes.c_int, "q": ctypes.c_int64, "p": ctypes.c_void_p, "v": None}
            return ctypes.CFUNCTYPE(*(types[code] for code in result + arguments))((name, library))

        self.sort_workspace = bind("og_sort_workspace", "q", "iqqi")
        self.distinct_workspace = bind("og_distinct_workspace", "q", "iqii")
        self.sort_rows = bind(f"og_sort_rows_{isa_suffix(isa)}", "v", "pipqqippp")
        self.find_distinct = bind(f"og_distinct_{isa_suffix(isa)}", "q", "pipqipppp")

    def sort(self, x, descending, team):
        code = DTYPES.index(x.dtype)
        outputs = Guarded(x.size, x.dtype), Guarded(x.size, np.int64)
        workspace = Guarded(self.sort_workspace(code, *x.shape, team.threads), np.uint8)
        addresses = [array.address for array in (*outputs, workspace)]
        self.sort_rows(ctypes.byref(team), code, x.ctypes.data, *x.shape, descending, *addresses)
        workspace.checked()
        return [output.checked().reshape(x.shape) for output in outputs]

    def distinct(self, x, equal_nan, want_inverse, want_counts, team):
        code = DTYPES.index(x.dtype)
        values, inverse, counts = (Guarded(x.size, dtype) for dtype in (x.dtype, "i8", "i8"))
        workspace = Guarded(self.distinct_workspace(code, x.size, want_inverse, team.threads), "u1")
        found = self.find_distinct(
            *(ctypes.byref(team), code, x.ctypes.data, x.size, equal_nan, values.address),
            inverse.address if want_inverse else None,
            counts.address if want_counts else None,
            workspace.address,
        )
        workspace.checked()
        assert 0 <= found <= x.size
        return values.checked()[:found], inverse.checked(), counts.checked()[:found]


@pytest.fixture(scope="module")
def libraries():
    return [Ordering(isa) for isa in host_isas()]


def bits(x):
    return x.view(f"u{x.itemsize}")


def comparable(x):
    if x.dtype == bool:
        return (bits(x) != 0).view(np.uint8)
    with np.errstate(invalid="ignore"):
        return x.astype(np.float64) if x.dtype in FLOATS else x


def expected_order(x, descending):
    if not descending:
        return np.argsort(comparable(x), axis=-1, kind="stable")
    return x.shape[-1] - 1 - expected_order(x[..., ::-1], False)[..., ::-1]


def expected_distinct(x, equal_nan):
    wide = comparable(x)
    is_nan = wide != wide
    numbers, ranks, counts = np.unique(wide[~is_nan], return_inverse=True, return_counts=True)
    nan_ranks = np.arange(is_nan.sum()) * (not equal_nan)
    nans = bits(x)[is_nan][: 1 if equal_nan else None]
    inverse = np.empty(x.size, np.int64)
    inverse[~is_nan], inverse[is_nan] = ranks, numbers.size + nan_ranks
    values = np.concatenate([bits((numbers + 0).astype(x.dtype)), nans])
    return values, inverse, np.concatenate([counts, np.bincount(nan_ranks)])


def from_bits(patterns, dtype):
    return patterns.astype(f"u{dtype.itemsize}").view(dtype)


def any_bits(rng, count, dtype):
    return from_bits(rng.integers(0, 2**64, count, np.uint64), dtype)


def normal(rng, count, dtype):
    x = rng.standard_normal(count)
    return x.astype(dtype) if dtype in FLOATS else from_bits((x * 1e6).astype(np.int64), dtype)


def special(rng, count, dtype):
    sign = 1 << (8 * dtype.itemsize - 1)
    infinity = int(bits(np.array([np.inf], dtype))[0]) if dtype in FLOATS else 2
    magnitudes = [0, 1, infinity - 1, infinity, infinity + 1, sign - 1]
    patterns = np.array(magnitudes + [sign | m for m in magnitudes], np.uint64)
    return from_bits(rng.choice(rng.choice(patterns, rng.integers(1, 20)), count), dtype)


def few(rng, count, dtype, kinds=40):
    return rng.choice(any_bits(rng, kinds, dtype), count)


def narrow(rng, count, dtype):
    span = int(count * rng.choice([0.01, 1, 1.99, 2.01])) + 1
    return from_bits(rng.integers(0, span, count) + rng.integers(-(2**62), 2**62), dtype)


def clustered(rng, count, dtype):
    """Keys that agree in their leading bits, at every scale."""
    noise = rng.integers(0, 1 << rng.choice([1, 9, 30, 45]), count, np.uint64)
    return from_bits(bits(few(rng, count, dtype, rng.choice([2, 5, 200]))) ^ noise, dtype)


def outlier(rng, count, dtype):
    x = narrow(rng, count, dtype)
    x[count // 2 : count // 2 + 2] = any_bits(rng, 1, dtype)
    return x


def powers(rng, count, dtype):
    shifts = rng.integers(0, 8 * dtype.itemsize, count).astype(np.uint64)
    return from_bits(bits(any_bits(rng, count, dtype)) >> shifts, dtype)


def mostly_zero(rng, count, dtype):
    return from_bits(bits(normal(rng, count, dtype)) * (rng.random(count) < 0.3), dtype)


def shifted_ramp(rng, count, dtype):
    """Keys that agree in their low bits."""
    shift = rng.choice([1, 4 * dtype.itemsize, 8 * dtype.itemsize - 1])
    ramp = (np.arange(count) - count // 3) * rng.choice([1, -1, 12345])
    return from_bits((ramp << shift) + rng.integers(2**62), dtype)


def repeated(rng, count, dtype):
    """About as many values as a hash table holds."""
    return few(rng, count, dtype, count // rng.choice([4, 8, 16, 32, 64]) + 1)


DISTRIBUTIONS = [
    *(any_bits, normal, special, few, narrow, clustered),
    *(outlier, powers, mostly_zero, shifted_ramp, repeated),
]


def check_sort(libraries, x, descending, thread_counts):
    order = expected_order(x, descending)
    expected = np.take_along_axis(bits(x), order, -1)
    for library, threads in itertools.product(libraries, thread_counts):
        values, indices = library.sort(x, descending, Team(threads))
        assert np.array_equal(indices, order), (x.shape, descending, threads)
        assert np.array_equal(bits(values), expected), (x.shape, descending, threads)


def check_distinct(libraries, x, equal_nan, thread_counts, want_counts=True):
    expected = expected_distinct(x, equal_nan)
    for library, threads, want_inverse in itertools.product(libraries, thread_counts, [1, 0]):
        found = library.distinct(x, equal_nan, want_inverse, want_counts, Team(threads))
        case = (x.size, equal_nan, threads, want_inverse)
        assert np.array_equal(bits(found[0]), expected[0]), case
        assert not want_inverse or np.array_equal(found[1], expected[1]), case
        assert not want_counts or np.array_equal(found[2], expected[2]), case


def check_both(libraries, rng, x, thread_counts):
    before = x.tobytes()
    check_sort(libraries, x[None], int(rng.integers(2)), thread_counts)
    check_distinct(libraries, x, int(rng.integers(2)), thread_counts, rng.random() < 0.8)
    assert x.tobytes() == before


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_sizes_round_each_threshold(libraries, dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    for count, distribution in itertools.product(SHORT_COUNTS + LONG_COUNTS, DISTRIBUTIONS):
        check_both(libraries, rng, distribution(rng, count, dtype), [int(rng.choice(THREADS))])


@pytest.mark.parametrize("distribution", DISTRIBUTIONS, ids=lambda f: f.__name__)
def test_every_thread_count(libraries, distribution):
    rng = np.random.default_rng(DISTRIBUTIONS.index(distribution))
    for dtype, count in [("f2", 65537), ("f4", 65536), ("i8", 70001)]:
        check_both(libraries[-1:], rng, distribution(rng, count, np.dtype(dtype)), THREADS)


@pytest.mark.parametrize(
    ("distribution", "dtype", "count"),
    [(normal, "f4", 600_000), (any_bits, "u8", 262_144), (clustered, "f8", 300_000)],
)
def test_buckets_larger_than_a_leaf(libraries, distribution, dtype, count):
    rng = np.random.default_rng(count)
    check_both(libraries[-1:], rng, distribution(rng, count, np.dtype(dtype)), [1, 3])


@pytest.mark.slow
@pytest.mark.parametrize("distribution", DISTRIBUTIONS, ids=lambda f: f.__name__)
def test_millions(libraries, distribution):
    rng = np.random.default_rng(DISTRIBUTIONS.index(distribution))
    for dtype, count in [("f4", 2**21 + 3), ("i8", 2**21), ("f8", 2**20 + 1)]:
        check_both(libraries[-1:], rng, distribution(rng, count, np.dtype(dtype)), [1, 7])


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "i8"])
def test_many_rows(libraries, dtype):
    rng = np.random.default_rng(1)
    shapes = [(0, 5), (5, 0), (5000, 1), (1001, 7), (128, 16), (700, 16), (300, 17), (9, 1024)]
    for rows, count in [*shapes, (8, 2049), (2, 25000)]:
        x = np.concatenate([d(rng, rows * count, np.dtype(dtype)) for d in (normal, special, few)])
        x = rng.choice(x, (rows, count))
        check_sort(libraries, x, rows % 2, THREADS)


@pytest.mark.parametrize("dtype", [d for d in DTYPES if d.itemsize <= 2], ids=str)
def test_every_bit_pattern(libraries, dtype):
    x = from_bits(np.random.default_rng(2).permutation(65536), dtype)
    for flag in (0, 1):
        check_sort(libraries, x[None], flag, [2])
        check_distinct(libraries, x, flag, [2])


def test_zeros_and_nans_by_hand(libraries):
    x = np.array([np.nan, 0.0, -1, -0.0, -np.nan, np.inf, 0.0], np.float32)
    for library in libraries:
        assert library.sort(x[None], 0, Team(1))[1].tolist() == [[2, 1, 3, 6, 5, 0, 4]]
        assert library.sort(x[None], 1, Team(1))[1].tolist() == [[0, 4, 5, 1, 3, 6, 2]]
        values, inverse, counts = library.distinct(x, 0, 1, 1, Team(1))
        assert values.tobytes() == x[[2, 1, 5, 0, 4]].tobytes()
        assert (inverse.tolist(), counts.tolist()) == ([3, 1, 0, 1, 4, 2, 1], [1, 3, 1, 1, 1])


def test_keys_that_share_a_hash_slot(libraries):
    inverse = pow(0x9E3779B97F4A7C15, -1, 2**64)
    mixed = np.arange(100, dtype=np.uint64) * np.uint64(inverse)
    keys = (mixed ^ (mixed >> np.uint64(29)) ^ (mixed >> np.uint64(58))).view(np.int64)
    check_distinct(libraries, np.random.default_rng(3).choice(keys, 20000), 0, [1, 2])


def test_empty_input_needs_no_workspace(libraries):
    library = libraries[0]
    for code in range(len(DTYPES)):
        assert library.sort_workspace(code, 0, 5000, 4) == 0
        assert library.sort_workspace(code, 5000, 0, 4) == 0
        assert library.distinct_workspace(code, 0, 1, 4) == 0


@pytest.mark.parametrize("distribution", [normal, few, narrow])
@pytest.mark.parametrize("threads", [1, 3])
def test_cancellation_at_each_stage(libraries, distribution, threads):
    x = distribution(np.random.default_rng(4), 30000, np.dtype("f8"))
    library = libraries[-1]
    sort = functools.partial(library.sort, x[None], 0)
    for call in (sort, functools.partial(library.distinct, x, 0, 1, 1)):
        for stage in range(1, 40):
            team, polls = Team(threads, next_poll=1), []

            def poll(_, team=team, polls=polls, stage=stage):
                team.next_poll = 1
                polls.append(None)
                return len(polls) == stage

            team.poll = Poll(poll)
            call(team)
            assert 1 <= len(polls) <= stage
            assert (team.cancelled, team.threads) == (len(polls) == stage, threads)


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "i8", "f8"])
@pytest.mark.parametrize("count", [16, 2000, 40000])
def test_input_changed_during_the_call(libraries, dtype, count):
    """The guards are checked inside each call."""
    rng = np.random.default_rng(5)
    versions = [distribution(rng, count, np.dtype(dtype)) for distribution in DISTRIBUTIONS]
    x, done = versions[0].copy(), threading.Event()

    def change(_=None):
        x[:] = versions[rng.integers(len(versions))]

    def keep_changing():
        while not done.is_set():
            change()
            time.sleep(0)

    thread = threading.Thread(target=keep_changing)
    thread.start()
    try:
        for turn in range(36):
            library, team = libraries[turn % len(libraries)], Team(THREADS[turn // 2 % 4])

            def poll(_, team=team):
                team.next_poll = 1
                if rng.random() < 0.3:
                    change()
                return 0

            # The other thread may not get a core, so change the input between passes too.
            team.poll, team.next_poll = Poll(poll), 1
            library.sort(x[None], turn % 2, team)
            library.distinct(x, turn % 2, turn % 3 > 0, 1, team)
    finally:
        done.set()
        thread.join()
