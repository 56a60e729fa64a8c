"""Promotion and casts to `out`, seen through minimum."""

import itertools

import numpy as np
import pytest
from contract import NINE, assert_refused, assert_same, bfloat16

from opgen import ops

SHARED = [*NINE, "bfloat16"]


@pytest.mark.parametrize("arch", ["cpu", "ascend910b", "ascend950"])
@pytest.mark.parametrize("shapes", [((2,), (2,)), ((), (2,)), ((2,), ()), ((), ())], ids=str)
def test_promotion_equals_torch(arch, shapes):
    torch = pytest.importorskip("torch")
    for names in itertools.product(SHARED, repeat=2):
        dtypes = [getattr(torch, name) for name in names]
        if arch == "ascend950":
            tensors = [torch.ones(s, dtype=d) for s, d in zip(shapes, dtypes, strict=True)]
            expected = torch.result_type(*tensors)
        else:
            expected = torch.promote_types(*dtypes)
        result = ops.minimum(*map(np.ones, shapes, names), arch=arch)
        assert f"torch.{result.dtype}" == str(expected), names


@pytest.mark.parametrize("scalar", [True, 1, 1.0], ids=repr)
@pytest.mark.parametrize("arch", ["cpu", "ascend950"])
def test_python_scalars_promote_as_in_torch(arch, scalar):
    torch = pytest.importorskip("torch")
    for name in SHARED:
        expected = torch.result_type(torch.ones(2, dtype=getattr(torch, name)), scalar)
        assert f"torch.{ops.minimum(np.ones(2, name), scalar, arch=arch).dtype}" == str(expected)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("int64", "float16", "float16"),
        ("uint8", "int8", "int16"),
        ("float16", "bfloat16", "float32"),
        ("uint16", "int8", "int32"),
        ("uint16", "int32", "int32"),
        ("uint32", "int16", "int64"),
        ("uint8", "uint64", "uint64"),
        ("bool", "uint64", "uint64"),
        ("uint64", "bfloat16", "bfloat16"),
    ],
)
def test_by_kind(first, second, expected):
    assert ops.minimum(np.ones(1, first), np.ones(1, second)).dtype == expected
    assert ops.minimum(np.ones(1, second), np.ones(1, first)).dtype == expected


@pytest.mark.parametrize("signed", ["int8", "int16", "int32", "int64"])
def test_uint64_with_a_signed_type_is_refused(signed):
    assert_refused(TypeError, "no common dtype", ops.minimum, np.uint64([1]), np.ones(1, signed))


def test_numpy_scalars_are_0d_arrays():
    assert ops.minimum(np.float16([1]), np.float64(2)).dtype == np.float64
    assert ops.minimum(np.float16([1]), np.float64(2), arch="ascend950").dtype == np.float16


def test_a_result_is_rounded_to_the_promoted_dtype_before_out():
    result = ops.minimum(np.int64([2049]), np.float16([4096]), out=np.zeros(1, np.float32))
    assert_same(result, [2048], np.float32)


def test_out_refuses_only_a_lower_kind():
    kinds = {name: 0 if name == "bool" else 2 if "float" in name else 1 for name in SHARED}
    for result, stored in itertools.product(SHARED, repeat=2):
        x, out = np.ones(1, result), np.zeros(1, stored)
        if kinds[stored] < kinds[result]:
            assert_refused(TypeError, "out has dtype", ops.minimum, x, x, out=out)
            assert_same(out, [0], stored)
        else:
            assert ops.minimum(x, x, out=out) is out
            assert_same(out, [1], stored)


def test_narrowing_wraps_integers_and_rounds_floats_once():
    assert_same(ops.minimum(np.int32([200]), 300, out=np.zeros(1, np.int8)), [-56], np.int8)
    x = np.float64([1 + 2**-8 + 2**-40])
    assert_same(ops.minimum(x, x, out=np.zeros(1, bfloat16)), [1.0078125], bfloat16)


def test_a_nan_with_a_low_payload_narrows_to_nan():
    x = np.uint32([0x7F800001]).view(np.float32)
    assert_same(ops.minimum(x, x, out=np.zeros(1, bfloat16)), [np.nan], bfloat16)
