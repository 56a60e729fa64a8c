"""What a conformance run found: as a table, as JSON and as JUnit XML."""

import dataclasses
import json
import re
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from opgen.dtypes import DTYPES
from opgen.testing.conformance.coverage import COUNTS, Tally, by_key, family_of, shortfall, summed
from opgen.testing.conformance.destinations import CREATOR
from opgen.testing.conformance.implementation import label
from opgen.testing.conformance.options import Options, options_as_json
from opgen.testing.oracle.explain import Failure
from opgen.version import __version__

JSON_VERSION = 1
HEADINGS = ("op", "dtype", "passed", "failed", "unsupported", "skipped", "max ULP", "kinds")
FAMILY_HEADINGS = ("family", "passed", "failed", "unsupported", "left out")

_MOST_NOTES = 6
_LINES_OF_FAILURES = 36
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass
class Report:
    """The result of a conformance run. `str` gives the failures and the table."""

    implementation: str
    ops: list[str]
    options: Options
    notes: list[str] = field(default_factory=list)
    unfinished: dict[str, str] = field(default_factory=dict)  # by op: what cut its run short
    trivial: dict[str, str] = field(default_factory=dict)  # by op: how little it supported
    _rows: dict[tuple[str, str], Tally] = field(default_factory=dict, repr=False)
    _groups: dict[tuple[str, str], Tally] = field(default_factory=dict, repr=False)

    def tallies(self, op: str, dtype: str, group: str) -> tuple[Tally, Tally]:
        row = self._rows.setdefault((op, dtype), Tally(op, dtype))
        return row, self._groups.setdefault((op, group), Tally(op, group))

    def leave_out(self, op: str, group: str, count: int = 1) -> None:
        self._groups.setdefault((op, group), Tally(op, group)).left_out += count

    def absorb(self, other: "Report") -> None:
        """Adds the counts of a report of other groups."""
        self._groups |= other._groups
        for key, row in other._rows.items():
            self._rows[key] = summed(row.name, [self._rows.get(key, Tally(*key)), row])

    @property
    def groups(self) -> list[Tally]:
        return list(self._groups.values())

    def families(self, op: str = "") -> list[Tally]:
        """The counts for each family of cases, of one op or of all."""
        return by_key((family_of(g.name), g) for g in self.groups if op in ("", g.op))

    @property
    def rows(self) -> list[Tally]:
        """One for each op and dtype."""
        order = {name: dtype.code for name, dtype in DTYPES.items()}
        keys = sorted(self._rows, key=lambda k: (self.ops.index(k[0]), order.get(k[1], 99), k[1]))
        return [self._rows[key] for key in keys]

    @property
    def passed(self) -> int:
        return sum(row.passed for row in self._rows.values())

    @property
    def failed(self) -> int:
        return sum(row.failed for row in self._rows.values())

    @property
    def failures(self) -> list[Failure]:
        """The first failure of each kind, for each op and dtype."""
        return [failure for row in self.rows for failure in row.failures]

    def gaps(self, op: str) -> dict[str, str]:
        """Why the run is no pass for this op, whatever its cases gave; by the name of a test."""
        rows = [row for row in self._rows.values() if row.op == op]
        skipped = sum(row.skipped for row in rows)
        after_faults = f"{skipped} cases were skipped after hangs or crashes" * bool(skipped)
        ran = any(row.passed or row.failed for row in rows)
        named = [dtype.name for dtype in self.options.dtypes]
        groups = [group for group in self.groups if group.op == op]
        is_whole = not self.options.case and self.options.max_size is None
        too_few = self.trivial.get(op) or shortfall(groups, rows, named, is_whole)
        found = {
            "any case": too_few if ran else "no case ran",
            "whole run": self.unfinished.get(op, after_faults),
        }
        return {name: text for name, text in found.items() if text}

    def gap_notes(self) -> list[str]:
        return [f"{op}: {text}" for op in self.ops for text in self.gaps(op).values()]

    @property
    def ok(self) -> bool:
        """Whether nothing failed, and every op was judged to the end, on more than trifles."""
        return bool(self.ops) and not self.failed and not any(map(self.gaps, self.ops))

    def __bool__(self) -> bool:
        return self.ok

    def details(self) -> str:
        """As many failures as fit a screen; those of a kind not shown yet come first."""
        seen: set[tuple[str, str]] = set()
        fresh: list[Failure] = []
        others: list[Failure] = []
        for row in self.rows:
            for failure in row.failures:
                kinds = {(row.op, kind) for kind in failure.kinds}
                (others if kinds <= seen else fresh).append(failure)
                seen |= kinds
        shown: list[str] = []
        for text in map(str, fresh + others):
            if shown and "\n\n".join([*shown, text]).count("\n") >= _LINES_OF_FAILURES:
                break
            shown.append(text)
        hidden = self.failed - len(shown)
        more = [f"{hidden} more failed; --html, --json and --junit list each group."] * (hidden > 0)
        return "\n\n".join([*shown, *more])

    def conditions(self) -> str:
        options = self.options
        allowed = str(options.looseness)
        if options.baseline:
            allowed += f", or by ratio to {label(options.baseline)}"
        elif options.profile.drifts:
            allowed += ", or what the profile's arithmetic explains"
        profile = f"profile {options.profile.name}, " * (options.profile != Options.profile)
        return (
            f"{self.implementation} on arch {options.arch}, {profile}seed {options.seed}; "
            f"tolerance: {allowed}"
        )

    def verdict(self) -> str:
        total = summed("", self.groups)
        counts = f"{self.passed} cases passed, {self.failed} failed"
        counts += f", {total.unsupported} unsupported" * bool(total.unsupported)
        counts += f", {total.left_out} left out by the profile" * bool(total.left_out)
        return f"{'PASSED' if self.ok else 'FAILED'}: {counts}"

    def summary(self) -> str:
        lines, hidden = self.notes[:_MOST_NOTES], len(self.notes) - _MOST_NOTES
        lines += [f"and {hidden} more such notes, which --json lists"] * (hidden > 0)
        return "\n".join([*lines, *self.gap_notes(), self.conditions(), self.verdict()])

    def tables(self) -> list[tuple[tuple[str, ...], list[tuple[Tally, tuple[str, ...]]]]]:
        """The headings and the lines of the table by family, and of that by op and dtype."""
        by_family = [
            (one, (one.name, *map(str, (one.passed, one.failed, one.unsupported, one.left_out))))
            for one in self.families()
        ]
        both = (FAMILY_HEADINGS, by_family), (HEADINGS, [(row, row.cells()) for row in self.rows])
        return [table for table in both if table[1]]

    def counts(self) -> str:
        tables = ([top, *(cells for _, cells in lines)] for top, lines in self.tables())
        return "\n\n".join(map(_aligned, tables))

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [self.details(), self.counts(), self.summary()]))

    def to_json(self) -> str:
        total = summed("", self.groups)
        document = {
            "version": JSON_VERSION,
            "opgen": __version__,
            "implementation": self.implementation,
            "ok": self.ok,
            **{count: getattr(total, count) for count in COUNTS},
            "tolerance": self.options.looseness._asdict(),
            "options": options_as_json(self.options),
            "notes": self.notes + self.gap_notes(),
            "rows": [_as_json(row, "dtype") for row in self.rows],
            "families": [
                {"op": op, "family": one.name, **{count: getattr(one, count) for count in COUNTS}}
                for op in self.ops
                for one in self.families(op)
            ],
            "failed_groups": [_as_json(g, "group") for g in self.groups if g.failed],
        }
        return json.dumps(document, indent=2, allow_nan=False) + "\n"

    def to_junit(self) -> str:
        """A suite for each op, and a test for each group."""
        root = ElementTree.Element("testsuites", name=CREATOR)
        for op in self.ops:
            suite = ElementTree.SubElement(root, "testsuite", name=op)
            properties = ElementTree.SubElement(suite, "properties")
            settings = {"implementation": self.implementation, "seed": self.options.seed}
            settings["profile"] = self.options.profile.name
            for name, value in {**settings, **self.options.looseness._asdict()}.items():
                ElementTree.SubElement(properties, "property", name=name, value=_xml(value))
            for group in self._groups.values():
                if group.op == op:
                    _add_test(suite, group)
            for name, text in self.gaps(op).items():
                test = ElementTree.SubElement(suite, "testcase", classname=op, name=name)
                ElementTree.SubElement(test, "failure", message=_xml(text))
            for name, path in (("tests", "."), ("failures", "failure"), ("skipped", "skipped")):
                suite.set(name, str(len(suite.findall(f"testcase/{path}"))))
            suite.set("errors", "0")
        ElementTree.indent(root)
        return ElementTree.tostring(root, "unicode", xml_declaration=True) + "\n"


def _aligned(lines: list[tuple[str, ...]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _xml(value: object) -> str:
    return _NOT_XML.sub("?", str(value))


def _add_test(suite: ElementTree.Element, group: Tally) -> None:
    test = ElementTree.SubElement(suite, "testcase", classname=group.op, name=_xml(group.name))
    if group.failed:
        message = f"{group.failed} of {group.failed + group.passed} cases: {', '.join(group.kinds)}"
        failure = ElementTree.SubElement(test, "failure", message=message)
        failure.text = _xml("\n\n".join(map(str, group.failures)))
    elif not group.passed:
        why = (
            "left out by the profile" if not group.unsupported and group.left_out else "unsupported"
        )
        ElementTree.SubElement(test, "skipped", message=why)
    if (group.unsupported or group.left_out) and group.passed:
        counts = f"{group.passed} cases passed, {group.unsupported} unsupported"
        counts += f", {group.left_out} left out by the profile" * bool(group.left_out)
        ElementTree.SubElement(test, "system-out").text = counts


def _as_json(tally: Tally, key: str) -> dict[str, Any]:
    counts = ("passed", "failed", "unsupported", "skipped", "max_ulps")
    return {
        "op": tally.op,
        key: tally.name,
        **{name: getattr(tally, name) for name in counts},
        "kinds": dict(tally.kinds),
        "failures": [dataclasses.asdict(failure) for failure in tally.failures],
    }
