"""Tensors in, and reports out that a person can read."""

import os
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest

from opgen.conformance import ConformanceError, conform
from opgen.project import PACKAGE_FOLDER

pytestmark = pytest.mark.usefixtures("specs_read_once")
HOSTILE = "</pre><script>alert(1)</script><img src=//a.example/b>"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_the_page_stands_alone_and_keeps_text_as_text(command, tmp_path):
    source = f"def exp(x):\n    assert x.size != 7, {HOSTILE!r}\n    return x\n"
    (tmp_path / "<b>.py").write_text(source)
    words = ["conform", "exp", "--impl", tmp_path / "<b>.py", "--case", "cpu-float16-lengths"]
    words += ["--max-size", "7", "--html", tmp_path / "page.html"]
    for _ in range(2):
        command(*words, status=1)
    page = Page((tmp_path / "page.html").read_text())
    assert HOSTILE in page.text
    assert "<b>.py" in page.text
    assert not {"script", "link", "a"} & {tag for tag, _ in page.tags}
    assert [a["src"][:22] for tag, a in page.tags if tag == "img"] == ["data:image/png;base64,"]
    (tmp_path / "page.html").write_text("<!DOCTYPE html><p>mine")
    assert "is not a report" in command(*words, status=2).err


def test_a_failing_run_fits_two_screens():
    report = conform("exp", np.exp2, max_size=3000, isolate=False)
    assert report.failed > 100
    assert len(str(report).splitlines()) < 80


def test_a_failing_pytest_run_fits_two_screens(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import numpy\nfrom opgen.conformance import conformance_tests\n"
        "import opgen.testing.conformance.runs as runs\nruns._SECONDS_SHRINKING = 0\n"
        "test_it = conformance_tests('exp', numpy.exp2, max_size=100, isolate=False)\n"
        "def test_own():\n    assert 'mine' == 'shown'\n"
    )
    environment = os.environ | {"PYTHONPATH": str(PACKAGE_FOLDER.parent)}
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    words = [sys.executable, "-m", "pytest", "--junitxml=all.xml"]
    done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
    failed = (tmp_path / "all.xml").read_text().count("<failure")
    assert failed > 20
    assert f" {failed} failed" in done.stdout
    assert "'mine' == 'shown'" in done.stdout
    assert len(done.stdout.splitlines()) < 100


@pytest.fixture(params=["shared", "copied"])
def torch(request, monkeypatch):
    """With "copied", moving a tensor to the CPU copies it, as moving it to a device would."""
    torch = pytest.importorskip("torch")
    if request.param == "copied":
        move = torch.Tensor.to
        monkeypatch.setattr(torch.Tensor, "to", lambda own, *given: move(own, *given).clone())
    return torch


def test_an_implementation_may_take_tensors(torch):
    def run(op, function, case, **settings):
        return conform(op, function, tensors="cpu", case=case, isolate=False, **settings)

    def scribbles(x):
        x.as_strided((1,), (1,), x.storage_offset() + x.numel()).zero_()
        return x.abs()

    assert run("abs", torch.abs, "cpu-bfloat16-layouts").ok
    assert run("abs", torch.abs, "cpu-float32-out/1", out=True, profile="accelerator").failed == 0
    assert "input changed" in str(run("abs", scribbles, "cpu-float32-lengths/3"))
    assert "not a tensor" in str(run("abs", lambda x: x.abs().numpy(), "cpu-float32-lengths/3"))
    group = "cpu-float32-float16-rint-x=9-scales"
    narrow = run("narrow", lambda x, dtype, mode: x.to(dtype), group, shape="x=9")
    assert narrow.ok


def test_tensors_are_updated_in_place(torch):
    def adamw(param, grad, m, v, step, lr, beta1, beta2, eps, weight_decay):
        m.lerp_(grad, 1 - beta1)
        v.mul_(beta2).addcmul_(grad, grad, value=1 - beta2)
        spread = (v / (1 - beta2**step)).sqrt() + eps
        param.mul_(1 - lr * weight_decay).addcdiv_(m, spread, value=-lr / (1 - beta1**step))
        return param, m, v

    def on_copies(param, *others):
        return adamw(param.clone(), *others)

    settings = {"tensors": "cpu", "profile": "accelerator", "shape": "param=9x9", "isolate": False}
    assert conform("adamw_step", adamw, dtype="float32", **settings).ok
    assert "not in place" in str(conform("adamw_step", on_copies, dtype="float32", **settings))


def test_a_device_that_is_not_there():
    pytest.importorskip("torch")
    with pytest.raises(ConformanceError, match="cannot use the device 'gpu9'"):
        conform("abs", abs, tensors="gpu9", isolate=False)


def test_a_kernel_that_updates_may_return_only_its_outputs(tmp_path):
    (path := tmp_path / "swap_in.yaml").write_text(
        "inputs: {state: float32, x: float32}\nupdates: [state]\noutputs: {old: float32}\n"
        "body: |\n  old = state\n  state = x\n"
        "test:\n  reference: old, state = state, np.broadcast_to(x, state.shape)\n"
        "  domain: {state: [1, 9], x: [1, 9]}\n"
        "  examples: ['swap_in(float32([1]), float32([2])).old == float32([1])']\n"
    )

    def kernel(state, x):
        old = state.copy()
        state[...] = x
        return old

    assert "not in place" not in str(report := conform(path, kernel, isolate=False, max_size=99))
    assert report.ok, report
