"""The variants by which cases are grouped: an arch, the arrays' dtypes, and enum members."""

import math
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import DTYPES, HIFLOAT8, DType
from opgen.signature import promotion
from opgen.signature.expression import ExpressionError, evaluate
from opgen.signature.model import Attr, Signature
from opgen.signature.scope import UNKNOWN, Unknown
from opgen.signature.variants import Choices, sift
from opgen.testing.cases.values import Random, values_of
from opgen.testing.definition import Definition

_MOST_COMBINATIONS = 8000  # on one arch; beyond this a sample stands for them


class CaseVariant(NamedTuple):
    arch: str
    dtypes: dict[str, DType]  # by variable; what its inputs are made as, before promotion
    settings: dict[str, Any]  # enum attrs, and the op's flag if it has only one

    def __str__(self) -> str:
        words = [self.arch, *map(str, self.dtypes.values())]
        for name, value in self.settings.items():
            if value is not False:
                words.append(name if value is True else "default" if value is None else value)
        return "-".join(words)

    def dtype(self, declared: str) -> DType:
        return self.dtypes.get(declared) or DTYPES[declared]


def seeded(seed: int, *words: object) -> Random:
    return np.random.default_rng([seed, zlib.crc32(" ".join(map(str, words)).encode())])


def flags(signature: Signature) -> list[Attr]:
    return [attr for attr in signature.attrs if attr.kind == "bool" and attr.name != "keepdims"]


def _takes_codes(signature: Signature, variable: str, listed: Sequence[str]) -> bool:
    """Whether an input of this variable can be given as hifloat8 without a dtype of that name."""
    return len(listed) == 1 or any(attr.variable == variable for attr in signature.attrs)


def input_choices(signature: Signature, arch: str, variable: str) -> list[DType]:
    """The dtypes that arrays for `variable` may have."""
    listed = signature.dtypes[arch][variable]
    if not any(declared.dtype == variable for declared in signature.inputs):
        return [DTYPES[name] for name in listed]
    names = promotion.input_dtypes(signature.promote.get(arch, "same"), listed)
    usable = _takes_codes(signature, variable, listed) or hifloat8_type() is not None
    return [DTYPES[name] for name in names if name != HIFLOAT8.name or usable]


def hifloat8_type() -> Any:
    try:
        import en_dtypes
    except ImportError:
        return None
    return en_dtypes.hifloat8


def storage(signature: Signature, arch: str, declared: str, dtype: DType) -> np.dtype[Any]:
    """NumPy's dtype for an input of `dtype`."""
    listed = signature.dtypes[arch].get(declared, (declared,))
    if dtype is HIFLOAT8 and not _takes_codes(signature, declared, listed):
        own: np.dtype[Any] = np.dtype(hifloat8_type())
        return own
    return dtype.numpy


def _choices(signature: Signature, arch: str) -> Choices:
    """Unlike a kernel, a group of cases has one dtype for its arrays, and one dynamic member."""
    choices: dict[str, Sequence[Any]] = {
        variable: input_choices(signature, arch, variable) for variable in signature.dtypes[arch]
    }
    enums = [attr for attr in signature.attrs if attr.kind == "enum"]
    choices |= {attr.name: (None,) * attr.optional + attr.choices for attr in enums}
    if len(flags(signature)) == 1:
        choices[flags(signature)[0].name] = (False, True)
    return choices


def _sample(choices: Choices, random: Random) -> list[list[Any]] | None:
    axes = list(choices.values())
    if math.prod(map(len, axes)) <= _MOST_COMBINATIONS:
        return None
    columns = [random.integers(len(axis), size=_MOST_COMBINATIONS) for axis in axes]
    picks = sorted(set(zip(*columns, strict=True)))
    return [[axis[i] for axis, i in zip(axes, pick, strict=True)] for pick in picks]


def may_hold(signature: Signature, variant: CaseVariant, source: str) -> bool:
    """Whether some call with this variant's settings may meet a condition, whatever its arrays."""
    chosen = {i.name: UNKNOWN for i in signature.inputs} | {**variant.dtypes, **variant.settings}
    ((_, scope),) = sift(signature, variant.arch, {name: [v] for name, v in chosen.items()})
    try:
        return scope is not None and bool(evaluate(source, scope))
    except (Unknown, ExpressionError):
        return True


def all_variants(definition: Definition) -> tuple[list[CaseVariant], list[CaseVariant]]:
    """Those that are accepted, and those that a rule or the list of combinations refuses."""
    signature, bounds = definition.signature, definition.domain
    bounded = [i for i in signature.inputs if i.name in bounds]
    accepted, refused = [], []
    for arch, lists in signature.dtypes.items():
        choices = _choices(signature, arch)
        rows = _sample(choices, seeded(0, signature.name, arch))
        for chosen, scope in sift(signature, arch, choices, rows):
            dtypes = {variable: chosen.pop(variable) for variable in lists}
            variant = CaseVariant(arch, dtypes, chosen)
            if scope is None:
                refused.append(variant)
            elif all(values_of(variant.dtype(i.dtype), bounds[i.name]).exist for i in bounded):
                accepted.append(variant)
    return accepted, refused


def spread(variants: Sequence[CaseVariant], count: int, salt: str) -> list[int]:
    """The positions of `count` variants that between them show the most dtypes, archs and enums."""
    if len(variants) <= count:
        return list(range(len(variants)))
    order = seeded(0, salt).permutation(len(variants))[: 30 * count].tolist()
    features = {
        i: {variants[i].arch, *variants[i].dtypes.items(), *variants[i].settings.items()}
        for i in order
    }
    chosen: list[int] = []
    seen: set[object] = set()
    while len(chosen) < count:
        best = max(order, key=lambda i: len(features[i] - seen))
        seen = features[best] if features[best] <= seen else seen | features[best]
        order.remove(best)
        chosen.append(best)
    return sorted(chosen)
