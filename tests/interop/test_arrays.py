import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import ops


class Exporter:
    def __init__(self, array, device=1):
        self.array, self.device = array, device

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device, 0


class OldExporter(Exporter):
    def __dlpack__(self):
        return self.array.__dlpack__()


class Convertible:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values)


@pytest.mark.parametrize("kind", [Exporter, OldExporter])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16, np.float64])
def test_dlpack(kind, dtype):
    x = np.arange(24).reshape(4, 6).astype(dtype)
    for view in (x, x.T, x[::-1, 1::2], x[1, 2, ...], x[:0]):
        references = sys.getrefcount(view)
        found = ops.minimum(kind(view), kind(np.array(7).astype(dtype)))
        np.testing.assert_array_equal(found, np.minimum(view, dtype(7)), strict=True)
        assert sys.getrefcount(view) == references


def test_dlpack_refusals():
    with pytest.raises(opgen.OpError, match="x is on DLPack device type 2"):
        ops.minimum(Exporter(np.ones(1), device=2), 1)
    with pytest.raises(opgen.OpError, match="x cannot be read through DLPack"):
        ops.minimum(Exporter(np.ones(1, complex)), 1)


def test_a_plan_reads_a_convertible_object_anew():
    x = Convertible([1, 5])
    plan = opgen.plan(ops.minimum, x, 3)
    x.values = [4, 2]
    assert plan.run().tolist() == [3, 2]


def test_jax():
    jnp = pytest.importorskip("jax.numpy")
    for dtype in (np.int8, ml_dtypes.float8_e4m3fn, ml_dtypes.int4, ml_dtypes.float4_e2m1fn):
        x = jnp.asarray(np.array([1, -2, 3]).astype(dtype))
        assert ops.dequantize_linear(x, 2.0).tolist() == [2, -4, 6]
    x = jnp.asarray(np.array([1, 5], ml_dtypes.bfloat16))
    for given in (x, Exporter(x)):
        found = ops.minimum(given, 3)
        assert (type(found), found.dtype, found.tolist()) == (np.ndarray, x.dtype, [1, 3])


LIMITED = """
import re, resource, sys
import numpy as np
from opgen import ops

def run(x, out):
    ops.minimum(x, 2, out=out)
    assert ops.sum(out) == 2 and ops.sum(x, 0)[-1] == 3
    ops.rms_norm(x, eps=1, out=out)
    assert abs(out[-1, -1] - 3 / np.sqrt(9 / 4096 + 1)) < 1e-6

x, out = (np.memmap(name, np.float32, "w+", shape=(4096, 4096)) for name in sys.argv[1:])
x[-1, -1] = 3
run(x[-256:], out[-256:])
used = int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + x.nbytes // 4,) * 2)
run(x, out)
try:
    np.array(x)
except MemoryError:
    print("no room for a copy")
"""


def test_mapped_files_larger_than_the_memory_allowed(tmp_path):
    command = [sys.executable, "-c", LIMITED, tmp_path / "x", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "no room for a copy\n", done.stderr
