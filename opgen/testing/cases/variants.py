"""The combinations of arch, dtypes and enum members that a signature accepts."""

from __future__ import annotations

import itertools
import math
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import DTYPES, FLOAT32, HIFLOAT8, DType
from opgen.signature import promotion
from opgen.signature.expression import (
    UNKNOWN,
    ExpressionError,
    Operand,
    Scope,
    Symbol,
    Unknown,
    evaluate,
)
from opgen.signature.model import Attr, Signature
from opgen.signature.resolve import is_legal_combination, new_scope, rule_stage
from opgen.testing.cases.values import UNBOUNDED, Random, values_of
from opgen.testing.definition import Definition

_MOST_COMBINATIONS = 8000  # on one arch; beyond this a sample stands for them


class Variant(NamedTuple):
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


def _candidates(signature: Signature, arch: str) -> Iterator[Variant]:
    variables = list(signature.dtypes[arch])
    settings: dict[str, Sequence[Any]] = {
        attr.name: (None,) * attr.optional + attr.choices
        for attr in signature.attrs
        if attr.kind == "enum"
    }
    if len(flags(signature)) == 1:
        settings[flags(signature)[0].name] = (False, True)
    axes = [*(input_choices(signature, arch, v) for v in variables), *settings.values()]
    rows: Any = itertools.product(*axes)
    if math.prod(map(len, axes)) > _MOST_COMBINATIONS:
        random = seeded(0, signature.name, arch)
        columns = [random.integers(len(axis), size=_MOST_COMBINATIONS) for axis in axes]
        picks = sorted(set(zip(*columns, strict=True)))
        rows = ([axis[i] for axis, i in zip(axes, pick, strict=True)] for pick in picks)
    for row in rows:
        dtypes = dict(zip(variables, row, strict=False))
        yield Variant(arch, dtypes, dict(zip(settings, row[len(variables) :], strict=True)))


def static_scope(signature: Signature, variant: Variant) -> Scope:
    """What a variant settles; all else is unknown."""
    scope = new_scope(signature)
    scope.update({parameter.name: UNKNOWN for parameter in signature.parameters})
    sizes = [size for i in signature.inputs for size in i.shape or () if isinstance(size, str)]
    scope.update(dict.fromkeys([*sizes, *signature.derived], UNKNOWN), out=UNKNOWN)
    scope["arch"] = variant.arch
    for variable, listed in signature.dtypes[variant.arch].items():
        dtype = variant.dtypes[variable]
        scope[variable] = dtype if dtype.name in listed else FLOAT32
        scope[f"accepted({variable})"] = tuple([DTYPES[name] for name in listed])
    for attr in signature.attrs:
        if attr.kind == "dtype":
            scope[attr.name] = scope[attr.variable]
        elif attr.name in variant.settings:
            value = variant.settings[attr.name]
            scope[attr.name] = UNKNOWN if value is None and attr.fallback else value
    for variable, source in signature.derived.items():
        value = _attempt(source, scope)
        scope[variable] = UNKNOWN if isinstance(value, Symbol) else value
    return scope


def _attempt(source: str, scope: Scope) -> Any:
    try:
        return evaluate(source, scope)
    except (Unknown, ExpressionError):
        return UNKNOWN


def may_hold(source: str, scope: Scope) -> bool:
    return bool(_attempt(source, scope))


def _is_legal(signature: Signature, variant: Variant, checks: Sequence[str]) -> bool:
    if not checks and not signature.combinations:
        return True
    scope = static_scope(signature, variant)
    for declared in signature.inputs:
        if not declared.optional:
            scope[declared.name] = Operand((), variant.dtype(declared.dtype))
    return is_legal_combination(signature, scope) and all(may_hold(c, scope) for c in checks)


def all_variants(definition: Definition) -> tuple[list[Variant], list[Variant]]:
    """Those that are accepted, and those that a rule or the list of combinations refuses."""
    signature = definition.signature
    checks = [rule.check for rule in signature.rules]
    checks = [check for check in checks if rule_stage(signature, check) in ("dtype", "value")]
    bounded = [i for i in signature.inputs if i.name in definition.domain]
    accepted, refused = [], []
    for arch in signature.dtypes:
        for variant in _candidates(signature, arch):
            if not _is_legal(signature, variant, checks):
                refused.append(variant)
            elif all(
                values_of(variant.dtype(i.dtype), definition.domain.get(i.name, UNBOUNDED)).exist
                for i in bounded
            ):
                accepted.append(variant)
    return accepted, refused


def spread(variants: Sequence[Variant], count: int, salt: str) -> list[int]:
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
