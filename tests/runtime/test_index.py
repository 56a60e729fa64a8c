"""A package's ops are imported as they are used."""

import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from opgen import ops

assert "opgen.ops._topk" not in sys.modules and "topk" in dir(ops) and not hasattr(ops, "top")
print(ops.topk_backward(np.float32([5]), np.float32([1, 3, 2]), 1))
"""


def test_a_backward_op_finds_the_op_whose_results_it_needs():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[0. 5. 0.]\n", "")
