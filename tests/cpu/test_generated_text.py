"""Generated code passes the linters, whatever the names in its spec, and reads like that spec."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from opgen import compiler

ROOT = Path(__file__).parents[2]
SPECS = {
    path.stem: path.read_text("utf-8")
    for path in (*ROOT.glob("tests/frontend/pass/*.yaml"), *ROOT.glob("tests/cpu/*.yaml"))
}
SHADOWING = """\
inputs: {min: float32, max: float32}
attrs: {sorted: bool, dtype: D, int: int = 0, l: "enum(str, tuple) = str", str: axes = -1}
outputs: {y: D, tuple: D}
dtypes: {D: [float32]}
body: y, tuple = min(min, max), max(min, max)
"""
OPS = ("abs", "round", "sum", "any", "pow", "str", "tuple", "Literal", "NamedTuple", "annotations")


@pytest.fixture(scope="module")
def generated(compiled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    specs = SPECS | dict.fromkeys(OPS, SHADOWING)
    called = ("minimum", "logical_and", "subtract")
    least = {name: (ROOT / "specs" / f"{name}.yaml").read_text("utf-8") for name in called}
    files = compiler.compile_index([*specs], "ops")
    for name, text in specs.items():
        files |= compiled(text, name, **least).files
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def assert_passes(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("command", [["check"], ["format", "--check"]], ids=lambda words: words[0])
def test_ruff(generated, command):
    options = ["--no-cache", "--config", "pyproject.toml"]
    assert_passes(sys.executable, "-m", "ruff", *command, *options, generated / "ops")


def test_mypy(generated):
    options = ["--strict", "--follow-imports=silent"]
    assert_passes(sys.executable, "-m", "mypy", *options, generated / "ops")


def test_cython_lint(generated):
    program = Path(sysconfig.get_path("scripts"), "cython-lint")
    assert_passes(program, "--max-line-length=1000", *generated.glob("kernels/*.pyx"))


def test_a_kernel_keeps_the_names_of_its_spec(compiled):
    text = """\
inputs: {x: T, gain: 'float32[1]', bias: T = None}
attrs: {eps: float = 0}
outputs: {y: T}
dtypes: {T: [float16, float64]}
body: |
  share = 1 / count()
  top = reduce_max(x)
  floor_level = top * share + eps
  lifted = x * gain
  y = lifted / floor_level + (0 if bias is None else bias)
"""
    kernel = compiled(text).files["kernels/op.pyx"]
    for word in ("call_share", "v_top", "row_floor_level", "v_lifted", "call_gain", "call_eps"):
        assert word in kernel
    assert "cdef void run2_float16(" in kernel
    assert "cdef void run2_float64_no_bias(" in kernel


@pytest.mark.parametrize("path", sorted(ROOT.glob("generated/kernels/*.pyx")), ids=lambda p: p.stem)
def test_a_kernel_has_each_function_once_and_names_every_value(path):
    text = path.read_text("utf-8")
    bodies = re.findall(r"^cdef \w+ \w+(\(.*\n(?:    .*\n)+)", text, re.MULTILINE)
    assert bodies and len(set(bodies)) == len(bodies)
    assert not re.findall(r"\b(?:t\d+|c\d+|row\d+|row\[\d+\])(?!\w)", re.sub("#.*", "", text))
