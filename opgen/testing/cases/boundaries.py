"""Long, even rows in which one element decides the result, put at each boundary of a tile.

Random rows seldom show a lost element: `any` is settled by the first few, and a maximum seldom
lies at a boundary. What decides an op is found by asking its reference.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from opgen.dtypes import Array
from opgen.testing import formats
from opgen.testing.case import Case
from opgen.testing.cases.builder import CaseBuilder, Fill, Slot, Wish, repeated
from opgen.testing.cases.families import THREADED
from opgen.testing.cases.values import Random, Values
from opgen.testing.oracle import compare
from opgen.testing.oracle.reference import Expected, expect

# The value of a row, and of its one other element. exp(1000) overflows even float64.
_CONTRASTS = ((0, 1000), (1, 0), (0, -1000), (1, math.inf), (1, math.nan))
_TILES = (*(2**n for n in range(2, 17)), 1000)
# Each is a little past a tile, and no multiple of a vector.
_SHORT, _MEDIUM, _LONG, _LONGEST = 131, 1061, 8231, 65_575


class _Contrast(NamedTuple):
    position: int  # of the input that has the odd element
    usual: float
    odd: float
    others: float  # the value of every other input


def _element(values: Values, random: Random, number: float) -> Array:
    if not math.isfinite(number) and values.dtype.is_float and values.dtype.bits >= 16:
        return formats.convert(np.array([number]), values.dtype)
    return values.near(random, np.array([float(max(values.low, min(values.high, number)))]))


def _fill(random: Random, contrast: _Contrast, places: Sequence[int]) -> Fill:
    """Row i has the odd element at places[i]."""

    def fill(slot: Slot) -> Array:
        if slot.position != contrast.position:
            return _element(slot.values, random, contrast.others)
        usual, odd, opposite = (
            _element(slot.values, random, number)
            for number in (contrast.usual, contrast.odd, -contrast.odd)
        )
        # The domain or the dtype may have made the two one.
        array = repeated(opposite if usual.tobytes() == odd.tobytes() else usual, slot.size)
        if places:
            within = repeated(np.array(places), slot.rows) % slot.length
            array[np.arange(slot.rows) * slot.length + within] = odd
        return array

    return fill


def _reach(even: Expected, uneven: Expected, size: int) -> int:
    """0 if nothing changed, 1 if just one of `size` elementwise results did, and else 2."""
    if even.array.shape != uneven.array.shape:
        return 2
    changed = compare.differing(even.array, uneven.array, even.stored).size
    return min(changed, 2) if even.array.size >= size else 2 * bool(changed)


def _effects(builder: CaseBuilder) -> dict[_Contrast, list[int]]:
    """The contrasts that change a result, each with its `_reach` in every output."""
    draft = builder.draft(builder.rows(1, 41, complete=True))
    if draft is None:
        return {}
    shapes = [info.operand.shape for info in draft.call.inputs.values()]
    effects = {}
    for position, (usual, odd) in itertools.product(range(len(shapes)), _CONTRASTS):
        if shapes[position] != max(shapes, key=lambda shape: (math.prod(shape), len(shape))):
            continue
        # A product needs ones beside it, and a test for equality the row's own value.
        for others in dict.fromkeys((1, usual)[: len(shapes)]):
            contrast = _Contrast(position, usual, odd, others)
            even, uneven = (
                expect(builder.definition, builder.fill(draft, _fill(builder.random, contrast, at)))
                for at in ([], [20])
            )
            size = math.prod(shapes[position])
            counts = [_reach(one, other, size) for one, other in zip(even, uneven, strict=True)]
            if any(counts):
                effects[contrast] = counts
                break
    return effects


def couples_elements(builder: CaseBuilder) -> bool:
    """Whether the reference shows one element bearing on the results of others, as in a scan."""
    return any(max(counts) > 1 for counts in _effects(builder).values())


def _contrasts(builder: CaseBuilder) -> tuple[list[_Contrast], list[_Contrast]]:
    """The fewest that between them decide every output from every input, and the others."""
    effects = _effects(builder)
    leading: dict[tuple[int, int, bool], _Contrast] = {}
    for contrast, counts in effects.items():
        for output, count in enumerate(counts):
            if count:
                leading.setdefault((contrast.position, output, False), contrast)
            if count > 1 and math.isfinite(contrast.odd):
                leading.setdefault((contrast.position, output, True), contrast)
    chosen = list(dict.fromkeys(leading.values())) or [_Contrast(0, *_CONTRASTS[0], 1)]
    return chosen, [contrast for contrast in effects if contrast not in chosen]


def _places(length: int, least: int) -> list[int]:
    """The ends, and each side of the first and the last boundary of each tile from `least` up."""
    tiles = [tile for tile in _TILES if least <= tile < length]
    edges = [*tiles, *((length - 1) // tile * tile for tile in tiles)]
    edges += [length // 2] * (least < length <= _LONGEST // 2)
    return sorted({0, length - 1, *edges, *(edge - 1 for edge in edges)})


def _cases(
    builder: CaseBuilder, contrast: _Contrast, length: int, least: int, along: str = "inner"
) -> Iterator[Case]:
    """`least` is the smallest tile; 1 asks for every place, and 0 for the last alone."""

    def places(size: int) -> list[int]:
        return [*range(size)] if least == 1 else _places(size, least) if least else [-1]

    if along == "all":
        wish = Wish((length,), {str(builder.signature.axis): None}, complete=True)
    else:
        rows = 1 if builder.signature.axis == "all" else THREADED // length
        wish = builder.rows(min(rows, len(places(length))), length, along == "outer", complete=True)
    draft = builder.draft(wish)
    if draft is not None and (count := draft.call.domain.count):
        rows = max(math.prod(draft.call.domain.shape) // count, 1)
        wanted = places(count)
        for start in range(0, len(wanted), rows):
            yield builder.fill(draft, _fill(builder.random, contrast, wanted[start : start + rows]))


def _directions(builder: CaseBuilder) -> list[str]:
    attr = builder.axis_attr
    return ["inner"] if attr is None else ["inner", "outer", "all"][: 2 + attr.optional]


def near_boundaries(builder: CaseBuilder) -> Iterator[Case]:
    leading, others = _contrasts(builder)
    for contrast, along in itertools.product(leading, _directions(builder)):
        if along != "all" and builder.signature.axis != "all":
            yield from _cases(builder, contrast, _SHORT, 1, along)
        yield from _cases(builder, contrast, _MEDIUM, 4, along)
        yield from _cases(builder, contrast, _LONG, 1024, along)
    for contrast in others:
        yield from _cases(builder, contrast, _MEDIUM, 32)
        yield from _cases(builder, contrast, _LONG, _LONG)


def far_boundaries(builder: CaseBuilder) -> Iterator[Case]:
    leading, others = _contrasts(builder)
    for contrast in leading:
        yield from _cases(builder, contrast, _LONGEST, 16_384)
        yield from _cases(builder, contrast, THREADED, 0)
        for along in _directions(builder)[1:]:
            yield from _cases(builder, contrast, _LONGEST, _LONGEST, along)
    for contrast in others:
        yield from _cases(builder, contrast, _LONGEST, 0)
