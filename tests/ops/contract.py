"""What the contract tests share. The lists are written out here, apart from any spec."""

import ml_dtypes
import numpy as np
import pytest

import opgen

bfloat16 = ml_dtypes.bfloat16

ASCEND = ["ascend910", "ascend310p", "ascend910b", "ascend310b", "ascend950"]
ARCHS = ["cpu", *ASCEND]
INTS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
NINE = ["bool", "int8", "uint8", "int16", "int32", "int64", "float16", "float32", "float64"]
CANDIDATES = ["bool", *INTS, *FLOATS, "float8_e5m2", "float8_e4m3fn", "complex64"]
COMPARABLE = {
    "cpu": ["bool", *INTS, *FLOATS],
    "ascend910": NINE,
    "ascend310p": NINE,
    "ascend310b": NINE,
    "ascend910b": [*NINE, "bfloat16"],
    "ascend950": [*NINE, "bfloat16"],
}


def accepted(call):
    """The dtypes for which `call(dtype)` is not refused."""
    found = set()
    for dtype in CANDIDATES:
        try:
            call(dtype)
            found.add(dtype)
        except opgen.OpError as error:
            assert error.status == 161002
    return found


def assert_refused(kind, words, op, *arguments, status=161002, **keywords):
    with pytest.raises(kind, match=words) as caught:
        op(*arguments, **keywords)
    assert isinstance(caught.value, opgen.OpError)
    assert caught.value.status == status


def assert_same(result, values, dtype):
    """Equal in dtype, shape and bits, NaN payloads aside."""
    expected = np.array(values, dtype)
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    with np.errstate(invalid="ignore"):
        is_nan = expected != expected
        assert np.array_equal(result != result, is_nan), (result, expected)
    assert result[~is_nan].tobytes() == expected[~is_nan].tobytes(), (result, expected)
