"""Calls with one index that must be refused. The reference says which those are.

A value outside an input's domain is not always bad: a negative slot may mean "skip". So one is
planted only in an element that bears on the result, and only past an end of the domain at which the
reference raises IndexError, or takes -1 for the last element as NumPy does.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np

from opgen.errors import ChecksError
from opgen.signature.model import Input
from opgen.testing.case import Case
from opgen.testing.cases import fills
from opgen.testing.cases.attr_values import pick
from opgen.testing.cases.builder import Wish, same_out
from opgen.testing.cases.indexed import families
from opgen.testing.cases.indexed.builder import IndexedBuilder
from opgen.testing.cases.refusals import Refusal
from opgen.testing.definition import Definition
from opgen.testing.layouts import INPUT_LAYOUTS, OUT_LAYOUTS, Layout
from opgen.testing.oracle.reference import expect

_REFUSED, _UNDEFINED = "IndexError", "another error"
_RAISES = "test.reference raises IndexError for such a value"
_WRAPS = (
    "test.reference only counts it from the end, as NumPy does; if the op takes negative values, "
    "widen their `domain`"
)


@dataclasses.dataclass(frozen=True)
class _Element:
    """One element of an input of a case."""

    definition: Definition
    case: Case
    name: str
    place: int

    def holding(self, value: int) -> Case:
        array = self.case.arguments[self.name].copy()
        array.flat[self.place] = value
        return dataclasses.replace(self.case, arguments={**self.case.arguments, self.name: array})

    def result(self, value: int) -> str | list[bytes]:
        try:
            return [one.array.tobytes() for one in expect(self.definition, self.holding(value))]
        except ChecksError as error:
            return _REFUSED if isinstance(error.__cause__, IndexError) else _UNDEFINED

    def wraps(self, high: int) -> bool:
        last, before = self.result(-1), self.result(-2)
        return last != before and (last, before) == (self.result(high), self.result(high - 1))

    def matters(self, low: int, high: int) -> bool:
        """A reference may look up an element that the op never reads, and then mask it."""
        own = int(self.case.arguments[self.name].flat[self.place])
        usual = self.result(own)
        others = map(self.result, {max(low, min(0, high)), high} - {own})
        return any(isinstance(result, list) and result != usual for result in others)


def _bad_values(element: _Element, low: int, high: int) -> Iterator[tuple[int, str]]:
    """Beyond the nearest, they are those that a narrower integer would take for a good one.

    The reference is not asked about the farthest, which it might take for a length.
    """
    call = element.case.call
    dtype = call.inputs[element.name].operand.dtype
    assert dtype is not None
    is_top_closed = high < dtype.largest and element.result(high + 1) == _REFUSED
    for sign, end, last in ((1, high, int(dtype.largest)), (-1, low, int(dtype.lowest))):
        # On a very short axis NumPy raises for a negative value that the op may have a use for.
        if end == last or (end < 0 and high < 3):
            continue
        if is_top_closed if sign > 0 else element.result(end - 1) == _REFUSED:
            reason = _RAISES
        elif is_top_closed and (sign, end) == (-1, 0) and element.wraps(high):
            reason = _WRAPS
        else:
            continue
        yield end + sign, reason
        good = max(low, min(1, high))
        # A value with a meaning of its own, such as an index to ignore, is not a bad one.
        known = [call.scope[attr.name] for attr in call.signature.attrs if attr.kind == "int"]
        known += element.case.arguments[element.name].reshape(-1).tolist()
        for value in (*(good + sign * 2**bits for bits in (8, 16, 32)), last - sign):
            if sign * end + 1 < sign * value <= sign * last and value not in known:
                if abs(value) < 2**17 and reason is _RAISES and element.result(value) != _REFUSED:
                    break
                yield value, reason


def _of_input(builder: IndexedBuilder, case: Case, declared: Input, most: int) -> Iterator[Refusal]:
    random, name, array = builder.random, declared.name, case.arguments[declared.name]
    values = builder.values(declared, None, case.call.scope)
    low, high = int(values.low), int(values.high)
    # A bad index at the end shows whether anything is written before all are checked.
    ways = [[*range(array.size - 1, -1, -1)], random.permutation(array.size).tolist()]
    # A large case is for one call only, and each try runs the reference.
    for places in ways[:most]:
        elements = (_Element(builder.definition, case, name, p) for p in places[: min(most, 5) + 1])
        element = next((one for one in elements if one.matters(low, high)), None)
        for value, reason in _bad_values(element, low, high) if element else ():
            assert element is not None
            odd = Layout((pick(random, INPUT_LAYOUTS),), pick(random, OUT_LAYOUTS))
            spoiled = element.holding(value)
            index = list(map(int, np.unravel_index(element.place, array.shape)))
            what = f"{name}{index} = {value} in {spoiled.summary()}"
            request = spoiled.request(pick(random, (Layout(), Layout(), odd)))
            yield Refusal(what, request, "IndexError", reason=reason)
            if not (most := most - 1):
                return


def refusals(builder: IndexedBuilder, with_out: bool, with_large: bool) -> Iterator[Refusal]:
    signature, domain = builder.signature, builder.definition.domain
    whole = [i for i in signature.inputs if builder.variant.dtype(i.dtype).is_integer]
    inputs = [declared for declared in whole if declared.name in domain]
    if not inputs:
        return
    names = families.axes_of(builder)
    out = same_out if with_out and signature.takes_out else None
    wishes: list[tuple[Wish, int]] = [(families.sized(builder, dict.fromkeys(names, 5)), 20)]
    wishes += [(families.sized(builder, {name: 37}), 6) for name in names]
    wishes += [(families.far(builder, name), 1) for name in names if with_large]
    for wish, most in wishes:
        wish = dataclasses.replace(wish, out=out, complete=True)
        for case in builder.cases(wish, fills.moderate(builder.random)):
            for declared in inputs:
                yield from _of_input(builder, case, declared, most)
