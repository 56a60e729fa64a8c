"""Judges what a call returned: by the spec, and then by what the profile or a baseline allows."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from opgen.dtypes import Array, DType
from opgen.signature.domain import Shape
from opgen.testing.case import Case
from opgen.testing.definition import Definition
from opgen.testing.devices import leeway
from opgen.testing.devices.baseline import Comparison
from opgen.testing.devices.drift import Drift, allowance, is_coarse
from opgen.testing.devices.noise import Precision, precision_of
from opgen.testing.devices.pieces import PIECE, Cut, expect_whole, find_cut
from opgen.testing.devices.profile import ACCELERATOR, Profile
from opgen.testing.layouts import Reply
from opgen.testing.oracle import compare, explain, precise
from opgen.testing.oracle.compare import Looseness
from opgen.testing.oracle.explain import Finding
from opgen.testing.oracle.reference import Expected, canonical, expect
from opgen.testing.rounding import decode

# Is shown each result of the right form, or each piece of a large one, and its wrong places.
Observer = Callable[[Case, Expected, Array, Array], None]

_RUNS_FOR_WEIGHTS = 6


class _Piece(NamedTuple):
    case: Case
    expected: tuple[Expected, ...]
    units: Array | None = None  # of the whole case; None if this is all of it


def rounded_results(definition: Definition, case: Case) -> list[Array]:
    """The reference's results in the outputs' dtypes, worked out in pieces if the case is large."""
    cut = find_cut(definition, case) if case.size > PIECE else None
    if cut is None:
        return [one.array for one in expect_whole(definition, case)]
    parts = (expect(definition, cut.case(case, units)) for units in cut.pieces(case))
    columns = zip(*([one.array.reshape(-1) for one in part] for part in parts), strict=True)
    outputs = case.call.outputs
    return [np.concatenate(own).reshape(o.shape) for own, o in zip(columns, outputs, strict=True)]


@dataclasses.dataclass
class Examiner:
    """Judges outcomes of one case. `is_steady` says that its rows are fit to show a bias."""

    definition: Definition
    case: Case
    profile: Profile
    looseness: Looseness
    is_steady: bool = False

    def __post_init__(self) -> None:
        """A gradient's allowance is derived in any case, so a profile only changes its terms."""
        precision = self.definition.forward and precision_of(self.case.call, self.profile)
        if precision and self.profile.drifts:
            roundoffs = precision.coarse, precision.summing
            self.definition = dataclasses.replace(self.definition, roundoffs=roundoffs)

    @functools.cached_property
    def _cut(self) -> Cut | None:
        return find_cut(self.definition, self.case)

    @functools.cached_property
    def _whole(self) -> _Piece:
        return _Piece(self.case, expect_whole(self.definition, self.case))

    @functools.cached_property
    def _precision(self) -> Precision | None:
        drifts = self.profile.drifts and not self.definition.forward
        return precision_of(self.case.call, self.profile) if drifts else None

    def _pieces(self) -> Iterator[_Piece]:
        if self.case.size <= PIECE or self._cut is None:
            yield self._whole
            return
        for units in self._cut.pieces(self.case):
            case = self._cut.case(self.case, units)
            yield _Piece(case, expect(self.definition, case), units)

    def _part(self, piece: _Piece, outcome: Reply) -> Reply:
        if piece.units is not None and self._cut:
            outcome = Reply(tuple(self._cut.of(got, piece.units) for got in outcome.results))
        return canonical(self.definition, piece.case, piece.expected, outcome)

    @property
    def forms(self) -> list[tuple[str, DType, Shape]]:
        """The name, the dtype and the shape of each output."""
        if self.case.call.signature.sized_by_data:
            return [(one.name, one.stored, one.array.shape) for one in self._whole.expected]
        return [(output.name, output.stored, output.shape) for output in self.case.call.outputs]

    def findings(
        self, outcome: Reply, observer: Observer | None = None, baseline: Reply | None = None
    ) -> list[Finding]:
        """All that is wrong. Of a large case, only the first piece that fails is described."""
        findings = explain.misshapen(self.forms, outcome)
        outputs = self.case.call.outputs
        if len(outcome.results) != len(outputs) or any(finding.output for finding in findings):
            return findings
        comparisons, counts = [Comparison(o.name) for o in outputs], [0] * len(outputs)
        is_within_spec, drift = True, None
        for number, piece in enumerate(self._pieces()):
            part = self._part(piece, outcome._replace(faults=()))
            if not part.results:
                return findings + explain.misshapen(self.forms, part)
            pairs = list(zip(piece.expected, part.results, strict=True))
            wrong = [self._outside_spec(expected, got) for expected, got in pairs]
            is_within_spec &= not any(places.size for places in wrong)
            strays: list[Array | None] = [None] * len(pairs)
            if baseline is not None:
                wrong = self._compare(piece, pairs, self._part(piece, baseline), comparisons)
            elif self._precision and any(places.size for places in wrong):
                drift = drift or Drift(self.definition, piece.case, self._precision)
                cut = self._cut if self.case.size > PIECE // 64 else None
                wrong, strays[:] = leeway.beyond_drift(
                    drift, cut, piece.case, pairs, wrong, self._precision
                )
                if self.is_steady and not number and not any(places.size for places in wrong):
                    findings += self._tendencies(drift, piece, pairs)
            if observer is not None:
                for pair, places in zip(pairs, wrong, strict=True):
                    observer(piece.case, *pair, places)
            counts = [count + places.size for count, places in zip(counts, wrong, strict=True)]
            failed = [
                self._mismatch(piece, *pairs[output], wrong[output], strays[output])
                for output, got in enumerate(outcome.results)
                if counts[output] > self.looseness.mismatches * got.size
            ]
            if failed:
                return findings + failed
        if baseline is not None and not is_within_spec:
            findings += filter(None, (one.finding(self.profile.baseline) for one in comparisons))
        return findings

    def _outside_spec(self, expected: Expected, got: Array) -> Array:
        places = compare.wrong_places(expected, got, self.looseness)
        if self.profile.zeros == "signed" or not places.size:
            return places
        wanted, seen = (
            decode(a.reshape(-1)[places], expected.stored) for a in (expected.array, got)
        )
        return np.asarray(places[wanted != seen])

    def _tendencies(
        self, drift: Drift, piece: _Piece, pairs: list[tuple[Expected, Array]]
    ) -> Iterator[Finding]:
        """Only 16-bit results, since the errors of float32 functions need not go both ways."""
        assert self._precision
        if any(self.looseness) or self.profile.rounding != "nearest":
            return
        for output, (expected, got) in enumerate(pairs):
            if expected.stored.bits == 16 and expected.stored.is_float:
                found = leeway.bias(drift, piece.case, output, expected, got, self._precision)
                yield from filter(None, [found or leeway.truncation(expected, got)])

    def _compare(
        self,
        piece: _Piece,
        pairs: list[tuple[Expected, Array]],
        baseline: Reply,
        comparisons: list[Comparison],
    ) -> list[Array]:
        reaches = [np.zeros(got.size) for _, got in pairs]
        precision = precision_of(piece.case.call, ACCELERATOR)
        if self.definition.forward:
            reaches = [
                np.ravel(np.asarray(e.allowance and e.allowance.plus)) if g.size else np.zeros(0)
                for e, g in pairs
            ]
        elif precision and any(got.size for _, got in pairs):
            runs = Drift(self.definition, piece.case, precision).runs(piece.case)
            for moves in itertools.islice(runs, _RUNS_FOR_WEIGHTS):
                reaches = [np.fmax(r, np.abs(m)) for r, m in zip(reaches, moves, strict=True)]
        theirs = baseline.results or [expected.array for expected, _ in pairs]
        return [
            comparison.add(*pair, other, reach)
            for comparison, pair, other, reach in zip(
                comparisons, pairs, theirs, reaches, strict=True
            )
        ]

    def _mismatch(
        self, piece: _Piece, expected: Expected, got: Array, places: Array, strays: Array | None
    ) -> Finding:
        allowed = None
        if strays is not None and self._precision and not is_coarse(expected.result):
            true = precise.as_floats(np.asarray(expected.unrounded).reshape(-1)[places])
            with np.errstate(all="ignore"):
                allowed = allowance(strays, true, expected.result, self._precision)
        finding = explain.mismatch(piece.case, expected, got, places, allowed)
        if piece.units is None or self._cut is None:
            return finding
        whole = next(o.shape for o in self.case.call.outputs if o.name == expected.name)
        start = int(piece.units[0]) * math.prod(whole[self._cut.depth :])

        def placed(flat: int) -> tuple[int, ...]:
            return tuple(map(int, np.unravel_index(start + flat, whole)))

        worst = tuple(
            dataclasses.replace(one, index=placed(int(np.ravel_multi_index(one.index, got.shape))))
            for one in finding.worst
        )
        span = f"; these are {list(placed(0))} to {list(placed(got.size - 1))}"
        return dataclasses.replace(finding, message=finding.message + span, worst=worst)
