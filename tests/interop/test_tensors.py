import gc
import tracemalloc
import weakref

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import ops
from opgen.runtime import _core

torch = pytest.importorskip("torch")

DTYPES = ["bool", "int8", "uint8", "int16", "int32", "int64"]
DTYPES += ["float16", "bfloat16", "float32", "float64"]


@pytest.fixture(autouse=True, params=["native", "python"])
def _each_way(request):
    """Older versions of torch have only the way through Python."""
    ops.minimum(torch.ones(1), 1.0)
    bridge = _core.set_tensor_bridge(None)
    if request.param == "native":
        _core.set_tensor_bridge(bridge)
    yield
    _core.set_tensor_bridge(bridge)


def sample(*shape, dtype=torch.float32, seed=0):
    return (torch.rand(shape, generator=torch.Generator().manual_seed(seed)) * 99).to(dtype)


def assert_same(found, expected):
    assert type(found) is torch.Tensor
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


@pytest.mark.parametrize("name", DTYPES)
def test_any_strides(name):
    x, other = (sample(6, 40, dtype=getattr(torch, name), seed=seed) for seed in (0, 1))
    for view in (
        lambda t: t,
        lambda t: t.T,
        lambda t: t[1::2, 3::3],
        lambda t: t[:1].expand(5, 40),
        lambda t: t[2, 3],
        lambda t: t[:0],
    ):
        expected = torch.minimum(view(x), view(other))
        assert_same(ops.minimum(view(x), view(other)), expected)


@pytest.mark.parametrize("name", ["uint16", "uint32", "uint64"])
def test_wide_unsigned(name):
    found = ops.minimum(torch.tensor([1, 40000], dtype=getattr(torch, name)), 39999)
    assert (found.dtype, found.tolist()) == (getattr(torch, name), [1, 39999])


@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.float8_e5m2])
def test_fp8_in_and_out(dtype):
    x = sample(5, 33, dtype=torch.bfloat16)
    result = ops.quant_max(x, torch.tensor([2.0]), "rint", dtype)
    assert result.y.dtype == dtype
    assert_same(result.y.float(), (x.float() * 2).to(dtype).float())
    assert_same(result.amax, x.max().reshape(1))
    assert_same(ops.dequantize_linear(result.y.T, 0.5), result.y.float().T / 2)


def test_dtypes_that_torch_lacks():
    codes = ops.quant_max(torch.tensor([1.0, -1.0]), 1.0, "round", "hifloat8").y
    assert_same(codes.view(torch.uint8), torch.tensor([0x08, 0x88], dtype=torch.uint8))
    values = ops.quantize_linear(torch.tensor([-1.0, 9.0]), 1.0, dtype="int4")
    assert_same(values, torch.tensor([-1, 7], dtype=torch.int8))
    y, scale = ops.mx_quant(torch.tensor([6.0, -1.0]), "float4_e2m1fn")
    assert_same(y.view(torch.uint8), torch.tensor([0b0111, 0b1010], dtype=torch.uint8))
    assert (scale.dtype, scale.float().tolist()) == (torch.float8_e8m0fnu, [1])


def test_a_torch_dtype_alone_gives_an_array():
    assert ops.full(2, 1, torch.bfloat16).dtype == ml_dtypes.bfloat16


def test_mixed_with_arrays():
    assert_same(ops.minimum(np.float32([1, 5]), torch.tensor([3.0, 2])), torch.tensor([1.0, 2]))
    out = np.zeros(2, np.float32)
    assert ops.minimum(torch.tensor([3.0, 1]), [2, 2], out=out) is out
    assert out.tolist() == [2, 1]


def test_nothing_is_copied():
    x = sample(1024, 1024, dtype=torch.bfloat16).T[::2]
    out = torch.empty(512, 1024, dtype=torch.bfloat16)
    ops.minimum(x, 50, out=out)
    tracemalloc.start()
    ops.minimum(x, 40, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes / 8
    assert_same(out, x.clamp(max=40))


def test_out_is_returned_with_a_new_version():
    x, base = sample(4, 3), torch.zeros(3, 8)
    out = base.T[::2]
    for version in (1, 2):
        assert ops.minimum(x, 50, out=out) is out
        assert base._version == version
    assert_same(out, x.clamp(max=50))
    assert not base[:, 1::2].any()
    amax = torch.zeros(1)
    result = ops.quant_max(x, 1.0, out=(None, amax))
    assert result.amax is amax
    assert (result.y.dtype, amax._version, amax.item()) == (torch.float8_e5m2, 1, x.max())


def test_overlap():
    x = torch.tensor([1, 5, 6, 7])
    ops.minimum(x[:-1], x[1:], out=x[1:])
    assert x.tolist() == [1, 1, 5, 6]
    with pytest.raises(opgen.OpError, match="overlaps itself"):
        ops.minimum(x, x, out=x[:1].expand(4))
    assert x._version == 1


def test_negated_views():
    x = torch.tensor([1 + 2j, 3 - 4j]).conj().imag
    assert x.is_neg()
    assert_same(ops.minimum(x, 3), torch.tensor([-2.0, 3]))
    assert ops.minimum(x, 1, out=x).tolist() == [-2, 1]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: torch.ones(2, device="meta"), "device meta"),
        (lambda: torch.ones(2).to_sparse(), "sparse"),
        (lambda: torch.ones(2, 2).to_sparse_csr(), "sparse"),
        (lambda: torch.nested.nested_tensor([torch.ones(2)]), "nested"),
        (lambda: torch.ones(2, dtype=torch.complex64), "complex64"),
        (lambda: torch.zeros(2, dtype=torch.float8_e4m3fnuz), "fnuz"),
        (lambda: torch.zeros(2, dtype=torch.uint8).view(torch.bits8), "bits8"),
        (lambda: torch.zeros(2, dtype=torch.uint8).view(torch.int4), "int4 .view it"),
        (lambda: torch.zeros(2, dtype=torch.uint8).view(torch.uint3), "uint3"),
        (lambda: torch.quantize_per_tensor(torch.ones(2), 0.5, 0, torch.qint8), "dequantize"),
        (lambda: torch.quantize_per_tensor(torch.ones(2), 0.5, 0, torch.qint32), "dequantize"),
        (lambda: torch._efficientzerotensor(2), "cannot be read"),
    ],
)
def test_refused(make, message):
    out = torch.full((2,), 7.0)
    ops.minimum(out, out)
    with pytest.raises(opgen.OpError, match=f"minimum: other .*{message}"):
        ops.minimum(out, make(), out=out)
    with pytest.raises(opgen.OpError, match=f"minimum: out .*{message}"):
        ops.minimum(out, out, out=make())
    assert (out.tolist(), out._version) == ([7, 7], 0)


def test_out_is_refused_where_a_gradient_is_required():
    out, tracked = torch.full((2,), 7.0), torch.ones(2, requires_grad=True)
    ops.minimum(out, out)
    with pytest.raises(opgen.OpError, match=r"minimum: out .*an input requires a gradient"):
        ops.minimum(out, tracked, out=out)
    with pytest.raises(opgen.OpError, match=r"minimum: out requires a gradient"):
        ops.minimum(out, out, out=tracked)
    assert (out.tolist(), out._version, tracked.tolist()) == ([7, 7], 0, [1, 1])


def test_parameters_without_gradients():
    weight = torch.nn.Parameter(torch.tensor([1.0, 3]))
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            out = torch.empty(2)
            assert_same(ops.minimum(weight, 2, out=out), torch.tensor([1.0, 2]))


def test_lifetimes():
    x = torch.arange(4.0)
    y, alive = ops.minimum(x, 2), weakref.ref(x)
    x.resize_(1000)
    del x
    gc.collect()
    assert alive() is None
    assert y.tolist() == [0, 1, 2, 2]


def test_plan():
    x, out = torch.tensor([1.0, 5], dtype=torch.bfloat16), torch.zeros(2, dtype=torch.bfloat16)
    into, fresh = opgen.plan(ops.minimum, x, 3, out=out), opgen.plan(ops.minimum, x, 3)
    assert (into.outputs[0].shape, out._version) == ((2,), 0)
    x.resize_(1000).resize_(2)[0] = 2
    assert into.run() is out
    assert (out.tolist(), out._version) == ([2, 3], 1)
    assert_same(fresh.run(), out)


def test_an_earlier_result_as_out():
    for x in (np.float32([1, 2]), torch.tensor([1.0, 2])):
        earlier = ops.quant_max(x, 1.0)
        result = ops.quant_max(torch.tensor([3.0, -4]), 1.0, out=earlier)
        assert result.y is earlier.y
        assert earlier.amax.tolist() == [4]
