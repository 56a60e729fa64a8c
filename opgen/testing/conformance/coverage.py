"""Counts of cases, and whether enough of them were judged for a pass to mean something."""

import bisect
import collections
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from opgen.testing.case import Case
from opgen.testing.cases.families import has_rows
from opgen.testing.oracle.explain import Failure

# The most elements in each class of trivial arrays or rows.
_TRIVIAL = {0: "empty arrays", 1: "single elements", 32: "arrays or rows of up to 32 elements"}
_FEWEST = 10  # cases, of those that a profile leaves
COUNTS = ("passed", "failed", "unsupported", "skipped", "left_out")


@dataclass
class Tally:
    """Counts of cases, for one op and a dtype, a group or a family."""

    op: str
    name: str
    passed: int = 0
    failed: int = 0
    unsupported: int = 0
    skipped: int = 0  # after a hang, or repeated crashes, in their group
    left_out: int = 0  # by the profile
    max_ulps: float = 0  # the largest finite error where the bits were not the reference's
    kinds: collections.Counter[str] = field(default_factory=collections.Counter)
    failures: list[Failure] = field(default_factory=list)  # the first of each kind

    @property
    def judged(self) -> int:
        return self.passed + self.failed

    def cells(self) -> tuple[str, ...]:
        counts = (self.passed, self.failed, self.unsupported, self.skipped)
        kinds = ", ".join(kind for kind, _ in self.kinds.most_common())
        return (self.op, self.name, *map(str, counts), f"{self.max_ulps:.3g}", kinds)

    def is_new(self, kinds: tuple[str, ...]) -> bool:
        return not set(kinds) <= {kind for failure in self.failures for kind in failure.kinds}

    def record(self, failure: Failure | None) -> None:
        if failure is None:
            self.passed += 1
            return
        self.failed += 1
        self.kinds.update(failure.kinds)
        if self.is_new(failure.kinds):
            self.failures.append(failure)


def family_of(group: str) -> str:
    """The last word of a group's name, less the number of a special case or a table's row."""
    return group.rpartition("-")[2].rstrip("0123456789")


def summed(name: str, tallies: Iterable[Tally]) -> Tally:
    total = Tally("", name)
    for tally in tallies:
        total.op, total.max_ulps = tally.op, max(total.max_ulps, tally.max_ulps)
        total.kinds.update(tally.kinds)
        for count in COUNTS:
            setattr(total, count, getattr(total, count) + getattr(tally, count))
    return total


def by_key(tallies: Iterable[tuple[str, Tally]]) -> list[Tally]:
    """The sums of the tallies that share a key."""
    lists = collections.defaultdict(list)
    for key, tally in tallies:
        lists[key].append(tally)
    return [summed(key, own) for key, own in lists.items()]


@dataclass
class Weights:
    """The classes of size of the heaviest cases that were judged, and that were not."""

    judged: int = -1
    declined: int = -1

    def note(self, case: Case, is_judged: bool) -> None:
        call = case.call.forward or case.call
        size = call.domain.count if has_rows(call.signature) else case.size
        weight = bisect.bisect_left(list(_TRIVIAL), 0 if 0 in call.domain.shape else size)
        self.judged = max(self.judged, weight if is_judged else -1)
        self.declined = max(self.declined, -1 if is_judged else weight)

    def triviality(self) -> str:
        """What is amiss, if the cases that were supported are too slight to judge by."""
        if self.judged >= self.declined:
            return ""
        if self.judged < 0:
            return "no accepted call was supported"
        return f"only {list(_TRIVIAL.values())[self.judged]} were supported"


def shortfall(groups: list[Tally], rows: list[Tally], named: list[str], is_whole: bool) -> str:
    """Why one op's cases are too few. `named` has the dtypes that the user asked for.

    A dtype or a mode that is declined altogether is one that the kernel does not offer.
    """
    total = summed("", groups)
    shapes = ((re.search(r"\w+=[^-]*", group.name), group) for group in groups)
    asked = by_key((found[0], group) for found, group in shapes if found)
    for tally in asked + [row for row in rows if row.name in named]:
        if tally.unsupported and not tally.judged:
            return f"no case of {tally.name} was supported"
    variants = by_key((group.name.rpartition("-")[0], group) for group in groups)
    generated = [variant for variant in variants if variant.name] or variants
    offered = summed("", [variant for variant in generated if variant.judged] or generated)
    if offered.unsupported > offered.judged:
        return (
            f"only {offered.judged} of {offered.judged + offered.unsupported} cases were "
            "supported, which is too few; "
            "say what the kernel takes with --profile, --shape or --attr"
        )
    if is_whole and total.left_out and total.judged < _FEWEST:
        return f"the profile leaves only {total.judged} cases, which is too few"
    return ""
