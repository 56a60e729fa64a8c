"""Finds sizes that an op accepts, as near as can be to those that are wanted.

A size here is a name in an input's shape, or an int attr that the shapes depend on.
"""

import ast
import bisect
import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from opgen.signature.expression import evaluate, mentions, parse
from opgen.signature.model import Signature
from opgen.signature.scope import Scope
from opgen.testing.cases.attr_values import literals
from opgen.testing.cases.values import Random
from opgen.testing.definition import Definition

Sizes = dict[str, int]

_STEPS = 14
_CHOICES = 6  # values that are weighed for each size, at each step


class Constraint(NamedTuple):
    source: str
    sizes: tuple[str, ...]  # those that bear on it


def _shape_sources(signature: Signature) -> list[str]:
    written = [size for declared in signature.inputs for size in declared.axes.sizes]
    return written + [output.shape for output in signature.all_outputs if output.shape]


def _conjuncts(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        yield from itertools.chain.from_iterable(map(_conjuncts, node.values))
    else:
        yield node


def _rule_sources(signature: Signature) -> list[str]:
    return [ast.unparse(part) for r in signature.rules for part in _conjuncts(parse(r.check))]


def _read_by(sources: Iterable[str]) -> set[str]:
    return {name for source in sources for name in mentions(source)}


def size_names(definition: Definition) -> list[str]:
    signature = definition.signature
    read = _read_by([*_shape_sources(signature), *itertools.chain(*definition.ranges.values())])
    shaped = {*signature.size_names, ".shape", ".size"}
    read |= _read_by(rule for rule in _rule_sources(signature) if mentions(rule) & shaped)
    free = [a for a in signature.attrs if a.required or a.name in definition.domain]
    return [*signature.size_names, *(a.name for a in free if a.kind == "int" and a.name in read)]


def index_sizes(definition: Definition) -> set[str]:
    """The sizes that bound the values of an input."""
    ranges = [definition.ranges.get(declared.name, ()) for declared in definition.signature.inputs]
    return _read_by(itertools.chain(*ranges)).intersection(size_names(definition))


def landmarks(definition: Definition) -> list[int]:
    """The numbers in the signature at which a size may start to behave otherwise."""
    signature = definition.signature
    sources = [*_shape_sources(signature), *_rule_sources(signature)]
    sources += [special.when for special in signature.specials]
    numbers = [*literals(sources), *(a.default for a in signature.attrs if a.kind == "int")]
    return sorted({n for n in numbers if isinstance(n, int) and 1 < n <= 4096})


def constraint(definition: Definition, source: str) -> Constraint:
    read = set(mentions(source))
    read |= _read_by(s for i in definition.signature.inputs if i.name in read for s in i.axes.sizes)
    return Constraint(source, tuple(name for name in size_names(definition) if name in read))


def inverted(source: str, name: str, value: int, scope: Scope) -> int:
    """The least size at which a rising expression of it reaches `value`."""

    def at(size: int) -> Any:
        scope[name] = size
        return evaluate(source, scope)

    return bisect.bisect_left(range(2**31), value, key=at)


def constraints(definition: Definition) -> list[Constraint]:
    """What the signature and `test.domain` ask of sizes."""
    signature, sources = definition.signature, []
    for name in size_names(definition):
        if name in definition.domain:
            low, high = definition.ranges.get(name, definition.domain[name])
            sources += [
                f"{name} is None or {name} {end}" for end in (f">= ({low})", f"<= ({high})")
            ]
    sources += _rule_sources(signature)
    shapes = [i.axes for i in signature.inputs] + [o.axes for o in signature.outputs]
    written = (size for axes in shapes if axes for size in axes.sizes if "at_most" not in size)
    sources += [f"({size}) >= 0" for size in written if not size.isidentifier()]
    for declared in signature.inputs:
        if (name := declared.name) in definition.ranges:
            low, high = definition.ranges[name]
            sources.append(f"{name} is None or {name}.size == 0 or ({low}) <= ({high})")
            if definition.generate and "inf" not in high:  # which may make offsets that reach it
                sources.append(f"{name} is None or {name}.ndim == 0 or fits({high}, {name}.dtype)")
    found = (constraint(definition, source) for source in dict.fromkeys(sources))
    return [one for one in found if one.sizes]


def _distance(old: int, new: int) -> float:
    """The logarithm of their ratio, made finite for 0."""
    return math.log1p(abs(new - old) / (min(abs(old), abs(new)) + 0.3))


def _candidates(old: int, others: Collection[int], marks: Sequence[int]) -> set[int]:
    """Values near `old`, and those that a rule is likely to tie to the other sizes."""
    pairs = list(itertools.permutations(others, 2))
    units = {*others, *marks, *(a * b for a, b in pairs), *(a * b for a in others for b in marks)}
    found = {0, 1, *range(old - 8, old + 9), *(2**n for n in range(17))}
    found.update(value for a, b in pairs for value in (a + b, a - b, a // max(b, 1)))
    for unit in filter(None, units):
        found.update(range(unit - 2, unit + 3))
        found.update(unit * count for count in range(max(old // unit - 2, 1), old // unit + 7))
    for other in others:
        factors = [n for n in range(1, min(other, 300) + 1) if other % n == 0]
        found.update(factors, (other // n for n in factors))
    return found - {old}


class Solver(NamedTuple):
    """Mends one broken constraint at a time, by the change that leaves the fewest broken."""

    constraints: Sequence[Constraint]
    holds: Callable[[str, Sizes], bool]
    marks: Sequence[int]
    least: Mapping[str, float]
    random: Random

    def solve(self, wanted: Sizes, kept: Collection[str], fixed: Collection[str]) -> Sizes:
        """`kept` sizes change only if they must, and `fixed` ones never. Some may stay broken."""
        sizes, seen = dict(wanted), set()
        for step in range(_STEPS):
            seen.add(tuple(sizes.values()))
            broken = self._broken(sizes)
            moves = [
                (len(self._broken(changed)) + 1.5 * (name in kept and step < _STEPS // 2), far, n)
                for name in (broken[0].sizes if broken else ())
                if name in sizes and name not in fixed
                for far, changed in self._mends(broken[0], name, sizes, 0 in wanted.values())
                if (n := tuple(changed.values())) not in seen
            ]
            if not moves:
                break
            sizes = dict(zip(sizes, min(moves)[2], strict=True))
        return sizes

    def _broken(self, sizes: Sizes) -> list[Constraint]:
        return [one for one in self.constraints if not self.holds(one.source, sizes)]

    def _mends(
        self, broken: Constraint, name: str, sizes: Sizes, may_empty: bool
    ) -> Iterator[tuple[float, Sizes]]:
        """The nearest value is not always the best, or `k <= n` would only be met by k == n."""
        old, others = sizes[name], {size for own, size in sizes.items() if own != name}
        values = [v for v in _candidates(old, others, self.marks) if v >= self.least[name]]
        values.sort(key=lambda value: (_distance(old, value), value))
        changes = ({**sizes, name: value} for value in values if value or may_empty)
        mending = (changed for changed in changes if self.holds(broken.source, changed))
        for rank, changed in enumerate(itertools.islice(mending, _CHOICES)):
            handicap = self.random.random() + 0.25 * bool(rank) + 0.3 * (changed[name] == 1)
            yield _distance(old, changed[name]) + handicap, changed
