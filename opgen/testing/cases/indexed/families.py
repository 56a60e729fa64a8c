"""The families of cases for an op whose axes have names."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from opgen.dtypes import DTYPES, FLOAT64, Array
from opgen.errors import ChecksError
from opgen.signature import shapes
from opgen.signature.domain import Shape
from opgen.signature.expression import mentions
from opgen.signature.model import Input
from opgen.signature.scope import LEADING
from opgen.testing.cases import fills
from opgen.testing.cases.attr_values import pick
from opgen.testing.cases.builder import CaseBuilder, Fill, Slot, Wish, out_as, same_out, shapes_text
from opgen.testing.cases.families import FAMILIES, CaseFamily, Cases, overlapping
from opgen.testing.cases.indexed import sizes as sizing
from opgen.testing.cases.indexed.builder import ORDINARY, IndexedBuilder
from opgen.testing.cases.values import Random
from opgen.testing.layouts import INPUT_LAYOUTS, OUT_LAYOUTS, PLAIN, Layout
from opgen.testing.oracle.reference import expect

_SHORT = (1, 2, 31, 32, 33, 64, 65)  # on each side of the lanes
_LONG = (1025, 1023, 1024, 2051)  # and of a strip
_PAST_A_CHUNK, _PAST_16_BITS = 20_011, 70_001
LARGE = 400_000  # the product of the sizes, at which work is shared between threads
_EDGES = (0, 31, 32, 63, 64, 1023, 1024, -2, -1, -1)


def sized(builder: IndexedBuilder, sizes: dict[str, int], **others: Any) -> Wish:
    """A wish in which the leading axes count as one more size."""
    sizes = dict(sizes)
    room = builder.work(sizes, ()) * 2 ** (len(builder.size_names) - len(sizes)) <= ORDINARY // 6
    usual = pick(builder.random, ((3,), (5,), (2, 3), (3, 2)) if room else ((2,), (3,)))
    leading = (sizes.pop(LEADING),) if LEADING in sizes else usual
    return Wish(leading, sizes=sizes, **others)


def axes_of(builder: IndexedBuilder) -> list[str]:
    return [*builder.size_names, *[LEADING] * builder.has_leading]


def _is_costly(builder: IndexedBuilder, name: str) -> bool:
    return builder.growth.get(name, 1) > 1


def _one_long(builder: IndexedBuilder, length: int, **others: Any) -> Iterator[Wish]:
    """A wish for each size, in which that one has the given length."""
    for name in axes_of(builder) or [LEADING]:
        yield sized(builder, {name: length}, **others)


def _any_long(builder: IndexedBuilder, length: int, **others: Any) -> Wish:
    return pick(builder.random, list(_one_long(builder, length, **others)))  # type: ignore[no-any-return]


def _holding(builder: IndexedBuilder, declared: Input, count: int) -> Wish:
    """A wish in which an input has about `count` elements, in short rows."""
    read = {name for size in declared.axes.sizes for name in mentions(size)}
    names = [LEADING] * declared.axes.leading + [n for n in builder.size_names if n in read]
    sizes = dict.fromkeys(names, math.ceil(count ** (1 / max(len(names), 1))))
    if len(names) > 1 and sizes[names[-1]] > 16:
        sizes = dict.fromkeys(names, math.ceil((count / 16) ** (1 / (len(names) - 1))))
        sizes[names[-1]] = 16
    return sized(builder, sizes, complete=True)


def _data(builder: IndexedBuilder) -> list[tuple[int, Input]]:
    """The inputs that are not indices, each with its position."""
    ranges, inputs = builder.definition.ranges, enumerate(builder.signature.inputs)
    is_float = {i.name: builder.variant.dtype(i.dtype).is_float for i in builder.signature.inputs}
    return [(p, i) for p, i in inputs if i.name not in ranges or is_float[i.name]]


def _random(builder: IndexedBuilder) -> Cases:
    random, moderate = builder.random, fills.moderate(builder.random)
    for wish in _one_long(builder, 41, complete=True):
        yield from builder.cases(wish, moderate)
    yield from builder.cases(sized(builder, {}), moderate, fills.few(random))
    for fill in (fills.scaled_rows, fills.few, fills.offset, fills.wide_first, fills.ordered):
        yield from builder.cases(_any_long(builder, int(random.integers(9, 140))), fill(random))
    if any(attr.name in builder.definition.domain for attr in builder.signature.attrs):
        for extreme in (False, True) * 3:
            yield from builder.cases(_any_long(builder, 13, extreme=extreme), moderate)


def _specials(builder: IndexedBuilder) -> Cases:
    """One input at a time is extreme: a tolerance cannot cover what two would do together."""
    random, tame = builder.random, fills.tame(builder.random)
    yield from builder.cases(sized(builder, {}, complete=True), tame)
    for position, declared in _data(builder):
        values = builder.values(declared)
        for special in values.core:
            constant = fills.only(position, np.array([special]), tame)
            fill = pick(random, (constant, fills.one_planted(random, position, special)))
            yield from builder.cases(sized(builder, {}, complete=True), fill)
        if declared.per_call:
            continue
        for pool in (values.specials, values.finite(values.specials)):
            wish = _holding(builder, declared, 2 * pool.size)
            yield from builder.cases(wish, fills.only(position, random.permutation(pool), tame))
        for wish in _one_long(builder, 70, complete=True):
            yield from builder.cases(wish, fills.planted(random, position, 0.02))


def _codes(builder: IndexedBuilder) -> Cases:
    tame = fills.tame(builder.random)
    narrow = [(p, i) for p, i in _data(builder) if builder.values(i).dtype.bits <= 16]
    for position, declared in narrow:
        codes = builder.values(declared).every
        wish = _holding(builder, declared, codes.size)
        yield from builder.cases(wish, fills.only(position, codes, tame))
    if not narrow:
        yield from builder.cases(sized(builder, {}), tame)


def _if_defined(builder: IndexedBuilder, wish: Wish, fill: Fill) -> Cases:
    """NumPy has no maximum of nothing; where the reference raises, it asks nothing of the op."""
    if (draft := builder.draft(wish)) is not None:
        try:
            case = builder.fill(draft, fill)
            expect(builder.definition, case)
        except ChecksError as error:
            builder.dropped.append(f"{shapes_text(draft.arguments)}: {str(error).splitlines()[0]}")
        else:
            yield case


def _allowed(builder: IndexedBuilder, name: str, lengths: Sequence[int]) -> list[int]:
    low, high = builder.definition.bounds(name)
    return list(dict.fromkeys(int(max(low, min(length, high))) for length in lengths))


def _sizes(builder: IndexedBuilder) -> Cases:
    random, names, fill = builder.random, axes_of(builder), fills.moderate(builder.random)
    marks = [n + step for n in builder.landmarks if 2 < n <= 512 for step in (0, 1, n + 3)]
    for name in names:
        ends = [end for end in builder.definition.bounds(name) if abs(end) <= 4096]
        for length in _allowed(builder, name, [0, *_SHORT, *marks, *map(int, ends)]):
            wish = sized(builder, {name: length})
            yield from builder.cases(wish, fill) if length else _if_defined(builder, wish, fill)
    yield from _if_defined(builder, sized(builder, dict.fromkeys(names, 0)), fill)
    for length in (1, 2, 4):
        yield from builder.cases(sized(builder, dict.fromkeys(names, length)), fill)
    pairs = list(itertools.combinations(names, 2))
    for position in random.permutation(len(pairs))[:10]:
        for lengths in ([33, 67], [mark + 1 for mark in marks[-2:] if mark < 300]):
            if len(lengths) == 2:
                sizes = dict(
                    zip(pairs[position], random.permutation(lengths).tolist(), strict=True)
                )
                yield from builder.cases(sized(builder, sizes), fill)


def _decided_at_edges(random: Random, position: int) -> Fill:
    """Along one input's longest axis, an outlier lies at an end of it, a vector or a strip."""

    def fill(slot: Slot) -> Array:
        array = slot.values.tame(random, slot.size)
        if slot.position == position and slot.shape:
            lines = np.moveaxis(array.reshape(slot.shape), int(np.argmax(slot.shape)), -1)
            edges = [edge for edge in _EDGES if -lines.shape[-1] <= edge < lines.shape[-1]]
            count = lines[..., 0].size
            outliers = slot.values.near(random, random.choice([-9.0, 9, 12, -12], count))
            shape = (*lines.shape[:-1], 1)
            places = random.choice(edges, count).reshape(shape)
            np.put_along_axis(lines, places, outliers.reshape(shape), -1)
        return array

    return fill


def _lengths(builder: IndexedBuilder) -> Cases:
    random, data = builder.random, [position for position, _ in _data(builder)] or [0]
    for name in axes_of(builder) or [LEADING]:
        for length in _allowed(builder, name, _LONG[: 1 if _is_costly(builder, name) else None]):
            edges = _decided_at_edges(random, pick(random, data))
            wish = sized(builder, {name: length}, complete=True)
            yield from builder.cases(wish, pick(random, (fills.moderate(random), edges)))
        for position in data:
            wish = sized(builder, {name: 67}, complete=True)
            yield from builder.cases(wish, _decided_at_edges(random, position))


def far(builder: IndexedBuilder, name: str) -> Wish:
    """A wish for work enough for threads, with one size as long as is quick."""
    is_index = name in sizing.index_sizes(builder.definition)
    length = 601 if _is_costly(builder, name) else _PAST_16_BITS if is_index else _PAST_A_CHUNK
    return sized(builder, {name: length}, complete=True, work=LARGE)


def _large(builder: IndexedBuilder) -> Cases:
    random, names = builder.random, axes_of(builder) or [LEADING]
    for name in names:
        times = 2 if name in sizing.index_sizes(builder.definition) else 1
        yield from builder.cases(far(builder, name), *[fills.moderate(random)] * times)
    even = round(LARGE ** (1 / max(sum(builder.growth.get(name, 1) for name in names), 1)))
    wish = sized(builder, {LEADING: even}, complete=True, work=LARGE)
    yield from builder.cases(wish, fills.moderate(random), fills.constant(random, 0.1))


def _shapes(builder: IndexedBuilder) -> Cases:
    """Leading axes that are absent, empty or many, and that broadcast."""
    random, signature, fill = builder.random, builder.signature, fills.moderate(builder.random)
    leadings: tuple[Shape, ...] = ((), (1,), (0,), (2, 0, 3), (1, 1), (2, 1, 2, 1, 3, 2), (3, 33))
    for leading in leadings:
        wish = Wish(leading, exact=True, sizes={})
        yield from _if_defined(builder, wish, fill) if 0 in leading else builder.cases(wish, fill)
    spanning = [p for p, i in enumerate(signature.inputs) if shapes.has_leading(signature, i)]
    if len(spanning) < 2:
        return
    narrowed = ("last", "column", "scalar", "one")
    count = len(signature.inputs)
    choices = [
        ("same",) * p + (s,) + ("same",) * (count - p - 1) for p in spanning for s in narrowed
    ]
    choices += [(("last", "column") * count)[start:] for start in (0, 1)]
    for styles in choices:
        leading = pick(random, ((2, 3), (3, 2, 2), (2, 35)))
        yield from builder.cases(Wish(leading, {}, {}, styles, complete=True, sizes={}), fill)


def _layouts(builder: IndexedBuilder) -> Cases:
    random, count = builder.random, len(builder.signature.inputs)
    layouts = [Layout(), *(Layout((name,)) for name in INPUT_LAYOUTS)]
    for _ in range(4 * (count > 1)):
        layouts.append(Layout(tuple(pick(random, (PLAIN, *INPUT_LAYOUTS)) for _ in range(count))))
    for wish in (*_one_long(builder, 67, complete=True), _any_long(builder, 1100, complete=True)):
        yield from builder.cases(wish, fills.moderate(random), layouts=layouts)
    for along_rows in (False, True):
        fill = fills.repeating(fills.moderate(random), along_rows)
        repeats = (Layout(), Layout(("broadcast",)))
        yield from builder.cases(_any_long(builder, 45), fill, layouts=repeats)


def _out(builder: IndexedBuilder) -> Cases:
    random, fill = builder.random, fills.moderate(builder.random)
    placed = [Layout(out=name) for name in (PLAIN, *OUT_LAYOUTS)]
    wishes = [*_one_long(builder, 67, out=same_out, complete=True)]
    for wish in (*wishes, _any_long(builder, 1100, out=same_out)):
        if (draft := builder.draft(wish)) is not None:
            yield builder.fill(draft, fill, placed + overlapping(draft.call))
    for wish in _one_long(builder, 0, out=same_out):
        yield from _if_defined(builder, wish, fill)
    others = [dtype for dtype in DTYPES.values() if dtype.code <= FLOAT64.code]
    for position in random.permutation(len(others))[:5]:
        wish = _any_long(builder, 45, out=out_as(others[position]))
        yield from builder.cases(wish, fill, layouts=[placed[0], pick(random, placed[1:])])


def _scalars(builder: IndexedBuilder) -> Cases:
    """A Python number for each input that needs no axes."""
    for declared in builder.signature.inputs:
        low, high = builder.definition.bounds(declared.name)
        is_whole = not builder.variant.dtype(declared.dtype).is_float
        for number in (0, 1, -2) if is_whole else (3, 1.5, -0.0, -0.375):
            is_free = declared.per_call or not declared.axes.sizes
            if is_free and low <= number <= high and not builder.definition.generate:
                wish = Wish((3,), inputs={declared.name: number}, exact=True, sizes={})
                yield from builder.cases(wish, fills.moderate(builder.random))


def _family(
    cases: Callable[[IndexedBuilder], Cases], variants: int | None, like: str = ""
) -> CaseFamily:
    """`like` names the family of row ops whose condition it shares."""

    @functools.wraps(cases)
    def narrowed(builder: CaseBuilder) -> Cases:
        assert isinstance(builder, IndexedBuilder)
        return cases(builder)

    return FAMILIES[like or "random"]._replace(cases=narrowed, variants=variants)


INDEXED_FAMILIES: dict[str, CaseFamily] = {
    "random": _family(_random, 120),
    "specials": _family(_specials, None),
    "codes": _family(_codes, 6, "codes"),
    "options": FAMILIES["options"],
    "sizes": _family(_sizes, 6),
    "lengths": _family(_lengths, 6),
    "shapes": _family(_shapes, 6)._replace(
        applies=lambda s, _: any(declared.axes.leading for declared in s.inputs)
    ),
    "layouts": _family(_layouts, 6, "layouts"),
    "scalars": _family(_scalars, 6)._replace(
        applies=lambda s, _: any(i.per_call or not i.axes.sizes for i in s.inputs)
    ),
    "mixed": FAMILIES["mixed"],
    "integers": FAMILIES["integers"],
    "out": _family(_out, 6, "out"),
    "large": _family(_large, 3),
}
