"""What runs through a callable and through files share: judging a case, with its baseline."""

import functools
from dataclasses import dataclass

import numpy as np

from opgen.dtypes import Array
from opgen.errors import ConformanceError
from opgen.testing.case import Case
from opgen.testing.conformance import peers
from opgen.testing.conformance.child import Runner
from opgen.testing.conformance.coverage import Tally, family_of
from opgen.testing.conformance.implementation import label
from opgen.testing.conformance.options import Options
from opgen.testing.definition import Definition
from opgen.testing.devices.everyday import STEADY
from opgen.testing.devices.examiner import Examiner, Observer
from opgen.testing.layouts import Layout, Reply
from opgen.testing.oracle import compare, explain
from opgen.testing.oracle.explain import Finding
from opgen.testing.oracle.reference import Expected


def is_unsupported(outcome: Reply) -> bool:
    raised = outcome.raised
    return raised is not None and "NotImplementedError" in raised.types and not outcome.faults


@dataclass
class Trial:
    """Gives the findings for each outcome of one case, and notes the errors in `row`."""

    examiner: Examiner
    baseline: Runner | None
    row: Tally | None
    observer: Observer | None

    @functools.cached_property
    def _theirs(self) -> Reply | None:
        """None where the baseline declines the case, which is then judged as if there were none."""
        if self.baseline is None:
            return None
        case = self.examiner.case
        outcome = self.baseline.perform(case.request(Layout()))
        if is_unsupported(outcome):
            return None
        if faults := explain.misshapen(self.examiner.forms, outcome):
            name = label(self.baseline.implementation)
            raise ConformanceError(f"the baseline {name} fails for {case.summary()}: {faults[0]}")
        return outcome

    def _observe(self, case: Case, expected: Expected, got: Array, wrong: Array) -> None:
        if self.row is not None:
            places = compare.differing(expected.array, got, expected.stored)
            errors = compare.measure(expected, got, places).ulps
            self.row.max_ulps = float(errors[np.isfinite(errors)].max(initial=self.row.max_ulps))
        if self.observer is not None:
            self.observer(case, expected, got, wrong)

    def __call__(self, outcome: Reply) -> list[Finding]:
        findings = self.examiner.findings(outcome, self._observe, self._theirs)
        self.observer = None  # other layouts would show the same points again
        return findings


class Judge:
    def __init__(
        self, definition: Definition, options: Options, isolate: bool, observer: Observer | None
    ) -> None:
        self._definition, self._options, self._observer = definition, options, observer
        baseline = options.baseline
        if baseline in peers.LIBRARIES and baseline not in definition.peers:
            raise ConformanceError(f"the spec of {definition.name} names no {baseline} peer")
        self._baseline = Runner(baseline, definition, options, isolate) if baseline else None

    def prepare(self, case_id: str, case: Case, row: Tally | None = None) -> Trial:
        """A case with no row is one that is tried on the side, and leaves no trace."""
        options, is_steady = self._options, family_of(case_id.partition("/")[0]) == STEADY
        examiner = Examiner(self._definition, case, options.profile, options.looseness, is_steady)
        return Trial(examiner, self._baseline, row, self._observer if row else None)

    def close(self) -> None:
        if self._baseline is not None:
            self._baseline.close()
