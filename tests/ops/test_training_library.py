"""topk, dropout and adamw_step, against their definitions and against torch."""

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import ops

RANDOM = np.random.default_rng(0)


@pytest.fixture
def three_threads():
    before = opgen.get_num_threads()
    opgen.set_num_threads(3)
    yield
    opgen.set_num_threads(before)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "uint64", "bfloat16", "float64"])
@pytest.mark.parametrize("shape", [(70, 33), (3, 1500), (1, 250_000)])
def test_topk_is_the_head_of_a_stable_sort(dtype, shape, three_threads):
    dtype = np.dtype(getattr(ml_dtypes, dtype, dtype))
    codes = RANDOM.integers(0, 256, (200, dtype.itemsize), np.uint8).view(dtype)[:, 0]
    x = (RANDOM.random(200) < 0.01 if dtype.kind == "b" else codes)[RANDOM.integers(0, 200, shape)]
    with np.errstate(invalid="ignore"):
        ranks = np.unique(x if dtype.kind in "biu" else x.astype(float), return_inverse=True)[1]
    for rows, keys in [(x, ranks), (np.take_along_axis(x, ranks.argsort(), -1), np.sort(ranks))]:
        for largest in (True, False):
            order = np.argsort(-keys if largest else keys, stable=True)
            for k in (1, 8, 32, shape[1] // 3):
                values, indices = ops.topk(rows, k, largest=largest)
                np.testing.assert_array_equal(indices, order[:, :k])
                assert values.tobytes() == np.take_along_axis(rows, indices, -1).tobytes()


def test_topk_runs_chunk_by_chunk():
    da = pytest.importorskip("dask.array")
    x = RANDOM.standard_normal((9, 6))
    values, _ = ops.topk(da.from_array(x, 4), 2, axis=0, largest=False)
    assert values.chunks == ((2,), (4, 2))
    np.testing.assert_array_equal(values.compute(), np.sort(x, 0)[:2], strict=True)


def test_dropout_keeps_its_share_in_any_layout(three_threads):
    x = np.ones((300, 700), np.float32)
    y, mask = ops.dropout(x, 0.25, 7)
    assert abs(mask.mean() - 0.75) < 0.004
    np.testing.assert_array_equal(y, mask * np.float32(4 / 3))
    np.testing.assert_array_equal(ops.dropout(np.asfortranarray(x), 0.25, 7).mask, mask)
    assert abs((ops.dropout(x, 0.25, 8).mask & mask).mean() - 0.75**2) < 0.005


def test_adamw_step_follows_torch():
    torch = pytest.importorskip("torch")
    param = RANDOM.standard_normal(100)
    m, v, theirs = np.zeros(100), np.zeros(100), torch.tensor(param, requires_grad=True)
    optimizer = torch.optim.AdamW([theirs])
    for step in range(1, 20):
        grad = RANDOM.standard_normal(100) * 10.0 ** RANDOM.integers(-9, 2, 100)
        theirs.grad = torch.tensor(grad)
        optimizer.step()
        ops.adamw_step(param, grad, m, v, step)
    np.testing.assert_allclose(param, theirs.detach(), rtol=0, atol=1e-14)
    np.testing.assert_allclose(v, optimizer.state[theirs]["exp_avg_sq"], rtol=1e-14)
