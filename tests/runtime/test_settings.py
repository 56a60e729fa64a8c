import asyncio
import math
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import opgen
from opgen import ops
from opgen.runtime.cpus import cgroup_quota


def python(code, **variables):
    ours = ("OPGEN_ARCH", "OPGEN_ISA", "OPGEN_NUM_THREADS", "OMP_NUM_THREADS")
    environment = {k: v for k, v in os.environ.items() if k not in ours} | variables
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=120
    )


def follows_ascend950():
    return ops.minimum(np.int8([100]), np.int32(200)).dtype == np.int8


def test_an_arch_holds_in_its_own_thread_and_task_only():
    seen = []

    async def task(arch):
        with opgen.use_arch(arch):
            await asyncio.sleep(0)
            return follows_ascend950()

    async def both():
        return await asyncio.gather(task("DAV_3510"), task("cpu"))

    with opgen.use_arch("ascend950"):
        thread = threading.Thread(target=lambda: seen.append(follows_ascend950()))
        thread.start()
        thread.join()
        seen.append(follows_ascend950())
    assert [*seen, follows_ascend950(), *asyncio.run(both())] == [False, True, False, True, False]


def test_an_unknown_arch_is_refused():
    with pytest.raises(ValueError, match="ascend950"):
        opgen.use_arch("ascend951")
    with pytest.raises(opgen.OpError, match="ascend951"):
        ops.minimum(1, 2, arch="ascend951")


@pytest.mark.parametrize(
    ("variables", "threads"),
    [({"OPGEN_NUM_THREADS": "3", "OMP_NUM_THREADS": "5"}, 3), ({"OMP_NUM_THREADS": "5,2"}, 5)],
)
def test_threads_come_from_the_environment(variables, threads):
    assert (
        python("import opgen; print(opgen.get_num_threads())", **variables).stdout == f"{threads}\n"
    )


def test_an_affinity_mask_limits_the_threads():
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert python(f"{pin}; import opgen; print(opgen.get_num_threads())").stdout == "1\n"


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("3:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": "300", "cpu/cpu.cfs_period_us": "100"}, 3),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, math.inf),
    ],
)
def test_a_cgroup_quota_is_read(tmp_path, membership, files, quota):
    for name, text in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroup_quota(str(tmp_path / "membership"), str(tmp_path)) == quota


@pytest.mark.parametrize("threads", [0, -1, 5000])
def test_a_bad_thread_count_is_refused(threads):
    with pytest.raises(ValueError, match="1 to 1024"):
        opgen.set_num_threads(threads)


def test_the_environment_chooses_the_isa_and_the_arch():
    plainest = opgen.available_isas()[0]
    code = "import opgen; print(opgen.plan(opgen.ops.minimum, [1], [2]))"
    shown = python(code, OPGEN_ISA=plainest, OPGEN_ARCH="Ascend910_93").stdout
    assert plainest in shown and "on ascend910b" in shown


@pytest.mark.parametrize("variable", ["OPGEN_ISA", "OPGEN_NUM_THREADS", "OPGEN_POOL_MIB"])
def test_an_unusable_setting_is_an_error(variable):
    done = python("from opgen import ops", **{variable: "sse9"})
    assert done.returncode and f"{variable} is 'sse9'" in done.stderr


def test_calling_ops_imports_no_compiler():
    code = "import sys; from opgen import ops; ops.minimum(1, 2); print(*sys.modules)"
    loaded = set(python(code).stdout.split())
    assert "opgen.ops" in loaded
    assert not loaded & {
        "jinja2",
        "yaml",
        "Cython",
        "rich",
        "opgen.frontend",
        "opgen.spec",
        "torch",
    }
