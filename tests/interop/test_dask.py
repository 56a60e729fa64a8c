import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import ops

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

# Whole numbers, so that a sum has the same bits in any order.
X = np.random.default_rng(0).integers(-50, 50, (7, 70)).astype(np.float32)
CHUNKS = ((3, 0, 4), (9, 41, 20))

OWN = """\
inputs: {x: float64, gain: "float64[1]"}
outputs: {y: float64, spread: float64, bits: int64}
define: {"either(a, b)": a | b}
special:
  - when: x.size < 100
    body: |
      y = x + index()
      spread = reduce_sum(x)
      bits = reduce_sum(int64(x))
body: |
  y = x * count()
  spread = (reduce_max(x) - reduce_min(x)) * gain + reduce_sum(x, initial=1000) + count()
  bits = reduce(either, int64(abs(x)), 0, any_order=True)
test:
  reference: y, spread, bits = x, x, x
  examples:
    - raises(TypeError, own(None, None))
"""

ROW_NUMBER = """\
inputs: {x: float32}
outputs: {y: float32}
axis: -1
kernel: |
  cdef int64 i
  for i in range(x_size):
      y[i] = i // count
test:
  reference: y = x
  examples:
    - raises(TypeError, row_number(None))
"""


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_same(lazy, expected):
    """The whole, and each chunk, are what the lazy array declares."""
    lazy, expected = (own if isinstance(own, tuple) else (own,) for own in (lazy, expected))
    for array, wanted in zip(lazy, expected, strict=True):
        assert isinstance(array, da.Array)
        assert (array.shape, array.dtype) == (wanted.shape, wanted.dtype)
        found, blocks = dask.compute(array, list(array.to_delayed().ravel()))
        shapes = [
            tuple(own[i] for own, i in zip(array.chunks, index, strict=True))
            for index in np.ndindex(array.numblocks)
        ]
        assert [block.shape for block in blocks] == shapes
        assert (found.dtype, found.tobytes()) == (wanted.dtype, wanted.tobytes())


CALLS = {
    "scalar": lambda x: ops.minimum(x, 3),
    "broadcast": lambda x: ops.minimum(x[:, :1], x[0]),
    "with an array": lambda x: ops.minimum(X[None], x[::-1]),
    "0-d": lambda x: ops.minimum(x[0, 0], x[1, 1]),
    "0-d by rank": lambda x: ops.minimum(x.astype("f2"), x[0, 0], arch="ascend950"),
    "rows": lambda x: ops.rms_norm(x.astype(ml_dtypes.bfloat16), x[0].astype(ml_dtypes.bfloat16)),
    "columns": lambda x: ops.softmax(x, 0),
    "one row": lambda x: ops.softmax(x[0]),
    "scan": lambda x: ops.cumsum(x, 0),
    "split": lambda x: ops.swiglu(x),
    "blocks": lambda x: ops.mx_quant(x),
    "both levels": lambda x: ops.dynamic_quant(x),
    "inline kernel": lambda x: ops.sort(x),
    "inline kernel turned": lambda x: ops.sort(x, 0),
    "sum of columns": lambda x: ops.sum(x, 0),
    "kept axes": lambda x: ops.var_mean(x, 1, keepdims=True),
    "sum": lambda x: ops.sum(x),
    "compensated sum": lambda x: ops.sum(x.astype("f8"), keepdims=True),
    "wrapping sum": lambda x: ops.sum(x.astype("i8") << 58),
    "mean": lambda x: ops.mean(x),
    "wide mean": lambda x: ops.mean(x.astype("f8")),
    "argmax": lambda x: ops.argmax(x),
    "argmax of ties": lambda x: ops.argmax(x.T > 47),
    "argmax of nan": lambda x: ops.argmax(x * np.where(X == 7, np.nan, 1)),
    "fused": lambda x: ops.quant_max(x.astype("f2"), x[0, :1], "hybrid", "hifloat8"),
    "lazy scale": lambda x: ops.quant_max(X, x[0, 0]),
    "empty": lambda x: ops.quant_max(x[:0], 1.0),
    "empty rows": lambda x: ops.sum(x[:, :0], 1),
}


@pytest.mark.parametrize("name", CALLS)
def test_chunks_give_what_the_whole_array_does(name):
    assert_same(CALLS[name](da.from_array(X, CHUNKS)), CALLS[name](X))


@pytest.mark.parametrize("chunks", [((0, 0),), ((0, 0), (2, 0, 2)), ((0, 1), (0, 4, 0))])
def test_empty_chunks(chunks):
    x = np.ones(tuple(map(sum, chunks)), np.float32)
    for op in (ops.exp, ops.sum, ops.softmax, ops.sort, ops.mx_quant, ops.swiglu, ops.var_mean):
        if x.size or op not in (ops.var_mean,):
            assert_same(op(da.from_array(x, chunks)), op(x))


def test_codes_keep_their_format():
    codes = ops.cast(da.ones(4, chunks=2), "hifloat8")
    assert ops.cast(codes, "int8").compute().tolist() == [1] * 4
    assert ops.cast(codes.compute(), "int8").tolist() == [1] * 4
    joined = da.concatenate([codes, codes])
    assert ops.cast(joined, "int8", src_dtype="hifloat8").compute().tolist() == [1] * 8
    with pytest.raises(opgen.OpError, match="give src_dtype"):
        ops.cast(joined, "int8").compute()


def test_the_serializer_is_left_alone_where_it_works():
    pytest.importorskip("distributed")
    script = """
import dask.array, numpy
from distributed.protocol.serialize import dask_serialize
from opgen import ops
before = dask_serialize.dispatch(numpy.ndarray)
ops.exp(dask.array.ones(2)).compute()
assert dask_serialize.dispatch(numpy.ndarray) is before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_kernel_may_look_across_rows(tmp_path):
    (tmp_path / "row_number.yaml").write_text(ROW_NUMBER)
    op, x = opgen.load(tmp_path / "row_number.yaml"), da.from_array(X, CHUNKS)
    assert_same(op(x), np.indices(X.shape, np.float32)[0])
    with dask.config.set({"array.chunk-size": "600B"}):
        assert_same(ops.sort(x).values, np.sort(X))
        with pytest.raises(opgen.OpError, match="rows: independent"):
            op(x)


def test_rows_are_joined_within_the_limit():
    x = da.from_array(X, (7, 10))
    assert ops.quant_max(x, 1.0).y.chunks == x.chunks
    with dask.config.set({"array.chunk-size": "600B"}):
        y = ops.softmax(x)
    assert y.chunksize == (2, 70)
    assert_same(y, ops.softmax(X))


def test_nothing_runs_until_it_is_asked_for():
    def fail(block):
        raise ZeroDivisionError

    x = da.from_array(X, CHUNKS).map_blocks(fail, meta=X[:0, :0])
    amax = ops.quant_max(x, 1.0).amax
    with pytest.raises(ZeroDivisionError):
        amax.compute()


def test_keys_follow_the_call():
    x = da.from_array(X, CHUNKS)
    assert ops.minimum(x, 1).name == ops.minimum(x, 1).name
    others = [ops.minimum(x, v) for v in (0.0, -0.0, 1, X, -X)]
    others += [ops.minimum(x, 1, arch="ascend910"), ops.multiply(x, 1)]
    assert len({own.name for own in others}) == len(others)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ops.unique2(x), "cannot run on Dask arrays"),
        (lambda x: ops.var_mean(x), "needs the whole array"),
        (lambda x: ops.minimum(x, 1, out=X.copy()), "out cannot be used"),
        (lambda x: ops.minimum(X, 1, out=x), "out is a"),
        (lambda x: ops.minimum(x[x > 0], 1), "unknown sizes"),
        (lambda x: ops.minimum(x, x.T), "do not broadcast"),
        (lambda x: ops.minimum(x.astype(complex), 1), "complex128"),
        (lambda x: ops.minimum(da.ma.masked_less(x, 0), 1).compute(), "masked"),
        (lambda x: opgen.plan(ops.minimum, x, 1), "is a Dask array"),
    ],
)
def test_refused(call, message):
    with pytest.raises(opgen.OpError, match=message):
        call(da.from_array(X, CHUNKS))


def test_two_worker_processes(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("OPGEN_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "own.yaml").write_text(OWN)
    own = opgen.load(tmp_path / "own.yaml")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        x, wide = da.from_array(X, CHUNKS), X.astype("f8")
        results = client.compute(ops.quant_max(x.astype(ml_dtypes.bfloat16), 2.0)[:])
        y, amax = (future.result(timeout=60) for future in results)
        assert y.tobytes() == (X * 2).astype(ml_dtypes.float8_e5m2).tobytes()
        assert (y.dtype, amax.tolist()) == (ml_dtypes.float8_e5m2, [np.abs(X).max()])

        codes = client.compute(ops.cast(da.ones(2), "hifloat8")).result(timeout=60)
        assert ops.cast(codes, "int8").tolist() == [1, 1]

        # Only this arch lets the array's dtype win over that of a 0-d one.
        with opgen.use_arch("ascend950"):
            lazy = ops.minimum(x.astype("f2"), np.float32(1))
        assert_same(lazy, np.minimum(X, 1).astype("f2"))

        # A chunk alone would take the special case, and have another count().
        spread = np.ptp(wide) * 3 + wide.sum() + 1000 + wide.size
        bits = np.bitwise_or.reduce(np.abs(wide).astype("i8"), None)
        assert_same(own(x.astype("f8"), 3.0), (wide * wide.size, spread, bits))
        # index() counts through the whole array too.
        assert_same(own(x[0].astype("f8"), 3.0), own(wide[0], 3.0))


def test_an_indexed_op_is_parted_along_its_leading_axes():
    ids = np.arange(30).reshape(5, 6) % 7
    found = ops.embedding(da.from_array(X, CHUNKS), da.from_array(ids, (2, 4)))
    assert found.chunks == ((2, 2, 1), (4, 2), (70,))
    np.testing.assert_array_equal(found.compute(), X[ids], strict=True)
    with pytest.raises(IndexError, match="subscript 7 "):
        ops.embedding(X, da.from_array(ids + 1, 2)).compute()


def test_an_indexed_op_without_leading_axes_gets_one_chunk():
    found = ops.scatter_add(da.from_array(X, CHUNKS), np.zeros(7, np.int64), 1)
    np.testing.assert_array_equal(found.compute(), X.sum(0, keepdims=True), strict=True)
