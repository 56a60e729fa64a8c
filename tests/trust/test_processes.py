import subprocess
import sys
from pathlib import Path

import pytest

from opgen.runtime import cpus

QUICK = [
    "fork_after_threads",
    "fork_during_a_call",
    "multiprocessing_by_fork_and_spawn",
    "eight_threads_from_the_first_call",
    "thread_count_changes_during_calls",
    "exit_during_a_call",
    "interrupt",
    "idle_workers_sleep",
    "memory_runs_out",
    "threads_cannot_be_created",
    "foreign_float_state",
    "input_changes_during_a_sort",
    "results_larger_than_the_cache",
    "calls_leak_nothing",
]
SLOW = [
    "a_million_calls_leak_nothing",
    "more_than_two_billion_elements",
    "interrupt_is_answered_within_a_second",
]


@pytest.mark.parametrize("name", QUICK + [pytest.param(n, marks=pytest.mark.slow) for n in SLOW])
def test_scenario(name):
    script = Path(__file__).with_name("scenarios.py")
    done = subprocess.run(
        [sys.executable, script, name], capture_output=True, text=True, timeout=1200
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("quota", "count"), [(0.2, 1), (2.5, 3), (64, 8), (float("inf"), 8)])
def test_the_tighter_of_quota_and_affinity_sets_the_threads(monkeypatch, quota, count):
    monkeypatch.setattr(cpus, "cgroup_quota", lambda: quota)
    monkeypatch.setattr(cpus.os, "sched_getaffinity", lambda _: set(range(8)))
    assert cpus.usable_cpus() == count
