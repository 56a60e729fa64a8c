"""What an op remembers of earlier calls changes its speed, and nothing else."""

import concurrent.futures
import gc
import itertools
import math
import random
import sys

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import ops
from opgen.dtypes import DTYPES as DTYPES_BY_NAME
from opgen.interop import AnyArrayOp
from opgen.runtime.op import op_of
from opgen.runtime.planning import layout
from opgen.signature.expression import evaluate
from opgen.signature.tape import Traced

NAMES = [name for name in ops.__all__ if hasattr(getattr(ops, name), "__opgen__")]
DTYPES = [np.dtype(own) for own in ("f4", "f4", "f4", "f8", "f2", "i1", "i8", "u1", "?", ">f4")]
DTYPES.append(np.dtype(ml_dtypes.bfloat16))
SIZES = [2, 2, 3, 4, 5, 6, 8, 31, 32, 33, 64, 70, 96, 130]
INTEGERS = [-129, -3, -1, 0, 1, 1, 2, 3, 5, 7, 40, 127, 128, 300]
FLOATS = [-2.5, -1.0, -0.0, 0.0, 1e-6, 0.25, 0.5, 1.0, 2.0, 3.0, 7.5, 127.5, 300.0]
EXTREMES = {int: [2**62, 2**63 - 1, -(2**63), 2**63], float: [math.inf, math.nan, 1e300, 1e-320]}


def separate(function):
    """The same op with a cache of its own, which counts its trips to the planner."""

    class Counted(AnyArrayOp):
        trips = 0

        def prepared(self, arguments):
            self.trips += 1
            return super().prepared(arguments)

    op = Counted(function, op_of(function).result_type)
    op.start_cache(op.built)
    return op


def laid_out(rng, shape, dtype):
    """Arrays from equal generators are equal in their values, strides and alignment."""
    order, steps, spare = list(range(len(shape))), [1] * len(shape), 0
    if rng.random() < 0.5:
        rng.shuffle(order)
        steps, spare = [rng.choice([1, 1, -1, 2]) for _ in shape], rng.choice([0, 3])
    whole = [shape[axis] * abs(steps[axis]) + spare for axis in order]
    values = np.random.default_rng(rng.randrange(99)).uniform(0, 9, whole)
    array = np.asarray(values).astype(dtype).transpose(np.argsort(order).tolist())
    array = array[(*(slice(None, None, step) for step in steps), ...)]
    return array[(*map(slice, shape), ...)]


class Calls:
    """Calls that mostly stay in one family: `fixed` chooses what they share, `rng` the rest."""

    def __init__(self, signature, family, number):
        self.signature = signature
        self.fixed, self.rng = random.Random(family), random.Random(f"{family} {number}")
        self.dtype = self.fixed.choice(DTYPES)
        self.shape = [self.size(axis) for axis in range(self.fixed.choice([0, 1, 1, 2, 2, 2, 3]))]

    def size(self, axis):
        usual, rng = self.fixed.choice([None] * 10 + [0, 1]), self.rng
        if rng.random() < 0.05:
            return rng.choice([0, 1])
        return rng.choice(SIZES[: 7 if axis == 2 else None]) if usual is None else usual

    def number(self, *kinds):
        kind = self.fixed.choice(kinds)
        if self.rng.random() < 0.06:
            return self.rng.choice(EXTREMES[kind])
        return self.rng.choice(INTEGERS if kind is int else FLOATS)

    def input(self, declared, is_first):
        fixed, rng = self.fixed, self.rng
        form = "array" if is_first else fixed.choice(["array"] * 3 + ["row", "number", "none"])
        if form == "none" and declared.optional:
            return None
        if form == "number":
            return self.number(int, float)
        shape = self.shape[-1:] if form == "row" or declared.shape == ("n",) else self.shape
        shape = [1] if declared.per_call else shape
        shape = [size + (rng.random() < 0.02) for size in shape]
        dtype = self.dtype if fixed.random() < 0.8 else fixed.choice(DTYPES)
        dtype = declared.dtype if declared.dtype in ("float32", "bool") else dtype
        array = laid_out(rng, shape, dtype)
        return np.broadcast_to(array[:1], shape) if shape and rng.random() < 0.04 else array

    def attr(self, attr):
        fixed = self.fixed
        is_real = attr.kind in ("float", "number")
        if not attr.required and fixed.random() < (0.1 if is_real else 0.4):
            return attr.default
        if attr.name == self.signature.axis:
            return fixed.choice([0, -1, 1, *[(0, -1)] * (attr.kind == "axes")])
        if attr.kind == "dtype":
            return fixed.choice(self.signature.dtypes["cpu"][attr.variable])
        if attr.kind == "shape":
            return fixed.choice([tuple, list])(self.shape)
        if attr.kind in ("enum", "bool"):
            return fixed.choice(attr.choices or [False, True])
        return self.number(int) if attr.kind == "int" else self.number(int, float)

    def arguments(self):
        inputs = [self.input(own, not n) for n, own in enumerate(self.signature.inputs)]
        arch = self.fixed.choice(["cpu", self.fixed.choice(list(self.signature.dtypes))])
        return [*inputs, *map(self.attr, self.signature.attrs), None, arch]

    def with_outs(self, outputs):
        arguments, rng = self.arguments(), self.rng
        is_wide, is_in_place = self.fixed.random() < 0.3, self.fixed.random() < 0.2
        outs = []
        for shape, dtype in outputs:
            shape = [size + (rng.random() < 0.02) for size in shape]
            outs.append(laid_out(rng, shape, "f8" if is_wide else dtype))
        if is_in_place and isinstance(arguments[0], np.ndarray) and arguments[0].ndim:
            outs[0] = arguments[0][:: rng.choice([1, 1, -1])]
        arguments[-2] = tuple(outs) if len(outs) > 1 else outs[0]
        return arguments


class ShapedCalls(Calls):
    """For indexed and updating ops, which refuse nearly all calls that ignore their signature."""

    def __init__(self, signature, family, number):
        super().__init__(signature, family, number)
        self.shape = [min(size, 5) for size in self.shape[:2]]
        self.dtypes = {v: self.fixed.choice(own) for v, own in signature.dtypes["cpu"].items()}
        self.names = {attr.name: self.attr(attr) for attr in signature.attrs}
        lasts = {size for own in signature.inputs for size in own.axes.sizes[-1:]}
        for name in signature.size_names:
            sizes = [2, 4, 6, 8, *[32, 33, 64, 96] * (name in lasts)]
            self.names[name] = self.rng.choice(sizes if self.rng.random() < 0.95 else [0, 1])

    def number(self, *kinds):
        is_usual = self.rng.random() < 0.95
        usual = [1, 2, 2, 4] if len(kinds) == 1 else [1e-6, 0.25, 0.5]
        return self.rng.choice(usual) if is_usual else super().number(*kinds)

    def input(self, declared, is_first):
        if declared.optional and self.fixed.random() < 0.3:
            return None
        is_broadcast = not is_first and self.fixed.random() < 0.2
        shape = self.shape[is_broadcast:] * declared.axes.leading
        shape += [evaluate(size, self.names) for size in declared.axes.sizes]
        shape = [min(max(size, 0), 999) + (self.rng.random() < 0.01) for size in shape]
        array = laid_out(
            self.rng, shape, DTYPES_BY_NAME[self.dtypes.get(declared.dtype, declared.dtype)].numpy
        )
        if array.dtype.kind == "i" and self.rng.random() < 0.9:
            array %= 2  # which most axes have
        return array

    def arguments(self):
        inputs = [self.input(own, not n) for n, own in enumerate(self.signature.inputs)]
        return [*inputs, *(self.names[attr.name] for attr in self.signature.attrs), None, "cpu"]


class BackwardCalls:
    """The op's own call, after a gradient that fits each of its float results."""

    def __init__(self, signature, family, number):
        self.signature, self.calls = signature, calls_of(signature.forward, family, number)

    def arguments(self):
        own, forward = self.calls.arguments(), op_of(getattr(ops, self.signature.forward.name))
        try:
            outputs = forward.prepared(forward.normalised(own)).call.outputs
        except opgen.OpError:
            return [*[np.ones(2, np.float32)] * len(self.signature.grad_outputs), *own]
        floats = [output for output in outputs if f"grad_{output.name}" in self.names]
        return [*(laid_out(self.calls.rng, o.shape, o.dtype) for o in floats), *own]

    @property
    def names(self):
        return [declared.name for declared in self.signature.inputs]


def calls_of(signature, family, number):
    if signature.forward:
        return BackwardCalls(signature, family, number)
    kind = ShapedCalls if signature.indexed or signature.updates else Calls
    return kind(signature, family, number)


def outcome(op, arguments):
    try:
        result = op.dispatch(*arguments)
    except opgen.OpError as error:
        updated = [arguments[position] for position in op.built.signature.updated_positions]
        return type(error), error.status, str(error), [own.tobytes() for own in updated]
    arrays = result if op.result_type else [result]
    return [(own.shape, own.dtype, own.strides, own.tobytes()) for own in arrays if own is not None]


def is_too_large(op, arguments):
    try:
        outputs = op.prepared(op.normalised(arguments)).call.outputs
    except opgen.OpError:
        return False
    return any(math.prod(own.shape) > 10**6 for own in outputs)


def compare_call(warm, cold, seed, has_out):
    """Returns whether the call is a good one."""
    signature = seed[0]
    if not signature.inputs and is_too_large(cold, calls_of(*seed).arguments()):
        return False
    cold.start_cache(cold.built)
    expected = outcome(cold, calls_of(*seed).arguments())
    is_good = isinstance(expected, list)
    if is_good and has_out and signature.takes_out and not signature.forward:
        outputs = [own[:2] for own in expected[len(signature.updates) :]]
        cold.start_cache(cold.built)
        expected = outcome(cold, calls_of(*seed).with_outs(outputs))
        assert outcome(warm, calls_of(*seed).with_outs(outputs)) == expected, seed[1:]
    else:
        assert outcome(warm, calls_of(*seed).arguments()) == expected, seed[1:]
    return is_good


def compare_warm_with_cold(name, families, calls):
    """Goes on until that many families have had good calls."""
    warm, cold = separate(getattr(ops, name)), separate(getattr(ops, name))
    signature = warm.built.signature
    families *= 1 if signature.inputs else 4
    for family in range(40 * max(families, 4) * (2 if signature.forward else 1)):
        seeds = [(signature, f"{name} {calls} {family}", number) for number in range(calls)]
        good = (compare_call(warm, cold, seed, family % 3 == 0) for seed in seeds)
        if any(itertools.islice(good, 5)):
            list(good)
            families -= 1
        if not families:
            return
    pytest.fail("too few calls were accepted")


@pytest.mark.parametrize("name", NAMES)
def test_a_warm_cache_gives_what_a_cold_one_does(name):
    compare_warm_with_cold(name, families=2 if name.endswith("_backward") else 4, calls=16)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_warm_cache_gives_what_a_cold_one_does_at_length(name):
    compare_warm_with_cold(name, families=12, calls=60)


X = np.random.default_rng(0).standard_normal((400, 40), dtype=np.float32)
GROWING = {
    "sum": lambda n: (X[:n], 0, False, None),
    "softmax": lambda n: (X[:n, : 2 + n % 30], -1, np.empty((n, 2 + n % 30), np.float32)),
    "rms_norm": lambda n: (X[:n], X[0], 1 / n, None),
    "add": lambda n: (X[:n], X[0], n, None),
    "linspace": lambda n: (n / 7, n * 1.5, n, None, None),
    "arange": lambda n: (n, 3 * n, 2, None, None),
    "full": lambda n: ((n, 3), n / 3, "float32", None),
    "unique2": lambda n: (X[:n, 0], True, True, True, False, None),
    "sort": lambda n: (X[:n, :9], -1, False, None),
    "dynamic_quant": lambda n: (X[:n], "int8", None),
    "mx_quant": lambda n: (X.reshape(20, -1)[:, :n], "float8_e4m3fn", "floor", None),
    "quant_max": lambda n: (X[:n], np.float32(n), "rint", "float8_e5m2", None),
    "topk": lambda n: (X[:n], 2 + n % 30, -1, True, None),
    "adamw_step": lambda n: (*np.ones((4, n), np.float32), n, 1 / n, 0.9, 0.99, 1e-8, 0.0, None),
    "embedding": lambda n: (X[:n], np.array([n - 1]), None),
    "cache_update": lambda n: (X[:n].copy(), X[:2], np.array([n - 1, 0]), None),
    "decode_attention": lambda n: (X[:4, :20], *[X.reshape(400, 2, 20)] * 2, n, None),
    "rope": lambda n: (own := X[:n].copy(), X[0, :20], X[1, :20], False, own),
    "swiglu": lambda n: (X[:n, : 4 + n % 9 * 2], None),
}


@pytest.mark.parametrize("name", GROWING)
def test_new_sizes_and_numbers_soon_need_no_planner(name):
    op = separate(getattr(ops, name))
    for n in range(2, 260):  # bfloat16 holds no odd `alpha` past 256
        op.dispatch(*GROWING[name](n), None)
    trips = op.trips
    for n in range(260, 400):
        op.dispatch(*GROWING[name](n), None)
    assert 0 < op.trips == trips < 20


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("rms_norm", (X[:50], X[0], -0.5, None), "eps must not be negative"),
        ("rms_norm", (X[:50], X[0, :39], 0.5, None), "must have"),
        ("add", (X[:50], X[0, :39], 2, None), "do not broadcast"),
        ("softmax", (X[:50, :9], -1, np.empty((50, 8), np.float32)), "out has shape"),
        ("linspace", (1.0, 2.0, -5, None, None), "steps must not be negative"),
        ("linspace", (1.0, 2.0, 2**62, None, None), "over 2.63 bytes"),
        ("arange", (1, 9, 0, None, None), "no finite range"),
        ("full", ((5, 3), 1e300, "float32", None), "hold"),
        ("swiglu", (X[:50, :7], None), "multiple of 2"),
    ],
)
def test_a_bad_call_is_refused_after_good_ones_of_its_family(name, arguments, cause):
    op = separate(getattr(ops, name))
    for n in range(2, 60):
        op.dispatch(*GROWING[name](n), None)
    with pytest.raises(opgen.OpError, match=cause):
        op.dispatch(*arguments, None)


@pytest.mark.parametrize("mistake", [TypeError, AttributeError, KeyError, opgen.OpError])
def test_a_planner_that_fails_only_in_a_trace_is_seen_to(monkeypatch, mistake):
    def memory_order(ndim, operands):
        if type(operands[0][0]) is Traced:
            raise mistake("only in a trace")
        return list(range(ndim))

    monkeypatch.setattr(layout, "memory_order", memory_order)
    op = separate(ops.sum)
    with pytest.raises(mistake, match="only in a trace"):
        for n in range(2, 9):
            op.dispatch(*GROWING["sum"](n), None)


def test_what_cannot_be_traced_is_planned_each_time():
    op = separate(ops.full)
    for n in range(2, 9):
        assert op.dispatch((n,), 2**70 + n, "float64", None, None).tolist() == [2.0**70] * n


def test_numpy_scalars_are_taken_as_the_planner_takes_them():
    op, x = separate(ops.add), np.arange(5, dtype=np.int8)
    for scalar in (np.float32(2.5), np.int64(300), np.bool_(True), ml_dtypes.bfloat16(3)):
        for alpha in (np.int8(2), np.uint64(2**63), np.float16(0.1), np.timedelta64(1)):
            plain = op.normalised([x, scalar, alpha, None, None])
            assert outcome(op, [x, scalar, alpha, None, None]) == outcome(op, plain)
    with pytest.raises(opgen.OpError, match=r"axis must be an integer, got np.float32\(0.0\)"):
        ops.softmax(X, np.float32(0))


def test_what_is_remembered_is_bounded():
    op, x = separate(ops.sum), np.ones((9, 9), np.float32)

    def blocks_after_many_families():
        for _ in range(200):
            own = x.view(np.dtype(np.float32, metadata={}))  # a new object, so a new family
            for rows in range(2, 10):
                op.dispatch(own[:rows], None, False, None, None)
        gc.collect()
        return sys.getallocatedblocks()

    full = blocks_after_many_families()
    assert blocks_after_many_families() < full + 1000


def test_threads_share_families():
    op = separate(ops.arange)

    def work(offset):
        for n in range(offset, 400, 4):
            start, step = (n, 1 + n % 3) if n % 5 else (n / 2, 0.5)
            result = op.dispatch(start, 2 * n, step, "float64", None, None)
            assert np.array_equal(result, np.arange(start, 2 * n, step))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
