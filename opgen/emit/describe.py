"""What the compiler made of a spec, in words, for `opgen show`."""

from __future__ import annotations

from collections.abc import Iterable

from opgen.emit.kernel import title
from opgen.emit.wrapper import declared_type, dtype_table
from opgen.lang.analysis import Analysis
from opgen.lang.ir import Level, Node
from opgen.lang.schedule import Pass, Schedule
from opgen.signature.model import Attr, Input


def _names(nodes: Iterable[Node]) -> str:
    return ", ".join(dict.fromkeys(node.name or "a value" for node in nodes))


def _pass(own: Pass) -> str:
    sweep = own.sweep
    parts = {
        "reads": _names(node for node in sweep.nodes if node.op == "input"),
        "reloads": _names(sweep.loads),
        "reduces": ", ".join(fold.name for fold in sweep.folds if not fold.sequential),
        "carries in order": ", ".join(fold.name for fold in sweep.folds if fold.sequential),
        "keeps": _names(sweep.saves),
        "writes": ", ".join(sweep.outputs),
        "then per row": _names(node for node in own.after if node.name),
    }
    return "; ".join(f"{verb} {what}" for verb, what in parts.items() if what) or "nothing"


def _schedule(schedule: Schedule | None) -> tuple[str, ...]:
    if schedule is None:
        return ("inline Cython",)
    hoisted = _names(node for node in schedule.nodes if node.level is Level.CALL and node.name)
    passes = [f"pass {number}: {_pass(own)}" for number, own in enumerate(schedule.passes, 1)]
    if schedule.shortcut:
        usual = enumerate(schedule.shortcut.passes, 1)
        passes += [f"usual rows, pass {number}: {_pass(own)}" for number, own in usual]
    return (*[f"per call: {hoisted}"] * bool(hoisted), *passes)


def _parameter(parameter: Input | Attr) -> str:
    has_default = parameter.optional or (isinstance(parameter, Attr) and not parameter.required)
    default = f" = {getattr(parameter, 'default', None)}" * has_default
    return f"{parameter.name}: {declared_type(parameter)}{default}"


def describe(analysis: Analysis) -> str:
    signature = analysis.signature
    outputs = ", ".join(
        f"{o.name}: {o.dtype}{o.shape}" + " per row" * o.per_row for o in signature.outputs
    )
    lines = [f"{signature.name}({', '.join(map(_parameter, signature.parameters))}) -> {outputs}"]
    if any(kernel.schedule and kernel.schedule.folds for kernel in analysis.kernels):
        where = "the whole array" if signature.axis == "all" else f"along axis {signature.axis}"
        lines.append(
            f"A row is {where}" + f", in blocks of {signature.block}" * bool(signature.block)
        )
    lines += ["", "Dtypes", *(f"  {archs}: {listed}" for archs, listed in dtype_table(signature))]
    lines += [f"  {variable} = {source}" for variable, source in signature.derived.items()]
    if signature.specials:
        lines += ["", "Special cases"]
        lines += [f"  {n}. when {special.when}" for n, special in enumerate(signature.specials, 1)]
    alike: dict[tuple[str, ...], list[str]] = {}
    for kernel in analysis.kernels:
        alike.setdefault(_schedule(kernel.schedule), []).append(title(analysis, kernel))
    lines += ["", f"Passes and kernels ({len(analysis.kernels)})"]
    for passes, kernels in alike.items():
        lines += [f"  {line}" for line in passes] + [f"    kernel {kernel}" for kernel in kernels]
    return "\n".join(lines)
