import pytest

import opgen
from opgen import ops

torch = pytest.importorskip("torch")

SETTINGS = (1, 0.5, 0.5, 0.75, 0.0, 0.25)
STEPPED = [[0.375] * 3, [4] * 3, [2] * 3, [4] * 3]


@pytest.fixture(scope="module", autouse=True)
def _registered():
    opgen.torch.register(ops)


def state():
    return [torch.full((3,), value, dtype=torch.float32) for value in (1, 4, 0, 0)]


def test_updated_tensors_are_returned_with_a_new_version():
    for _ in range(3):
        param, grad, m, v = given = state()
        found = ops.adamw_step(*given, *SETTINGS)
        assert found.param is param and found.m is m and found.v is v
        assert [own.tolist() for own in given] == STEPPED
        assert [own._version for own in (param, grad, m, v)] == [1, 0, 1, 1]


def test_a_parameter_is_updated_only_without_gradients():
    param, *rest = state()
    param = torch.nn.Parameter(param)
    with pytest.raises(TypeError, match="requires a gradient"):
        ops.adamw_step(param, *rest, *SETTINGS)
    with torch.no_grad():
        assert ops.adamw_step(param, *rest, *SETTINGS).param is param
    assert param.tolist() == STEPPED[0]


def test_opcheck():
    results = torch.library.opcheck(torch.ops.opgen.adamw_step, (*state(), *SETTINGS))
    assert set(results.values()) == {"SUCCESS"}


class Step(torch.nn.Module):
    def __init__(self, op):
        super().__init__()
        self.op = op

    def forward(self, param, grad, m, v):
        before = param * 2
        return before + self.op(param, grad, m, v, *SETTINGS)[0] + m


@pytest.mark.parametrize("is_operator", [False, True])
@pytest.mark.parametrize("way", ["compile", "export"])
def test_a_traced_update_is_made_in_its_turn(way, is_operator):
    module = Step(torch.ops.opgen.adamw_step if is_operator else ops.adamw_step)
    if way == "compile":
        traced = torch.compile(module, fullgraph=True, backend="aot_eager")
    else:
        traced = torch.export.export(module, tuple(state())).run_decompositions().module()
    given = state()
    assert traced(*given).tolist() == [4.375] * 3
    assert [own.tolist() for own in given] == STEPPED


def test_dask_arrays_are_refused():
    da = pytest.importorskip("dask.array")
    with pytest.raises(TypeError, match="updates param in place"):
        ops.adamw_step(*(da.ones(3) for _ in range(4)), 1)


def test_a_compiled_decoding_step_serves_every_length():
    def attend(q, cache, row, slots, length):
        ops.cache_update(cache.view(8, 4), row, slots)
        return ops.decode_attention(q, cache, cache, length)

    compiled = torch.compile(attend, fullgraph=True, dynamic=True, backend="aot_eager")
    cache = torch.zeros(8, 1, 4)
    for at in range(1, 6):
        row, slots = torch.full((1, 4), 2.0 * at), torch.tensor([at])
        with torch.compiler.set_stance("fail_on_recompile" if at > 1 else "default"):
            found = compiled(torch.zeros(2, 4), cache, row, slots, at + 1)
        assert found.tolist() == [[at] * 4] * 2  # the mean of 0, 2, ..., 2 * at


def test_a_refused_subscript_leaves_a_tensor_and_its_version():
    cache = torch.zeros(2, 3)
    with pytest.raises(IndexError, match="subscript 2 is outside"):
        ops.cache_update(cache, torch.ones(2, 3), torch.tensor([0, 2]))
    assert (cache.any().item(), cache._version) == (False, 0)
