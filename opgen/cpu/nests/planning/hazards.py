"""Keeps the order of reads and writes: what may share a nest, and what must be copied first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from opgen.cpu.nests.model import Nests, elements, ordered, owning
from opgen.cpu.nests.planning.owners import owners
from opgen.dtypes import INT64
from opgen.graph.indexed import (
    ROWS,
    Fetch,
    For,
    KernelCall,
    Range,
    Reduced,
    Statement,
    Write,
    leaves,
    roots,
    writes,
    written,
)
from opgen.graph.nodes import Argument, Node, reachable
from opgen.graph.substitute import Substitution, free_range


class Effect(NamedTuple):
    """A nest, and the epoch that it brings each array to."""

    nest: Statement
    epochs: Mapping[str, int]


def steps_of(statements: Sequence[Statement]) -> list[Effect]:
    epochs: Counter[str] = Counter()
    found = []
    for statement in statements:
        epochs.update(written(statement))
        found.append(Effect(statement, {name: epochs[name] for name in written(statement)}))
    return found


def _is_plain(plan: Nests, write: Write, context: Sequence[Node]) -> bool:
    """Whether it gives each element of its array one value."""
    array = plan.arrays[write.array]
    counts = [index.count for index in context if isinstance(index, Range)]
    is_whole = tuple(counts[array.leading :]) == array.sizes
    return is_whole and not write.adds and tuple(context) == write.subscripts


def _plain_writes(plan: Nests, nest: Statement) -> list[Write]:
    """Its writes, if they are all plain."""
    found = writes(nest)
    is_plain = len(found) == len([*leaves([nest])]) and all(_is_plain(plan, *own) for own in found)
    return [write for write, _ in found] if is_plain else []


def inline_results(plan: Nests, steps: list[Effect], checks: list[Statement]) -> None:
    """A called op's result that is only a formula is computed where it is read."""
    uses = Counter(name for step in steps for name in step.epochs)
    passed = {n for step in steps if isinstance(step.nest, KernelCall) for n in step.nest.inputs}
    position = 0
    while position < len(steps):
        found = _plain_writes(plan, steps[position].nest)
        write = found[0] if len(found) == 1 else None
        name = write.array if write else ""
        if (
            not (write and name and plan.arrays[name].is_temporary)
            or uses[name] > 1
            or name in passed
        ):
            position += 1
            continue

        def rule(node: Node, write: Write = write) -> Node | None:
            if not (isinstance(node, Fetch) and node.array == write.array):
                return None
            mapping = dict(zip(write.subscripts, node.args, strict=True))
            return Substitution(plan.graph)([write.value], mapping)[0]

        del steps[position], plan.arrays[name]
        substitute = Substitution(plan.graph, rule)
        steps[:] = [step._replace(nest=substitute.statement(step.nest)) for step in steps]
        checks[:] = substitute.statements(checks)


def with_checks(steps: Sequence[Effect], checks: Sequence[Statement]) -> list[Effect]:
    """Each check comes as early as the arrays that it reads allow."""
    made = {pair: n for n, step in enumerate(steps, 1) for pair in step.epochs.items()}
    placed: list[list[Effect]] = [[], *([step] for step in steps)]
    for check in checks:
        after = max((made.get((own.array, own.epoch), 0) for own in elements(check)), default=0)
        placed[after].append(Effect(check, {}))
    return [step for own in placed for step in own]


def _merged(first: Statement, second: Statement) -> tuple[Statement, ...]:
    """Within each loop the inner loops come first, so that all is read before it is replaced."""
    if not (isinstance(first, For) and isinstance(second, For) and first.index is second.index):
        return first, second
    body = list(first.body)
    for statement in second.body:
        pairs = ((n, _merged(own, statement)) for n, own in enumerate(body))
        place, both = next((own for own in pairs if len(own[1]) == 1), (len(body), (statement,)))
        body[place : place + 1] = both
    return (replace(first, body=tuple(sorted(body, key=lambda own: isinstance(own, Write)))),)


def _is_in_place(node: Fetch, nest: Statement) -> bool:
    """Whether each round reads only the element that it, and no other round, then replaces."""
    own = [(write, context) for write, context in writes(nest) if write.array == node.array]
    if len(own) != 1 or own[0][0].adds or own[0][0].subscripts != node.args:
        return False
    ranges = {index for index in own[0][1] if isinstance(index, Range)}
    around = (
        n for n in reachable(roots([nest])) if isinstance(n, Reduced) and node in reachable([n])
    )
    is_reduced = any(not ranges.isdisjoint(other.ranges) for other in around)
    is_alone = len(writes(nest)) == 1 or all(w.subscripts == c for w, c in writes(nest))
    return ranges <= owners(nest) and is_alone and not is_reduced


def _fused(plan: Nests, first: Effect, second: Effect) -> Effect | None:
    """Plain statements share their loops, if they have the same ones or a reduction in common."""
    earlier, later = _plain_writes(plan, first.nest), _plain_writes(plan, second.nest)
    if not (earlier and later) or not first.epochs.keys().isdisjoint(second.epochs):
        return None
    values = {plan.element(w.array, w.subscripts, first.epochs[w.array]): w.value for w in earlier}
    bound = {i for n in reachable(roots([second.nest])) if isinstance(n, Reduced) for i in n.ranges}
    values = {node: value for node, value in values.items() if bound.isdisjoint(node.args)}
    nest = Substitution(plan.graph, values.get).statement(second.nest)
    if len(both := _merged(first.nest, nest)) != 1:
        return None
    epochs = {**first.epochs, **second.epochs}
    for node in elements(both[0]):
        is_hazard = node.array in epochs and node.epoch >= epochs[node.array] - 1
        if is_hazard and (node.epoch == epochs[node.array] or not _is_in_place(node, both[0])):
            return None
    shared = set(reachable(roots([first.nest]))).intersection(reachable(roots([nest])))
    is_alike = any(write.subscripts == later[0].subscripts for write in earlier)
    is_worthwhile = is_alike or any(isinstance(node, Reduced) for node in shared)
    return Effect(both[0], epochs) if is_worthwhile else None


def fused(plan: Nests, steps: Sequence[Effect]) -> list[Effect]:
    found: list[Effect] = []
    for step in steps:
        both = _fused(plan, found[-1], step) if found else None
        found[len(found) - bool(both) :] = [both or step]
    return found


def _copy(plan: Nests, node: Fetch, is_sparse: bool) -> tuple[Statement, Node | str]:
    """A nest that keeps the elements that one read takes, or else the whole array."""
    array, graph = plan.arrays[node.array], plan.graph
    if is_sparse:
        ranges = ordered(node.varies)
        leading = bool(ranges) and ranges[0].is_leading
        sizes = [index.count for index in ranges[leading:]]
        name = plan.temporary(f"old_{array.name}", array.dtype, sizes, leading)
        return owning(ranges, Write(name, tuple(ranges), node)), plan.element(name, ranges)
    ranges = []
    for count in (*[graph.add(Argument(INT64, (), ROWS))] * array.leading, *array.sizes):
        ranges.append(free_range(graph, count, ranges, "i"))
    name = plan.temporary(f"old_{array.name}", array.dtype, array.sizes, array.leading)
    return owning(
        ranges, Write(name, tuple(ranges), plan.element(array.name, ranges, node.epoch))
    ), name


def _first_hazard(steps: Sequence[Effect]) -> tuple[Fetch, int] | None:
    """A read that would come too late, and the step that overwrites what it needs."""
    for position, step in enumerate(steps):
        for node in elements(step.nest):
            for earlier, other in enumerate(steps[: position + 1]):
                is_overwritten = other.epochs.get(node.array, 0) > node.epoch
                if is_overwritten and (earlier < position or not _is_in_place(node, step.nest)):
                    return node, earlier
    return None


def copy_what_is_overwritten(plan: Nests, steps: list[Effect]) -> None:
    while hazard := _first_hazard(steps):
        node, position = hazard
        later = {pair for step in steps[position:] for pair in step.epochs.items()}
        read = [own for own in reachable([node]) if isinstance(own, Fetch)]
        is_sparse = not (
            _plain_writes(plan, steps[position].nest)
            or any(not isinstance(own, Range) or own.count.varies for own in node.varies)
            or any((own.array, own.epoch) in later for own in read)
        )
        copy, kept = _copy(plan, node, is_sparse)

        def rule(own: Node, node: Fetch = node, kept: Node | str = kept) -> Node | None:
            if isinstance(kept, Node):
                return kept if own is node else None
            is_same = isinstance(own, Fetch) and own.details == node.details
            return plan.element(kept, own.args) if is_same else None

        substitute = Substitution(plan.graph, rule)
        rest = [step._replace(nest=substitute.statement(step.nest)) for step in steps[position:]]
        steps[position:] = [Effect(plan.canonical(copy), dict.fromkeys(written(copy), 1)), *rest]
