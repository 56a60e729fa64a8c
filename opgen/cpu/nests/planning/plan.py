"""From an indexed body's statements to the nests that run, one step at a time."""

from __future__ import annotations

import functools

from opgen.cpu.nests.lanes import SHORTEST_CUT
from opgen.cpu.nests.model import Nests
from opgen.cpu.nests.planning import hazards, scatters
from opgen.cpu.nests.planning.checks import checks
from opgen.cpu.nests.planning.flat import flatten
from opgen.cpu.nests.planning.owners import with_owning_loops
from opgen.cpu.nests.planning.splits import split_loops
from opgen.cpu.nests.planning.tables import tabulate
from opgen.cpu.nests.planning.tiles import tile_loops
from opgen.cpu.nests.simplify import simplified, with_idle_arms, with_shifts, without_padding
from opgen.cpu.signs import with_decay
from opgen.graph.check import check
from opgen.graph.indexed import IndexedFormula, roots, with_effect, writes
from opgen.graph.substitute import Substitution


def planned(formula: IndexedFormula) -> Nests:
    graph = formula.graph
    plan = Nests(graph, dict(formula.arrays), [])
    simplify = Substitution(graph, functools.partial(simplified, graph))
    refusals = list(simplify.statements(list(checks(plan, formula.statements))))
    steps = hazards.steps_of(simplify.statements(with_effect(formula.statements)))
    hazards.inline_results(plan, steps, refusals)
    steps = [scatters.summed(plan, step) for step in steps]
    steps = hazards.fused(plan, hazards.with_checks(steps, refusals))
    hazards.copy_what_is_overwritten(plan, steps)
    for step in steps:
        for nest, _ in scatters.grouped(plan, step):
            nest = simplify.statement(nest)
            plan.nests.append(split_loops(plan, with_owning_loops(nest)) if writes(nest) else nest)
    plan.rewrite(functools.partial(with_idle_arms, graph))
    plan.rewrite(functools.partial(without_padding, plan.arrays))
    plan.rewrite(functools.partial(with_decay, graph))
    tabulate(plan)
    tile_loops(plan)
    flatten(plan)
    plan.rewrite(lambda node: with_shifts(graph, node, SHORTEST_CUT))
    check(roots(plan.nests))
    return plan
