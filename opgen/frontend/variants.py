"""Holds an op's variants, and the kernels that they need, to their limits."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence

from opgen.errors import Problem, SpecError
from opgen.signature.model import Signature
from opgen.signature.statics import Variant, variant_value
from opgen.signature.variants import VariantError, compiled_choices, reachable
from opgen.spec import limits
from opgen.spec.model import Spec

_FEWER_HINT = f"the limit is {limits.MAX_VARIANTS}; shorten a list or make an enum `dynamic`"


def variants(spec: Spec) -> list[Variant]:
    """Every case that a call can reach, with what is known of that call at build time."""
    signature = spec.signature
    by_arch = [compiled_choices(signature, arch).values() for arch in signature.dtypes]
    total = sum(math.prod(map(len, choices)) for choices in by_arch)
    if total > limits.MAX_VARIANTS:
        cause = f"the dtypes, enums and optional arguments make {total} combinations"
        raise SpecError([Problem(spec.place("dtypes"), cause, _FEWER_HINT)])
    try:
        listed = list(itertools.islice(reachable(signature), limits.MAX_VARIANTS + 1))
    except VariantError as error:
        where = error.where
        place = spec.specials[where].when.place if isinstance(where, int) else spec.place(where)
        raise SpecError([Problem(place, str(error))]) from None
    if len(listed) > limits.MAX_VARIANTS:
        cause = "with its special cases, this op has too many combinations"
        raise SpecError([Problem(spec.place("special"), cause, _FEWER_HINT)])
    return listed


class Forecast:
    """How many kernels the variants can need. It spares making them all just to refuse the op."""

    def __init__(self, signature: Signature, listed: Sequence[Variant]) -> None:
        self._signature, self._listed = signature, listed
        self._most_read: dict[int | None, int] = {}
        self._counts: dict[int | None, int] = {}

    @property
    def kernels(self) -> int:
        return sum(self._counts.values())

    def note(self, special: int | None, read: Collection[str]) -> None:
        """Takes it that every variant of this case reads the names that one was seen to read."""
        if len(read) <= self._most_read.get(special, -1):
            return
        scopes = (variant.scope for variant in self._listed if variant.special == special)
        distinct = set()
        for scope in scopes:
            distinct.add(tuple(variant_value(self._signature, scope, name) for name in read))
            if len(distinct) > limits.MAX_KERNELS:
                break
        self._most_read[special], self._counts[special] = len(read), len(distinct)
