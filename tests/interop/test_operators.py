import types

import pytest

import opgen
from opgen import ops

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module", autouse=True)
def _registered():
    opgen.torch.register(ops)


def sample(*shape, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(dtype)


CALLS = [
    ("rms_norm", (sample(3, 40, dtype=torch.bfloat16), sample(40, dtype=torch.bfloat16)), {}),
    ("minimum", (sample(4, 3, 5).permute(2, 0, 1), sample(3)), {"arch": "ascend910"}),
    ("quant_max", (sample(5, 4).T, torch.ones(1), "round"), {"dst_dtype_name": "hifloat8"}),
    ("dynamic_quant", (sample(5, 4).T, torch.int8), {}),
    ("sum", (sample(4, 3, 5).permute(2, 0, 1), [0], True), {}),
    ("swiglu", (sample(6, 4).T,), {}),
    ("sort", (sample(4, 3), 0), {}),
    ("unique2", (torch.tensor([[3, 1], [3, 2]]), True, True, True), {}),
    ("topk", (sample(5, 3), 2, 0), {}),
    ("embedding", (sample(3, 5).T, torch.tensor([[4, 0], [1, 1]]).T), {}),
    ("rope", (sample(3, 2, 8).transpose(0, 1), sample(3, 4), sample(3, 4)), {}),
    ("group_norm", (sample(2, 4, 3, 2), 2, sample(4)), {}),
    ("cache_update", (sample(4, 3), sample(2, 3), torch.tensor([3, -1])), {}),
    ("full", ([2, 3], 1.5, torch.bfloat16), {}),
]


@pytest.mark.parametrize(("name", "args", "kwargs"), CALLS, ids=[call[0] for call in CALLS])
def test_opcheck(name, args, kwargs):
    results = torch.library.opcheck(getattr(torch.ops.opgen, name), args, kwargs)
    assert set(results.values()) == {"SUCCESS"}


@pytest.mark.parametrize(("name", "args", "kwargs"), CALLS, ids=[call[0] for call in CALLS])
def test_fakes_have_the_real_strides(name, args, kwargs):
    def layouts(values):
        result = getattr(torch.ops.opgen, name)(*values, **kwargs)
        tensors = result if isinstance(result, tuple) else [result]
        return [(own.dtype, own.stride()) for own in tensors]

    from torch._subclasses import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    with FakeTensorMode(shape_env=ShapeEnv(), static_shapes=True) as mode:
        fake = layouts([mode.from_tensor(v) if torch.is_tensor(v) else v for v in args])
    assert fake == layouts(args)


def test_schemas():
    assert all(hasattr(torch.ops.opgen, name) for name in ops.__all__)
    assert str(torch.ops.opgen.softmax.default._schema) == (
        "opgen::softmax(Tensor x, SymInt axis=-1, *, str? arch=None) -> Tensor y"
    )
    assert torch.ops.opgen.sum(torch.ones(2, 3), 1).tolist() == [3, 3]
    assert torch.ops.opgen.linspace(0, 1, 3).tolist() == [0, 0.5, 1]


def model(x, weight):
    normed = torch.ops.opgen.rms_norm(x.T + 1, weight)
    result = ops.quant_max(ops.minimum(normed, 0.5), 2.0, "rint", "float8_e4m3fn")
    return result.y.float() + result.amax


def check_compiled(backend):
    graphs = []

    def counting(graph, inputs):
        graphs.append(graph)
        return torch._dynamo.lookup_backend(backend)(graph, inputs)

    torch.compiler.reset()
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend=counting)
    for rows, width in ((3, 8), (5, 33)):
        x, weight = sample(width, rows), sample(width)
        assert torch.equal(compiled(x, weight), model(x, weight))
    assert len(graphs) == 1


def test_one_graph_serves_every_size():
    check_compiled("aot_eager")


@pytest.mark.slow
def test_inductor():
    check_compiled("inductor")


def test_sizes_that_depend_on_the_data():
    def distinct(x):
        return torch.ops.opgen.unique2(x)[0] * 2

    compiled = torch.compile(distinct, fullgraph=True, backend="aot_eager")
    assert compiled(torch.tensor([3, 1, 3])).tolist() == [2, 6]
    assert compiled(torch.tensor([3, 1, 2])).tolist() == [2, 4, 6]


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_refusals(device):
    x = torch.ones(2, 3, device=device)
    with pytest.raises(opgen.OpError, match="do not broadcast"):
        torch.ops.opgen.minimum(x, x.T)
    with pytest.raises(opgen.OpError, match="requires a gradient"):
        torch.ops.opgen.dynamic_quant(x.requires_grad_())


def test_registering():
    opgen.torch.register(ops)
    opgen.torch.register(ops.minimum, "elsewhere")
    assert torch.ops.elsewhere.minimum(torch.ones(1), torch.zeros(1)).item() == 0
    with pytest.raises(opgen.OpError, match="identifier"):
        opgen.torch.register(ops.minimum, "a::b")
    with pytest.raises(opgen.OpError, match="expected an op"):
        opgen.torch.register(types.ModuleType("empty"))
    with pytest.raises(opgen.OpError, match=r"got .minimum."):
        opgen.torch.register("minimum")
