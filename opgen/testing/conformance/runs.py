"""Judges someone's implementation of an op, case by case."""

import collections
import dataclasses
import shlex
import time
from collections.abc import Callable, Sequence

from opgen.testing.case import Case
from opgen.testing.cases.shrink import shrink
from opgen.testing.conformance import peers
from opgen.testing.conformance.child import Runner
from opgen.testing.conformance.coverage import Tally, Weights
from opgen.testing.conformance.implementation import Implementation, label
from opgen.testing.conformance.judge import Judge, is_unsupported
from opgen.testing.conformance.options import Options, option_words
from opgen.testing.conformance.report import Report
from opgen.testing.conformance.selection import Batch, Selection, row_of
from opgen.testing.definition import Definition
from opgen.testing.devices import sizes
from opgen.testing.devices.examiner import Observer
from opgen.testing.layouts import Layout
from opgen.testing.oracle import explain
from opgen.testing.oracle.explain import Failure, Finding

_MOST_CRASHES = 3  # in a group; each costs a new process
_SECONDS_SHRINKING = 20  # in all, for one op
# A smaller call says nothing more of these, or takes too long to fail.
_NOT_SHRUNK = {"hang", "bias", "truncated", "above baseline"}

# Is told the next group, how many are done, and of how many.
Progress = Callable[[str, int, int], None]


@dataclasses.dataclass(eq=False)
class Run:
    """One op against one implementation. `word` is how a command line names the op."""

    definition: Definition
    word: str
    implementation: Implementation
    options: Options
    isolate: bool = True
    observer: Observer | None = None

    def __post_init__(self) -> None:
        self.selection = Selection(self.definition, self.options)
        self._runner = Runner(self.implementation, self.definition, self.options, self.isolate)
        self._perform = self._runner.perform
        self._judge = Judge(self.definition, self.options, self.isolate, self.observer)
        self.deadline = float("inf")
        self.weights = Weights()
        self._seconds_shrinking = 0.0

    def close(self) -> None:
        self._runner.close()
        self._judge.close()

    @property
    def _is_peer(self) -> bool:
        return isinstance(self.implementation, str) and self.implementation in peers.LIBRARIES

    def obstacle(self) -> str:
        """Why no case can run, if that is plain from the start."""
        name, signature = self.definition.name, self.definition.signature
        if self._is_peer and self.implementation not in self.definition.peers:
            return f"{name}: its spec names no {self.implementation} peer"
        if self.selection.arch not in signature.dtypes and not self.options.refusals:
            return f"{name}: {self.selection.arch} lacks it; {', '.join(signature.dtypes)} have it"
        return ""

    def _is_late(self, report: Report, case_id: str) -> bool:
        is_late = time.monotonic() > self.deadline
        if is_late:
            text = f"the time limit came before {case_id}, so the run is incomplete"
            report.unfinished.setdefault(self.definition.name, text)
        return is_late

    def steps(self) -> list[Batch]:
        if self.obstacle():
            return []
        # A peer is called through our own checks, so its refusals would be ours.
        return self.selection.batches() + ([] if self._is_peer else self.selection.refusals())

    def _replay(self, case_id: str) -> str:
        words = ["opgen", "conform", self.word, "--impl", label(self.implementation)]
        return shlex.join([*words, *option_words(self.options), "--case", case_id])

    def _run_refusals(self, group: str, report: Report) -> None:
        refusals = self.selection.catalogue.refusals(group, self.options.out)
        for number, refusal in enumerate(refusals, 1):
            case_id = f"{group}/{number}"
            if refusal.request.arch == self.selection.arch and self.selection.is_wanted(case_id):
                if self._is_late(report, case_id):
                    return
                found = tuple(refusal.judge(self._perform(refusal.request), strict=False))
                what = f"{self.definition.name} with {refusal.what}"
                failure = Failure(case_id, what, found, replay=self._replay(case_id))
                for tally in report.tallies(self.definition.name, "refusals", group):
                    tally.record(failure if found else None)

    def take(self, batch: Batch, report: Report) -> None:
        if batch.is_refusals:
            self._run_refusals(batch.name, report)
        for case_id, case, is_taken in self.selection.offered(batch):
            if self._is_late(report, case_id):
                return
            if not is_taken:
                report.leave_out(self.definition.name, batch.name)
                if sizes.unmet(self.options.profile.sizes, case.call):
                    self.weights.note(case, is_judged=False)
                continue
            tallies = report.tallies(self.definition.name, row_of(case), batch.name)
            kinds = tallies[1].kinds
            if kinds["hang"] or kinds["crash"] >= _MOST_CRASHES:
                for tally in tallies:
                    tally.skipped += 1
            else:
                self._run_case(case_id, case, tallies)

    def _run_case(self, case_id: str, case: Case, tallies: tuple[Tally, Tally]) -> None:
        findings_of = self._judge.prepare(case_id, case, tallies[0])
        passed, is_whole = False, True
        for layout in case.layouts:
            outcome = self._perform(case.request(layout))
            self.weights.note(case, is_judged=not is_unsupported(outcome))
            if is_unsupported(outcome):
                is_whole = False
            elif findings := findings_of(outcome):
                failure = self._failure(case_id, case, layout, findings, tallies[0], passed)
                for tally in tallies:
                    tally.record(failure)
                return
            else:
                passed = True
        for tally in tallies:
            tally.passed += is_whole
            tally.unsupported += not is_whole

    def _is_like(self, case: Case, smaller: Case) -> bool:
        """Whether the kernel has to take a smaller call too."""
        options = self.options
        is_given = options.shapes or options.inputs or options.shapes_from
        return not sizes.unmet(options.profile.sizes, smaller.call) and not (
            is_given and sizes.row_length(smaller.call) != sizes.row_length(case.call)
        )

    def _failure(
        self,
        case_id: str,
        case: Case,
        layout: Layout,
        findings: list[Finding],
        row: Tally,
        alone: bool,
    ) -> Failure:
        """`alone` is whether the case passed in other layouts."""

        def run(smaller: Case) -> list[Finding]:
            if not self._is_like(case, smaller):
                return []
            outcome = self._perform(smaller.request(layout))
            return [] if is_unsupported(outcome) else self._judge.prepare("", smaller)(outcome)

        shown = tuple(f.also("one layout only") if alone else f for f in findings)
        conditions = "" if layout == Layout() else str(layout)
        replay, hint = self._replay(case_id), explain.zero_hint(findings)
        failure = Failure(case_id, case.summary(), shown, conditions, replay=replay, hint=hint)
        start = time.monotonic()
        seconds = min(3, self.deadline - start, _SECONDS_SHRINKING - self._seconds_shrinking)
        if not row.is_new(failure.kinds) or _NOT_SHRUNK & {*failure.kinds} or seconds <= 0:
            return failure
        smallest, found = shrink(self.definition, case, findings, run, seconds)
        self._seconds_shrinking += time.monotonic() - start
        if smallest is case:
            return failure
        text = smallest.summary(80)
        return dataclasses.replace(failure, smallest=text, smallest_findings=tuple(found))


def execute(runs: Sequence[Run], progress: Progress = lambda *_: None) -> Report:
    """Runs them all, and gives one report."""
    options = runs[0].options
    names = list(dict.fromkeys(run.definition.name for run in runs))
    report = Report(label(runs[0].implementation), names, options)
    report.notes += filter(None, (run.obstacle() for run in runs))
    end = time.monotonic() + (options.time_limit or float("inf"))
    plans = {run: collections.deque(run.steps()) for run in runs}
    report.notes += filter(None, (run.selection.note for run in runs))
    total = sum(map(len, plans.values()))
    waiting = collections.deque(runs)
    while waiting:
        # Each op gets an equal part of the time that is left, and then another turn.
        turn = time.monotonic() + (end - time.monotonic()) / len(waiting)
        run = waiting.popleft()
        run.deadline, steps, name = end, plans[run], run.definition.name
        try:
            while steps and name not in report.unfinished:
                progress(f"{name} {steps[0].name}", total - sum(map(len, plans.values())), total)
                run.take(steps.popleft(), report)
                if waiting and turn < time.monotonic() < end:
                    waiting.append(run)
                    break
        finally:
            run.close()
    report.trivial = {run.definition.name: run.weights.triviality() for run in runs}
    return report
