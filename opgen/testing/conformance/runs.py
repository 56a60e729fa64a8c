"""Judges someone's implementation of an op, case by case."""

import bisect
import collections
import dataclasses
import shlex
import time
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from opgen.dtypes import Array
from opgen.testing.case import Case
from opgen.testing.cases.families import has_rows
from opgen.testing.cases.shrink import shrink
from opgen.testing.conformance import peers
from opgen.testing.conformance.child import Child, in_process
from opgen.testing.conformance.implementation import Implementation, label
from opgen.testing.conformance.options import Options, option_words
from opgen.testing.conformance.report import Report, Tally
from opgen.testing.conformance.selection import Batch, Selection, row_of
from opgen.testing.definition import Definition
from opgen.testing.layouts import Layout, Reply, Request
from opgen.testing.oracle import compare, explain
from opgen.testing.oracle.explain import Failure, Finding
from opgen.testing.oracle.reference import Expected, canonical, expect

_MOST_CRASHES = 3  # in a group; each costs a new process
_SECONDS_SHRINKING = 20  # in all, for one op
# The most elements in each class of trivial arrays or rows.
_TRIVIAL = {0: "empty arrays", 1: "single elements", 32: "arrays or rows of up to 32 elements"}
_SUBSTANTIAL = len(_TRIVIAL)

# Is shown each result that has the right dtype and shape.
Observer = Callable[[Case, Expected, Array], None]
# Is told the next group, how many are done, and of how many.
Progress = Callable[[str, int, int], None]


def record(tallies: Sequence[Tally], failure: Failure | None) -> None:
    for tally in tallies:
        if failure is None:
            tally.passed += 1
            continue
        tally.failed += 1
        tally.kinds.update(failure.kinds)
        if tally.is_new(failure.kinds):
            tally.failures.append(failure)


def note_errors(
    row: Tally,
    case: Case,
    expected: Sequence[Expected],
    outcome: Reply,
    observer: Observer | None,
) -> None:
    for one, got in zip(expected, outcome.results, strict=False):
        if one.is_like(got):
            errors = compare.measure(one, got, compare.differing(one.array, got, one.stored)).ulps
            row.max_ulps = float(errors[np.isfinite(errors)].max(initial=row.max_ulps))
            if observer is not None:
                observer(case, one, got)


def _is_unsupported(outcome: Reply) -> bool:
    raised = outcome.raised
    return raised is not None and "NotImplementedError" in raised.types and not outcome.faults


def _weight(case: Case) -> int:
    """The position of a case's class in `_TRIVIAL`, or `_SUBSTANTIAL`."""
    call = case.call
    size = call.domain.count if has_rows(call.signature) else case.size
    return bisect.bisect_left(list(_TRIVIAL), 0 if 0 in call.domain.shape else size)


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
        self.child = Child(self.implementation, self.definition, self.options.timeout)
        self.deadline = float("inf")
        self._seconds_shrinking = 0.0
        self._heaviest_judged = self._heaviest_unsupported = -1

    @cached_property
    def _perform(self) -> Callable[[Request], Reply]:
        return (
            self.child.perform if self.isolate else in_process(self.implementation, self.definition)
        )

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

    @property
    def is_substantial(self) -> bool:
        return self._heaviest_judged == _SUBSTANTIAL

    def triviality(self) -> str:
        """What is amiss, if the cases that were supported are too slight to judge by."""
        if self._heaviest_judged >= self._heaviest_unsupported:
            return ""
        if self._heaviest_judged < 0:
            return "no accepted call was supported"
        return f"only {list(_TRIVIAL.values())[self._heaviest_judged]} were supported"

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
                tallies = report.tallies(self.definition.name, "refusals", group)
                record(tallies, failure if found else None)

    def take(self, batch: Batch, report: Report) -> None:
        if batch.is_refusals:
            self._run_refusals(batch.name, report)
        for case_id, case in self.selection.cases(batch):
            if self._is_late(report, case_id):
                return
            tallies = report.tallies(self.definition.name, row_of(case), batch.name)
            kinds = tallies[1].kinds
            if kinds["hang"] or kinds["crash"] >= _MOST_CRASHES:
                for tally in tallies:
                    tally.skipped += 1
            else:
                self._run_case(case_id, case, tallies)

    def _run_case(self, case_id: str, case: Case, tallies: tuple[Tally, Tally]) -> None:
        expected: tuple[Expected, ...] = ()
        passed, is_whole = False, True
        for layout in case.layouts:
            outcome = self._perform(case.request(layout))
            if _is_unsupported(outcome):
                is_whole = False
                self._heaviest_unsupported = max(self._heaviest_unsupported, _weight(case))
                continue
            self._heaviest_judged = max(self._heaviest_judged, _weight(case))
            expected = expected or expect(self.definition, case)
            outcome = canonical(self.definition, case, expected, outcome)
            note_errors(tallies[0], case, expected, outcome, None if passed else self.observer)
            findings = explain.judge(case, expected, outcome, self.options.looseness)
            if findings:
                record(tallies, self._failure(case_id, case, layout, findings, tallies[0], passed))
                return
            passed = True
        if is_whole:
            record(tallies, None)
        else:
            for tally in tallies:
                tally.unsupported += 1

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
            outcome = self._perform(smaller.request(layout))
            if _is_unsupported(outcome):
                return []
            expected = expect(self.definition, smaller)
            outcome = canonical(self.definition, smaller, expected, outcome)
            return explain.judge(smaller, expected, outcome, self.options.looseness)

        shown = tuple(f.also("one layout only") if alone else f for f in findings)
        conditions = "" if layout == Layout() else str(layout)
        replay, hint = self._replay(case_id), explain.zero_hint(findings)
        failure = Failure(case_id, case.summary(), shown, conditions, replay=replay, hint=hint)
        start = time.monotonic()
        seconds = min(3, self.deadline - start, _SECONDS_SHRINKING - self._seconds_shrinking)
        if not row.is_new(failure.kinds) or "hang" in failure.kinds or seconds <= 0:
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
            run.child.close()
    report.trivial = {run.definition.name: run.triviality() for run in runs if run.triviality()}
    return report
