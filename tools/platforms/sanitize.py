"""The generated suites and the runtime's tests, under AddressSanitizer and UBSan."""

from __future__ import annotations

import os
from collections.abc import Sequence

from opgen.toolchain import build_isas
from tools.platforms.place import ROOT, CheckError, Place, require, run

# -Og compiles in half the time of -O1, and drops fewer of the accesses that are to be checked.
_FLAGS = "-Og -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
_ASAN_OPTIONS = (
    "detect_leaks=0",  # Python frees little at exit; a scenario in tests/trust looks for leaks
    "allocator_may_return_null=1",
    "max_malloc_fill_size=1048576",  # so that scratch which is read before it is set is not zero
    "malloc_context_size=2",
    "quarantine_size_mb=32",
    "abort_on_error=1",  # so that Python says which test was running
)
# buffers.c has no pool in this build, since a reused buffer would hide a use after free.
_NO_POOL = "not results_from_the_pool"
_SCENARIOS = (
    "eight_threads_from_the_first_call",
    "thread_count_changes_during_calls",
    "interrupt",
    "input_changes_during_a_sort",
    "results_larger_than_the_cache",
)


def _library(name: str) -> str:
    path = run("gcc", f"-print-file-name={name}", capture=True).strip()
    if not os.path.isabs(path):
        raise CheckError(f"gcc has no {name}; `apt install gcc g++`")
    return path


def _is_indexed(op: str) -> bool:
    return "runtime.nest" in (ROOT / "generated" / "kernels" / f"{op}.pyx").read_text()


def check(ops: Sequence[str], isa: str | None, jobs: int) -> None:
    require("gcc", "`apt install gcc`")
    usable = build_isas()
    isa = isa or usable[-1]
    if isa not in usable:
        raise CheckError(f"this CPU can run {', '.join(usable)}, and not {isa}")
    # ASan looks up C++'s `throw` when it starts, and ml_dtypes would load it too late.
    preloaded = f"{_library('libasan.so')} {_library('libstdc++.so')}"
    place = Place.fresh("sanitize")
    place.build(ops, jobs, CC="gcc", CFLAGS=_FLAGS, OPGEN_BUILD_ISAS=isa)
    place.variables |= {
        "OPGEN_ISA": isa,
        "LD_PRELOAD": preloaded,
        "ASAN_OPTIONS": ":".join(_ASAN_OPTIONS),
        "UBSAN_OPTIONS": "print_stacktrace=1:abort_on_error=1",
        "OPGEN_TEST_GUARD_PAGES": "1",
    }
    # A sanitizer's report would be lost if pytest captured the file descriptors. With workers,
    # the run goes on after one has been aborted.
    pytest = ("-m", "pytest", "-q", "--capture=sys", f"-n{jobs}", "--max-worker-restart=5")
    place.run(*pytest, *([f"generated/tests/test_{op}.py" for op in ops] or ["generated/tests"]))
    if any(_is_indexed(op) for op in ops) or not ops:
        # These compile their own kernels, with the same flags.
        bodies = ("tests/frontend/indexed", "-m", "slow or not slow")
        place.run(*pytest, *bodies, CC="gcc", CFLAGS=_FLAGS)
    if not ops:
        scenarios = [f"tests/trust/test_processes.py::test_scenario[{s}]" for s in _SCENARIOS]
        # Plans are in Python's heap, which ASan sees only like this. It is too slow for the suites.
        place.run(*pytest, "tests/runtime", *scenarios, "-k", _NO_POOL, PYTHONMALLOC="malloc")
    print(f"No sanitizer report on {isa}")
