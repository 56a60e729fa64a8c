"""A sample of `nox -s mutation`, which shows that the generated suites can fail."""

import subprocess
import sys
from pathlib import Path


def mutate(*arguments):
    command = [sys.executable, "-m", "tools.mutation", "--jobs", "1", *arguments]
    root = Path(__file__).resolve().parents[1]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=300)


def test_faulty_mutants_are_caught_and_an_equivalent_one_is_not():
    done = mutate("minimum", "sqrt", "--each", "2")
    assert done.returncode == 0, done.stdout + done.stderr
    for line in (
        "caught     minimum: min(x, other) -> max(x, other)",
        "caught     minimum: dropped NaN",
        "caught     sqrt: flushed subnormal",
        "equivalent minimum: drop when T == bool",
    ):
        assert line in done.stdout


def test_wrong_derivatives_are_caught():
    done = mutate("--backward", "tanh", "--each", "2")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "caught     tanh_backward: rule of tanh: g * (1 - y * y)" in done.stdout
