"""Keeps in a temporary each reduction that the loops would otherwise compute more than once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields

from opgen.cpu.costs import cost
from opgen.cpu.nests.lanes import is_along
from opgen.cpu.nests.model import (
    Nests,
    Owning,
    RunningRecurrence,
    RunningTotal,
    Trail,
    ordered,
    owning,
)
from opgen.dtypes import INT64
from opgen.graph.indexed import (
    Context,
    For,
    Prefix,
    Range,
    Reduced,
    Statement,
    Total,
    When,
    Write,
    values_of,
)
from opgen.graph.nodes import Node, reachable
from opgen.graph.rewrite import rewrite
from opgen.graph.substitute import Substitution

MAX_AXES = 32  # of a temporary; OG_MAX_AXES
_COSTLY = 16  # vector instructions

# The loops round a value, outermost first: each with what opens it. The nest's number leads.
Home = tuple[tuple[object, Range | None], ...]


def _home(node: Node, stack: Home) -> Home:
    """The loops that it stays in, once it is moved out of those that it can leave."""
    waiting, depth = set(node.varies), 1
    for place in reversed(range(1, len(stack))):
        if stack[place][1] in waiting:
            depth = max(depth, place + 1)
    return stack[:depth]


def _homes(nests: Sequence[Statement]) -> dict[Node, list[Home]]:
    homes: dict[Node, list[Home]] = defaultdict(list)
    waiting: list[tuple[Node, Home]] = []

    def walk(statement: Statement, stack: Home) -> None:
        is_loop = isinstance(statement, For)
        waiting.extend((own.args[0] if is_loop else own, stack) for own in values_of(statement))
        if isinstance(statement, For | When):
            more = ((statement, statement.index),) if isinstance(statement, For) else ()
            for inner in statement.body:
                walk(inner, stack + more)

    for number, nest in enumerate(nests):
        walk(nest, ((number, None),))
    while waiting:
        node, stack = waiting.pop()
        home = stack if node.is_carried else _home(node, stack)
        if isinstance(node, Range) or home in homes[node]:
            continue
        homes[node].append(home)
        if isinstance(node, Reduced):
            for index in node.ranges:
                waiting.append((index.count, home))
                home += ((node, index),)
            waiting += [(term, home) for term in node.terms]
        else:
            waiting += [(arg, home) for arg in node.args]
    return homes


def _is_costly(node: Node) -> bool:
    def follow(own: Node) -> list[Node]:
        return [] if isinstance(own, Reduced) else [a for a in own.args if a.varies == node.varies]

    own = reachable([node], follow)
    if any(isinstance(part, Reduced) for part in own):
        return True
    return node.dtype.is_float and sum(cost(part) for part in own if part.dtype.is_float) >= _COSTLY


def _loops_depth(home: Home) -> int:
    """How many loops it is in, if they are all the statements' own."""
    return len(home) - 1 if all(isinstance(owner, For) for owner, _ in home[1:]) else -1


def _wanted(nests: Sequence[Statement], homes: dict[Node, list[Home]]) -> Iterator[Node]:
    """Outer values first, since a table for one of those changes where the inner ones are."""
    deepest: dict[object, int] = defaultdict(int)
    for node, own in homes.items():
        for home in own if isinstance(node, Reduced) else ():
            deepest[home[0][0]] = max(deepest[home[0][0]], _loops_depth(home))
    for node in sorted(homes, key=lambda own: -own.number):
        own = homes[node]
        if node.is_carried or not own or isinstance(node, RunningTotal | RunningRecurrence):
            continue
        is_repeated = any(len(home) - 1 > len(node.varies) for home in own)
        if isinstance(node, Reduced):
            (number, _), *loops = own[0]
            # Threads could not share out the loops below it, and there is more work in those.
            is_above = 0 <= _loops_depth(own[0]) < deepest[number]
            is_alone = not loops and isinstance(nests[number], For | When)  # type: ignore[call-overload]
            is_repeated |= len(own) > 1 or is_above or is_alone
        if isinstance(node, Prefix) or (
            is_repeated and len(node.varies) < MAX_AXES and _is_costly(node)
        ):
            yield node


def _size(plan: Nests, index: Range) -> Node:
    """The greatest length that a range has."""
    if not index.count.varies:
        return index.count
    longest = Total(INT64, (index.count, *ordered(index.count.varies)), "max")
    return Substitution(plan.graph).rebound(plan.graph.add(longest), {})


def table_for(plan: Nests, node: Node, ranges: Sequence[Range]) -> str:
    leading = bool(ranges) and ranges[0].is_leading
    sizes = [_size(plan, index) for index in ranges[leading:]]
    return plan.temporary(node.name or "table", node.dtype, sizes, leading)


def _ranges(node: Node, home: Home) -> list[Range]:
    places = {index: n for n, (_, index) in enumerate(home) if index and index in node.varies}
    return sorted(places, key=lambda index: (not index.is_leading, places[index]))


def _scanned(plan: Nests, node: Prefix, home: Home) -> Statement:
    fold = node.args[0]
    assert isinstance(fold, Reduced)
    ranges = _ranges(fold, home)
    is_across = bool(ranges) and not (is_along(fold) or ranges[-1].is_leading)
    place = len(ranges) - is_across
    name = table_for(plan, fold, [*ranges[:place], *fold.ranges, *ranges[place:]])

    def rule(own: Node) -> Node | None:
        if isinstance(own, Prefix) and own.args[0] is fold:
            return plan.element(name, [*ranges[:place], own.args[1], *ranges[place:]])
        return None

    plan.rewrite(rule)
    kind = RunningTotal if isinstance(fold, Total) else RunningRecurrence
    running = kind(*(getattr(fold, own.name) for own in fields(fold) if own.init))
    return owning(ranges, Trail((plan.graph.add(running, fold.name), *ranges), name, place))


def _kept(plan: Nests, node: Node, home: Home) -> Statement:
    ranges = _ranges(node, home)
    name = table_for(plan, node, ranges)
    plan.rewrite(lambda own: plan.element(name, ranges) if own is node else None)
    return owning(ranges, Write(name, tuple(ranges), node))


def kept_for_rounds(plan: Nests, value: Node, rounds: Context) -> tuple[Node, list[Statement]]:
    """The value, reading its costly parts from tables by the indices of these loops; their nests.

    Once rounds are sorted, their indices are data, and nothing would be seen to repeat.
    """
    indices = frozenset(step for step in rounds if isinstance(step, Range))
    elements: dict[Node, Node] = {}
    nests: list[Statement] = []

    def follow(node: Node) -> tuple[Node, ...]:
        if node.varies.isdisjoint(indices) or node.is_carried or isinstance(node, Range):
            return ()
        is_shared = isinstance(node, Reduced) and not indices <= node.varies
        is_free = node.varies <= value.varies and len(node.varies) < MAX_AXES
        if not (is_free and (is_shared or (node.varies <= indices and _is_costly(node)))):
            return node.args
        steps = [step for step in rounds if step.varies <= node.varies]
        steps += ordered(node.varies - indices)
        ranges = ordered(steps)
        name = table_for(plan, node, ranges)
        nest: Statement = Write(name, tuple(ranges), node)
        for step in reversed(steps):
            nest = Owning(step, (nest,)) if isinstance(step, Range) else When(step, (nest,))
        elements[node] = plan.element(name, ranges)
        nests.append(plan.canonical(nest))
        return ()

    reachable([value], follow)
    return rewrite(plan.graph, [value], lambda old, _: elements.get(old))[0], nests


def tabulate(plan: Nests) -> None:
    done: set[Node] = set()
    while True:
        homes = _homes(plan.nests)
        node = next((own for own in _wanted(plan.nests, homes) if own not in done), None)
        if node is None:
            return
        done.add(node)
        users = [node]
        if isinstance(node, Prefix):
            users = [
                own for own in homes if isinstance(own, Prefix) and own.args[0] is node.args[0]
            ]
        first = min(int(str(home[0][0])) for own in users for home in homes[own])
        home = homes[node][0]
        nest = _scanned(plan, node, home) if isinstance(node, Prefix) else _kept(plan, node, home)
        plan.nests.insert(first, plan.canonical(nest))
