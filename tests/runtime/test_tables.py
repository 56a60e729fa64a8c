"""A large call that looks its results up gives the bits that a small one computes."""

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import ops
from opgen.runtime import settings

CALLS = {
    "one input": ops.gelu,
    "an attr": lambda x, **out: ops.softplus(x, 0.75, **out),
    "a scalar first": lambda x, **out: ops.pow(1.25, x, **out),
    "a 0-d array": lambda x, **out: ops.pow(x, np.array(3, x.dtype), **out),
}
LAYOUTS = {
    "contiguous": lambda codes: codes,
    "reversed": lambda codes: codes[::-1],
    "transposed": lambda codes: codes[: 5 * 2**16].reshape(640, -1).T,
    "cut rows": lambda codes: codes[: 5 * 2**16].reshape(640, -1)[:, 1:],
}
CODES = np.random.default_rng(0).permutation(np.arange(5 * 2**16 + 7).astype(np.uint16))


def computed(call, dtype):
    """The result for every code, from calls too small for a table."""
    parts = np.split(np.arange(2**16, dtype=np.uint16).view(dtype), 16)
    return np.concatenate([call(part) for part in parts])


@pytest.mark.parametrize("isa", opgen.available_isas())
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_every_code_in_every_layout(call, dtype, isa):
    with settings.using_isa(isa):
        table = computed(call, dtype).view(np.uint16)
        for threads, layout in enumerate(LAYOUTS.values(), 1):
            codes, in_place = layout(CODES), layout(CODES.copy()).view(dtype)
            with settings.using_threads(threads):
                fresh = call(codes.view(dtype))
                call(in_place, out=in_place)
            np.testing.assert_array_equal(fresh.view(np.uint16), table[codes])
            np.testing.assert_array_equal(in_place.view(np.uint16), table[codes])


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16])
def test_integer_powers(dtype):
    x = CODES.astype(dtype)
    np.testing.assert_array_equal(ops.pow(x, 5), x**5, strict=True)


def test_only_a_large_costly_call_of_one_array_has_a_table():
    def has_table(op, *arguments):
        with settings.using_threads(1):
            return opgen.plan(op, *arguments).workspace_size >= 2**17

    x = CODES.view(np.float16)
    assert has_table(ops.gelu, x)
    assert not has_table(ops.gelu, x[: 2**16])
    assert not has_table(ops.abs, x)
    assert not has_table(ops.pow, x, x)
