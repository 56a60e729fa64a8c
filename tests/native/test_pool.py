"""The thread pool, driven by pool_stress.c. Each scenario is a process that exits with workers."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import INCLUDES, NATIVE

HERE = Path(__file__).parent

SCENARIOS = [
    "exactly_once",
    "growth",
    "worker_state",
    "idle",
    "concurrent",
    "nested",
    "no_threads",
    "few_threads",
    "cancel",
]
# ThreadSanitizer cannot start threads in a forked child, and needs gigabytes for a thousand.
UNSANITIZED_SCENARIOS = ["fork_after", "fork_during", "fork_in_poll", "cap"]


def build_driver(directory, *flags):
    program = directory / "pool_stress"
    sources = [HERE / "pool_stress.c", NATIVE / "driver/pool.c"]
    options = ["-std=gnu11", "-O2", "-g", "-Wall", "-Werror", *INCLUDES, *flags]
    linking = ["-pthread", "-lm", "-Wl,--wrap=pthread_create", "-o", program]
    subprocess.run([os.environ.get("CC", "cc"), *options, *sources, *linking], check=True)
    return program


def run_scenario(program, scenario):
    result = subprocess.run([program, scenario], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return build_driver(tmp_path_factory.mktemp("pool"))


@pytest.fixture(scope="module")
def sanitized_driver(tmp_path_factory):
    return build_driver(tmp_path_factory.mktemp("pool"), "-fsanitize=thread")


@pytest.mark.parametrize("scenario", SCENARIOS + UNSANITIZED_SCENARIOS)
def test_pool(driver, scenario):
    run_scenario(driver, scenario)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_pool_has_no_data_race(sanitized_driver, scenario):
    run_scenario(sanitized_driver, scenario)
