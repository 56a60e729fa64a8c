"""Makes the steps of an op's backward op, for each variant of the op that has floats."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from opgen.dtypes import DTYPES, FLOAT64, INT64, DType
from opgen.errors import Problem, SpecError
from opgen.frontend.analysis import choices, lower_all
from opgen.frontend.faults import TooLarge
from opgen.frontend.indexed.own_backward import moves_axis
from opgen.frontend.lowering import Lowered
from opgen.frontend.program import Program, parse_program
from opgen.frontend.syntax import check_syntax
from opgen.graph import indexed
from opgen.graph.check import check
from opgen.graph.demand import MAX_CONTEXTS, TooManyContexts
from opgen.graph.gradients.arrays import Undoing
from opgen.graph.gradients.cutting import Cutter
from opgen.graph.gradients.marks import NoDerivative, replaced, unmarked
from opgen.graph.gradients.reverse import masked
from opgen.graph.gradients.rows import AlongRows
from opgen.graph.gradients.rules import Adjoint
from opgen.graph.indexed import Array
from opgen.graph.nodes import Argument, Folded, HelperCall, Load, Node, Reduce, Scan, reachable
from opgen.graph.rewrite import rewrite
from opgen.graph.versions import Analysis, Step, Steps, Version
from opgen.signature.backward import backward_signature
from opgen.signature.expression import parse
from opgen.signature.model import Input, Signature, grad_name
from opgen.spec import limits
from opgen.spec.model import Spec
from opgen.spec.source import place_of

_POSITIVE = r"(\w+) (?:> \d|>= [1-9])\d*|(?:\d+ <|[1-9]\d* <=) (\w+)(?: <=? .+)?"


def _may_be_broadcast(signature: Signature, own: Input) -> bool:
    """Whether another input, or an output, may have axes that it lacks."""
    others = [other for other in signature.inputs if other is not own and not other.per_call]
    if signature.indexed:
        return own.axes.leading and any(other.axes.leading for other in others)
    sizes, has_written = own.axes.sizes, any(o.shape and not o.per_row for o in signature.outputs)
    within = (
        not o.axes.leading and o.axes.sizes == sizes[len(sizes) - len(o.axes.sizes) :]
        for o in others
    )
    return own.per_call or (has_written and not signature.whole_kernel) or not all(within)


def _is_usually_broadcast(signature: Signature, own: Input) -> bool:
    """Such as a weight, which has no `...` where others have."""
    others = (o.axes.leading or len(o.axes.sizes) > len(own.axes.sizes) for o in signature.inputs)
    return own.per_call or (not own.axes.leading and any(others))


class _RowSteps:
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

    def steps(self) -> list[Step]:
        signature, cutter, found = self.signature, self.cutter, self.gradients()
        alike: dict[object, list[Input]] = {}
        for own in filter(functools.partial(_may_be_broadcast, signature), self.inputs):
            is_fixed = not (own.axes.leading or own.name in self.spec.parts)
            alike.setdefault(own.per_call or (own.shape if is_fixed else own.name), []).append(own)
        needed: list[Node] = []
        for inputs in alike.values():
            terms = [found[name] for name, _ in self.streams(inputs)]
            needed += terms if inputs[0].per_call else cutter.statistics(terms)
        cutter.keep([node for node in needed if self.element in node.varies])
        by_row = {cutter.name(n): n for n in needed if self.element not in n.varies}
        full = [own for own in self.inputs if not _is_usually_broadcast(signature, own)]
        if all(_may_be_broadcast(signature, own) for own in full):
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


def _positive(signature: Signature) -> list[str]:
    """The attrs and sizes that a check keeps above 0."""
    found = []
    for rule in signature.rules:
        tree = parse(rule.check)
        is_conjunction = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
        for test in ast.iter_child_nodes(tree) if is_conjunction else [tree]:
            if match := re.fullmatch(_POSITIVE, ast.unparse(test)):
                found.append(match[1] or match[2])
    return found


def _indexed_steps(spec: Spec, backward: Signature, lowered: Lowered) -> Iterator[Step]:
    formula, signature = lowered.formula, lowered.signature or spec.signature
    assert formula is not None
    inputs = [own for own in signature.inputs if own.name in lowered.graded]
    loose = [own for own in spec.signature.inputs if own.name in lowered.graded]
    shaped = spec.signature._replace(indexed=True)
    apart = {own.name for own in loose if _may_be_broadcast(shaped, own)}
    groups = [([own for own in inputs if own.name not in apart], False)]
    groups += [([own], sums) for own in inputs if own.name in apart for sums in (False, True)]

    def array(own: Input) -> Array:
        sizes = [] if own.per_call else own.axes.sizes
        nodes = [
            formula.graph.constant(int(size), INT64)
            if size.isdigit()
            else formula.graph.add(Argument(INT64, (), size))
            for size in sizes
        ]
        leading = own.axes.leading and not own.per_call
        return Array(own.name, DTYPES[lowered.graded[own.name]], leading, tuple(nodes))

    for group, sums in groups:
        if not group:
            continue
        if spec.backward:
            undoing = Undoing(formula, (), ())
            for own in group:
                undoing.adopt(own.name, sums)
        else:
            seeds = [name for name in backward.grad_outputs if formula.arrays[name].dtype.is_float]
            undoing = Undoing(formula, [own.name for own in group], seeds, _positive(signature))
            undoing.undo()
            for own in group:
                undoing.write(own.name, array(own), sums)
        made = undoing.finished()
        check(indexed.roots(made.statements))
        made = replace(
            made,
            arrays={own.name: array(own) for own in group if not own.per_call} | dict(made.arrays),
        )
        yield Step(made, "rows" if sums else "")


def _refusal(program: Program, special: int | None, error: NoDerivative) -> Problem:
    """At the call or the name that it is about, if the body has that."""
    node, place = error.node, program.spec.place("grad")
    word = node.function if isinstance(node, HelperCall) else node and node.name
    if program.spec.body and word:
        body = program.body(special)
        names = (own for line in body.statements for own in ast.walk(line))
        found = [own for own in names if isinstance(own, ast.Name) and own.id == word]
        place = place_of(body.text, found[0]) if found else place
    return Problem(place, error.cause, error.hint)


def _version(program: Program, backward: Signature, lowered: Lowered) -> Version:
    spec = program.spec
    lowered.rows.graph.is_limited = False  # type: ignore[attr-defined]
    try:
        if lowered.formula:
            steps = list(_indexed_steps(spec, backward, lowered))
        else:
            steps = _RowSteps(spec, backward, lowered).steps()
    except NoDerivative as error:
        raise SpecError([_refusal(program, lowered.variant.special, error)]) from None
    except (TooLarge, TooManyContexts) as error:
        cause = str(error) or f"a subscript is used under more than {MAX_CONTEXTS} conditions"
        raise SpecError([Problem(spec.place("grad"), cause)]) from None
    is_moved = bool(lowered.formula) and moves_axis(spec)
    return Version(lowered.variant, lowered.statics, Steps(tuple(steps), is_moved))


def analyse_backward(forward: Analysis, library: Mapping[str, Spec]) -> Analysis:
    """Checks that an op with `grad` has a derivative."""
    spec, backward = forward.spec, backward_signature(forward.signature)
    assert backward.forward is not None
    if not (backward.grad_outputs and backward.dtypes):
        raise SpecError(
            [Problem(spec.place("grad"), "no output is a float, so nothing has a gradient")]
        )
    if spec.kernel and not spec.backward:
        cause = "`kernel` is inline Cython, which has no derivative"
        hint = "add `backward`, a body that assigns " + ", ".join(o.name for o in backward.outputs)
        raise SpecError([Problem(spec.place("grad"), cause, hint)])
    if len(backward.inputs) > limits.MAX_INPUTS:
        cause = f"with its grad_ arguments, the backward op has over {limits.MAX_INPUTS} inputs"
        raise SpecError([Problem(spec.place("grad"), cause)])
    program = parse_program(replace(spec, signature=backward.forward), library)
    program.for_gradient = True
    check_syntax(program)
    kernels, served = lower_all(program)
    versions = tuple(_version(program, backward, lowered) for lowered in kernels)
    callees = sorted((other.spec for other in program.others.values()), key=lambda own: own.name)
    return Analysis(spec, backward, versions, choices(backward.forward, served), tuple(callees))
