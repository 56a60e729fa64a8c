"""What a conformance run found: as a table, as JSON and as JUnit XML."""

import collections
import dataclasses
import json
import re
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from opgen.dtypes import DTYPES
from opgen.testing.conformance.destinations import CREATOR
from opgen.testing.conformance.options import Options
from opgen.testing.oracle.explain import Failure
from opgen.version import __version__

JSON_VERSION = 1
HEADINGS = ("op", "dtype", "passed", "failed", "unsupported", "skipped", "max ULP", "kinds")

_MOST_NOTES = 60
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass
class Tally:
    """Counts of cases, for one op and either a dtype or a group."""

    op: str
    name: str
    passed: int = 0
    failed: int = 0
    unsupported: int = 0
    skipped: int = 0  # after a hang, or repeated crashes, in their group
    max_ulps: float = 0  # the largest finite error where the bits were not the reference's
    kinds: collections.Counter[str] = field(default_factory=collections.Counter)
    failures: list[Failure] = field(default_factory=list)  # the first of each kind

    def cells(self) -> tuple[str, ...]:
        counts = (self.passed, self.failed, self.unsupported, self.skipped)
        kinds = ", ".join(kind for kind, _ in self.kinds.most_common())
        return (self.op, self.name, *map(str, counts), f"{self.max_ulps:.3g}", kinds)

    def is_new(self, kinds: tuple[str, ...]) -> bool:
        return not set(kinds) <= {kind for failure in self.failures for kind in failure.kinds}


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
        found = {
            "any case": self.trivial.get(op, "") if ran else "no case ran",
            "whole run": self.unfinished.get(op, after_faults),
        }
        return {name: text for name, text in found.items() if text}

    def _gap_notes(self) -> list[str]:
        return [f"{op}: {text}" for op in self.ops for text in self.gaps(op).values()]

    @property
    def ok(self) -> bool:
        """Whether nothing failed, and every op was judged to the end, on more than trifles."""
        return bool(self.ops) and not self.failed and not any(map(self.gaps, self.ops))

    def __bool__(self) -> bool:
        return self.ok

    def details(self, most: int = 12) -> str:
        """Some failures in full; those of a kind not shown yet come first."""
        seen: set[tuple[str, str]] = set()
        fresh: list[Failure] = []
        others: list[Failure] = []
        for row in self.rows:
            for failure in row.failures:
                kinds = {(row.op, kind) for kind in failure.kinds}
                (others if kinds <= seen else fresh).append(failure)
                seen |= kinds
        shown = (fresh + others)[:most]
        hidden = self.failed - len(shown)
        more = [f"{hidden} more failed; --json and --junit list each group."] * (hidden > 0)
        return "\n\n".join([*map(str, shown), *more])

    def summary(self) -> str:
        options = self.options
        lines, hidden = self.notes[:_MOST_NOTES], len(self.notes) - _MOST_NOTES
        lines += [f"and {hidden} more such notes, which --json lists"] * (hidden > 0)
        lines += self._gap_notes()
        lines.append(
            f"{self.implementation} on arch {options.arch}, seed {options.seed}; "
            f"tolerance: {options.looseness}"
        )
        verdict = "PASSED" if self.ok else "FAILED"
        counts = f"{self.passed} cases passed, {self.failed} failed"
        if unsupported := sum(row.unsupported for row in self._rows.values()):
            counts += f", {unsupported} unsupported"
        return "\n".join([*lines, f"{verdict}: {counts}"])

    def __str__(self) -> str:
        cells = [HEADINGS, *(row.cells() for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
        parts = [self.details(), "\n".join(table) if self._rows else "", self.summary()]
        return "\n\n".join(filter(None, parts))

    def to_json(self) -> str:
        options = self.options
        settings = {f.name: getattr(options, f.name) for f in dataclasses.fields(options)}
        settings["dtypes"] = [dtype.name for dtype in options.dtypes]
        document = {
            "version": JSON_VERSION,
            "opgen": __version__,
            "implementation": self.implementation,
            "ok": self.ok,
            "passed": self.passed,
            "failed": self.failed,
            "tolerance": settings.pop("looseness")._asdict(),
            "options": settings,
            "notes": self.notes + self._gap_notes(),
            "rows": [_as_json(row, "dtype") for row in self.rows],
            "failed_groups": [_as_json(g, "group") for g in self._groups.values() if g.failed],
        }
        return json.dumps(document, indent=2, allow_nan=False) + "\n"

    def to_junit(self) -> str:
        """A suite for each op, and a test for each group."""
        root = ElementTree.Element("testsuites", name=CREATOR)
        for op in self.ops:
            suite = ElementTree.SubElement(root, "testsuite", name=op)
            properties = ElementTree.SubElement(suite, "properties")
            settings = {"implementation": self.implementation, "seed": self.options.seed}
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


def _xml(value: object) -> str:
    return _NOT_XML.sub("?", str(value))


def _add_test(suite: ElementTree.Element, group: Tally) -> None:
    test = ElementTree.SubElement(suite, "testcase", classname=group.op, name=_xml(group.name))
    if group.failed:
        message = f"{group.failed} of {group.failed + group.passed} cases: {', '.join(group.kinds)}"
        failure = ElementTree.SubElement(test, "failure", message=message)
        failure.text = _xml("\n\n".join(map(str, group.failures)))
    elif not group.passed:
        ElementTree.SubElement(test, "skipped", message="unsupported")
    if group.unsupported and group.passed:
        counts = f"{group.passed} cases passed, {group.unsupported} unsupported"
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
