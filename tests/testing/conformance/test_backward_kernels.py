"""`opgen conform NAME_backward`, on kernels that are written here."""

import numpy as np
import pytest

from opgen.conformance import conform
from opgen.errors import ConformanceError

pytestmark = pytest.mark.usefixtures("specs_read_once")


def rms_norm_backward(fault=""):
    def kernel(grad_y, x, weight, eps):
        dtype, grad_y, x = x.dtype, grad_y.astype(np.float32), x.astype(np.float32)
        if x.shape != grad_y.shape or not x.ndim or (weight is not None and weight.ndim != 1):
            raise NotImplementedError
        scale = 1 / np.sqrt(np.mean(x * x, -1, keepdims=True) + np.float32(eps * (fault != "eps")))
        normed, pulled = x * scale, grad_y if weight is None else grad_y * weight.astype(np.float32)
        mean = np.mean(pulled * normed, -1, keepdims=True) * (fault != "mean")
        grad_x = ((pulled - normed * mean) * scale).astype(dtype)
        if weight is None:
            return grad_x, None
        terms = (grad_y * normed).reshape(-1, weight.size)[: 32 if fault == "rows" else None]
        return grad_x, terms.astype(dtype if fault == "sum" else np.float32).sum(0).astype(dtype)

    return kernel


@pytest.mark.parametrize("fault", ["", "eps", "mean", "rows", "sum"])
def test_a_device_passes_unless_it_has_a_fault(fault):
    report = conform(
        "rms_norm_backward",
        rms_norm_backward(fault),
        dtype="bfloat16",
        profile="accelerator",
        shape=["x=600x8", "weight=8"],
        isolate=False,
    )
    assert (report.ok, bool(report.failed)) == (not fault, bool(fault)), report


def sigmoid_from_its_result(grad_y, x):
    y = (1 / (1 + np.exp(-x.astype(np.float64)))).astype(x.dtype)
    return grad_y * y * (1 - y)


def tanh_from_its_result(grad_y, x):
    return grad_y * (1 - np.tanh(x) ** 2)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("op", "kernel"), [("sigmoid", sigmoid_from_its_result), ("tanh", tanh_from_its_result)]
)
def test_a_slope_from_the_rounded_result_will_do_only_on_a_device(op, kernel):
    settings = {"dtype": "float32", "max_size": 2000, "isolate": False}
    assert conform(f"{op}_backward", kernel, profile="accelerator", **settings).ok
    assert conform(f"{op}_backward", kernel, case="cpu-float32-random/1", **settings).failed


def test_the_slope_at_a_kink_counts():
    settings = {"dtype": "float32", "case": "cpu-float32-branches", "isolate": False}
    assert conform("relu_backward", lambda grad_y, x: grad_y * (x > 0), **settings).ok
    assert conform("relu_backward", lambda grad_y, x: grad_y * (x >= 0), **settings).failed


def test_exported_cases_are_judged(command, tmp_path):
    cases = tmp_path / "cases"
    command("cases", "layer_norm_backward", "--case", "cpu-float32-branches", "--out", cases)
    words = "conform", "layer_norm_backward", "--cases", cases, "--outputs", cases / "expected"
    assert "PASSED" in command(*words).out
    result = min((cases / "expected").glob("*.grad_weight.bin"))
    (np.fromfile(result, np.float32) * 1.01).tofile(result)
    assert "grad_weight" in command(*words, status=1).out


def test_an_op_without_one_says_what_to_add():
    with pytest.raises(ConformanceError, match=r"floor has no backward op; add `grad: "):
        conform("floor_backward", "torch")
