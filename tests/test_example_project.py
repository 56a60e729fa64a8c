"""examples/fused_op builds, and passes its own suites, as its README says."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "fused_op"
OPS = {"add_norm_quant", "bias_geglu", "cumulative_share"}


def run(folder, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_example_builds_and_passes(tmp_path):
    project = tmp_path / "fused_op"
    shutil.copytree(EXAMPLE, project, ignore=shutil.ignore_patterns("generated", ".opgen"))
    run(project, "-m", "opgen", "build")

    report = run(project, "-m", "pytest", "-v", "-k", "example or (bfloat16 and random)")
    for family in ("example", "random"):
        assert set(re.findall(rf"test_(\w+)\.py::.*{family}.* PASSED", report)) == OPS

    usage = re.search(r"```python\n(.*?)```", (project / "README.md").read_text(), re.S)[1]
    *setup, call = usage.splitlines()
    expression, _, promised = call.partition("  # ")
    run(project, "-c", "\n".join([*setup, f"assert {expression}.tolist() == {promised}"]))
