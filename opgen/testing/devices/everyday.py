"""The families of cases that stand for a model's calls."""

import dataclasses
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from opgen.dtypes import Array
from opgen.errors import ConformanceError
from opgen.signature.domain import Shape
from opgen.signature.model import Attr
from opgen.testing.case import Case
from opgen.testing.cases import fills
from opgen.testing.cases.attr_values import NUMERIC, AttrValues
from opgen.testing.cases.builder import CaseBuilder, Fill, Slot, UnfilledCall, Wish
from opgen.testing.cases.indexed import growth
from opgen.testing.cases.indexed.builder import IndexedBuilder
from opgen.testing.devices import rows, sizes
from opgen.testing.devices.given import is_same, shape_text
from opgen.testing.devices.pieces import PIECE
from opgen.testing.devices.profile import Profile
from opgen.testing.layouts import INPUT_LAYOUTS, Layout

STEADY = "steady"

# Short rows show a count that is off by one. Others lie just past a tile, or are models' widths.
_SHAPES = (
    *((71, 1), (73, 2), (70, 7), (75, 33), (2, 37, 64), (129, 100), (70, 128), (70, 257)),
    *((70, 768), (35, 1025), (35, 2560), (14, 4096), (14, 4099), (1, 5120), (7168,)),
)
_STEADY_SHAPES = ((256, 96), (128, 1000), (64, 4000))
_MODEL_SHAPES = ((257, 8192), (4099, 128), (5, 50_257))
# For indexed ops: the lengths that each named size takes in turn, and the product of all sizes.
_LENGTHS, _WORK = (7, 33, 128, 257, 1000, 4099), 2**20
_MODEL_WIDTH, _MODEL_ELEMENTS = 8192, 2**21
_COSTLY = (
    50_000,
    2**26,
)  # lines run and bytes held by a reference; the next call costs 4 times that
_HUGE = 2**22
_ELEMENTS = 2**19  # about as many as one family gives to a shape that the user names


class PinnedAttrs(AttrValues):
    """Gives some attrs fixed values."""

    def allows(self, attr: Attr, value: Any) -> bool:
        if attr.name in self.pinned:
            return is_same(attr, value, self.pinned[attr.name])
        return super().allows(attr, value)

    def draw(self, shape: tuple[int, ...], extreme: bool) -> dict[str, Any]:
        return {**super().draw(shape, extreme), **self.pinned}


def usual_attrs(builder: CaseBuilder, with_axis: bool = True) -> dict[str, Any]:
    """Numbers keep their defaults, and rows lie along the last axis."""
    signature, axis = builder.signature, builder.axis_attr
    usual = {
        attr.name: attr.default
        for attr in signature.attrs
        if attr.kind in NUMERIC and not attr.required and attr is not axis and signature.inputs
    }
    if axis is not None and with_axis and builder.attr_values.allows(axis, -1):
        usual[axis.name] = -1
    return usual


def pin(builder: CaseBuilder, attrs: Mapping[str, Any]) -> None:
    builder.attr_values = PinnedAttrs(builder.definition, builder.variant, builder.random)
    builder.attr_values.pinned = attrs


@dataclasses.dataclass
class Everyday:
    """Makes the cases of one variant, at its own shapes or at the ones that are `given`."""

    builder: CaseBuilder
    profile: Profile
    fixed: Mapping[str, Any]  # the attrs that the user has set
    given: Mapping[str, Shape | None] | None = None

    def __post_init__(self) -> None:
        self._free = self.builder.attr_values
        pin(self.builder, {**usual_attrs(self.builder), **self.fixed})
        self._kinds = rows.varied(self.builder.random)
        self._turns = itertools.count()

    def _draft(
        self, shape: Shape, attrs: Mapping[str, Any] = {}, absent: Sequence[str] = ()
    ) -> UnfilledCall | None:
        builder, constraints = self.builder, self.profile.sizes
        if self.given is not None:
            given = {**dict.fromkeys(absent), **self.given}
            draft = sizes.with_shapes(builder, given, Wish((), attrs), constraints)
            if draft is None and not attrs and not absent:
                named = shape_text(given)
                raise ConformanceError(f"no call has the shape {named}: {builder.refusal}")
            return draft
        wish = builder.rows(*shape) if len(shape) == 2 else Wish(shape)
        if builder.signature.indexed:
            wish = Wish(shape[:1], sizes=dict.fromkeys(self._widths[:1], shape[-1]), work=_WORK)
        return self._fitted(wish, attrs, absent)

    @property
    def _widths(self) -> list[str]:
        """The named sizes of an indexed op, with that of the fullest input's last axis first."""
        assert isinstance(self.builder, IndexedBuilder)
        last = max((i.axes.sizes for i in self.builder.signature.inputs), key=len)[-1:]
        return sorted(self.builder.size_names, key=lambda name: name not in last)

    def _fitted(
        self, wish: Wish, attrs: Mapping[str, Any] = {}, absent: Sequence[str] = ()
    ) -> UnfilledCall | None:
        builder, constraints = self.builder, self.profile.sizes
        changes = {"attrs": {**wish.attrs, **attrs}, "inputs": dict.fromkeys(absent)}
        draft = builder.draft(dataclasses.replace(wish, complete=True, **changes))  # type: ignore[arg-type]
        return draft and sizes.fitted(builder, draft, constraints)

    def fill(self, draft: UnfilledCall, is_steady: bool = False) -> Fill:
        """One input at a time has the varied rows; the others are plain, or near 1 if small."""
        random, flushes = self.builder.random, self.profile.subnormals == "flushed"
        operands = [info.operand for info in draft.call.inputs.values()]
        floats = [at for at, o in enumerate(operands) if o.dtype and o.dtype.is_float]
        largest = max((operands[at].size for at in floats), default=0)
        large = [at for at in floats if operands[at].size == largest or operands[at].ndim > 1]
        turn = next(self._turns) % (len(large) + 1)
        # After each has had its turn, all have varied rows together.
        leading = large[turn : turn + 1] or large

        def fill(slot: Slot) -> Array:
            if not slot.values.dtype.is_float:
                return slot.values.moderate(random, slot.size)
            if slot.position not in large:
                return rows.stored(
                    slot.values,
                    random,
                    random.uniform(0.5, 1.5, slot.size) * random.choice([1, 1, 1, -1], slot.size),
                    flushes,
                )
            has_axis = self.builder.signature.axis != "all"
            length = slot.length if has_axis else (1, *slot.shape)[-1]
            kinds = self._kinds if slot.position in leading else rows.steady(random)
            if is_steady:  # a bias is looked for in the first piece
                kinds = itertools.chain(
                    itertools.islice(rows.steady(random), PIECE // length + 1), kinds
                )
            return rows.make_rows(
                slot.values, random, (slot.size // length, length), kinds, flushes
            )

        return fill

    def _cases(self, draft: UnfilledCall | None, is_steady: bool = False) -> Iterator[Case]:
        if draft is not None:
            yield self.builder.fill(draft, self.fill(draft, is_steady))

    def scales(self) -> Iterator[Case]:
        if self.given is None and self.builder.signature.indexed:
            for name, length in itertools.product(self._widths or [""], _LENGTHS):
                lead = (2, 35) if name in self._widths[:1] else (5 if name else length,)
                wish = Wish(lead, sizes={name: length} if name else {}, work=_WORK)
                yield from self._cases(self._fitted(wish))
            return
        if self.given is None:
            for shape in _SHAPES:
                yield from self._cases(self._draft(shape))
            return
        draft = self._draft(())
        assert draft is not None
        if draft.size > _HUGE:
            return  # its one `steady` case has every kind of row after the first piece
        # Enough calls for each kind of row, in each input.
        inputs = len(draft.call.inputs)
        calls = -(-rows.KINDS * sizes.row_length(draft.call) // max(draft.size, 1))
        most = max(4 * _ELEMENTS // max(draft.size, 1), 1)
        for _ in range(min(max(calls, inputs + 1), most)):
            yield from self._cases(draft)

    def steady(self) -> Iterator[Case]:
        for shape in _STEADY_SHAPES if self.given is None else [()]:
            yield from self._cases(self._draft(shape), is_steady=True)

    def _grown(self, builder: IndexedBuilder, width: int) -> UnfilledCall | None:
        """The other sizes grow until an array has a model's size, or the reference is slow."""
        found, named = None, dict.fromkeys(self._widths[:1], width)
        for power in range(20, 34, 2):
            count = min(2**power // width, _MODEL_ELEMENTS // width + 1, 8192)
            draft = self._fitted(Wish((count,), sizes=named, work=2**power))
            if draft is None or draft.size > 2 * _MODEL_ELEMENTS:
                break
            if found and draft.size == found.size and len(self._widths) < 2:
                break
            found = draft
            if draft.size >= _MODEL_ELEMENTS and power > 24:
                break
            if any(map(operator.gt, growth.cost(builder, draft), _COSTLY)):
                break
        return found

    def model(self) -> Iterator[Case]:
        if isinstance(self.builder, IndexedBuilder):
            for width in (_MODEL_WIDTH, 128):
                yield from self._cases(self._grown(self.builder, width))
            return
        for shape in _MODEL_SHAPES:
            yield from self._cases(self._draft(shape))

    def _beside_default(self, attr: Attr) -> list[Any]:
        default = attr.default
        values: list[Any] = []
        if attr is self.builder.axis_attr:
            values = [0] * (self.given is None)
        elif attr.kind == "bool":
            values = [False, True]
        elif attr.kind == "int" and not attr.required:
            values = [1, 2] if not default else [default + 1, 2 * default]
        elif attr.kind in NUMERIC and not attr.required:
            far = 10 if attr.name in self.builder.definition.domain else 2
            values = [default * far, default / 2] if default and math.isfinite(default) else [0.125]
        return [value for value in values if self._free.allows(attr, value)]

    def attrs(self) -> Iterator[Case]:
        """Each attr away from its default, and each optional input left out."""
        builder, settled = self.builder, {*self.fixed, *self.builder.variant.settings}
        drafts = [
            self._draft((rows.KINDS, 96), {attr.name: value})
            for attr in builder.signature.attrs
            if attr.name not in settled
            for value in self._beside_default(attr)
        ]
        optional = [i.name for i in builder.signature.inputs if i.optional]
        optional = [name for name in optional if name not in (self.given or ())]
        for absent in dict.fromkeys([*((name,) for name in optional), tuple(optional)]):
            drafts += [self._draft((rows.KINDS, 96), absent=absent)] if absent else []
        for draft in drafts:
            if draft and draft.size <= _HUGE:
                yield from self._cases(draft)

    def specials(self) -> Iterator[Case]:
        draft = self._draft((40, 70))
        for position in range(len(draft.call.inputs)) if draft else ():
            assert draft is not None
            share = 1.5 / max(sizes.row_length(draft.call), 3)
            yield self.builder.fill(draft, fills.planted(self.builder.random, position, share))

    def layouts(self) -> Iterator[Case]:
        if (draft := self._draft((5, 67))) and draft.size <= _ELEMENTS:
            layouts = [Layout(), *(Layout((name,)) for name in INPUT_LAYOUTS)]
            yield self.builder.fill(draft, self.fill(draft), layouts)


def families(profile: Profile, is_shaped: bool) -> dict[str, Callable[[Everyday], Iterator[Case]]]:
    """Those for shapes that the user names, or else those that a profile adds to the catalogue."""
    chosen = [Everyday.scales, Everyday.steady, Everyday.attrs, Everyday.model][: 4 - is_shaped]
    if is_shaped or profile.sizes:  # the catalogue's have other sizes
        chosen += [Everyday.specials] * (profile.values == "any")
        chosen += [Everyday.layouts] * (profile.layouts == "any")
    return {family.__name__: family for family in chosen}
