"""The nests that look for a subscript outside its axis, so that the others need not."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

from opgen.cpu.nests.model import Nests, Owning, Refuse, ordered
from opgen.graph.demand import demands, needed_by
from opgen.graph.indexed import Checked, Context, Fetch, For, Range, Reduced, Statement, When
from opgen.graph.linear import Linear, linear
from opgen.graph.nodes import Constant, Node, reachable

# A sum of so many products of such numbers cannot wrap.
_MODEST, _MODEST_TERMS = 2**29, 16


def _is_inside(subscript: Node, size: Node) -> bool:
    if isinstance(subscript, Constant) and isinstance(size, Constant):
        return 0 <= subscript.value < size.value
    if not isinstance(subscript, Range):
        return False
    count = subscript.count
    is_known = isinstance(count, Constant) and isinstance(size, Constant)
    return count is size or (is_known and count.value <= size.value)  # type: ignore[attr-defined]


def _reads(node: Node, kinds: type | tuple[type, ...] = (Fetch, Reduced)) -> bool:
    return any(isinstance(own, kinds) for own in reachable([node]))


def _may_leave(plan: Nests, subscript: Node, size: Node) -> Node | None:
    """A test of a linear subscript's two ends, which spares a call its loops if it is false."""
    apply, (terms, constant) = plan.graph.apply, linear(subscript)
    steps = {own: n for own, n in terms.items() if isinstance(own, Range) and abs(n) < _MODEST}
    base = Linear({own: n for own, n in terms.items() if own not in steps}, constant).node(
        plan.graph
    )
    parts = [base, size, *(index.count for index in steps)]
    if not 0 < len(steps) < _MODEST_TERMS or any(own.varies or _reads(own) for own in parts):
        return None
    ends = {False: base, True: base}
    tests = [apply("lt", base, -_MODEST), apply("gt", base, _MODEST)]
    for index, n in steps.items():
        ends[n > 0] = apply(
            "add", ends[n > 0], apply("multiply", n, apply("subtract", index.count, 1))
        )
        tests.append(apply("gt", index.count, _MODEST))
    tests += [apply("lt", ends[False], 0), apply("ge", ends[True], size)]
    return functools.reduce(functools.partial(apply, "bit_or"), tests)


def _nest(plan: Nests, node: Checked, context: Context) -> Statement:
    """The subscript's own loops are outermost, and the rest are entered only if it is bad."""
    apply, (subscript, size) = plan.graph.apply, node.args
    is_bad = apply("bit_or", apply("lt", subscript, 0), apply("ge", subscript, size))
    tests = [own for own in context if not isinstance(own, Range)]
    tests += filter(None, [_may_leave(plan, subscript, size)])
    ranges = [own for own in context if isinstance(own, Range)]
    needed = is_bad.varies.union(*(test.varies for test in tests))
    for index in reversed(ranges):
        if index not in needed:
            tests.append(apply("gt", index.count, 0))
            needed |= index.count.varies
    own = [index for index in ranges if index in is_bad.varies]
    if not _reads(subscript) and not any(index.count.varies for index in own):
        own.reverse()  # a window is short, and the innermost loop is the one that is cut up
    others = [index for index in ranges if index in needed and index not in own]
    waiting = sorted([*dict.fromkeys(tests)], key=_reads)
    steps: list[Node] = []
    for opened in (None, *own, is_bad, *others):
        steps += [opened] if opened else []
        is_found = is_bad in steps
        bound = {step for step in steps if isinstance(step, Range)}
        for test in list(waiting):
            is_early = own[-1:] != [opened] and not _reads(test, Reduced)
            if test.varies <= bound and (is_found or is_early):
                steps.append(test)
                waiting.remove(test)
    statement: Statement = Refuse((subscript, size), node.array, node.axis)
    # Without data, a loop takes a few steps whatever its length, and threads would only cost time.
    loop = Owning if any(map(_reads, steps)) else For
    for step in reversed(steps):
        statement = (loop if isinstance(step, Range) else When)(step, (statement,))  # type: ignore[arg-type]
    return plan.canonical(statement)


def checks(plan: Nests, statements: Sequence[Statement]) -> Iterator[Statement]:
    needed = needed_by(plan.graph, statements)
    seen = set()
    for node, context in demands(plan.graph, needed, lambda own: isinstance(own, Checked)):
        assert isinstance(node, Checked)
        key = node.args, frozenset(context)
        if not _is_inside(*node.args) and key not in seen:
            seen.add(key)
            yield _nest(plan, node, tuple(dict.fromkeys([*context, *ordered(node.varies)])))
