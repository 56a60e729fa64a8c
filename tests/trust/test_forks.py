"""A fork that comes while another thread uses some part of opgen for the first time."""

import subprocess
import sys

import pytest

# The thread is held up in a few of its imports, and the main thread forks just then.
SCRIPT = """
import os, signal, sys, threading, time
import opgen
{setup}

def use():
    {use}

class Slow:
    seen = 0

    def find_spec(self, *_):
        if threading.current_thread() is thread:
            self.seen += 1
            if self.seen in (1, 3, 40):
                inside.set()
                time.sleep(0.02)

inside, thread = threading.Event(), threading.Thread(target=use)
sys.meta_path.insert(0, Slow())
thread.start()
children = []
while thread.is_alive():
    if inside.wait(0.01):
        inside.clear()
        if not (child := os.fork()):
            signal.alarm(60)
            use()
            other = threading.Thread(target=__import__, args=["colorsys"])
            other.start(), other.join()
            os._exit(0)
        children.append(child)
assert children and not any(os.waitpid(child, 0)[1] for child in children)
"""

USES = {
    "import": ("", "from opgen import ops"),
    "call": ("from opgen import ops", "assert ops.add([1, 2], 3).tolist() == [4, 5]"),
    "another op": ("opgen.ops.abs([1])", "assert opgen.ops.sum([1, 2]) == 3"),
    "plan": ("opgen.ops.abs([1])", "assert opgen.plan(opgen.ops.abs, [-1]).run() == 1"),
    "tensor": ("import torch; opgen.ops.abs([1])", "assert opgen.ops.abs(torch.tensor(-1)) == 1"),
    "dask": ("import dask.array as da; opgen.ops.abs([1])", "opgen.ops.abs(da.ones(2))"),
    "load": ("", "assert opgen.load('specs/logical_and.yaml')([True], [True])"),
}


@pytest.mark.parametrize("name", USES)
def test_the_child_can_do_the_same(name, pytestconfig):
    if library := {"tensor": "torch", "dask": "dask"}.get(name):
        pytest.importorskip(library)
    setup, use = USES[name]
    command = [sys.executable, "-Wignore", "-c", SCRIPT.format(setup=setup, use=use)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert (done.returncode, done.stderr) == (0, "")
