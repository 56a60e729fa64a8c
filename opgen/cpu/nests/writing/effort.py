"""How long a nest takes, roughly, as a value that the kernel computes to choose its threads."""

from __future__ import annotations

import functools
from collections import defaultdict

from opgen.cpu.costs import cost
from opgen.cpu.nests.lanes import is_along
from opgen.cpu.nests.model import Nests, ordered
from opgen.dtypes import FLOAT64
from opgen.graph.indexed import Range, Reduced, Statement, leaves, roots
from opgen.graph.nodes import Node, reachable
from opgen.graph.substitute import Substitution

_PER_INSTRUCTION = 0.02  # nanoseconds, in one lane
_PER_LOOP = 5
_PER_MERGE = 5  # of a reduction's lanes
_UNKNOWN_LENGTH = 64


def nanoseconds(plan: Nests, nest: Statement) -> Node:
    """A range whose length varies is taken to be as long as it is at first."""
    graph, work = plan.graph, defaultdict[frozenset[Node], float](float)
    nodes = reachable(roots([nest]))
    for node in nodes:
        if not isinstance(node, Range):
            work[node.varies] += _PER_INSTRUCTION * cost(node) * (node.dtype.is_float or 0.5)
    loops = [node.varies.union(node.ranges) for node in nodes if isinstance(node, Reduced)]
    loops += [
        frozenset(own for own in context if isinstance(own, Range)) for _, context in leaves([nest])
    ]
    for indices in filter(None, loops):
        work[indices] += 2 * _PER_INSTRUCTION
        work[indices - {ordered(indices)[-1]}] += _PER_LOOP

    for node in nodes:
        if isinstance(node, Reduced) and is_along(node):
            work[node.varies] += _PER_MERGE

    def length(index: Range) -> Node:
        at_first = dict.fromkeys(index.count.varies, plan.number(0))
        (count,) = Substitution(graph)([index.count], at_first)
        if any(isinstance(node, Reduced) for node in reachable([count])):
            return graph.constant(_UNKNOWN_LENGTH, FLOAT64)
        return graph.cast(count, FLOAT64)

    kept = [own for own in work if not any(own < other and work[own] < 1 for other in work)]
    times = functools.partial(graph.apply, "multiply")
    terms = [
        functools.reduce(
            times, map(length, ordered(own)), graph.constant(round(work[own], 2), FLOAT64)
        )
        for own in sorted(kept, key=lambda own: sorted(index.number for index in own))
    ]
    return functools.reduce(functools.partial(graph.apply, "add"), terms)
