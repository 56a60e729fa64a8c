"""Chooses values for the attrs of a generated call."""

import ast
import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from opgen.dtypes import DTYPES, FLOAT32, FLOAT64, HIFLOAT8, INT64, DType
from opgen.signature.expression import mentions, parse
from opgen.signature.model import Attr, Signature
from opgen.spec.model import Bounds
from opgen.testing import formats
from opgen.testing.cases.indices import draw_indices, spread_over
from opgen.testing.cases.values import Random, values_of
from opgen.testing.cases.variants import CaseVariant
from opgen.testing.definition import UNBOUNDED, Definition
from opgen.testing.rounding import decode

NUMERIC = ("int", "float", "number")


def pick(random: Random, choices: Any) -> Any:
    return choices[random.integers(len(choices))]


def literals(sources: Iterable[str]) -> list[int | float]:
    """The numbers written in some expressions, where checks and special cases change."""
    found = {
        node.value
        for source in sources
        for node in ast.walk(parse(source))
        if isinstance(node, ast.Constant) and type(node.value) in (int, float)
    }
    return sorted(found)  # type: ignore[arg-type]


def default_of(attr: Attr) -> Any:
    if attr.kind == "dtype" and attr.default is not None:
        return formats.as_argument(DTYPES[attr.default])
    return attr.default


def size_attrs(signature: Signature) -> list[Attr]:
    """The attrs that the shapes of outputs are worked out from."""
    read = {name for o in signature.outputs if o.shape for name in mentions(o.shape)}
    return [a for a in signature.attrs if a.name in read and a.kind in (*NUMERIC, "shape")]


def _is_modest(value: Any) -> bool:
    """Whether it is an integer whose multiples a float can still hold."""
    return type(value) is int and abs(value) < 2**900


class AttrValues:
    """Draws the attrs of calls to one variant."""

    pinned: Mapping[str, Any] = {}  # those that a subclass settles

    def __init__(self, definition: Definition, variant: CaseVariant, random: Random) -> None:
        self.definition, self.variant, self.random = definition, variant, random
        self.signature = signature = definition.signature
        self._ends = itertools.cycle((None, 1, None, 0, None))  # of a domain, so that both come
        self.sizes = [] if signature.inputs else size_attrs(signature)
        self.hints = literals(rule.check for rule in signature.rules)
        for name in signature.size_names:
            self.hints += [end for end in definition.bounds(name) if isinstance(end, int)]
        self.dtype: DType = next(iter(variant.dtypes.values()), FLOAT32)

    def is_free(self, attr: Attr) -> bool:
        """A numeric attr with no domain keeps its default."""
        return attr.required or attr.name in self.definition.domain or attr.kind not in NUMERIC

    def allows(self, attr: Attr, value: Any) -> bool:
        low, high = self.definition.bounds(attr.name)
        numbers = value if isinstance(value, tuple) else (value,)
        return all(n is None or low <= n <= high or not math.isfinite(n) for n in numbers)

    def draw(self, shape: tuple[int, ...], extreme: bool) -> dict[str, Any]:
        """A value for every attr. An op without inputs aims at a result of about this shape."""
        drawn: dict[str, Any] = {}
        for attr in self.signature.attrs:
            if attr.name in self.variant.settings:
                drawn[attr.name] = self.variant.settings[attr.name]
            elif attr.kind == "dtype":
                drawn[attr.name] = self.dtype_argument(attr)
            elif attr.kind == "bool":
                drawn[attr.name] = pick(self.random, (False, True, None)[: 2 + attr.optional])
            elif attr.name == self.signature.axis or attr.kind == "axes":
                drawn[attr.name] = self._axis(attr, len(shape))
            elif attr.kind == "shape":
                drawn[attr.name] = self._clipped(attr, shape)
            elif self.is_free(attr):
                earlier = [v for v in drawn.values() if type(v) in (int, float)]
                drawn[attr.name] = self._number(attr, earlier, extreme)
            else:
                drawn[attr.name] = attr.default
        self._aim(drawn, shape)
        return drawn

    def within(self, attr: Attr, bounds: Bounds) -> Any:
        """A value of a domain that depends on the sizes."""
        is_whole = attr.kind != "float"
        values = values_of(INT64 if is_whole else FLOAT32, bounds)
        if not values.exist:
            return bounds[0]
        if is_whole:
            drawn, end = draw_indices(self.random, values, 1).item(), next(self._ends)
            ends = values.low, values.high
            return int(ends[end]) if end is not None and abs(ends[end]) < 2**31 else drawn
        return spread_over(self.random, values, values.moderate(self.random, 1)).item()

    def dtype_argument(self, attr: Attr) -> Any:
        dtype = self.variant.dtypes[attr.variable]
        implied = any(i.dtype == attr.variable and not i.optional for i in self.signature.inputs)
        if implied and attr.optional and dtype is not HIFLOAT8 and self.random.random() < 0.75:
            return None
        return formats.as_argument(dtype)

    def _axis(self, attr: Attr, ndim: int) -> Any:
        choices: list[Any] = [*range(-ndim, ndim)] or [0, -1] * (attr.kind == "int")
        choices += [None] * attr.optional
        allowed = [choice for choice in choices if self.allows(attr, choice)]
        return pick(self.random, allowed or [attr.default or ()])

    def _clipped(self, attr: Attr, sizes: tuple[int, ...]) -> tuple[int, ...]:
        low, high = self.definition.bounds(attr.name)
        return tuple(int(max(np.ceil(low), min(size, high))) for size in sizes)

    def _number(self, attr: Attr, earlier: list[int | float], extreme: bool) -> Any:
        random, bounds = self.random, self.definition.bounds(attr.name)
        share_whole = 0.3 if self.dtype.is_float else 0.75
        whole = attr.kind == "int" or (attr.kind == "number" and random.random() < share_whole)
        integers = values_of(self.dtype if self.dtype.is_integer else INT64, bounds)
        values = integers if integers.exist else values_of(INT64, bounds)
        if not (whole and values.exist):
            # A kernel converts a Python float to its compute type.
            values = values_of(FLOAT64 if self.dtype is FLOAT64 else FLOAT32, bounds)
        if not values.exist:
            return bounds[0]
        if random.random() < 0.35:
            related = [sign * value for value in earlier[-1:] for sign in (1, -1)]
            usual = [0, 1, 2, 3, 4, 8, -1, 0.5, *self.hints, *related, *related]
            usual = [v for v in usual if math.isfinite(v) and (v == int(v) or not whole)]
            usual = [int(v) if whole else float(v) for v in usual if self.allows(attr, v)]
            if self.signature.inputs:
                usual = [v for v in usual if values.low <= v <= values.high]
            if not attr.required and self.allows(attr, attr.default):
                usual += [attr.default] * (1 + len(usual) // 2)
            if usual:
                return pick(random, usual)
        if not extreme:
            scale = 2.0 if self.signature.inputs else 20.0
            array = values.moderate(random, 4, scale)
        elif self.signature.inputs:
            array = values.uniform(random, 1) if bounds != UNBOUNDED else values.moderate(random, 4)
        else:
            array = pick(random, (values.core, values.specials, values.wide(random, 8)))
        return decode(pick(random, array), values.dtype).item()

    def _aim(self, drawn: dict[str, Any], shape: tuple[int, ...]) -> None:
        """Sets the attrs that give the result its size."""
        free = [attr for attr in self.sizes if self.is_free(attr) and attr.kind != "shape"]
        counts = [attr for attr in free if attr.kind == "int"]
        size = math.prod(shape)
        if len(counts) == 1 or (counts and self.random.random() < 0.5):
            sizes = (1,) * len(counts) + shape[-len(counts) :]
            sizes = (size,) if len(counts) == 1 else sizes[-len(counts) :]
            for attr, one in zip(counts, sizes, strict=True):
                drawn[attr.name] = self._clipped(attr, (one,))[0]
        elif free:
            # Guess that the size is a span over a stride; the builder checks what comes of it.
            attr = pick(self.random, free)
            others = [drawn[a.name] for a in self.sizes if a is not attr]
            others = [value for value in others if type(value) is float or _is_modest(value)]
            origin = others.pop(0) if others else 0
            value = origin + pick(self.random, (size, -size)) * (others[-1] if others else 1)
            if math.isfinite(value) and self.allows(attr, value) and abs(value) < 2**63:
                drawn[attr.name] = int(value) if attr.kind == "int" else value
