"""The functions round a pass: per-call set-up, merging of accumulators, and per-row values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from opgen.emit.expressions import Externs, Locals, assignments, c_type, member
from opgen.emit.passes import hoisted
from opgen.emit.slots import Slots, accumulators
from opgen.lang.ir import Level, Node, reachable
from opgen.lang.schedule import Pass, Sweep

# The order in which a row's lanes are merged. The driver merges rows side by side in the same one.
FOLD_WIDTHS = (16, 8, 4, 2, 1)


@dataclass
class StepFunction:
    kind: str
    name: str
    declarations: list[str]
    lines: list[str]
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    slots: int = 0
    halvings: list[tuple[int, list[str]]] = field(default_factory=list)


def _lane(base: str, slot: int, node: Node, lane: str = "lane") -> str:
    return f"{base}[{slot}].{member(node.dtype)}[{lane}]"


def _per_call(roots: Sequence[Node], slots: Slots, variables: Locals) -> dict[Node, str]:
    leaves = reachable(roots, lambda node: () if node in slots.call else node.args)
    return hoisted(leaves, slots, variables, "call")


def setup_function(name: str, slots: Slots, externs: Externs) -> StepFunction | None:
    variables = Locals()
    targets = [(f"call[{slot}].{member(node.dtype)}", node) for node, slot in slots.call.items()]
    derived = targets[len(slots.parameters) :]
    if not derived:
        return None
    used = reachable([node for _, node in derived], lambda node: node.args)
    known = hoisted([node for node in used if node.op == "parameter"], slots, variables, "call")
    lines = assignments(derived, known, variables, externs)
    return StepFunction("setup", name, variables.declarations, lines)


def merge_function(name: str, sweep: Sweep, slots: Slots, externs: Externs) -> StepFunction:
    variables, targets, slot = Locals(), [], accumulators(sweep)
    folds = [fold for fold in sweep.folds if not fold.sequential]
    known = _per_call([node for fold in folds for node in fold.merge], slots, variables)
    writes = []
    for fold in folds:
        for own, other, merged in zip(fold.state, fold.other, fold.merge, strict=True):
            known[own], known[other] = _lane("own", slot[own], own), _lane("other", slot[own], own)
            # Through a local, or the compiler must allow for `own` and `other` overlapping.
            lanes = variables.lanes("acc", fold.name, own.dtype)
            targets.append((f"{lanes}[lane]", merged))
            writes.append(f"{known[own]} = {lanes}[lane]")
    lines = assignments(targets, known, variables, externs)
    return StepFunction("merge", name, variables.declarations, lines, writes=writes)


def fold_function(name: str, sweep: Sweep, slots: Slots, externs: Externs) -> StepFunction:
    variables, targets, slot = Locals(), [], accumulators(sweep)
    folds = [fold for fold in sweep.folds if not fold.sequential]
    known = _per_call([node for fold in folds for node in fold.merge], slots, variables)
    function = StepFunction("fold", name, variables.declarations, [], slots=len(slot))
    for fold in folds:
        merge = fold.lane_merge or fold.merge
        for own, other, merged in zip(fold.state, fold.other, merge, strict=True):
            lanes = variables.lanes("acc", fold.name, own.dtype)
            known[own], known[other] = f"{lanes}[lane]", f"{lanes}[lane + WIDTH]"
            targets.append((known[own], merged))
            function.reads.append(f"{known[own]} = {_lane('totals', slot[own], own)}")
            put = externs.use(f"og_put_{own.dtype}", "void", ["Lanes*", "int64", c_type(own.dtype)])
            function.writes.append(f"{put}(row + {slot[own]}, group, {lanes}[0])")
    lines = assignments(targets, known, variables, externs)
    for width in FOLD_WIDTHS:
        function.halvings.append((width, [s.replace("+ WIDTH]", f"+ {width}]") for s in lines]))
    return function


def finish_function(
    name: str, own: Pass, outputs: Mapping[str, Node], slots: Slots, externs: Externs
) -> StepFunction | None:
    """`outputs` are the per-row ones that are known once this pass ends."""
    stored = [(slots.row[node], node) for node in own.after if node in slots.row]
    stored += [(slots.row_outputs[output], node) for output, node in outputs.items()]
    if not stored:
        return None
    variables = Locals()
    roots = [node for _, node in stored]
    used = reachable(roots, lambda node: node.args if node in own.after else ())
    known = hoisted(used, slots, variables, "call")
    for node in used:
        if node.op == "total" and node in own.after:
            state = node.data[0].state[node.data[1]]
            slot = slots.row[state] if node.data[0].sequential else accumulators(own.sweep)[state]
            known[node] = _lane("row", slot, node)
        elif node.level is Level.ROW and node not in own.after:
            known[node] = _lane("row", slots.row[node], node)
    targets = [(_lane("row", slot, node), node) for slot, node in stored]
    lines = assignments(targets, known, variables, externs)
    return StepFunction("finish", name, variables.declarations, lines)
