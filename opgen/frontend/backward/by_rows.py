"""The steps of the backward op of a row body."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from opgen.dtypes import DTYPES, FLOAT64, DType
from opgen.frontend.backward.broadcasts import is_usually_broadcast, may_be_broadcast
from opgen.frontend.faults import TooLarge
from opgen.frontend.lowering import Lowered
from opgen.graph.gradients.cutting import Cutter
from opgen.graph.gradients.marks import replaced, unmarked
from opgen.graph.gradients.reverse import masked
from opgen.graph.gradients.rows import AlongRows
from opgen.graph.gradients.rules import Adjoint
from opgen.graph.nodes import Argument, Folded, Load, Node, Reduce, Scan, reachable
from opgen.graph.rewrite import rewrite
from opgen.graph.versions import BackwardStep
from opgen.signature.model import Input, Signature, grad_name
from opgen.spec import limits
from opgen.spec.model import Spec


class RowSteps:
    def __init__(self, spec: Spec, backward: Signature, lowered: Lowered) -> None:
        self.spec, self.signature, self.lowered = spec, spec.signature, lowered
        self.graph, self.element = lowered.rows.graph, lowered.rows.element
        self.cutter = Cutter(self.graph, self.element)
        self.dtypes = {name: DTYPES[dtype] for name, dtype in lowered.graded.items()}
        self.inputs = [own for own in self.signature.inputs if own.name in self.dtypes]
        self.seeds = backward.grad_outputs

    def streams(self, inputs: Sequence[Input]) -> list[tuple[str, DType]]:
        parts = self.spec.parts
        return [(n, self.dtypes[i.name]) for i in inputs for n in parts.get(i.name, [i.name])]

    def plain(self, roots: Sequence[Node]) -> list[Node]:
        """Each part of a split input becomes an input."""

        def new(node: Node) -> Node | None:
            if isinstance(node, Load) and (parts := self.spec.parts.get(node.array)):
                places = [self.lowered.rows.subscripts(n) for n in range(len(parts))]
                return self.cutter.load(parts[places.index(node.args)], node.stored)  # type: ignore[arg-type]
            return None

        return replaced(self.graph, roots, new)

    def derived(self) -> dict[str, Node]:
        graph, wanted = self.graph, dict(self.streams(self.inputs))
        names = [name for name in self.seeds if self.lowered.outputs[name].dtype.is_float]
        values = self.plain([self.lowered.outputs[name] for name in names])

        def source(node: Node) -> str:
            return node.source if isinstance(node, Argument) else getattr(node, "array", "")

        passing = AlongRows(graph, self.element, values, lambda node: source(node) in wanted)
        per_row = {output.name for output in self.signature.outputs if output.per_row}
        for name, value in zip(names, values, strict=True):
            seed = self.cutter.load(grad_name(name), value.dtype)
            scope = frozenset[Node]([] if name in per_row else [self.element])
            passing.give(value, Adjoint(seed if scope else self.cutter.by_row(seed)), scope)
        found = {source(node): masked(graph, own) for node, own in passing.run().items()}
        return {name: found.get(name) or graph.constant(0, FLOAT64) for name in wanted}

    def written(self) -> dict[str, Node]:
        """As `backward` gives them."""
        names = [name for name, _ in self.streams(self.inputs)]
        values = self.plain([self.lowered.outputs[grad_name(name)] for name in names])
        found = dict(zip(names, values, strict=True))
        for name in (own.name for own in self.inputs if own.per_call):
            if self.element in found[name].varies:
                term = self.graph.cast(found[name], FLOAT64)
                found[name] = self.graph.add(Reduce(FLOAT64, (term,), self.element, "sum", True))
        return found

    def gradients(self) -> dict[str, Node]:
        """If nothing else takes a pass over the row, nor does finding a row's gradient."""
        found = self.written() if self.spec.backward else self.derived()
        values = rewrite(self.graph, list(found.values()), lambda _, node: unmarked(node))
        seeds = {grad_name(output.name) for output in self.signature.outputs if output.per_row}
        along = {n for n in reachable(values) if isinstance(n, Reduce | Scan | Folded)}
        maxima = {n for n in along if isinstance(n, Reduce) and n.kind == "max"}
        seeds_by_row = {n for n in maxima if getattr(n.args[0], "array", "") in seeds}
        if along == seeds_by_row and not any(own.per_call for own in self.inputs):
            values = replaced(self.graph, values, lambda n: n.args[0] if n in along else None)
        return dict(zip(found, values, strict=True))

    def steps(self) -> list[BackwardStep]:
        signature, cutter, found = self.signature, self.cutter, self.gradients()
        alike: dict[object, list[Input]] = {}
        for own in filter(functools.partial(may_be_broadcast, signature), self.inputs):
            is_fixed = not (own.axes.leading or own.name in self.spec.parts)
            alike.setdefault(own.per_call or (own.shape if is_fixed else own.name), []).append(own)
        needed: list[Node] = []
        for inputs in alike.values():
            values = [found[name] for name, _ in self.streams(inputs)]
            needed += values if inputs[0].per_call else cutter.statistics(values)
        cutter.keep([node for node in needed if self.element in node.varies])
        by_row = {cutter.name(n): n for n in needed if self.element not in n.varies}
        full = [own for own in self.inputs if not is_usually_broadcast(signature, own)]
        if all(may_be_broadcast(signature, own) for own in full):
            cutter.keep(list(by_row.values()))
        for inputs in [full, *([own] for own in full if full[1:])] if full else ():
            streams = self.streams(inputs)
            stored = {grad_name(n): self.graph.cast(found[n], dtype) for n, dtype in streams}
            cutter.along_rows(stored | by_row, by_element=stored)
        for inputs in alike.values():
            terms = {grad_name(name): found[name] for name, _ in self.streams(inputs)}
            is_double = any(self.dtypes[own.name] is FLOAT64 for own in inputs)
            cutter.summed(terms, "rows" if inputs[0].per_call else "elements", is_double)
        for step in cutter.steps:
            if len(step.formula.stores) > limits.MAX_OUTPUTS:  # type: ignore[union-attr]
                raise TooLarge(f"the backward op would keep over {limits.MAX_OUTPUTS} arrays")
        return cutter.steps
