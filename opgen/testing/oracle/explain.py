"""Turns an outcome into findings: what is wrong, where, by how much, and of what kind."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opgen.dtypes import Array, DType
from opgen.signature.domain import Shape
from opgen.testing import formats
from opgen.testing.case import Case, number_text
from opgen.testing.layouts import Reply
from opgen.testing.oracle import compare
from opgen.testing.oracle.compare import STRICT, Looseness, Measured
from opgen.testing.oracle.gradients.allowed import is_map
from opgen.testing.oracle.reference import Expected
from opgen.testing.rounding import decode

_WORST = 5


@dataclass(frozen=True)
class Element:
    """One wrong element. Each number is written as its value and its bits."""

    index: tuple[int, ...]
    inputs: dict[str, str]
    expected: str
    got: str
    ulps: float | None  # None where only one side is finite
    allowed_ulps: float | None = None  # by a device's profile

    def __str__(self) -> str:
        inputs = "".join(f"{name} = {text}, " for name, text in self.inputs.items())
        error = f", {self.ulps:.3g} ULP" if self.ulps else ""
        error += f" (allowed: {self.allowed_ulps:.3g})" if self.allowed_ulps else ""
        return f"{list(self.index)}: {inputs}expected {self.expected}, got {self.got}{error}"


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a call."""

    kinds: tuple[str, ...]
    message: str
    output: str = ""
    wrong: int = 0
    total: int = 0
    max_ulps: float | None = None  # among the finite errors
    worst: tuple[Element, ...] = ()

    def __str__(self) -> str:
        lines = [f"{self.message} [{', '.join(self.kinds)}]"]
        return "\n".join(lines + [f"  {element}" for element in self.worst])

    def also(self, kind: str) -> Finding:
        return dataclasses.replace(self, kinds=(*self.kinds, kind))


def _element_text(element: Array, dtype: DType) -> str:
    array = np.asarray(element)
    value, bits = decode(array, dtype)[()], int(formats.codes(array))
    return f"{number_text(value, dtype)} (0x{bits:0{2 * dtype.itemsize}x})"


def inputs_at(case: Case, output: Expected) -> dict[str, tuple[Array, DType]]:
    """The array inputs whose elements line up with those of an output."""
    call, found = case.call, {}
    if call.forward and not is_map(call.forward):
        return {}
    per_row = any(o.per_row for o in call.outputs if o.name == output.name)
    for name, info in call.inputs.items():
        dtype, shape = info.operand.dtype, output.array.shape
        lines_up = shape == call.domain.shape and name not in call.domain.geometry.extents
        if dtype is not None and not call.signature.whole_kernel:
            array = case.arguments[name]
            if array.size == 1:
                found[name] = np.broadcast_to(array.reshape(()), shape), dtype
            elif lines_up and not (per_row or call.signature.indexed):
                found[name] = np.broadcast_to(array, shape), dtype
    return found


def _classify(case: Case, expected: Expected, measured: Measured, places: Array) -> Array:
    """A kind for each wrong element."""
    got, true, rounded = measured.got, measured.true, measured.rounded
    dtype = expected.stored
    if not dtype.is_float:
        return np.where(np.abs(got - rounded) == 1, "off by one", "wrong value")
    tiny_input = np.zeros(places.shape, bool)
    is_tie = np.isfinite(true) & (got - true == true - rounded)
    for array, own in inputs_at(case, expected).values():
        if own.is_float:
            values = decode(array.reshape(-1)[places], own)
            size = np.abs(values)
            if own.bits > dtype.bits:  # a reference that converts has rounded the tie away
                is_tie |= np.isfinite(values) & (got - values == values - rounded)
            tiny_input |= (size > 0) & (size < formats.smallest_normal(own))
    tiny = np.abs(rounded) < formats.smallest_normal(dtype)
    tests = {
        "NaN lost": np.isnan(rounded),
        "unexpected NaN": np.isnan(got),
        "inf lost": np.isinf(rounded) & np.isfinite(got),
        "unexpected inf": np.isinf(got) & np.isfinite(rounded),
        "sign of zero": (got == 0) & (rounded == 0),
        "subnormal flushed": (got == 0) & (tiny | tiny_input),
        "wrong sign": got == -rounded,
        "tie": is_tie,
        "rounding": measured.ulps <= 1,
        "accuracy": measured.ulps <= 2 ** (dtype.bits // 4),
    }
    return np.select(list(tests.values()), list(tests), "wrong value")


def _is_tail_only(places: Array, shape: tuple[int, ...]) -> bool:
    """Whether all lie past the last whole vector of the array, or of its rows."""
    for length in {math.prod(shape), *shape[-1:]}:
        for lanes in (4, 8, 16, 32, 64):
            start = length - length % lanes
            # A few errors may fall there by chance.
            telling = start and ((length - start) / length) ** places.size < 0.05
            if telling and (places % length >= start).all():
                return True
    return False


def mismatch(
    case: Case, expected: Expected, got: Array, places: Array, allowed: Array | None = None
) -> Finding:
    """`allowed` has the error that a device's profile allows at each of the places."""
    with np.errstate(all="ignore"):
        measured = compare.measure(expected, got, places)
        kinds, errors = _classify(case, expected, measured, places), measured.ulps
    names, counts = np.unique(kinds, return_counts=True)
    with np.errstate(all="ignore"):
        limits = np.zeros(places.size) if allowed is None else allowed / measured.unit
        order = np.argsort(-errors / np.fmax(limits, 0.5), kind="stable")
    firsts = np.sort(np.unique(kinds[order], return_index=True)[1])
    shown = sorted(list(dict.fromkeys([*firsts, *range(min(_WORST, order.size))]))[:_WORST])
    inputs, worst = inputs_at(case, expected), []
    for position in order[shown]:
        index = tuple(map(int, np.unravel_index(places[position], got.shape)))
        given = {name: _element_text(array[index], own) for name, (array, own) in inputs.items()}
        wanted, seen = (_element_text(a[index], expected.stored) for a in (expected.array, got))
        error = float(errors[position]) if np.isfinite(errors[position]) else None
        limit = float(limits[position]) if 0 < limits[position] < np.inf else None
        worst.append(Element(index, given, wanted, seen, error, limit))
    finite = errors[np.isfinite(errors)]
    largest = float(finite.max()) if finite.size else None
    message = f"{expected.name}: {places.size} of {got.size} elements are wrong"
    if largest and allowed is None:
        ulps = expected.allowance.ulp if expected.allowance else 0
        message += f", by up to {largest:.3g} ULP"
        if case.call.forward and expected.allowance and expected.allowance.plus is not None:
            spare = expected.allowance.plus.reshape(-1)[places] / measured.unit
            ulps = float(f"{ulps + spare[errors == largest][0]:.3g}")
        message += f" (the spec allows {ulps or 'only rounding'})"
    found = [str(name) for name in names[np.argsort(-counts, kind="stable")]]
    found += ["tail only"] * _is_tail_only(places, got.shape)
    return Finding(
        tuple(found), message, expected.name, places.size, got.size, largest, tuple(worst)
    )


def misshapen(forms: Sequence[tuple[str, DType, Shape]], outcome: Reply) -> list[Finding]:
    """All that is wrong with an outcome apart from its values, given each output's form."""
    findings = [Finding((kind,), message) for kind, message in outcome.faults]
    if outcome.raised:
        return [Finding(("exception",), f"the call raised {outcome.raised}"), *findings]
    if len(outcome.results) != len(forms):
        message = f"the call returned {len(outcome.results)} arrays, not {len(forms)}"
        return findings or [Finding(("output count",), message)]
    for (name, dtype, shape), got in zip(forms, outcome.results, strict=True):
        if not formats.holds(got, dtype):
            findings.append(Finding(("dtype",), f"{name} has dtype {got.dtype}, not {dtype}", name))
        elif got.shape != shape:
            findings.append(Finding(("shape",), f"{name} has shape {got.shape}, not {shape}", name))
    return findings


def judge(
    case: Case, expected: Sequence[Expected], outcome: Reply, loose: Looseness = STRICT
) -> list[Finding]:
    """All that is wrong with the outcome of a call that should be accepted."""
    findings = misshapen([(one.name, one.stored, one.array.shape) for one in expected], outcome)
    if len(outcome.results) == len(expected):
        for one, got in zip(expected, outcome.results, strict=True):
            places = compare.wrong_places(one, got, loose) if one.is_like(got) else np.empty(0)
            if places.size > loose.mismatches * got.size:
                findings.append(mismatch(case, one, got, places))
    return findings


def zero_hint(findings: Sequence[Finding], remedy: str = "pass --atol 1e-320") -> str:
    """What to do if the results would be right but for the signs of zeros."""
    if {kind for finding in findings for kind in finding.kinds} - {"tail only"} != {"sign of zero"}:
        return ""
    return f"only the sign of a zero differs; if either will do, {remedy}"


@dataclass(frozen=True)
class Failure:
    """A case that failed."""

    case: str  # its id
    call: str
    findings: tuple[Finding, ...]
    conditions: str = ""  # the layout, ISA or thread count, where it is not the usual one
    smallest: str = ""  # the smallest call that was found to fail too
    smallest_findings: tuple[Finding, ...] = ()
    replay: str = ""
    hint: str = ""

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(kind for finding in self.findings for kind in finding.kinds))

    def __str__(self) -> str:
        lines = [f"call: {self.call}"]
        lines += [f"with: {self.conditions}"] * bool(self.conditions)
        lines += "\n".join(map(str, self.findings)).splitlines()
        if self.smallest:
            lines.append(f"smallest: {self.smallest}")
            for finding in self.smallest_findings:
                lines.append(f"  {finding.worst[0] if finding.worst else finding.message}")
        lines += [f"hint: {self.hint}"] * bool(self.hint)
        lines += [f"replay: {self.replay}"] * bool(self.replay)
        return "\n".join([f"{self.case} failed", *(f"  {line}" for line in lines)])
