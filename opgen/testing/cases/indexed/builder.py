"""Finds calls of an op whose axes have names."""

import contextlib
import functools
import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from opgen.dtypes import DType
from opgen.signature import shapes
from opgen.signature.domain import Shape
from opgen.signature.expression import ExpressionError, evaluate, mentions
from opgen.signature.model import Input
from opgen.signature.scope import LEADING, Operand, Scope, Unknown
from opgen.testing.cases.attr_values import NUMERIC
from opgen.testing.cases.builder import STYLES, CaseBuilder, UnfilledCall, Wish, shapes_text
from opgen.testing.cases.indexed import sizes as sizing
from opgen.testing.cases.indexed.sizes import Constraint, Sizes

ORDINARY = 40_000  # the product of a case's sizes, which is what a loop over them all costs
_MOST_ELEMENTS = 2**22  # of one array, unless its shape was asked for
_TRIES = 24


class IndexedBuilder(CaseBuilder):
    """A wish without `sizes` gives its shape to the input with the most axes."""

    # The power with which each size adds to the reference's work, where that is not 1.
    growth: Mapping[str, int] = {}

    @functools.cached_property
    def size_names(self) -> list[str]:
        return sizing.size_names(self.definition)

    @functools.cached_property
    def landmarks(self) -> list[int]:
        return sizing.landmarks(self.definition)

    @functools.cached_property
    def _constraints(self) -> list[Constraint]:
        return sizing.constraints(self.definition)

    @property
    def has_leading(self) -> bool:
        return any(declared.axes.leading for declared in self.signature.inputs)

    def work(self, sizes: Mapping[str, int], leading: Shape) -> int:
        own = {**sizes, LEADING: math.prod(leading) if self.has_leading else 1}
        return math.prod(max(abs(n), 1) ** self.growth.get(name, 1) for name, n in own.items())

    def draft(self, wish: Wish) -> UnfilledCall | None:
        fixed, leading, derived = self._demanded(wish)
        extra = [sizing.constraint(self.definition, f"({axis}) == {n}") for axis, n in derived]
        kept, wanted = self._wanted(wish)
        leading = wanted if leading is None else leading
        first_refused = ""
        for attempt, lead in enumerate(self._leadings(wish, leading, 0 in kept.values())):
            others = self._others(wish, lead, attempt)
            names = [name for name in self.size_names if others.get(name, 0) is not None]
            sizes = self._filled({**kept, **fixed}, names, lead, wish.work or ORDINARY)
            scope = self.scope_of(others)
            for axis, size in derived:
                for name in [n for n in names if n in mentions(axis) and n not in fixed][:1]:
                    scope.update(sizes)
                    with contextlib.suppress(ExpressionError):
                        sizes[name] = sizing.inverted(axis, name, size, scope)

            def holds(source: str, sizes: Sizes, lead: Shape = lead, scope: Scope = scope) -> bool:
                scope.update(sizes)
                try:
                    if "." in source:
                        scope.update(self._inputs(wish, scope, lead))
                    return bool(evaluate(source, scope))
                except (ExpressionError, Unknown):
                    return False

            least = {name: self._least(name) for name in names}
            marks = [*self.landmarks, *(v for v in others.values() if type(v) is int and v > 1)]
            solver = sizing.Solver([*self._constraints, *extra], holds, marks, least, self.random)
            sizes = solver.solve(sizes, kept, fixed)
            scope.update(sizes)
            try:
                arguments = {**others, **self._inputs(wish, scope, lead)}
            except ExpressionError as error:
                self.refusal = str(error)
                continue
            arguments.update({name: size for name, size in sizes.items() if name in others})
            arguments.update({n: v for n, v in wish.inputs.items() if isinstance(v, int | float)})
            self.draw_ranged_attrs(arguments, {*sizes, *wish.attrs})
            draft = self.attempt(arguments, wish)
            if draft is not None and self.is_in_domain(draft, fixed):
                if draft.size <= _MOST_ELEMENTS or fixed or derived:
                    return draft
                self.refusal = "its arrays are too large"
                kept = {name: size // 2 if size > 64 else size for name, size in kept.items()}
            first_refused = first_refused or f"{shapes_text(arguments)}: {self.refusal}"
        found = None if wish.exact or fixed else self._like_written(wish)
        if found is None:
            self.dropped.append(first_refused or self.refusal)
        return found

    def _least(self, name: str) -> float:
        is_attr = name not in self.signature.size_names and name in self.definition.domain
        return self.definition.bounds(name)[0] if is_attr else 0

    def _demanded(self, wish: Wish) -> tuple[Sizes, Shape | None, list[tuple[str, int]]]:
        """The sizes, leading axes and derived axes that the wish's attrs and operands settle."""
        attrs = {**self.attr_values.pinned, **wish.attrs}
        fixed = {name: attrs[name] for name in self.size_names if attrs.get(name) is not None}
        leadings, derived = [], []
        for declared in self.signature.inputs:
            if isinstance(operand := wish.inputs.get(declared.name), Operand):
                leadings += [shapes.leading_part(declared, operand.shape)] * declared.axes.leading
                for axis, size in zip(declared.axes.sizes[::-1], operand.shape[::-1], strict=False):
                    if axis in self.size_names:
                        fixed.setdefault(axis, size)
                    else:
                        derived.append((axis, size))
        leading = max(leadings, key=lambda shape: (math.prod(shape), len(shape)), default=None)
        return fixed, leading, derived

    def _wanted(self, wish: Wish) -> tuple[Sizes, Shape]:
        if wish.sizes is not None:
            return dict(wish.sizes), wish.shape
        axes = max((i.axes.sizes for i in self.signature.inputs), key=len, default=())
        axes = axes or tuple(self.size_names)
        pairs = zip(axes[::-1], wish.shape[::-1], strict=False)
        sizes = {axis: size for axis, size in pairs if axis in self.size_names}
        return sizes, wish.shape[: -len(axes) or None] or wish.shape[:1]

    def _leadings(self, wish: Wish, wanted: Shape, is_empty: bool) -> Iterator[Shape]:
        """An empty table can only be read by no indices, and a rule may ask for another rank."""
        yield from [wanted] * (_TRIES // 4)
        if not wish.exact:
            count = math.prod(wanted)
            ranks = [(count,), (count, 1), (1, count, 1), (1, 1, count, 1), ()]
            yield from [(0,)] * 2 * is_empty + ranks * (_TRIES // 8)

    def _others(self, wish: Wish, leading: Shape, attempt: int) -> dict[str, Any]:
        """Every argument, with each input as its dtype, and the sizes among the attrs as 0."""
        random, arguments = self.random, {}
        for declared in self.signature.inputs:
            is_absent = declared.optional and not wish.complete and random.random() < 0.3
            dtype = None if is_absent else self.variant.dtype(declared.dtype)
            given = wish.inputs.get(declared.name, dtype)
            is_dtype = isinstance(given, DType)
            arguments[declared.name] = self.operand(declared, (), given) if is_dtype else given
        attrs = self.attr_values.draw(leading, wish.extreme)
        # Most callers leave these alone, and that is often what selects the main body.
        if not (wish.extreme or attempt) and random.random() < 0.35:
            for attr in self.signature.attrs:
                if attr.kind in NUMERIC and not attr.required:
                    is_allowed = self.attr_values.allows(attr, attr.default)
                    attrs.update({attr.name: attr.default} if is_allowed else {})
        attrs.update({name: 0 for name in self.size_names if name in attrs})
        return {**arguments, **attrs, **self.attr_values.pinned, **wish.attrs}

    def _filled(self, given: Sizes, names: Collection[str], leading: Shape, most: int) -> Sizes:
        """The open sizes are small and unlike, or as large as `most` allows where that is large."""
        free = [name for name in names if name not in given]
        unused = (n for n in itertools.count(2) if n not in (*given.values(), *leading))
        pool = list(itertools.islice(unused, len(free) + 4))
        sizes = dict(zip(free, self.random.permutation(pool).tolist(), strict=False))
        for name in free:
            low, high = self.definition.bounds(name)
            if not low <= sizes[name] <= high and 1 <= high - low < len(pool):
                sizes[name] = int(self.random.integers(math.ceil(low), int(high), endpoint=True))
        free = [name for name in free if self.growth.get(name, 1)]
        while most > ORDINARY and free and self.work({**given, **sizes}, leading) <= most:
            name = min(free, key=lambda name: sizes[name] + self.random.random())
            sizes[name] += 1 + sizes[name] // 3
        while free and self.work({**given, **sizes}, leading) > most:
            name = max(free, key=lambda name: sizes[name] + self.random.random())
            if sizes[name] <= (1 if self.work({**given, **sizes}, leading) > 4 * most else 2):
                break
            sizes[name] -= 1 + sizes[name] // 16
        return {name: {**given, **sizes}[name] for name in names}

    def _inputs(self, wish: Wish, scope: Scope, leading: Shape) -> dict[str, Any]:
        scope[LEADING], inputs = leading, {}
        for position, declared in enumerate(self.signature.inputs):
            value = scope[declared.name]
            is_given = isinstance(wish.inputs.get(declared.name), Operand)
            if isinstance(value, Operand) and value.dtype and not is_given:
                style = wish.styles[position % len(wish.styles)] if wish.styles else "same"
                value = value._replace(shape=self._shape(declared, scope, leading, style))
            inputs[declared.name] = value
        return inputs

    def _shape(self, declared: Input, scope: Scope, leading: Shape, style: str) -> Shape:
        style = "same" if declared.name in self.signature.updates else style
        lead = STYLES[style](leading, len(leading) - 1) if declared.axes.leading else ()
        return (*lead, *(max(evaluate(size, scope), 0) for size in declared.axes.sizes))
