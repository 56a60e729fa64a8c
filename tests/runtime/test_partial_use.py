"""What a kernel does not compute is still checked and written, whatever way a call takes."""

from pathlib import Path

import numpy as np
import pytest

import opgen


@pytest.fixture(scope="module")
def op(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPGEN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        return opgen.load(Path(__file__).parent / "partial_use.yaml")


def test_a_call_large_enough_for_a_table_writes_its_constant_row_output(op):
    found = op(np.ones((4, 2**17), np.float16))
    np.testing.assert_array_equal(found.scale, np.full(4, 7, np.float32), strict=True)


@pytest.mark.parametrize(("name", "kind"), [("ignored", int), ("whole", float)])
def test_a_scalar_out_of_range_is_refused_after_a_good_one(op, name, kind):
    x = np.ones(3, np.float16)
    for good in (1, 127, -128):
        op(x, **{name: kind(good)})
    for bad in (128, -129):
        with pytest.raises(opgen.OpError, match="int8 cannot hold"):
            op(x, **{name: kind(bad)})
