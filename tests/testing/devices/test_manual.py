"""The examples of docs/devices.md work."""

import re
import sys
import types
from pathlib import Path

import pytest

from opgen.conformance import conform

PAGE = Path(__file__).parents[3] / "docs" / "devices.md"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def kernel(monkeypatch):
    pytest.importorskip("torch")
    module = types.ModuleType("kernels")
    exec(blocks("python")[0], vars(module))
    monkeypatch.setitem(sys.modules, "kernels", module)
    return module.rms_norm


def test_the_call_from_python(kernel):
    names = {}
    exec(blocks("python")[1], names)
    assert names["report"].passed > 10


def test_the_profile(kernel, tmp_path):
    def demanding(x, weight, eps):
        assert x.shape[-1] % 128 == 0
        assert weight is not None
        return kernel(x, weight, eps)

    (path := tmp_path / "npu.yaml").write_text(blocks("yaml")[0])
    settings = {"dtype": "float16", "tensors": "cpu", "max_size": 20_000, "isolate": False}
    report = conform("rms_norm", demanding, profile=path, **settings)
    assert report.ok, report


def test_the_table(kernel, tmp_path):
    (path := tmp_path / "cases.csv").write_text(blocks("csv")[0])
    settings = {"tensors": "cpu", "profile": "accelerator", "isolate": False}
    report = conform("rms_norm", kernel, shapes_from=path, **settings)
    assert {row.name: row.passed for row in report.rows} == {"float16": 1, "bfloat16": 1}
