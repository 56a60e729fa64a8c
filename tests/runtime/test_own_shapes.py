"""A kernel with `broadcast: false`, and with an `order` of its own."""

import inspect
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import opgen

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4) - 9
MATRIX = np.arange(20, dtype=np.float32).reshape(5, 4) % 7


@pytest.fixture(scope="module")
def project(private_cache):
    return opgen.load(Path(__file__).parent / "project.yaml")


def test_each_input_comes_in_its_own_shape_whatever_its_layout(project):
    for matrix in (MATRIX, np.asfortranarray(MATRIX), MATRIX.astype(">f4")):
        for x in (X, X[:, :2], X[:, ::-1], X[0, 0], X[:0]):
            found = project(x, 2, matrix, MATRIX[:, 0], np.ones((7, 1, 2), np.float32))
            np.testing.assert_array_equal(
                found, 2 * (x @ MATRIX.T + MATRIX[:, 0] + 14), strict=True
            )


def test_sizes_change_from_call_to_call(project):
    for m, n in [(5, 4), (3, 2), (2, 3), (4, 4), (4, 0)]:
        x, matrix = X[..., :n].copy(), MATRIX[:m, :n].copy()
        np.testing.assert_array_equal(project(x, 1, matrix), x @ matrix.T, strict=True)
    with pytest.raises(ValueError, match=r"matrix has shape \(5, 3\).*\[m, n=4\]"):
        project(X, 1, MATRIX[:, :3])


def test_narrow_floats_are_loaded_and_rounded_once(project):
    one = np.ones(1, ml_dtypes.bfloat16)
    assert project(one, 1 + 2**-8 + 2**-40, one[None]) == 1 + 2**-7
    assert project(one, 1 + 2**-8, one[None]) == 1


def test_the_order_holds_in_calls_and_plans(project):
    assert list(inspect.signature(project).parameters)[:3] == ["x", "gain", "matrix"]
    plan = opgen.plan(project, X, 3, MATRIX, out=np.empty((2, 3, 5)))
    np.testing.assert_array_equal(plan.run(), 3 * X @ MATRIX.T)


def test_the_order_holds_in_torch(project):
    torch = pytest.importorskip("torch")
    opgen.torch.register(project, "own_shapes")
    arguments = torch.from_numpy(X), 3.0, torch.from_numpy(MATRIX)
    np.testing.assert_array_equal(torch.ops.own_shapes.project(*arguments), 3 * X @ MATRIX.T)


def test_dask_parts_only_the_leading_axes(project):
    da = pytest.importorskip("dask.array")
    found = project(da.from_array(X, (1, 2, 3)), 1, da.from_array(MATRIX, 2), MATRIX[:, 0])
    assert found.chunks == ((1, 1), (2, 1), (5,))
    np.testing.assert_array_equal(found.compute(), X @ MATRIX.T + MATRIX[:, 0], strict=True)
    alone = project(da.from_array(X[0, 0], 2), 1, MATRIX)
    np.testing.assert_array_equal(alone.compute(), MATRIX @ X[0, 0], strict=True)


@pytest.mark.parametrize(
    "line", ["cdef int n = count", "cdef int64 i, n", "n = count", "for n in range(2): pass"]
)
def test_a_kernel_keeps_a_size_name_that_it_declares_itself(compiled, line):
    head = 'inputs: {x: "int8[m, n]"}\noutputs: {y: int8}\nkernel: |\n'
    text = compiled(f"{head}  {line}\n  y[0] = x[m] + n\n").files["kernels/op.pyx"]
    assert "int64 m = job" in text
    assert "int64 n = job" not in text


def test_a_spec_keeps_its_own_load_float(compiled):
    spec = "inputs: {x: float32}\noutputs: {y: float32}\nkernel: y[0] = load_float(x)\n"
    own = "cython: |\n  cdef float load_float(const float* p) noexcept nogil:\n    return p[0]"
    assert "cimport load_float" in compiled(spec).files["kernels/op.pyx"]
    assert "cimport load_float" not in compiled(spec + own).files["kernels/op.pyx"]
