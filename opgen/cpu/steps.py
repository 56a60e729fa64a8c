"""The functions round a pass: per-call set-up, merging of accumulators, and per-row values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from opgen.cpu.expressions import Externs, Locals, assignments, c_type, member
from opgen.cpu.nodes import Level, level
from opgen.cpu.passes import hoisted
from opgen.cpu.schedule import Stage, Sweep
from opgen.cpu.slots import Slots, accumulators
from opgen.dtypes import FLOAT32, FLOAT64, INT32
from opgen.graph.nodes import Argument, Final, Fold, Node, Primitive, reachable

# The order in which a row's lanes are merged. The driver merges rows side by side in the same one.
FOLD_WIDTHS = (16, 8, 4, 2, 1)
_HALVED = {(name, dtype) for name in ("add", "min") for dtype in (FLOAT32, FLOAT64)}
_HALVED |= {("min", INT32), ("max", INT32)}


def halving(fold: Fold, field: int, externs: Externs) -> str | None:
    """The C function that merges the lanes of one field of a state, if there is one."""
    state, merged = fold.state[field], fold.merge[field]
    is_alone = sum(state in own.varies for own in fold.merge) == 1
    if not (
        isinstance(merged, Primitive) and merged.args == (state, fold.other[field]) and is_alone
    ):
        return None
    name, own = merged.operation.name, c_type(state.dtype)
    is_known = (name, state.dtype) in _HALVED
    return externs.use(f"og_{name}_lanes_{own}", own, [f"const {own}*"]) if is_known else None


@dataclass
class StepFunction:
    kind: str
    name: str
    variables: Locals
    lines: list[str]
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    slots: int = 0
    halvings: list[tuple[int, list[str]]] = field(default_factory=list)


def _lane(variables: Locals, base: str, slot: int, node: Node, name: str | Node) -> str:
    """A lane of a slot, through a pointer that has the value's name."""
    kind = "const Lanes*" if base == "other" else "Lanes*"
    return f"{variables.new(base, name, kind, f' = {base} + {slot}')}.{member(node.dtype)}[lane]"


def _per_call(roots: Sequence[Node], slots: Slots, variables: Locals) -> dict[Node, str]:
    leaves = reachable(roots, lambda node: () if node in slots.call else node.args)
    return hoisted(leaves, slots, variables, "call")


def setup_function(name: str, slots: Slots, externs: Externs) -> StepFunction | None:
    variables = Locals(slots.labels)
    derived = [
        (f"{variables.new('call', node, 'Value*', f' = call + {slot}')}.{member(node.dtype)}", node)
        for node, slot in list(slots.call.items())[len(slots.parameters) :]
    ]
    if not derived:
        return None
    used = reachable([node for _, node in derived], lambda node: node.args)
    known = hoisted([node for node in used if isinstance(node, Argument)], slots, variables, "call")
    lines = assignments(derived, known, variables, externs)
    return StepFunction("setup", name, variables, lines)


def merge_function(name: str, sweep: Sweep, slots: Slots, externs: Externs) -> StepFunction:
    variables, targets, slot = Locals(slots.labels), [], accumulators(sweep)
    folds = [fold for fold in sweep.folds if not fold.is_ordered]
    known = _per_call([node for fold in folds for node in fold.merge], slots, variables)
    writes = []
    for fold in folds:
        for own, other, merged in zip(fold.state, fold.other, fold.merge, strict=True):
            known[own] = _lane(variables, "own", slot[own], own, fold.name)
            known[other] = _lane(variables, "other", slot[own], own, fold.name)
            # Through a local, or the compiler must allow for `own` and `other` overlapping.
            lanes = variables.lanes("acc", fold.name, own.dtype)
            targets.append((f"{lanes}[lane]", merged))
            writes.append(f"{known[own]} = {lanes}[lane]")
    lines = assignments(targets, known, variables, externs)
    return StepFunction("merge", name, variables, lines, writes=writes)


def fold_function(name: str, sweep: Sweep, slots: Slots, externs: Externs) -> StepFunction:
    variables, targets, slot = Locals(slots.labels), [], accumulators(sweep)
    folds = [fold for fold in sweep.folds if not fold.is_ordered]
    known = _per_call([node for fold in folds for node in fold.merge], slots, variables)
    function = StepFunction("fold", name, variables, [], slots=len(slot))
    for fold in folds:
        merge = fold.lane_merge or fold.merge
        for n, (own, other, merged) in enumerate(zip(fold.state, fold.other, merge, strict=True)):
            offset = f"(totals + {slot[own]})" if slot[own] else "totals"
            put = externs.use(f"og_put_{own.dtype}", "void", ["Lanes*", "int64", c_type(own.dtype)])
            if whole := halving(fold, n, externs):
                value = f"{whole}({offset}.{member(own.dtype)})"
                function.writes.append(f"{put}(row + {slot[own]}, group, {value})")
                continue
            lanes = variables.lanes("acc", fold.name, own.dtype)
            known[own], known[other] = f"{lanes}[lane]", f"{lanes}[lane + WIDTH]"
            targets.append((known[own], merged))
            function.reads.append(f"{known[own]} = {offset}.{member(own.dtype)}[lane]")
            function.writes.append(f"{put}(row + {slot[own]}, group, {lanes}[0])")
    lines = assignments(targets, known, variables, externs)
    for width in FOLD_WIDTHS:
        function.halvings.append((width, [s.replace("+ WIDTH]", f"+ {width}]") for s in lines]))
    return function


def finish_function(name: str, own: Stage, slots: Slots, externs: Externs) -> StepFunction | None:
    stored = [(slots.row[n], n, slots.labels[n]) for n in own.after if n in slots.row]
    stored += [(slots.row_outputs[output], n, output) for output, n in own.row_outputs.items()]
    if not stored:
        return None
    variables = Locals(slots.labels)
    roots = [node for _, node, _ in stored]
    used = reachable(roots, lambda node: node.args if node in own.after else ())
    known = hoisted(used, slots, variables, "call")
    for node in used:
        if isinstance(node, Final) and node in own.after:
            state = node.fold.state[node.field]
            slot = slots.row[state] if node.fold.is_ordered else accumulators(own.sweep)[state]
            known[node] = _lane(variables, "row", slot, node, node)
        elif level(node) is Level.ROW and node not in own.after:
            known[node] = _lane(variables, "row", slots.row[node], node, node)
    targets = [(_lane(variables, "row", *place), place[1]) for place in stored]
    lines = assignments(targets, known, variables, externs)
    return StepFunction("finish", name, variables, lines)
