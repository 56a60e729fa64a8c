import os
import pickle
import pydoc
import re
import subprocess
import sys
import typing
from pathlib import Path

import numpy as np
import pytest

import opgen
from opgen import ops
from opgen.cli import main


def python(*words, **options):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)
    return done.stdout + done.stderr


def test_no_other_library_is_imported():
    code = (
        "import sys; from opgen import *; ops.minimum([1], 2);"
        "print({'torch', 'dask', 'jax', 'distributed'} & set(sys.modules))"
    )
    assert python("-c", code) == "set()\n"


def test_without_the_extras():
    code = (
        "import sys; sys.modules.update(torch=None, threadpoolctl=None, dask=None)\n"
        "import opgen; print(opgen.ops.minimum([3], 2)); opgen.torch"
    )
    output = python("-c", code)
    assert output.startswith("[2]\n")
    assert "pip install torch" in output


def test_threadpoolctl():
    threadpoolctl = pytest.importorskip("threadpoolctl")
    before = opgen.get_num_threads()
    (info,) = [own for own in threadpoolctl.threadpool_info() if own["user_api"] == "opgen"]
    assert (info["num_threads"], info["version"]) == (before, opgen.__version__)
    for limits in (1, {"opgen": 3}):
        with threadpoolctl.threadpool_limits(limits):
            assert opgen.get_num_threads() == (1 if limits == 1 else 3)
        assert opgen.get_num_threads() == before


def test_pickling():
    for name in ops.__all__:
        assert pickle.loads(pickle.dumps(getattr(ops, name))) is getattr(ops, name)
    result = ops.quant_max(np.float32([-2]), 1.0)
    assert pickle.loads(pickle.dumps(result)).amax.tolist() == [2]


def test_help():
    text = pydoc.render_doc(ops.minimum, renderer=pydoc.plaintext)
    assert re.search(r"minimum\(\s*x: ArrayLike,\s+other: ArrayLike,\s+\*,\s+out: Out", text)
    assert "Examples:" in text
    assert typing.get_type_hints(ops.minimum)["arch"] == str | None


TYPED = """\
import numpy as np
from typing import assert_type
from opgen import ops
from opgen.runtime.hints import Array

class Tensor:
    def data_ptr(self) -> int: return 0
    def __dlpack__(self) -> object: return 0

x = np.ones(2)
assert_type(ops.minimum(x, 1, out=x), Array)
assert_type(ops.quant_max(x, 1.0, "rint", np.uint8).amax, Array)
assert_type(ops.quant_max(Tensor(), 1.0, out=(Tensor(), None)).y, Tensor)
ops.minimum(x)  # refused
ops.quant_max(x, 1.0, "nearest")  # refused
ops.quant_max(x, 1.0).other  # refused
ops.unique2(x, out=x)  # refused
ops.no_such_op(x)  # refused
"""


def test_mypy_sees_signatures(tmp_path):
    pytest.importorskip("mypy")
    # As a wheel has them, with ops/ inside the package.
    package, source = tmp_path / "site" / "opgen", Path(opgen.__file__).parent
    assert (source / "py.typed").exists()
    package.mkdir(parents=True)
    for path in {*source.iterdir()} - {source / "ops"}:
        (package / path.name).symlink_to(path)
    (package / "ops").symlink_to(Path(ops.__file__).parent)
    (tmp_path / "use.py").write_text(TYPED)
    skipped = "torch.*,dask.*,opgen.torch,opgen.build.*,opgen.runtime.op,opgen.runtime.two_phase"
    (tmp_path / "mypy.ini").write_text(f"[mypy]\n[mypy-{skipped}]\nfollow_imports = skip\n")
    environment = os.environ | {"MYPYPATH": str(package.parent)}
    words = "-m", "mypy", "--strict", "--follow-imports=silent", "use.py"
    output = python(*words, cwd=tmp_path, env=environment)
    refused = [n for n, line in enumerate(TYPED.splitlines(), 1) if "# refused" in line]
    assert {int(n) for n in re.findall(r"use.py:(\d+): error", output)} == {*refused}, output


IN_A_PROJECT = """
import importlib.util, pickle
import opgen
from myops import ops

with opgen.use_arch("chip1"):
    print(ops.scale_shift(1.0, 2.0), pickle.loads(pickle.dumps(ops.scale_shift)) is ops.scale_shift)
if importlib.util.find_spec("torch"):
    import torch

    opgen.torch.register(ops)
    assert torch.ops.myops.scale_shift(torch.ones(1), torch.ones(1) * 2).item() == 4
"""


def test_a_users_package(tmp_path, monkeypatch):
    root, isa = tmp_path / "myops", opgen.available_isas()[0]
    monkeypatch.setenv("OPGEN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("OPGEN_BUILD_ISAS", isa)
    assert main(["init", str(root)]) == 0
    with (root / "pyproject.toml").open("a") as file:
        file.write('\n[tool.opgen.archs.mychip]\naliases = ["chip1"]\n')
    monkeypatch.chdir(root)
    monkeypatch.setenv("PYTHONPATH", str(Path(opgen.__file__).parent.parent))
    assert main(["build"]) == 0
    assert python("-c", IN_A_PROJECT) == "4.0 True\n"
