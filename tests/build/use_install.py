"""What any install of opgen must do. Run it from a folder outside the checkout."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np

import opgen
from opgen import ops

assert not {"Cython", "jinja2", "rich", "yaml", "pytest"} & set(sys.modules)
assert ops.minimum(np.float32([1, 5]), np.float32([3, 2])).tolist() == [1, 2]
assert all(hasattr(opgen, name) for name in opgen.__all__)

for name in ("ops", "generated", "tests", "specs", "benchmarks", "tools", "noxfile"):
    assert find_spec(name) is None, f"{name} can be imported at top level"

subprocess.run([sys.executable, "-m", "opgen", "show", "minimum"], check=True, capture_output=True)
print(f"{len(ops.__all__)} ops work from {opgen.__file__}")
