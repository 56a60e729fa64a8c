"""The part of `nox -s same_bits` that needs no other build."""

import re
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import ops
from opgen.runtime import _core
from opgen.runtime.op import op_of
from tools.platforms import calls
from tools.platforms.recording import record

ROOT = Path(__file__).parents[2]
# A build in place has one ISA. These are compiled for the others too: one op of each kind.
ON_EVERY_ISA = ("minimum", "gelu", "softmax", "sum", "argmax", "cumsum", "sort", "rms_norm")


@pytest.mark.parametrize("op", ops.__all__)
def test_threads_and_isas_change_no_bit(op):
    own = list(record(op, {"large": 1}))[:3]
    compiled = op_of(getattr(ops, op)).built.compiled_isas()
    isas = [isa for isa in opgen.available_isas() if isa in compiled or op in ON_EVERY_ISA]
    found = calls.replay(own, isas)
    assert own and len(found) == len(calls.THREADS) * len(isas)
    assert not list(calls.differences(found, next(iter(found.values()))))


@pytest.mark.parametrize("dtype", [np.float64, np.float16, ml_dtypes.bfloat16])
def test_a_checksum_ignores_only_which_nan_it_is(dtype):
    def checksum(*values):
        return calls.checksum([np.array(values, dtype)])

    assert checksum(1, np.nan) == checksum(1, -np.nan)
    others = [(1, np.nan), (np.nan, 1), (1, 0.0), (1, -0.0), (1, np.inf), (1,), ((1, 0.0),)]
    assert len({checksum(*values) for values in others}) == len(others)


def test_a_difference_is_named():
    found = {"here": {"first": 1, "second": 2}}
    assert list(calls.differences(found, {"first": 1, "second": 3})) == ["second (here)"]


def symbols(option, *files):
    listed = subprocess.run(
        ["nm", "-D", option, *files], capture_output=True, text=True, check=True
    )
    return set(re.findall(r" [A-Za-z] (\w+)", listed.stdout))


def test_only_the_documented_functions_come_from_the_maths_library():
    libm = re.search(r"/\S+/libm[.-][\w.]+", Path("/proc/self/maps").read_text())[0]
    kernels = list(Path(ops.__file__).parent.glob("_compiled/*.so"))
    imported = symbols("--undefined-only", _core.__file__, *kernels)
    used = imported & symbols("--defined-only", libm)
    text = (ROOT / "docs" / "numerics.md").read_text()
    documented = re.findall(r"`(\w+)`", re.search(r"C\s+maths\s+library.*?\n\n", text, re.S)[0])
    assert len(kernels) >= len(ops.__all__) and used
    assert used <= {name + suffix for name in documented for suffix in ("", "f")}
