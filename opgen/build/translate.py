"""Cython to C, in this process or in a few workers."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import signal
import threading
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import NamedTuple

from opgen import forks

_DIRECTIVES = {"language_level": 3}
# A worker takes about as long to start as a small module takes to translate.
_MODULES_PER_WORKER = 4
# Cython keeps its state in globals.
_IN_USE = forks.lock()


class Job(NamedTuple):
    folder: Path  # holds the source, and the opgen package that it cimports from
    path: str
    module: str

    @property
    def output(self) -> Path:
        return self.folder / f"{self.path}.c"


def cython_identity() -> str:
    return f"{importlib.import_module('Cython').__version__} {_DIRECTIVES}"


def translate_all(jobs: Sequence[Job], cpus: int) -> Generator[tuple[Job, str | None], None, None]:
    """Each job as it ends, with what Cython said if it failed."""
    workers = min(cpus, len(jobs) // _MODULES_PER_WORKER)
    if workers < 2:
        yield from ((job, _translate(job)) for job in jobs)
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor, as_completed

    # A forked worker would inherit the build's lock, and the threads' state.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        futures = {pool.submit(_translate, job): job for job in jobs}
        yield from ((futures[future], future.result()) for future in as_completed(futures))
    finally:
        pool.shutdown(cancel_futures=True)


def _translate(job: Job) -> str | None:
    cython = importlib.import_module("Cython.Compiler.Main")
    said = io.StringIO()
    with _IN_USE, contextlib.redirect_stderr(said):
        options = cython.CompilationOptions(
            cython.default_options,
            include_path=[str(job.folder)],
            output_file=str(job.output),
            compiler_directives=dict(_DIRECTIVES),
        )
        result = cython.compile_single(str(job.folder / job.path), options, job.module)
    return said.getvalue().strip() if result.num_errors else None


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    import multiprocessing

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
