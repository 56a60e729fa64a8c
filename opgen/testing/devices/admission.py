"""Whether a case is one that a profile takes."""

import dataclasses
from collections.abc import Collection

import numpy as np

from opgen.dtypes import FLOAT16
from opgen.signature.shapes import has_leading, leading_part
from opgen.testing.case import Case
from opgen.testing.cases.attr_values import NUMERIC
from opgen.testing.devices import rows, sizes
from opgen.testing.devices.profile import Profile
from opgen.testing.layouts import PLAIN
from opgen.testing.rounding import decode


def _has_allowed_values(profile: Profile, case: Case) -> bool:
    for name, info in case.call.inputs.items():
        if (dtype := info.operand.dtype) and dtype.is_float:
            size = np.abs(decode(case.arguments[name], dtype))
            is_everyday = (size == 0) | ((size >= rows.SMALLEST) & (size <= rows.LARGEST))
            if not (is_everyday if profile.values == "everyday" else np.isfinite(size)).all():
                return False
    return True


def _is_spread(case: Case) -> bool:
    """Whether an op's main input is broadcast, or any input of one with named axes."""
    call, signature = case.call, case.call.signature
    given = [
        (i, call.inputs[i.name].operand.shape) for i in signature.inputs if i.name in call.inputs
    ]
    if signature.indexed:
        leads = [leading_part(own, shape) for own, shape in given if has_leading(signature, own)]
    else:
        leads = [call.domain.share(own.name, shape) for own, shape in given[:1] if not own.per_call]
    return not signature.whole_kernel and any(lead != call.domain.shape for lead in leads)


def _is_everyday_call(case: Case, fixed: Collection[str]) -> bool:
    signature = case.call.signature
    numbers = [a for a in signature.attrs if a.kind in NUMERIC and a.name != signature.axis]
    if not signature.inputs:
        values = (
            case.arguments[a.name] for a in numbers if a.kind != "int" and a.name not in fixed
        )
        return all(not value or rows.SMALLEST <= abs(value) <= rows.LARGEST for value in values)
    floats = [info.promoted for info in case.call.inputs.values() if info.promoted is FLOAT16]
    if signature.axis != "all" and any(case.call.domain.count > dtype.largest for dtype in floats):
        return False  # a sum of ones would overflow once it is stored
    if case.arguments.get(str(signature.axis)) == ():
        return False
    if _is_spread(case) or (signature.indexed and case.size == 1):
        return False
    return any(info.operand.ndim for info in case.call.inputs.values()) and all(
        attr.required or attr.name in fixed or case.arguments[attr.name] == attr.default
        for attr in numbers
    )


def admitted(profile: Profile, case: Case, family: str, fixed: Collection[str]) -> Case | None:
    """The case in the layouts that the profile takes, or None if the profile leaves it out."""
    own = case.forward if case.call.forward else case
    call = own.call
    shapes = [info.operand.shape for info in call.inputs.values()] + [call.outputs[0].shape]
    if (
        (profile.arrays == "non_empty" and any(0 in shape for shape in shapes))
        or (profile.layouts == "contiguous" and family == "layouts")
        or (profile.values == "everyday" and not _is_everyday_call(own, fixed))
        or (profile.values != "any" and not _has_allowed_values(profile, own))
        or sizes.unmet(profile.sizes, call)
    ):
        return None
    if profile.layouts == "any":
        return case
    plain = [o for o in case.layouts if {*o.inputs} == {PLAIN} and o.out in (PLAIN, "aliased")]
    return dataclasses.replace(case, layouts=tuple(plain)) if plain else None
