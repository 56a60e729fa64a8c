"""The families of cases. Each makes its cases lazily, from a variant and a seed alone."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import DTYPES, FLOAT64, HIFLOAT8, DType
from opgen.signature.call import Call
from opgen.signature.model import Signature
from opgen.testing.case import Case, Outs
from opgen.testing.cases import fills, integers
from opgen.testing.cases.attr_values import pick
from opgen.testing.cases.builder import CaseBuilder, Wish, out_as, same_out
from opgen.testing.cases.variants import CaseVariant, flags, input_choices
from opgen.testing.layouts import INPUT_LAYOUTS, OUT_LAYOUTS, OVERLAPS, PLAIN, Layout

Cases = Iterator[Case]

# On each side of the lanes (32), a short row (64), a tile (1024) and a chunk (8192).
LENGTHS = (1, 2, 7, 31, 32, 33, 63, 64, 65, 97, 1023, 1024, 1025, 8191, 8192, 8193)
THREADED = 140_003


def has_rows(signature: Signature) -> bool:
    """Whether the signature shows that an element's result may depend on other elements."""
    reduces = signature.whole_kernel or any(output.per_row for output in signature.outputs)
    return bool(signature.inputs) and (signature.axis != "all" or reduces)


def _table(builder: CaseBuilder, size: int, length: int = 16) -> Wish:
    """Room for `size` values in every input, in short rows where the op has an axis."""
    if builder.signature.axis == "all":
        return Wish((size,), complete=True)
    return builder.rows(-(-size // length), length, complete=True)


def _random(builder: CaseBuilder) -> Cases:
    signature, random = builder.signature, builder.random
    yield from builder.cases(builder.rows(37, 41, complete=True), fills.moderate(random))
    if not signature.inputs:
        for size in (3, 5, 12, 23, 50, 99, 100, 257):
            yield from builder.cases(Wish((size,)), fills.moderate(random))
    elif has_rows(signature):
        yield from builder.cases(builder.rows(33, 19, outer=True), fills.scaled_rows(random))
        yield from builder.cases(builder.rows(5, 131), fills.few(random), fills.offset(random))
        yield from builder.cases(builder.rows(70, 6), fills.few(random), fills.wide_first(random))
        yield from builder.cases(builder.rows(3, 700), fills.ordered(random))
    else:
        wish = Wish((2051,), complete=True)
        yield from builder.cases(
            wish, fills.wide(random), fills.spread(random), fills.close(random)
        )
    if signature.inputs and any(builder.definition.domain.get(a.name) for a in signature.attrs):
        for extreme in (False, True) * 3:
            wish = builder.rows(3, 45, extreme=extreme)
            yield from builder.cases(wish, fills.moderate(random))


def _options(builder: CaseBuilder) -> Cases:
    """Every way to set the flags, and to leave out optional inputs and attrs."""
    signature = builder.signature
    switches: dict[str, tuple[Any, ...]] = {
        declared.name: (builder.variant.dtype(declared.dtype), None)
        for declared in signature.inputs
        if declared.optional
    }
    inputs = set(switches)
    for attr in signature.attrs:
        if attr.kind == "bool" and attr.name not in builder.variant.settings:
            switches[attr.name] = (False, True)
        elif attr.optional and attr.name not in builder.variant.settings:
            is_codes = builder.variant.dtypes.get(attr.variable) is HIFLOAT8
            switches[attr.name] = (...,) if is_codes else (..., None)
    settings = list(itertools.islice(itertools.product(*switches.values()), 4096))
    for position in builder.random.permutation(len(settings))[:32]:
        chosen = dict(zip(switches, settings[position], strict=True))
        attrs = {k: v for k, v in chosen.items() if k not in inputs and v is not ...}
        wish = Wish((3, 37), attrs, {name: chosen[name] for name in inputs})
        yield from builder.cases(wish, fills.planted(builder.random, 0, 0.02))


def _has_options(signature: Signature, variant: CaseVariant) -> bool:
    optional = [p for p in signature.parameters if p.optional and p.name not in variant.settings]
    return bool(optional) or len(flags(signature)) > 1


def _narrow_inputs(signature: Signature, variant: CaseVariant) -> list[int]:
    dtypes = [variant.dtype(declared.dtype) for declared in signature.inputs]
    spanning = [not declared.per_call for declared in signature.inputs]
    return [i for i, dtype in enumerate(dtypes) if spanning[i] and dtype.bits <= 16]


def _codes(builder: CaseBuilder) -> Cases:
    """Every code of each narrow input, and every pair of codes of two 8-bit ones."""
    signature, random = builder.signature, builder.random
    narrow = _narrow_inputs(signature, builder.variant)
    every = [builder.values(signature.inputs[position]).every for position in narrow]
    rowwise = has_rows(signature)
    if len(narrow) == len(signature.inputs) == 2 and every[0].size * every[1].size <= 2**16:
        columns = fills.cross(random, every, 2**16)
        if not rowwise:
            yield from builder.cases(_table(builder, columns[0].size), fills.given(columns))
            return
    for position, codes in zip(narrow, every, strict=True):
        others = fills.tame(random) if rowwise else fills.mixed(random)
        wish = _table(builder, max(codes.size, 67))
        yield from builder.cases(wish, fills.only(position, codes, others))
        finite = builder.values(signature.inputs[position]).finite(codes)
        if rowwise and signature.axis == "all" and finite.size < codes.size:
            yield from builder.cases(wish, fills.only(position, finite, others))


def _targets(builder: CaseBuilder) -> list[DType]:
    """The dtypes that a value may be rounded to on its way to an output."""
    fixed = [DTYPES[o.dtype] for o in builder.signature.outputs if o.dtype in DTYPES]
    return list(dict.fromkeys([*builder.variant.dtypes.values(), *fixed]))


def _ties(builder: CaseBuilder) -> Cases:
    values = builder.values(builder.signature.inputs[0])
    targets = [t for t in _targets(builder) if t is not values.dtype and t is not FLOAT64]
    if targets and values.dtype.bits > 16:
        ties = np.concatenate([values.core, *map(values.ties, targets)])
        fill = fills.only(0, ties, fills.ones(builder.random))
        yield from builder.cases(_table(builder, ties.size), fill)


def _specials(builder: CaseBuilder) -> Cases:
    signature, random = builder.signature, builder.random
    if not signature.inputs:
        for size in (2, 3, 5, 8, 35) * 8:
            yield from builder.cases(Wish((size,), extreme=True), fills.moderate(random))
        return
    values = [builder.values(declared) for declared in signature.inputs]
    if has_rows(signature):
        yield from _specials_in_rows(builder)
    else:
        pools = [v.specials if len(builder.spanning) < 3 else v.core for v in values]
        per_call = [i for i, declared in enumerate(signature.inputs) if declared.per_call]
        for turn in range(12 if per_call else 1):
            for position in per_call:
                pools[position] = values[position].core[[turn % values[position].core.size]]
            columns = fills.cross(random, pools, 12_000)
            wish = Wish((max(columns[0].size, 67),), complete=True)
            yield from builder.cases(wish, fills.given(columns))
        if len(builder.spanning) == len(values) == 2:
            # Each pair again and again, so that it meets every lane and the tail.
            columns = fills.cross(random, [v.core for v in values], 12_000)
            yield from builder.cases(Wish((1039,), complete=True), fills.given(columns))
        if len(builder.spanning) > 2:
            yield from builder.cases(Wish((4099,)), fills.mixed(random))
    yield from _ties(builder)


def _specials_in_rows(builder: CaseBuilder) -> Cases:
    """One input at a time is extreme: a tolerance cannot cover what two would do together."""
    random, one_row = builder.random, builder.signature.axis == "all"
    tame = fills.tame(random)
    for position, declared in enumerate(builder.signature.inputs):
        values = builder.values(declared)
        if declared.per_call:
            for special in values.core:
                fill = fills.only(position, np.array([special]), fills.moderate(random))
                yield from builder.cases(_table(builder, 70), fill)
            continue
        for pool in (values.specials, values.finite(values.specials))[: 1 + one_row]:
            wish = _table(builder, pool.size, 1)
            yield from builder.cases(wish, fills.only(position, pool, tame))
        if one_row:
            for special in values.core:
                constant = fills.only(position, np.array([special]), tame)
                planted = fills.one_planted(random, position, special)
                yield from builder.cases(_table(builder, 70), pick(random, (constant, planted)))
            continue
        pairs = np.stack(fills.cross(random, [values.core] * 2, 4000), axis=-1).reshape(-1)
        yield from builder.cases(_table(builder, pairs.size, 2), fills.only(position, pairs, tame))
        constant = fills.only(position, values.core.repeat(70), tame)
        yield from builder.cases(builder.rows(values.core.size, 70, complete=True), constant)
        for length, outer in ((9, False), (70, False), (70, True)):
            wish = builder.rows(40, length, outer, complete=True)
            yield from builder.cases(wish, fills.planted(random, position, 1.5 / length))


def _lengths(builder: CaseBuilder) -> Cases:
    random, signature = builder.random, builder.signature
    fill = fills.decided_last(random) if has_rows(signature) else fills.mixed(random)
    for length in LENGTHS:
        rows = 3 if signature.axis != "all" and length < 2000 else 1
        yield from builder.cases(builder.rows(rows, length), fill)


def _rows(builder: CaseBuilder) -> Cases:
    random = builder.random
    shapes = [(rows, length) for rows in (31, 32, 33, 65) for length in (3, 64, 65)]
    for rows, length in [*shapes, (1025, 5), (33, 300)]:
        for outer in (False, True)[: 1 + (builder.axis_attr is not None)]:
            fill = pick(random, (fills.moderate(random), fills.planted(random, 0, 0.2 / length)))
            yield from builder.cases(builder.rows(rows, length, outer), fill)


def _axes(builder: CaseBuilder) -> Cases:
    attr, random = builder.axis_attr, builder.random
    assert attr is not None
    layouts = (Layout(), Layout(("transposed",)))
    for shape in ((70,), (5, 35), (3, 34, 5), (2, 3, 1, 35)):
        every = range(len(shape))
        choices: list[Any] = [*range(-len(shape), len(shape))] if attr.kind == "int" else []
        if attr.kind == "axes":
            for count in range(len(shape) + 1):
                for axes in itertools.combinations(every, count):
                    signed = (axis - len(shape) * int(random.integers(2)) for axis in axes)
                    choices.append(tuple(signed)[:: pick(random, (1, -1))])
        for axis in choices + [None] * attr.optional:
            if builder.attr_values.allows(attr, axis):
                wish = Wish(shape, {attr.name: axis}, exact=True)
                yield from builder.cases(wish, fills.moderate(random), layouts=layouts)


def _large(builder: CaseBuilder) -> Cases:
    random, signature = builder.random, builder.signature
    moderate = fills.moderate(random)
    if not has_rows(signature):
        layouts = (Layout(), Layout(("reversed", PLAIN)))[: 1 + bool(signature.inputs)]
        yield from builder.cases(builder.rows(1, THREADED), moderate, layouts=layouts)
        return
    long = builder.rows(1, THREADED)
    yield from builder.cases(long, fills.decided_last(random), fills.constant(random, 0.1))
    if signature.axis != "all":
        rows, length = pick(random, ((4243, 33), (137, 1025)))
        yield from builder.cases(builder.rows(rows, length, random.random() < 0.5), moderate)
    if builder.axis_attr is not None:
        yield from builder.cases(builder.rows(2, THREADED // 2, True), fills.constant(random, 0.1))


def _layouts(builder: CaseBuilder) -> Cases:
    random, count = builder.random, len(builder.signature.inputs)
    fill = fills.moderate(random) if has_rows(builder.signature) else fills.mixed(random)
    layouts = [Layout(), *(Layout((name,)) for name in INPUT_LAYOUTS)]
    for _ in range(3 * (count > 1)):
        layouts.append(Layout(tuple(pick(random, (PLAIN, *INPUT_LAYOUTS)) for _ in range(count))))
    for shape in ((5, 67), (3, 4, 6), (1100,)):
        yield from builder.cases(Wish(shape, complete=True), fill, layouts=layouts)
    repeats = (Layout(), Layout(("broadcast",)))
    for along_rows in (False, True):
        yield from builder.cases(Wish((6, 45)), fills.repeating(fill, along_rows), layouts=repeats)


def _shapes(builder: CaseBuilder) -> Cases:
    """0-d, empty, many axes, and inputs that broadcast."""
    random, signature = builder.random, builder.signature
    fill = fills.moderate(random) if has_rows(signature) else fills.mixed(random)
    for shape in ((), (0,), (0, 3), (3, 0), (2, 0, 5), (1,), (1, 1), (2, 1, 2, 1, 3, 1, 2, 3)):
        yield from builder.cases(Wish(shape, exact=True), fill)
    if len(builder.spanning) < 2:
        return
    for style in ("row", "last", "column", "scalar", "one"):
        for shape in ((7, 35), (2, 40, 3)):
            yield from builder.cases(Wish(shape, styles=(style,), complete=True, exact=True), fill)
    if not has_rows(signature):
        first, second = builder.spanning[:2]
        for one, other in (((7, 1), (35,)), ((), (70,)), ((35,), (3, 35)), ((1,), (0,))):
            inputs = {d.name: builder.operand(d, s) for d, s in ((first, one), (second, other))}
            yield from builder.cases(Wish(other, inputs=inputs, exact=True), fill)


def _python_scalars(builder: CaseBuilder) -> Cases:
    """Floats have few bits, so that rounding a result twice cannot differ from rounding once."""
    random, signature = builder.random, builder.signature
    rowwise = has_rows(signature)
    fill = fills.moderate(random) if rowwise else fills.mixed(random)
    numbers: list[Any] = [True, 3, -2, 0, 1.5, -0.0, -0.375]
    numbers += [] if rowwise else [100, 98304.0, math.inf, math.nan]
    for declared in signature.inputs:
        low, high = builder.definition.domain.get(declared.name, (-math.inf, math.inf))
        own = builder.values(declared)
        ends = [] if rowwise or not own.dtype.is_integer else [own.low, own.high]
        for number in numbers + ends:
            if low <= number <= high or not math.isfinite(number):
                shape = () if rowwise and declared in builder.spanning[:1] else (70,)
                wish = Wish(shape, inputs={declared.name: number}, exact=True)
                yield from builder.cases(wish, fill)


def _mixed_dtypes(builder: CaseBuilder) -> Cases:
    random, signature, variant = builder.random, builder.signature, builder.variant
    fill = fills.tame(random) if has_rows(signature) or signature.indexed else fills.mixed(random)
    for variable in _promoted_variables(signature, variant):
        sharing = [declared for declared in signature.inputs if declared.dtype == variable]
        for dtype in input_choices(signature, variant.arch, variable):
            declared = pick(random, sharing)
            if dtype is HIFLOAT8 or not builder.values(declared, dtype).exist:
                continue
            wish = Wish((2, 70), inputs={declared.name: dtype}, complete=True, exact=True)
            yield from builder.cases(wish, fill)
            if signature.promote[variant.arch] == "by_kind_and_rank" or random.random() < 0.2:
                inputs = {sharing[-1].name: builder.operand(sharing[-1], (), dtype)}
                if builder.values(sharing[-1], dtype).exist:
                    yield from builder.cases(dataclasses.replace(wish, inputs=inputs), fill)


def _promoted_variables(signature: Signature, variant: CaseVariant) -> list[str]:
    used = [declared.dtype for declared in signature.inputs]
    promotes = signature.promote.get(variant.arch, "same") != "same"
    return [variable for variable in variant.dtypes if promotes and used.count(variable) > 1]


def overlapping(call: Call) -> list[Layout]:
    """Each way to lay an `out` over an input that is only read."""
    updates = call.signature.updates
    arrays = [name for name, i in call.inputs.items() if i.operand.dtype and name not in updates]
    pairs = itertools.product(arrays, range(len(updates), len(call.outputs)))
    return [Layout(out=how, shared=pair) for pair in pairs for how in OVERLAPS]


def _out(builder: CaseBuilder) -> Cases:
    random, signature = builder.random, builder.signature
    fill = fills.moderate(random) if has_rows(signature) else fills.mixed(random)
    placed = [Layout(out=name) for name in (PLAIN, *OUT_LAYOUTS)]
    for shape in ((5, 67), (2, 1100), ()):
        draft = builder.draft(Wish(shape, out=same_out, complete=True, exact=not shape))
        if draft is None:
            continue
        yield builder.fill(draft, fill, placed + overlapping(draft.call) if shape else placed[:1])
    yield from builder.cases(Wish((0,), out=same_out, exact=True), fill)
    others = [dtype for dtype in DTYPES.values() if dtype.code <= FLOAT64.code]
    for position in random.permutation(len(others))[:5]:
        wish = Wish((3, 45), out=out_as(others[position]), exact=True)
        yield from builder.cases(wish, fill, layouts=[placed[0], pick(random, placed[1:])])
    if signature.out_shape == "size":
        yield from builder.cases(Wish((60,), out=_folded_out), fill, layouts=placed)


def _folded_out(call: Call) -> Outs:
    def fold(size: int) -> tuple[int, ...]:
        return (3, 2, size // 6) if size % 6 == 0 else (1, size)

    return tuple(out and out._replace(shape=fold(out.size)) for out in same_out(call))


class CaseFamily(NamedTuple):
    cases: Callable[[CaseBuilder], Cases]
    variants: int | None  # how many variants get it in an ordinary run; None for all
    applies: Callable[[Signature, CaseVariant], object] = lambda signature, variant: True


FAMILIES: dict[str, CaseFamily] = {
    "random": CaseFamily(_random, 240),
    "specials": CaseFamily(_specials, None),
    "codes": CaseFamily(_codes, None, _narrow_inputs),
    "options": CaseFamily(_options, 12, _has_options),
    "lengths": CaseFamily(_lengths, 14),
    "rows": CaseFamily(_rows, 8, lambda s, _: s.inputs and s.axis != "all"),
    "axes": CaseFamily(_axes, 8, lambda s, _: any(attr.name == s.axis for attr in s.attrs)),
    "shapes": CaseFamily(_shapes, 14),
    "layouts": CaseFamily(_layouts, 14, lambda s, _: s.inputs),
    "scalars": CaseFamily(_python_scalars, 14, lambda s, _: s.inputs),
    "mixed": CaseFamily(_mixed_dtypes, 20, _promoted_variables),
    "integers": CaseFamily(integers.near_limits, 6, integers.exact_integers),
    "out": CaseFamily(_out, 14, lambda s, _: s.takes_out),
    "large": CaseFamily(_large, 4),
}
