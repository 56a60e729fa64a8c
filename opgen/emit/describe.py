"""What the compiler made of a spec, in words, for `opgen show`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from opgen.cpu.module import scheduled
from opgen.cpu.nests.model import Record, Refuse, made
from opgen.cpu.nests.planning.plan import planned
from opgen.cpu.nests.writing.loops import shared_loops
from opgen.cpu.nodes import Level, Read, level
from opgen.cpu.schedule import Schedule, Stage
from opgen.emit.wrapper import declared_type, dtype_table
from opgen.graph import printer
from opgen.graph.gradients.operands import arrays_of
from opgen.graph.indexed import IndexedFormula, KernelCall, leaves, with_effect
from opgen.graph.listing import listing
from opgen.graph.nodes import Node
from opgen.graph.versions import Analysis, Backward, Formula
from opgen.signature.model import Attr, Input


def _names(nodes: Iterable[Node]) -> str:
    return ", ".join(dict.fromkeys(node.name or "a value" for node in nodes))


def _pass(own: Stage) -> str:
    sweep = own.sweep
    parts = {
        "reads": _names(node for node in sweep.nodes if isinstance(node, Read)),
        "reloads": _names(sweep.loads),
        "reduces": ", ".join(fold.name for fold in sweep.folds if not fold.is_ordered),
        "carries in order": ", ".join(fold.name for fold in sweep.folds if fold.is_ordered),
        "keeps": _names(sweep.saves),
        "writes": ", ".join(sweep.outputs),
        "then per row": _names(node for node in own.after if node.name),
    }
    return "; ".join(f"{verb} {what}" for verb, what in parts.items() if what) or "nothing"


def _schedule(routes: Sequence[Schedule]) -> tuple[str, ...]:
    if not routes:
        return ("inline Cython",)
    hoisted = _names(node for node in routes[0].nodes if level(node) is Level.CALL and node.name)
    passes = [
        f"{'usual rows, ' * bool(route.condition)}pass {number}: {_pass(own)}"
        for route in routes
        for number, own in enumerate(route.stages, 1)
    ]
    return (*[f"per call: {hoisted}"] * bool(hoisted), *passes)


def _nests(formula: IndexedFormula) -> tuple[str, ...]:
    plan, lines = planned(formula), []
    for number, nest in enumerate(plan.nests, 1):
        leaf = next(leaves([nest]))[0]
        kept = [name for name in made(nest) if plan.arrays[name].is_temporary]
        parts = {
            "checks": f"axis {leaf.axis} of {leaf.array}" if isinstance(leaf, Refuse) else "",
            "sorts": "the rounds by where they write" * isinstance(leaf, Record),
            "runs": leaf.spec.name if isinstance(leaf, KernelCall) else "",
            "keeps": ", ".join(kept),
            "writes": ", ".join(name for name in made(nest) if name not in kept),
            "threads share": ", ".join(index.name for index in shared_loops(nest)),
        }
        lines.append(f"nest {number}: " + "; ".join(f"{k} {v}" for k, v in parts.items() if v))
    return tuple(lines)


def _parameter(parameter: Input | Attr) -> str:
    has_default = parameter.optional or (isinstance(parameter, Attr) and not parameter.required)
    default = f" = {getattr(parameter, 'default', None)}" * has_default
    return f"{parameter.name}: {declared_type(parameter)}{default}"


def describe_backward(analysis: Analysis) -> str:
    """The steps of one version. A call runs those that give the gradients which it needs."""
    signature = analysis.signature
    results = ", ".join(output.name for output in signature.outputs)
    lines = [f"{signature.name}({', '.join(map(_parameter, signature.positional))}) -> {results}"]
    shown = min(
        analysis.versions,
        key=lambda own: (own.variant.special is not None, "float32" not in analysis.title(own)),
    )
    assert isinstance(shown.formula, Backward)
    lines += ["", f"Steps for {analysis.title(shown)}"]
    for number, step in enumerate(shown.formula.steps, 1):
        formula, (_, outputs) = step.formula, arrays_of(step, signature)
        note = ", summed along the broadcast axes" * bool(step.sums)
        note += ", from each row's end" * step.is_reversed
        lines.append(f"  {number}. {', '.join(own.name for own in outputs)}{note}")
        if isinstance(formula, Formula):
            text = (
                *printer.lines(formula.stores),
                *_schedule(scheduled(replace(shown, formula=formula))),
            )
        else:
            text = *listing(with_effect(formula.statements)), *_nests(formula)
        lines += [f"    {line}" for line in text]
    titles = [f"  {analysis.title(version)}" for version in analysis.versions]
    return "\n".join([*lines, "", f"Versions ({len(titles)})", *titles])


def describe(analysis: Analysis) -> str:
    signature = analysis.signature
    if signature.forward:
        return describe_backward(analysis)
    outputs = ", ".join(
        f"{o.name}: {o.dtype}{o.shape}" + " per row" * o.per_row + " in place" * o.updated
        for o in signature.outputs
    )
    lines = [f"{signature.name}({', '.join(map(_parameter, signature.positional))}) -> {outputs}"]
    plans = [scheduled(version) for version in analysis.versions]
    if any(routes and routes[0].folds for routes in plans):
        pitch = signature.geometry.pitch
        where = "the whole array" if signature.axis == "all" else f"along axis {signature.axis}"
        lines.append(f"A row is {where}" + f", in blocks of {pitch}" * bool(pitch))
    lines += ["", "Dtypes", *(f"  {archs}: {listed}" for archs, listed in dtype_table(signature))]
    lines += [f"  {variable} = {source}" for variable, source in signature.derived.items()]
    if signature.specials:
        lines += ["", "Special cases"]
        lines += [f"  {n}. when {special.when}" for n, special in enumerate(signature.specials, 1)]
    alike: dict[tuple[str, ...], list[str]] = {}
    for version, routes in zip(analysis.versions, plans, strict=True):
        formula = version.formula
        steps = _nests(formula) if isinstance(formula, IndexedFormula) else _schedule(routes)
        alike.setdefault(steps, []).append(analysis.title(version))
    general = [own for own in analysis.versions if own.variant.special is None]
    shown = min(general or analysis.versions, key=lambda own: "float32" not in analysis.title(own))
    if shown.formula:
        lines += ["", f"Graph for {analysis.title(shown)}"]
        formula = shown.formula
        is_rows = isinstance(formula, Formula)
        text = printer.lines(formula.stores) if is_rows else listing(formula.statements)  # type: ignore[union-attr]
        lines += [f"  {line}" for line in text]
    lines += ["", f"{'Nests' if signature.is_nest else 'Passes'} and kernels ({len(plans)})"]
    for passes, kernels in alike.items():
        lines += [f"  {line}" for line in passes] + [f"    kernel {kernel}" for kernel in kernels]
    return "\n".join(lines)
