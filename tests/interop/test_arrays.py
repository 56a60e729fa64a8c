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


def test_a_jax_tracer_is_refused():
    jax = pytest.importorskip("jax")
    for call in (ops.exp, lambda v: ops.exp([v]), lambda v: ops.rms_norm([1.0], eps=v)[0]):
        for transform in (jax.grad, jax.jit):
            with pytest.raises(opgen.OpError):
                transform(call)(1.0)


class Metres(np.ndarray):
    def __array_ufunc__(self, *args, **kwargs):
        return NotImplemented


@pytest.mark.parametrize("kind", ["series", "frame", "subclass", "masked"])
def test_labels_units_and_masks_are_not_dropped(kind):
    pandas = pytest.importorskip("pandas")
    make = {"series": pandas.Series, "frame": pandas.DataFrame, "masked": np.ma.array}
    x = np.ones(2)
    value = make.get(kind, lambda own: own.view(Metres))(x.copy())
    ops.add(x, x, out=x.copy())
    for given in (value, [value], ([x], [value])):
        with pytest.raises(opgen.OpError, match=r"add: other .*pass np\.asarray"):
            ops.add(x, given)
    with pytest.raises(opgen.OpError, match="add: out is a"):
        ops.add(x, x, out=value)
    assert np.asarray(value).ravel().tolist() == [1, 1]


def test_an_attr_keeps_no_units():
    with pytest.raises(opgen.OpError, match="eps must be a real number"):
        ops.rms_norm(np.ones(2), eps=np.ones(()).view(Metres))


def test_hifloat8_results_remember_their_format():
    codes = ops.cast(np.float32([1, -1]), "hifloat8")
    assert (codes.dtype, codes.tolist()) == (np.uint8, [0x08, 0x88])
    for own in (codes, codes[None].T.copy().ravel(), np.concatenate([codes[:1], codes[1:]])):
        assert ops.dequantize_linear(own, 2.0).tolist() == [2, -2]
    assert ops.cast(codes[1], "int8") == -1
    assert ops.cast(codes >> 7, "int8").tolist() == [0, 1]
    assert ops.dequantize_linear(codes.view(np.uint8), 1.0).tolist() == [0x08, 0x88]
    with pytest.raises(opgen.OpError, match="view it as uint8"):
        ops.add(codes, 1)
    with pytest.raises(opgen.OpError, match=r"np\.stack"):
        ops.cast([codes, codes], "float32")


@pytest.mark.parametrize(
    "name", ["float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu", "float4_e2m1fn", "int4"]
)
def test_src_dtype_decodes_plain_codes(name):
    codes = np.arange(256 if "float8" in name else 16).astype(np.uint8)
    expected = codes.view(getattr(ml_dtypes, name)).astype(np.float32)
    np.testing.assert_array_equal(ops.dequantize_linear(codes, 1.0, src_dtype=name), expected)
    np.testing.assert_array_equal(ops.cast(codes, "float32", src_dtype=name), expected)


def test_packed_codes_are_refused():
    assert ops.cast(np.uint8([0x0D]), "int8", src_dtype="int4").tolist() == [-3]
    with pytest.raises(opgen.OpError, match="unpack"):
        ops.cast(np.uint8([0x7D]), "int8", src_dtype="int4")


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
