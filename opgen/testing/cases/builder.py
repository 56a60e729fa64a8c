"""Finds calls that a signature accepts, near to a shape that is asked for, and fills them."""

import contextlib
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import Array, DType
from opgen.errors import OpError
from opgen.runtime.planning.operands import describe
from opgen.signature import integers, shapes
from opgen.signature.call import Call
from opgen.signature.domain import Shape
from opgen.signature.expression import ExpressionError, evaluate
from opgen.signature.model import Input
from opgen.signature.promotion import can_store
from opgen.signature.rules import accepted_dtypes, new_scope
from opgen.signature.scope import Operand, Scope, Unknown
from opgen.testing.case import Case, Outs, resolve
from opgen.testing.cases import indices
from opgen.testing.cases.attr_values import NUMERIC, AttrValues, pick
from opgen.testing.cases.values import Random, Values, values_of
from opgen.testing.cases.variants import CaseVariant, storage
from opgen.testing.definition import Definition
from opgen.testing.layouts import Layout

# How the shape of a further input follows from the first's.
STYLES: dict[str, Callable[[Shape, int], Shape]] = {
    "same": lambda shape, axis: shape,
    "row": lambda shape, axis: shape[axis : axis + 1] + (1,) * len(shape[axis + 1 :]),
    "last": lambda shape, axis: shape[-1:],
    "column": lambda shape, axis: tuple(1 if a == axis else n for a, n in enumerate(shape)),
    "scalar": lambda shape, axis: (),
    "one": lambda shape, axis: (1,),
    "first": lambda shape, axis: shape[:1],
    "leading": lambda shape, axis: shape[:-1],
}
_REDRAWS = 40
_PATIENCE = 30


class Slot(NamedTuple):
    """An input that is to be filled: `rows` rows of `length` elements, one after another."""

    position: int  # among the inputs that are given
    values: Values
    rows: int
    length: int
    shape: Shape = ()  # the input's

    @property
    def size(self) -> int:
        return self.rows * self.length


Fill = Callable[[Slot], Array]


class _Recipe(NamedTuple):
    """How to bend a wanted shape into an accepted one."""

    styles: tuple[str, ...] = ("same",)
    rank: int | None = None
    multiple: int = 1  # of the last size
    last: int | None = None
    longest: int | None = None
    every: bool = False  # whether the other sizes are multiples too

    def bend(self, shape: Shape) -> Shape:
        if self.last is not None:
            shape = (*shape, self.last)
        if self.rank is not None and self.rank != len(shape):
            cut = max(len(shape) - self.rank + 1, 1)
            merged = (math.prod(shape[:cut]), *shape[cut:])
            shape = ((1,) * self.rank + merged)[-self.rank :] if self.rank else ()
        sizes = [min(size, self.longest or size) for size in shape]
        start = 0 if self.every else -1
        return (*sizes[:start], *(size + -size % self.multiple for size in sizes[start:]))


@dataclasses.dataclass(frozen=True)
class Wish:
    """What a family asks of a call. Whatever it leaves open is drawn at random."""

    shape: Shape
    attrs: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    inputs: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # Operands, scalars, None
    styles: tuple[str, ...] = ()
    out: Callable[[Call], Outs] | None = None
    extreme: bool = False  # whether numeric attrs take extreme values
    complete: bool = False  # whether every optional input is given
    exact: bool = False  # whether to give up rather than bend the shape
    # For an op with named axes: some of its sizes, and then `shape` is that of the leading axes.
    sizes: Mapping[str, int] | None = None
    work: int = 0  # the product of all the sizes that is aimed at, if not the ordinary one


class UnfilledCall(NamedTuple):
    """An accepted call whose array inputs are still Operands."""

    arguments: dict[str, Any]
    outs: Outs | None
    call: Call

    @property
    def size(self) -> int:
        shapes = [self.call.domain.shape, *(output.shape for output in self.call.outputs)]
        shapes += [info.operand.shape for info in self.call.inputs.values()]
        return max(math.prod(max(n, 1) for n in shape) for shape in shapes)


class CaseBuilder:
    """Makes the cases of one variant from one stream of random numbers."""

    def __init__(
        self, definition: Definition, variant: CaseVariant, random: Random, written: Sequence[Case]
    ) -> None:
        self.definition, self.variant = definition, variant
        self.signature = signature = definition.signature
        self.random, self.written = random, written
        self.attr_values = AttrValues(definition, variant, random)
        self.spanning = [declared for declared in signature.inputs if not declared.per_call]
        self.axis_attr = next((a for a in signature.attrs if a.name == signature.axis), None)
        self.refusal = ""  # the last one
        self.dropped: list[str] = []  # each wish that came to nothing, and why
        self._recipe = _Recipe()
        self._varies = bool(signature.attrs) or any(i.optional for i in signature.inputs)

    @functools.cached_property
    def size_names(self) -> list[str]:
        return list(self.signature.size_names)

    def values(
        self, declared: Input, dtype: DType | None = None, scope: Scope | None = None
    ) -> Values:
        bounds = self.definition.bounds(declared.name, scope)
        return values_of(dtype or self.variant.dtype(declared.dtype), bounds)

    def rows(self, rows: int, length: int, outer: bool = False, **others: Any) -> Wish:
        """A wish for rows of this length; `outer` puts them on the first axis if an attr can."""
        axis = self.signature.axis
        if self.axis_attr is not None:
            choices = [0, -2] if outer else [-1, 1]
            allowed = [c for c in choices if self.attr_values.allows(self.axis_attr, c)]
            attrs = {self.axis_attr.name: pick(self.random, allowed)} if allowed else {}
            return Wish((length, rows) if outer else (rows, length), attrs, **others)
        if not isinstance(axis, int):
            return Wish((rows, length) if rows > 1 else (length,), **others)
        shape = [1] * max(2, axis + 1, -axis)
        shape[0 if axis % len(shape) else -1], shape[axis] = rows, length
        return Wish(tuple(shape), **others)

    def _recipes(self, wish: Wish) -> Iterator[_Recipe]:
        """The recipe that worked last, then the plainest others, and at last random ones."""
        usual = self._recipe._replace(styles=wish.styles or self._recipe.styles)
        styles = [(style,) for style in STYLES] if len(self.spanning) > 1 else [usual.styles]
        # Other attrs may be all that is needed.
        yield from [usual] * (_REDRAWS if not self.signature.inputs else 4 if self._varies else 1)
        if not wish.styles:
            yield from (usual._replace(styles=style) for style in styles)
        if wish.exact:
            return
        hints = [n for n in self.attr_values.hints if isinstance(n, int) and 1 < n <= 4096]
        multiples = [2, *hints, 24, 256]
        bends = [_Recipe(), *(_Recipe(multiple=n) for n in multiples)]
        bends += [bend for n in hints for bend in (_Recipe(last=n), _Recipe(longest=n))]
        for bend, rank, style in itertools.product(bends, (None, 1, 2, 3, 4, 5), styles[:3]):
            yield bend._replace(styles=style, rank=rank)
        for _ in range(_REDRAWS * 2):
            rank, multiple, last, longest = (
                pick(self.random, choices) if self.random.random() < 0.4 else None
                for choices in (range(6), multiples, [1, 2, 3, 4, *hints], [8, *hints])
            )
            mixed = tuple(pick(self.random, ["same", *STYLES]) for _ in range(len(styles)))
            yield _Recipe(mixed, rank, multiple or 1, last, longest, self.random.random() < 0.5)

    def draft(self, wish: Wish) -> UnfilledCall | None:
        """An accepted call that is as near to the wish as could be found."""
        wanted, best = math.prod(wish.shape), None
        optional = [declared.name for declared in self.signature.inputs if declared.optional]
        absent: list[str] = []
        first_refused = ""
        for attempt, recipe in enumerate(self._recipes(wish)):
            # An optional input is not left out merely because its first shapes were refused.
            if attempt > _PATIENCE or (attempt == 0 and not wish.complete):
                absent = [name for name in optional if self.random.random() < 0.3]
            arguments = self._arguments(wish, recipe, absent)
            self.draw_ranged_attrs(arguments, wish.attrs)
            draft = self.attempt(arguments, wish)
            draft = draft if draft and self.is_in_domain(draft) else None
            if draft is None and not first_refused:
                first_refused = f"{shapes_text(arguments)}: {self.refusal}"
            if draft is None or draft.size > 8 * wanted + 2**16:
                continue
            if not wish.styles and not wish.exact:
                self._recipe = recipe
            if not self.attr_values.sizes or wanted // 2 <= draft.size <= 2 * wanted + 2:
                return draft
            if best is None or abs(draft.size - wanted) < abs(best.size - wanted):
                best = draft
            if attempt > 12:
                break
        best = best or (None if wish.exact else self._like_written(wish))
        if best is None:
            self.dropped.append(first_refused or f"shape {wish.shape}: its results are too large")
        return best

    def _like_written(self, wish: Wish) -> UnfilledCall | None:
        """A call with the shapes and numbers of one in `test.cases`, and this variant's dtypes."""
        for position in self.random.permutation(len(self.written)):
            case = self.written[position]
            arguments = {**case.arguments, **self.variant.settings, **self.attr_values.pinned}
            for attr in self.signature.attrs:
                if attr.kind == "dtype":
                    arguments[attr.name] = self.attr_values.dtype_argument(attr)
            for declared in self.signature.inputs:
                if declared.name in case.call.inputs:
                    shape = case.call.inputs[declared.name].operand.shape
                    arguments[declared.name] = self.operand(declared, shape)
            if draft := self.attempt(arguments, wish):
                return draft
        return None

    def attempt(self, arguments: dict[str, Any], wish: Wish) -> UnfilledCall | None:
        try:
            call, outs = resolve(self.definition.resolver, arguments, None, self.variant.arch), None
            if wish.out is not None:
                outs = wish.out(call)
                call = resolve(self.definition.resolver, arguments, outs, self.variant.arch)
        except OpError as error:
            self.refusal = str(error)
            return None
        for declared in self.signature.inputs:
            info = call.inputs.get(declared.name)
            if info and info.operand.size and declared.name in self.definition.ranges:
                values = self.values(declared, info.operand.dtype or info.promoted, call.scope)
                number = info.operand.scalar
                if not values.exist or (
                    number is not None and not values.low <= number <= values.high
                ):
                    self.refusal = f"the domain of {declared.name} has no value for these sizes"
                    return None
        return UnfilledCall(arguments, outs, call)

    def is_in_domain(self, draft: UnfilledCall, exempt: Collection[str] = ()) -> bool:
        """Whether `test.domain` allows the sizes, and the attrs whose domains read them."""
        scope = draft.call.scope
        for name in (*self.size_names, *self.definition.ranges):
            value, (low, high) = scope.get(name), self.definition.bounds(name, scope)
            is_outside = isinstance(value, int | float) and (value < low or value > high)
            if is_outside and name not in exempt:
                self.refusal = f"{name} is {value}, and its domain is {low} to {high}"
                return False
        return True

    def scope_of(self, arguments: Mapping[str, Any]) -> Scope:
        """What expressions would see of a call that has not been checked, but for its sizes."""
        signature, scope = self.signature, new_scope(self.signature)
        scope.update(accepted_dtypes(signature.dtypes[self.variant.arch]), arch=self.variant.arch)
        scope.update({**self.variant.dtypes, **arguments, "out": None})
        scope.update({i.name: describe(arguments[i.name]) for i in signature.inputs})
        scope.update({a.name: scope[a.variable] for a in signature.attrs if a.kind == "dtype"})
        defaults = {a.name: a.fallback for a in signature.attrs if scope[a.name] is None}
        for name, source in (*defaults.items(), *signature.derived.items()):
            with contextlib.suppress(ExpressionError, Unknown):
                scope[name] = evaluate(source, scope) if source else None
        return scope

    def draw_ranged_attrs(self, arguments: dict[str, Any], settled: Collection[str]) -> None:
        """Gives a value to each attr whose domain depends on the sizes, which are now known."""
        signature, settled = self.signature, {*settled, *self.attr_values.pinned}
        open_names = self.definition.ranges.keys() - settled
        attrs = [a for a in signature.attrs if a.name in open_names and a.kind in NUMERIC]
        if not attrs:
            return
        scope = self.scope_of(arguments)
        with contextlib.suppress(shapes.ShapeError, ExpressionError):
            spanned = shapes.spanned_shape(signature, scope)
            scope["count()"] = shapes.with_rows(signature, scope, spanned).count
        for attr in attrs:
            low, high = bounds = self.definition.bounds(attr.name, scope)
            may_stay = not attr.required and (attr.default is None or low <= attr.default <= high)
            stays = may_stay and self.random.random() < 0.4
            value = attr.default if stays else self.attr_values.within(attr, bounds)
            arguments[attr.name] = scope[attr.name] = value

    def operand(self, declared: Input, shape: Shape, dtype: DType | None = None) -> Operand:
        dtype = dtype or self.variant.dtype(declared.dtype)
        stored = storage(self.signature, self.variant.arch, declared.dtype, dtype)
        return Operand(shape, dtype, None, stored)

    def _arguments(self, wish: Wish, recipe: _Recipe, absent: Sequence[str]) -> dict[str, Any]:
        shape = recipe.bend(wish.shape)
        attrs = {**self.attr_values.draw(shape, wish.extreme), **wish.attrs}
        sizes = {
            attr.name: attrs[attr.name]
            for attr in self.signature.attrs
            if attr.name in self.definition.domain or not attr.required or attr.name in wish.attrs
        }
        inputs: dict[str, Any] = {}
        for declared in self.signature.inputs:
            further = declared in self.spanning[1:]
            if declared.shape is not None:
                own = _declared_shape(declared.shape, shape, sizes, further)
            elif further:
                style = recipe.styles[(self.spanning.index(declared) - 1) % len(recipe.styles)]
                own = STYLES[style](shape, self._axis(attrs, len(shape)))
            else:
                own = shape
            if declared in self.spanning[:1]:
                shape = own
            own = self.signature.geometry.whole(declared.name, own, self._axis(attrs, len(own)))
            given = wish.inputs.get(declared.name, self.variant.dtype(declared.dtype))
            if declared.optional and declared.name not in wish.inputs:
                given = None if declared.name in absent else given
            is_dtype = isinstance(given, DType)
            inputs[declared.name] = self.operand(declared, own, given) if is_dtype else given
        return {**inputs, **{name: sizes.get(name, value) for name, value in attrs.items()}}

    def _axis(self, attrs: Mapping[str, Any], ndim: int) -> int:
        axis = attrs[self.axis_attr.name] if self.axis_attr else self.signature.axis
        return (axis if isinstance(axis, int) else -1) % max(ndim, 1)

    def fill(
        self, draft: UnfilledCall, fill: Fill, layouts: Sequence[Layout] = (Layout(),)
    ) -> Case:
        arguments, domain = dict(draft.arguments), draft.call.domain
        given = [i for i in self.signature.inputs if arguments[i.name] is not None]
        for position, declared in enumerate(given):
            operand = arguments[declared.name]
            if not isinstance(operand, Operand):
                continue
            shift = len(domain.shape) - operand.ndim
            along = [axis - shift for axis in domain.axes if 0 <= axis - shift < operand.ndim]
            along = [*range(operand.ndim)][-1:] if self.signature.indexed else along
            order = [axis for axis in range(operand.ndim) if axis not in along] + along
            length = math.prod(operand.shape[axis] for axis in along)
            values = self.values(declared, operand.dtype, draft.call.scope)
            if operand.size:
                slot = Slot(position, values, operand.size // length, length, operand.shape)
                flat = self._values_for(declared, slot, fill, draft.call)
            else:
                flat = np.empty(0, values.dtype.numpy)
            if limit := integers.unchecked(draft.call).get(declared.name):
                flat = np.clip(flat, max(values.low, -limit), min(values.high, limit))
            array = flat.reshape([operand.shape[axis] for axis in order])
            array = array.transpose(np.argsort(order).tolist()).view(operand.numpy or array.dtype)
            arguments[declared.name] = np.array(array, order="C")
        case = Case(arguments, draft.outs, draft.call, tuple(layouts))
        return indices.related(self.definition, case, self.random)

    def _values_for(self, declared: Input, slot: Slot, fill: Fill, call: Call) -> Array:
        """Whatever the fill, an input whose domain depends on sizes covers that domain."""
        values, is_ranged = slot.values, declared.name in self.definition.ranges
        if is_ranged and values.dtype.is_integer:
            numbers = [call.scope[attr.name] for attr in self.signature.attrs]
            notable = [number for number in numbers if type(number) is int]
            return indices.draw_indices(self.random, values, slot.size, notable)
        flat = fill(slot)
        flat = flat if flat.size == slot.size else repeated(flat, slot.size)
        flat = values.tamed(self.random, flat) if self.definition.is_tame else flat
        if is_ranged and values.dtype.is_float:
            # A family may have chosen its values before it knew the sizes.
            return indices.spread_over(self.random, values, values.confined(self.random, flat))
        return flat

    def cases(
        self, wish: Wish, *fills: Fill, layouts: Sequence[Layout] = (Layout(),)
    ) -> Iterator[Case]:
        """One case for each fill, or none if no call like the wish is accepted."""
        draft = self.draft(wish)
        if draft is not None:
            yield from (self.fill(draft, fill, layouts) for fill in fills)


def shapes_text(arguments: Mapping[str, Any]) -> str:
    """A call's arguments, with each array as its shape."""
    return ", ".join(
        f"{name} {value.shape}" if isinstance(value, Operand) else f"{name}={value}"
        for name, value in arguments.items()
    )


def repeated(array: Array, size: int) -> Array:
    return np.tile(array, -(-size // array.size))[:size]


def _declared_shape(
    pattern: tuple[int | str, ...], wanted: Shape, sizes: dict[str, Any], further: bool
) -> Shape:
    """A shape that fits a written one. Its names take the last sizes of `wanted`, and keep them."""
    open_ended = pattern[:1] == ("...",)
    left, own = list(wanted), []
    for size in reversed(pattern[open_ended:]):
        if isinstance(size, str) and sizes.get(size) is None:
            sizes[size] = left.pop() if left else 2
        elif further and left:
            left.pop()
        own.append(sizes[size] if isinstance(size, str) else size)
    return (*(left if open_ended else ()), *reversed(own))


def same_out(call: Call) -> Outs:
    """With None for each updated input; empty if there are no other outputs."""
    count = len(call.signature.updates)
    fresh = [Operand(o.shape, o.result, None, o.result.numpy) for o in call.outputs[count:]]
    return (*[None] * count, *fresh) if fresh else ()


def out_as(dtype: DType) -> Callable[[Call], Outs]:
    """`out` of this dtype for each output that can be stored in it."""

    def make(call: Call) -> Outs:
        fitting = [
            o._replace(result=dtype) if can_store(o.result, dtype) else o for o in call.outputs
        ]
        return same_out(call._replace(outputs=tuple(fitting)))

    return make
