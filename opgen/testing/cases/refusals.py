"""Calls that must be refused, worked out from the signature's lists and not from its checks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import DTYPES, HIFLOAT8, UINT8, from_numpy, holds_codes
from opgen.errors import STATUS_MISSING, STATUS_REFUSED, OpError
from opgen.signature import promotion
from opgen.signature.rules import rule_stage
from opgen.signature.scope import Operand
from opgen.testing import formats
from opgen.testing.case import Case, resolve
from opgen.testing.cases import fills
from opgen.testing.cases.builder import CaseBuilder, Wish, same_out
from opgen.testing.cases.variants import CaseVariant, storage
from opgen.testing.layouts import Layout, Reply, Request
from opgen.testing.oracle.explain import Finding


class Refusal(NamedTuple):
    what: str
    request: Request
    error: str  # the built-in type of the exception
    status: int = STATUS_REFUSED
    reason: str = ""  # why the call must be refused, where the signature does not show it

    def judge(self, outcome: Reply, strict: bool = True) -> list[Finding]:
        """Unless `strict`, any exception will do, and its status counts only if it has one."""
        findings = [Finding((kind,), message) for kind, message in outcome.faults]
        raised = outcome.raised
        if raised is None:
            crashed = any(kind in ("crash", "hang") for kind, _ in outcome.faults)
            message = ", but ".join(filter(None, ["the call was accepted", self.reason]))
            return findings if crashed else [Finding(("not refused",), message)]
        if strict and not {self.error, "OpError"} <= set(raised.types):
            message = f"expected an OpError that is a {self.error}, got {raised}"
            findings.append(Finding(("exception type",), message))
        elif raised.status != self.status and (strict or raised.status is not None):
            message = f"expected status {self.status}, got {raised.status} with {raised}"
            findings.append(Finding(("status",), message))
        return findings


def accepted_case(builder: CaseBuilder, with_out: bool) -> Case | None:
    """A call to spoil."""
    out = same_out if with_out and builder.signature.takes_out else None
    wish = Wish((2, 4), out=out, complete=True)
    return next(builder.cases(wish, fills.moderate(builder.random)), None)


def _spoiled(case: Case, **changes: Any) -> Request:
    request = case.request(Layout())
    return request._replace(arguments={**request.arguments, **changes})


def of_arch(case: Case, arch: str) -> Iterator[Refusal]:
    yield Refusal(f"arch {arch}", case.request(Layout())._replace(arch=arch), "ValueError")


def of_dtypes(case: Case) -> Iterator[Refusal]:
    """Every dtype that is not on a list, in each place where that list holds."""
    signature, arch = case.call.signature, case.call.arch
    lists, rule = signature.dtypes[arch], signature.promote.get(arch, "same")
    others = {name: dtype.numpy for name, dtype in DTYPES.items() if dtype is not HIFLOAT8}
    others["complex64"] = np.dtype(np.complex64)
    for declared in signature.inputs:
        if declared.name not in case.call.inputs:
            continue
        listed = lists.get(declared.dtype)
        accepted = set(promotion.input_dtypes(rule, listed) if listed else [declared.dtype])
        accepted |= {UINT8.name} if HIFLOAT8.name in accepted else set()
        if any(attr.variable == declared.dtype for attr in signature.attrs):
            coded = [DTYPES[name] for name in accepted]
            accepted |= {n for n in DTYPES if any(holds_codes(DTYPES[n], own) for own in coded)}
        for name in [name for name in others if name not in accepted]:
            sharing = [i.name for i in signature.inputs if i.dtype == declared.dtype and listed]
            for changed in dict.fromkeys([(declared.name,), tuple(sharing or [declared.name])]):
                shapes = {n: np.shape(case.arguments[n]) for n in changed if n in case.call.inputs}
                arrays = {n: np.zeros(shape, others[name]) for n, shape in shapes.items()}
                what = f"{' and '.join(arrays)} as {name}"
                yield Refusal(what, _spoiled(case, **arrays), "TypeError")
    for attr in signature.attrs:
        if attr.kind == "dtype":
            for name, dtype in {**others, HIFLOAT8.name: HIFLOAT8.name}.items():
                if name not in lists[attr.variable]:
                    request = _spoiled(case, **{attr.name: dtype})
                    yield Refusal(f"{attr.name}={name}", request, "TypeError")


def of_arguments(builder: CaseBuilder, case: Case) -> Iterator[Refusal]:
    """None for each required argument, and a stranger for each enum."""
    signature = case.call.signature
    has_rules = any(rule_stage(signature, rule.check) == "none" for rule in signature.rules)
    members = {attr.name: attr.choices for attr in signature.attrs}
    for parameter in signature.parameters:
        name = parameter.name
        if not parameter.optional and "none" not in members.get(name, ()):
            what, request = f"{name}=None", _spoiled(case, **{name: None})
            usual = Refusal(what, request, "TypeError", STATUS_MISSING)
            # A `require` entry may give it another status.
            yield from _if_refused(builder, what, request) if has_rules else [usual]
        if members.get(name):
            request = _spoiled(case, **{name: "no such member"})
            yield Refusal(f"an unknown {name}", request._replace(outs=None), "ValueError")


def of_variant(builder: CaseBuilder, case: Case, variant: CaseVariant) -> Iterator[Refusal]:
    """A variant that a `require` entry or the list of combinations rules out."""
    signature = builder.signature
    changes = dict(variant.settings)
    for attr in signature.attrs:
        if attr.kind == "dtype":
            changes[attr.name] = formats.as_argument(variant.dtypes[attr.variable])
    for declared in signature.inputs:
        if declared.name in case.call.inputs:
            dtype = storage(signature, variant.arch, declared.dtype, variant.dtype(declared.dtype))
            changes[declared.name] = np.zeros(np.shape(case.arguments[declared.name]), dtype)
    yield from _if_refused(builder, str(variant), _spoiled(case, **changes)._replace(outs=None))


def of_shapes(builder: CaseBuilder, case: Case) -> Iterator[Refusal]:
    """Ranks and sizes that the checks refuse, such as inputs that do not broadcast."""
    arrays = {n: v for n, v in case.arguments.items() if isinstance(v, np.ndarray)}
    for shape in ((), (0,), (1,) * 9):
        changes = {name: np.zeros(shape, array.dtype) for name, array in arrays.items()}
        request = _spoiled(case, **changes)._replace(outs=None)
        yield from _if_refused(builder, f"inputs of shape {shape}", request)
    for name, array in arrays.items():
        request = _spoiled(case, **{name: np.zeros((*array.shape[:-1], 7), array.dtype)})
        yield from _if_refused(builder, f"{name} of another length", request)


def _if_refused(builder: CaseBuilder, what: str, request: Request) -> Iterator[Refusal]:
    outs = tuple(Operand(o[0], from_numpy(o[1])) if o else None for o in request.outs or ())
    try:
        resolve(builder.definition.resolver, request.arguments, outs, request.arch)
    except OpError as error:
        kind = "TypeError" if isinstance(error, TypeError) else "ValueError"
        yield Refusal(what, request, kind, error.status)
