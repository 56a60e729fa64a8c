"""Finds the loops whose rounds write different elements, and so may run side by side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from opgen.cpu.nests.model import Owning
from opgen.cpu.nests.simplify import number
from opgen.graph.indexed import For, Range, Statement, When, Write, writes
from opgen.graph.linear import Linear, linear
from opgen.graph.nodes import Node


def _fit_between(index: Range, forms: Sequence[Linear], moving: Collection[Node]) -> bool:
    """Whether a round's subscripts, over its short inner loops, all lie before the next's."""
    fixed, ends = [], []
    for form in forms:
        short = {
            t: n
            for t, n in form.terms.items()
            if t is not index and isinstance(t, Range) and number(t.count)
        }
        spans = [n * ((number(term.args[0]) or 0) - 1) for term, n in short.items()]
        ends += [form.constant + sum(pick(own, 0) for own in spans) for pick in (min, max)]
        fixed.append({term: n for term, n in form.terms.items() if term not in short})
    is_still = all(term is index or term.varies.isdisjoint(moving) for term in fixed[0])
    is_alike = all(own == fixed[0] for own in fixed)
    return is_still and is_alike and max(ends) - min(ends) < abs(fixed[0].get(index, 0)) < 2**16


def _are_apart(index: Range, forms: Sequence[Linear], moving: Collection[Node]) -> bool:
    """Whether these subscripts, of one axis, never meet in two different rounds of `index`."""
    factor = forms[0].terms.get(index, 0)
    if _fit_between(index, forms, moving):
        return True
    for form in forms:
        others = (term for term in form.terms if term is not index)
        if form.terms.get(index) != factor or any(not t.varies.isdisjoint(moving) for t in others):
            return False
    length = linear(index.count)

    def is_apart(gap: Linear) -> bool:
        if not gap.terms and (gap.constant == 0 or gap.constant % factor):
            return True
        return any(gap.plus(length, n * factor) == Linear({}) for n in range(-4, 5))

    # A large factor could wrap two rounds to one place.
    gaps = (first.plus(second, -1) for first in forms for second in forms)
    return 0 < abs(factor) < 2**16 and all(map(is_apart, gaps))


def is_independent(index: Range, made: Sequence[Write], moving: Collection[Node]) -> bool:
    """Whether no element is written in two rounds, whatever the `moving` indices are."""
    by_array = defaultdict(list)
    for write in made:
        by_array[write.array].append([linear(own) for own in write.subscripts])
    return all(
        any(_are_apart(index, axis, {index, *moving}) for axis in zip(*forms, strict=True))
        for forms in by_array.values()
    )


def owners(nest: Statement) -> set[Range]:
    made = writes(nest)
    ranges = {own for _, context in made for own in context if isinstance(own, Range)}
    found = set()
    for index in ranges:
        inside = [write for write, context in made if index in context]
        outside = {write.array for write, context in made if index not in context}
        if outside.isdisjoint(write.array for write in inside) and is_independent(
            index, inside, ranges
        ):
            found.add(index)
    return found


def with_owning_loops(nest: Statement) -> Statement:
    found = owners(nest)

    def marked(own: Statement) -> Statement:
        if isinstance(own, For):
            kind = Owning if own.index in found else type(own)
            return kind(own.index, tuple(map(marked, own.body)))
        return When(own.condition, tuple(map(marked, own.body))) if isinstance(own, When) else own

    return marked(nest)
