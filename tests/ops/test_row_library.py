"""The released interface of the row ops, which their generated suites take on trust."""

import inspect

import numpy as np
import pytest
from ml_dtypes import bfloat16

import opgen
from opgen import ops
from opgen.runtime import settings
from opgen.runtime.op import signature_of
from opgen.runtime.settings import using_threads

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
EVERY = ["bool", *SIGNED, *UNSIGNED, *FLOATS]

# A result's dtype, by the input's.
SAME = {name: name for name in EVERY}
FLOAT = {name: name if name in FLOATS else "float32" for name in EVERY}
TOTAL = SAME | dict.fromkeys(["bool", *SIGNED], "int64") | dict.fromkeys(UNSIGNED, "uint64")
BOOL = dict.fromkeys(EVERY, "bool")
INDEX = dict.fromkeys(EVERY, "int64")

REDUCTION = "x, axis=None, keepdims=False"
LIBRARY = {
    "sum": (REDUCTION, EVERY, {"y": TOTAL}),
    "mean": (REDUCTION, FLOATS, {"y": FLOAT}),
    "amax": (REDUCTION, EVERY, {"y": SAME}),
    "any": (REDUCTION, EVERY, {"y": BOOL}),
    "logsumexp": (REDUCTION, FLOATS, {"y": FLOAT}),
    "argmax": (REDUCTION, EVERY, {"y": INDEX}),
    "var_mean": (
        "x, axis=None, correction=1, keepdims=False",
        FLOATS,
        {"var": FLOAT, "mean": FLOAT},
    ),
    "softmax": ("x, axis=-1", FLOATS, {"y": FLOAT}),
    "log_softmax": ("x, axis=-1", FLOATS, {"y": FLOAT}),
    "rms_norm": ("x, weight=None, eps=1e-6", FLOATS, {"y": FLOAT}),
    "layer_norm": ("x, weight=None, bias=None, eps=1e-5", FLOATS, {"y": FLOAT}),
    "add_rms_norm": ("x, residual, weight=None, eps=1e-6", FLOATS, {"y": FLOAT, "total": FLOAT}),
    "cumsum": ("x, axis=-1", EVERY, {"y": TOTAL}),
    "sort": ("x, axis=-1, descending=False", EVERY, {"values": SAME, "indices": INDEX}),
}


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("name", LIBRARY)
def test_arguments(name):
    expected = eval(f"lambda {LIBRARY[name][0]}, *, out=None, arch=None: None")
    assert parameters(getattr(ops, name)) == parameters(expected)


@pytest.mark.parametrize("name", LIBRARY)
def test_dtype_lists(name):
    lists = signature_of(getattr(ops, name)).dtypes
    assert set(lists["cpu"]["T"]) == set(LIBRARY[name][1])


@pytest.mark.parametrize("name", LIBRARY)
def test_result_dtypes(name):
    arguments, _, outputs = LIBRARY[name]
    for dtype in EVERY:
        x = np.ones((2, 3), dtype)
        result = getattr(ops, name)(*[x] * (2 if "residual" in arguments else 1))
        named = result._asdict() if len(outputs) > 1 else {"y": result}
        found = [(output, array.dtype.name) for output, array in named.items()]
        assert found == [(output, rule[dtype]) for output, rule in outputs.items()]


@pytest.mark.parametrize("shape", [(), (1,), (3,), (5,), (2, 4)])
def test_weights_must_have_the_length_of_a_row(shape):
    x, wrong = np.ones((2, 4), np.float32), np.ones(shape, np.float32)
    with pytest.raises(opgen.OpError, match="weight"):
        ops.rms_norm(x, wrong)
    with pytest.raises(opgen.OpError, match="weight"):
        ops.add_rms_norm(x, x, wrong)
    with pytest.raises(opgen.OpError, match="weight"):
        ops.layer_norm(x, wrong)
    with pytest.raises(opgen.OpError, match="bias"):
        ops.layer_norm(x, bias=wrong)


@pytest.mark.parametrize("dtype", FLOATS)
def test_add_rms_norm_normalises_the_rounded_total(dtype):
    x, residual = np.random.default_rng(0).normal(size=(2, 5, 333)).astype(dtype)
    y, total = ops.add_rms_norm(x, residual)
    assert y.tobytes() == ops.rms_norm(total).tobytes()


def test_sum_along_an_outer_axis_does_not_drift():
    total = ops.sum(np.full((10**6, 2), 0.1, np.float32), axis=0)
    assert total.tolist() == [100000, 100000]


def test_sum_of_bfloat16_does_not_stall():
    assert ops.sum(np.ones(1000, bfloat16)) == 1000


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_sum_has_the_same_bits_on_any_number_of_threads(axis):
    # The large terms cancel, so the result shows the order in which the rest were rounded.
    rng = np.random.default_rng(0)
    large = (rng.normal(size=(400, 600)) * 1e12).astype(np.float32)
    x = np.block([[large, -large], [-large, large]])
    x = np.pad(x, 100, constant_values=0.1)
    results = set()
    for threads in (1, 2, 3):
        with using_threads(threads):
            results.add(ops.sum(x, axis).tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("op", [ops.sum, ops.mean, ops.logsumexp, ops.softmax, ops.cumsum])
def test_a_short_row_has_the_same_bits_alone_and_among_others(op, dtype):
    generator = np.random.default_rng(0)
    for length in range(1, 67):
        shape = (40, length)
        x = (generator.standard_normal(shape) * 2.0 ** generator.integers(-40, 4, shape)).astype(
            dtype
        )
        x[0], x[1, -1] = -0.0, np.inf
        alone = np.stack([op(row, -1) for row in x])
        np.testing.assert_array_equal(alone, op(x, -1))
        np.testing.assert_array_equal(np.signbit(alone[0]), np.signbit(op(x, -1)[0]))


@pytest.mark.parametrize("shape", [(700, 300), (129, 1031), (3, 70_001), (5, 40, 1000)])
@pytest.mark.parametrize("stored", ["f4", ">f4", "i2"])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_row_over_transposed_axes_is_read_in_its_logical_order(shape, stored, threads):
    plain = np.random.default_rng(0).integers(-9999, 9999, shape).astype(stored)
    turned = plain.swapaxes(-1, -2).copy().swapaxes(-1, -2)
    with settings.using_threads(threads):
        assert ops.argmax(turned) == plain.argmax()
        np.testing.assert_array_equal(ops.sum(turned, (-2, -1)), plain.sum((-2, -1), float))
        np.testing.assert_array_equal(ops.var_mean(turned, (-2, -1)), ops.var_mean(plain, (-2, -1)))
