"""Takes each case to each worker in turn."""

from __future__ import annotations

import contextlib
import queue
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from benchmarks import results, selection, timing
from benchmarks.agreement import Sample
from benchmarks.cases import ALONE, Case, build_case
from benchmarks.libraries import OURS, forms, rivals
from benchmarks.results import Results, Row
from benchmarks.subjects import BenchmarkError, Subject
from benchmarks.worker import (
    Request,
    Worker,
    WorkerError,
    compile_only,
    excluded,
    measure,
    measure_again,
)

_SAVE_EVERY = 2  # seconds
_SETTLED = 0.1  # seconds; a call this long averages the noise out by itself
_CONTENDER = 1.4  # a peer within this factor of the fastest may only have been unlucky
_HOPELESS = 200  # A peer with a quadratic algorithm would take hours at the large size.
_BANDWIDTHS = {"copy_bandwidth": timing.copy_bandwidth, "read_bandwidth": timing.read_bandwidth}


class Settings(NamedTuple):
    threads: int
    allocator: str
    budget: float  # seconds for one turn of repeats; twice as many at the large size
    turns: int  # further ones, for us and for the peers that may be the fastest
    compilers: int  # the processes that fill inductor's cache beforehand


def _keep_best_bandwidths(rows: Sequence[Row]) -> None:
    """The run's best counts, since a disturbed measure of the memory would flatter us."""
    for name in _BANDWIDTHS:
        measured = [row for row in rows if name in row]
        best = max((row[name] for row in measured), default=None)
        for row in measured:
            row[name] = best


def _is_hopeless(peer: str, row: Row, earlier: Sequence[Row]) -> bool:
    medium = results.key({**row, "size_name": "medium"})
    for own in earlier:
        if results.key(own) == medium and (seconds := results.seconds(own, peer)):
            best = own["times"][results.fastest_peer(own)]["seconds"]
            return bool(seconds > max(_SETTLED, _HOPELESS * best))
    return False


class Runner:
    def __init__(
        self, subjects: Sequence[Subject], peers: Sequence[str], settings: Settings
    ) -> None:
        self._subjects = {subject.path: subject for subject in subjects}
        self._peers, self._settings = peers, settings
        self._workers: dict[str, Worker] = {}

    def _worker(self, library: str) -> Worker:
        return Worker(library, self._settings.threads, self._settings.allocator)

    def run(
        self, cases: Sequence[Case], found: Results, path: Path | None, compiles_only: bool = False
    ) -> None:
        """Adds rows to `found`, and saves it as it goes. Ctrl-C ends it early."""
        due = {name for case in cases for name in rivals(case, self._peers)}
        self._workers = {name: self._worker(name) for name in (OURS, *self._peers)}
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
            self._compile_ahead(cases, show)
            if compiles_only:
                return
            found["runs"][-1]["versions"] = self._start([OURS, *sorted(due)])
            stack.callback(self._save, found, path)
            saved = time.monotonic()
            for done, case in enumerate(cases):
                show(done, str(case), not done or cases[done - 1].path != case.path)
                found["rows"].append(self._row(case, found["rows"]))
                if time.monotonic() > saved + _SAVE_EVERY:
                    found["runs"][-1]["minutes"] = round((time.monotonic() - start) / 60, 1)
                    self._save(found, path)
                    saved = time.monotonic()

    def _start(self, libraries: Sequence[str]) -> dict[str, str]:
        def version(worker: Worker) -> str:
            try:
                worker.start()
            except WorkerError as error:
                raise BenchmarkError(f"cannot start {worker.library}: {error}") from None
            return worker.version

        with ThreadPoolExecutor(self._settings.threads) as pool:
            versions = pool.map(version, (self._workers[name] for name in libraries))
            return dict(zip(libraries, versions, strict=True))

    def _compile_ahead(self, cases: Sequence[Case], show: Callable[..., None]) -> None:
        """Fills inductor's cache on all cores, since nothing may run beside a timing."""
        due = [
            (name, case)
            for case in cases
            for name in rivals(case, self._peers)
            if any(form.is_inductor for form in forms(name, case))
        ]
        helpers = [self._worker("torch.compile") for _ in range(self._settings.compilers)]
        idle = queue.SimpleQueue[Worker]()
        for worker in helpers:
            idle.put(worker)

        def compile_one(work: tuple[str, Case]) -> Case:
            worker = idle.get()
            with contextlib.suppress(WorkerError):  # It will fail again, and be reported then.
                worker.ask(compile_only, *work)
            idle.put(worker)
            return work[1]

        if not helpers or not due:
            return
        pool = ThreadPoolExecutor(len(helpers))
        try:
            for done, case in enumerate(pool.map(compile_one, due)):
                show(done * len(cases) // len(due), f"compiling {case}", done % 10 == 0)
        finally:
            pool.shutdown(cancel_futures=True)
            for worker in helpers:
                worker.close()

    def _measure(self, library: str, request: Request) -> tuple[dict[str, Any], list[Sample]]:
        try:
            return self._workers[library].ask(measure, library, request)  # type: ignore[no-any-return]
        except WorkerError as error:
            return excluded(str(error)), []

    def _request(self, case: Case) -> Request:
        is_large = case.size_name == "large"
        # Finding the peak empties the allocator, which a warm one must not suffer.
        with_peak = is_large and self._settings.allocator != "warm"
        return Request(case, self._settings.budget * (1 + is_large), with_peak=with_peak)

    def _row(self, case: Case, earlier: Sequence[Row]) -> Row:
        subject = self._subjects[case.path]
        row: Row = {"op": case.path.stem, "family": selection.family_of(subject)}
        row |= {"dtype": case.dtype, "size": case.size, "size_name": case.size_name}
        row |= {"variant": case.variant, "bytes": case.bytes}
        row["simple"] = subject.arguments.get("simple", False)
        if self._peers and case.size_name == "large" and (row["simple"] or case.variant in ALONE):
            name = "read_bandwidth" if case.variant == "streamed" else "copy_bandwidth"
            row[name] = self._workers[OURS].ask(_BANDWIDTHS[name], self._settings.threads)
        request = self._request(case)
        ours, samples = self._measure(OURS, request)
        row["times"] = {OURS: ours}
        if "seconds" not in ours:
            return row
        if case.variant == "scaling":
            return self._with_growth(row, case)
        for peer in rivals(case, self._peers):
            if _is_hopeless(peer, row, earlier):
                why = f"at the medium size it took {_HOPELESS} times as long as another peer"
                row["times"][peer] = {"excluded": "too slow", "why": why}
                continue
            best = results.fastest_peer(row)
            fastest = row["times"][best]["seconds"] if best else float("inf")
            request = request._replace(ours=samples, fastest_peer=fastest)
            row["times"][peer], _ = self._measure(peer, request)
        self._take_turns(row)
        return row

    def _with_growth(self, row: Row, case: Case) -> Row:
        """The two sizes take turns, as the libraries do."""
        larger = build_case(self._subjects[case.path], case.size_name, case.dtype, case.variant, 10)
        assert larger is not None
        ours, tenfold = row["times"][OURS], list[float]()
        for turn in (larger, case, larger, case, larger):
            found, _ = self._measure(OURS, self._request(turn))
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
        """A shared machine's speed drifts, so those that decide the ratio meet the same drift."""
        timed = {name: entry for name, entry in row["times"].items() if "seconds" in entry}
        for _ in range(self._settings.turns):
            best = timed[results.fastest_peer(row) or OURS]["seconds"]
            for name, entry in timed.items():
                if entry["seconds"] < min(
                    _SETTLED, _SETTLED if name == OURS else best * _CONTENDER
                ):
                    with contextlib.suppress(WorkerError):  # Its earlier turns stand.
                        seconds, repeats = self._workers[name].ask(measure_again)
                        entry["seconds"] = min(entry["seconds"], seconds)
                        entry["repeats"] += repeats

    def _save(self, found: Results, path: Path | None) -> None:
        _keep_best_bandwidths(found["rows"])
        if path:
            results.save(found, path)
