"""The plans of a backward op's latest calls. Its steps are run from Python, and so is this."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from opgen.runtime import _core
from opgen.runtime.cache import keying
from opgen.runtime.library import BuiltOp
from opgen.runtime.planning.gradients import Gradients

MOST_PLANS = 256


def _outline(value: Any, is_read_anew: bool = False) -> object:
    kind = type(value)
    if kind is np.ndarray:
        dtype = value.dtype
        return dtype, bool(dtype.metadata), value.shape, value.strides, value.flags.aligned
    if is_read_anew and (kind is float or (kind is int and abs(value) < 2**63)):
        return kind
    return kind, repr(value)


class Plans:
    def __init__(self, op: BuiltOp) -> None:
        self.op, self.read_anew = op, keying.read_anew(op.table)
        self.known: dict[Hashable, Gradients] = {}

    def find(
        self, arguments: Sequence[Any], outs: Sequence[Any], wanted: Sequence[bool]
    ) -> Gradients:
        """`arguments` are the op's own, normalised, and then the arch."""
        outlines = [_outline(value, n in self.read_anew) for n, value in enumerate(arguments)]
        if any(out is not None for out in outs):  # which may overlap, in ways that no key shows
            return Gradients(self.op, arguments, outs, wanted)
        key = _core.get_isa(), *wanted, *outlines
        plan = self.known.get(key)
        if plan is None:
            plan = Gradients(self.op, arguments, outs, wanted)
            if len(self.known) >= MOST_PLANS:
                self.known.clear()
            self.known[key] = plan
        return plan
