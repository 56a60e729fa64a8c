"""Takes each case to each worker in turn."""

from __future__ import annotations

import contextlib
import queue
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from benchmarks import results, timing
from benchmarks.agreement import Sample
from benchmarks.cases import Case, build_case
from benchmarks.libraries import OURS, PEERS, takes_out
from benchmarks.results import Results, Row
from benchmarks.subjects import BenchmarkError, Subject, function_of
from benchmarks.worker import Request, Worker, WorkerError, compile_only, measure, measure_again
from opgen.runtime.kernels import Kernel
from opgen.runtime.op import op_of

_SAVE_EVERY = 2  # seconds
_ROUNDS = 4  # further turns for us and for the fastest peer
_SETTLED = 0.1  # seconds; a call this long averages the noise out by itself
_LACKS = ("NotImplementedError", "not implemented", "not supported", "did not contain a loop")


def _keeps_order(case: Case) -> bool:
    """Whether this float reduction must go through a transposed input in its logical order."""
    kernels = [k for k in op_of(function_of(case.path)).built.table.kernels if type(k) is Kernel]
    return case.variant == "whole-transposed" and any(p.rounds for k in kernels for p in k.passes)


class Runner:
    def __init__(
        self, subjects: Sequence[Subject], peers: Sequence[str], threads: int, budget: float
    ) -> None:
        self._subjects = {subject.path: subject for subject in subjects}
        self._workers = {name: Worker(name, threads) for name in (OURS, *peers)}
        self._threads, self._budget = threads, budget
        self._bandwidths: dict[Path, float] = {}
        self._large_base: dict[tuple[Path, str], Mapping[str, Any]] = {}

    def run(self, cases: Sequence[Case], command: str, path: Path) -> Results:
        """Ctrl-C ends it early, with the rows so far."""
        run = {"command": command, "threads": self._threads, **results.machine()}
        found: Results = {"format": results.FORMAT, "runs": [run], "rows": []}
        console = Console(stderr=True)
        columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
        # It is drawn only between measurements, since a thread that drew it would disturb them.
        progress = Progress(*columns, console=console, auto_refresh=False, transient=True)
        task, start = progress.add_task("", total=len(cases)), time.monotonic()

        def show(done: int, text: str, is_new_op: bool = True) -> None:
            progress.update(task, completed=done, description=f"{text:<48}", refresh=True)
            if is_new_op and not console.is_terminal:
                console.print(f"{time.monotonic() - start:4.0f} s {done}/{len(cases)} {text}")

        with contextlib.ExitStack() as stack, contextlib.suppress(KeyboardInterrupt), progress:
            for worker in self._workers.values():
                stack.callback(worker.close)
            run["versions"] = self._start()
            stack.callback(self._save, found, path)
            self._compile_ahead(cases, show)
            saved = time.monotonic()
            for done, case in enumerate(cases):
                show(done, str(case), not done or cases[done - 1].path != case.path)
                found["rows"].append(self._row(case))
                if time.monotonic() > saved + _SAVE_EVERY:
                    self._save(found, path)
                    saved = time.monotonic()
        return found

    def _start(self) -> dict[str, str]:
        def version(worker: Worker) -> str:
            try:
                worker.start()
            except WorkerError as error:
                raise BenchmarkError(f"cannot start {worker.library}: {error}") from None
            return worker.version

        with ThreadPoolExecutor(self._threads) as pool:
            return dict(zip(self._workers, pool.map(version, self._workers.values()), strict=True))

    def _compile_ahead(self, cases: Sequence[Case], show: Callable[..., None]) -> None:
        """Fills inductor's cache on all cores, since nothing may run beside a timing."""
        due = [case for case in cases if "torch" in case.peers and case.variant != "scaling"]
        if "torch.compile" not in self._workers or self._threads == 1 or not due:
            return
        helpers = [Worker("torch.compile", self._threads) for _ in range(min(self._threads, 4) - 1)]
        idle = queue.SimpleQueue[Worker]()
        for worker in (self._workers["torch.compile"], *helpers):
            idle.put(worker)

        def compile_one(case: Case) -> Case:
            worker = idle.get()
            with contextlib.suppress(WorkerError):  # It will fail again, and be reported then.
                worker.ask(compile_only, worker.library, case)
            idle.put(worker)
            return case

        pool = ThreadPoolExecutor(1 + len(helpers))
        try:
            for done, case in enumerate(pool.map(compile_one, due)):
                show(done, f"compiling {case}", done % 10 == 0)
        finally:
            pool.shutdown(cancel_futures=True)
            for worker in helpers:
                worker.close()

    def _measure(self, library: str, request: Request) -> tuple[dict[str, Any], list[Sample]]:
        try:
            return self._workers[library].ask(measure, library, request)  # type: ignore[no-any-return]
        except WorkerError as error:
            lacks = any(words in str(error) for words in _LACKS)
            return {"excluded": "unsupported" if lacks else "error", "why": str(error)}, []

    def _row(self, case: Case) -> Row:
        subject = self._subjects[case.path]
        ours, samples = self._measure(OURS, Request(case, self._budget))
        row: Row = {"op": case.path.stem, "dtype": case.dtype, "size": case.size}
        row |= {"size_name": case.size_name, "variant": case.variant, "bytes": case.bytes}
        row |= {"simple": subject.arguments.get("simple", False), "exempt": _keeps_order(case)}
        targets = subject.arguments.get("targets", {})
        row |= {"target": targets.get(case.dtype, targets.get("all")), "times": {OURS: ours}}
        if "seconds" not in ours:
            return row
        if case.variant == "scaling":
            return self._with_growth(row, case)
        if case.size_name == "large":
            self._time_copy(case)
        self._add_peers(row, case, samples)
        self._take_turns(row)
        return row

    def _with_growth(self, row: Row, case: Case) -> Row:
        """The two sizes take turns, as the libraries do."""
        larger = build_case(self._subjects[case.path], case.size_name, case.dtype, case.variant, 10)
        assert larger is not None
        ours, tenfold = row["times"][OURS], list[float]()
        for turn in (larger, case, larger, case, larger):
            found, _ = self._measure(OURS, Request(turn, self._budget))
            if "seconds" not in found:
                return {**row, "times": {OURS: found}}
            if turn is case:
                ours["seconds"] = min(ours["seconds"], found["seconds"])
            else:
                tenfold.append(found["seconds"])
            if min(tenfold) > 3 * _SETTLED:
                break
        return {**row, "tenfold_seconds": min(tenfold)}

    def _take_turns(self, row: Row) -> None:
        """A shared machine's speed drifts, so the two that decide the ratio meet the same drift."""
        peer = results.fastest_peer(row)
        pair = [name for name in (OURS, peer) if name and "fresh" not in row["times"][name]]
        for _ in range(_ROUNDS):
            for name in pair:
                entry = row["times"][name]
                if entry["seconds"] < _SETTLED:
                    seconds, repeats = self._workers[name].ask(measure_again)
                    entry["seconds"] = min(entry["seconds"], seconds)
                    entry["repeats"] += repeats

    def _time_copy(self, case: Case) -> None:
        """Once for each op. The run's best counts, since a disturbed copy would flatter us."""
        if case.path not in self._bandwidths:
            found = self._workers[OURS].ask(timing.copy_bandwidth, self._threads)
            self._bandwidths[case.path] = found

    def _save(self, found: Results, path: Path) -> None:
        for row in found["rows"]:
            if row["size_name"] == "large":
                row["copy_bandwidth"] = max(self._bandwidths.values(), default=None)
        results.save(found, path)

    def _add_peers(self, row: Row, case: Case, ours: list[Sample]) -> None:
        times, fresh = row["times"], self._large_base.get((case.path, case.dtype), {})
        # The likely winners go first, so that the others can be spared their repeats.
        for peer in [name for name in reversed(PEERS) if name in self._workers]:
            if PEERS[peer] not in case.peers:
                times[peer] = {"excluded": "unsupported", "why": "the spec names no such peer"}
            elif case.has_out and not takes_out(peer, case) and peer in fresh:
                times[peer] = {**fresh[peer], "fresh": True}
            else:
                best = results.fastest_peer(row)
                fastest = times[best]["seconds"] if best else float("inf")
                times[peer], _ = self._measure(peer, Request(case, self._budget, ours, fastest))
        if (case.size_name, case.variant) == ("large", "base"):
            self._large_base[case.path, case.dtype] = times
