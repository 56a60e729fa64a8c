"""Turns `+=` into reductions wherever it can. What is left goes through a tally."""

from __future__ import annotations

from collections.abc import Sequence

from opgen.cpu.nests.model import Nests, Record, owning
from opgen.cpu.nests.planning.hazards import Effect
from opgen.cpu.nests.planning.owners import owners
from opgen.cpu.nests.planning.tables import kept_for_rounds
from opgen.dtypes import BOOL, FLOAT64, INT64
from opgen.graph.indexed import Context, Range, Statement, Total, Write, within, writes, written
from opgen.graph.nodes import Cast, Node
from opgen.graph.substitute import Substitution, free_range


def added(plan: Nests, before: Node, total: Node) -> Node:
    """An element once a wide sum has been added to it."""
    graph = plan.graph
    value = graph.decode(before)
    if isinstance(total, Cast) and total.args[0].dtype is before.dtype:  # one term, as it is stored
        return graph.apply("add", value, total.args[0])
    return graph.cast(graph.apply("add", graph.cast(value, total.dtype), total), before.dtype)


def _total(plan: Nests, value: Node, context: Sequence[Node], kind: str = "sum") -> Node:
    """A condition empties the next range, or else leaves the term out."""
    graph, substitute = plan.graph, Substitution(plan.graph)
    ranges: list[Range] = []
    mapping: dict[Node, Node] = {}
    kept: Node | None = None
    for step in context:
        (own,) = substitute([step.count if isinstance(step, Range) else step], mapping)
        if isinstance(step, Range):
            count = graph.select(kept, own, 0) if kept else own
            taken = {*ranges, *value.varies, *context} - {step}
            mapping[step] = free_range(graph, count, taken, step.name)
            ranges.append(free_range(graph, count, taken))
            kept = None
        else:
            kept = graph.apply("bit_and", kept, own) if kept else own
    (term,) = substitute([value], mapping)
    term = graph.select(kept, term, 0) if kept else term
    is_wide = term.dtype is FLOAT64 and not (
        isinstance(value, Cast) and value.args[0].dtype.bits < 64
    )
    total = Total(term.dtype, (term, *ranges), kind, is_wide)  # type: ignore[arg-type]
    return substitute.rebound(graph.add(total), {})


def _as_sum(plan: Nests, write: Write, context: Context, epoch: int) -> Statement | None:
    """Loops that do not move the destination are a reduction."""
    placing = frozenset().union(*(own.varies for own in write.subscripts))
    outer = [step for step in context if step.varies <= placing]
    inner = [step for step in context if step not in outer]
    before, total = plan.element(write.array, write.subscripts, epoch), write.value
    if inner:
        total = _total(plan, total, inner)
        is_written = _total(plan, plan.graph.constant(1, BOOL), inner, "any")
        counts = [step.count for step in inner if isinstance(step, Range)]
        if len(counts) == len(inner) and all(count.varies <= placing for count in counts):
            outer += [plan.graph.apply("gt", count, 0) for count in counts]
        else:
            outer.append(is_written)
    nest = within(outer, Write(write.array, write.subscripts, added(plan, before, total)))
    return plan.canonical(nest) if owners(nest) == placing else None


def _as_groups(plan: Nests, write: Write, context: Context, epoch: int) -> list[Effect] | None:
    """Rounds that add whole rows are sorted by destination, and each destination sums its own."""
    graph, array = plan.graph, plan.arrays[write.array]
    columns = [
        index
        for index in context
        if isinstance(index, Range)
        and not (index.count.varies or index.is_leading)
        and [own for own in (*write.subscripts, *context) if index in own.varies] == [index] * 2
    ]
    if not write.subscripts or write.subscripts[-1] not in columns:
        return None
    outer = [step for step in context if step not in columns]
    ranges = [step for step in outer if isinstance(step, Range)]
    key = write.subscripts[0] if array.leading else plan.number(0)
    for subscript, size in zip(write.subscripts[array.leading :], array.sizes, strict=True):
        if subscript not in columns:
            key = graph.apply("add", graph.apply("multiply", key, size), subscript)
    rounds, starts, count = names = tuple(
        plan.temporary(f"{array.name}_{word}", INT64, ()) for word in ("rounds", "starts", "places")
    )
    group = free_range(graph, plan.element(count, ()), (), "place")
    first, stop = (plan.element(starts, [graph.apply("add", group, n)]) for n in (0, 1))
    member = free_range(graph, graph.apply("subtract", stop, first), (), "round")

    def at(node: Node, position: Node) -> Node:
        read: dict[Node, Node] = {
            own: plan.element(rounds, [position, plan.number(n)]) for n, own in enumerate(ranges)
        }
        return Substitution(graph)([node], read)[0]

    subscripts = tuple(at(own, first) for own in write.subscripts)
    term, tables = kept_for_rounds(plan, write.value, tuple(outer))
    total = _total(plan, at(term, graph.apply("add", first, member)), (member,))
    value = added(plan, plan.element(array.name, subscripts, epoch), total)
    record = within(outer, Record((key, *ranges), (rounds, starts, count)))
    nest = owning([group, *columns], Write(array.name, subscripts, value))
    return [
        *(Effect(table, dict.fromkeys(written(table), 1)) for table in tables),
        Effect(plan.canonical(record), dict.fromkeys(names, 1)),
        Effect(plan.canonical(nest), {array.name: epoch + 1}),
    ]


def _only_sum(step: Effect) -> tuple[Write, Context, int] | None:
    made = writes(step.nest)
    if len(made) != 1 or not made[0][0].adds:
        return None
    return *made[0], step.epochs[made[0][0].array] - 1


def summed(plan: Nests, step: Effect) -> Effect:
    found = _only_sum(step)
    return step._replace(nest=(found and _as_sum(plan, *found)) or step.nest)


def grouped(plan: Nests, step: Effect) -> list[Effect]:
    found = _only_sum(step)
    return (found and _as_groups(plan, *found)) or [step]
