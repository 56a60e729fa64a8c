"""An op's Cython module, and the table that tells the runtime how to call it."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from opgen.emit import steps
from opgen.emit.expressions import Externs
from opgen.emit.inline import JobFrame, SpecLines
from opgen.emit.passes import pass_function
from opgen.emit.slots import Slots, accumulators
from opgen.errors import Place
from opgen.lang import partials, schedule
from opgen.lang.analysis import AnalysedKernel, Analysis
from opgen.rendering import render
from opgen.runtime.isa import ABI_VERSION
from opgen.runtime.kernels import Kernel, Pass, Table, WholeKernel
from opgen.signature.integers import EXACT
from opgen.signature.statics import is_exact, static_names

_MAX_STEM_WORDS = 4


class KernelModule(NamedTuple):
    text: str
    table: Table
    spec_lines: Mapping[int, Place]


@dataclass
class Section:
    """The functions of one kernel."""

    title: str
    functions: list[Any] = field(default_factory=list)


def _telling(analysis: Analysis, kernel: AnalysedKernel) -> dict[str, str | None]:
    """The build-time values that a kernel was made for, less those that its signature implies."""
    signature, statics = analysis.signature, kernel.statics
    implied = {a.name for a in signature.attrs if statics.get(a.name) == "given" and not a.optional}
    if statics.get(EXACT) == "True":
        pairs = (i.name for i in signature.inputs if is_exact(signature, i, kernel.variant.scope))
        statics = statics | dict.fromkeys(pairs, "exact")
    implied.add(EXACT)
    for declared in signature.inputs:
        if statics.get(declared.name, "") == statics.get(declared.dtype, declared.dtype):
            implied.add(declared.name)
    return {n: statics[n] for n in static_names(signature) if n in statics and n not in implied}


def title(analysis: Analysis, kernel: AnalysedKernel) -> str:
    words = [f"{name} = {value}" for name, value in _telling(analysis, kernel).items()]
    special = kernel.variant.special
    when = [] if special is None else [f"when {analysis.signature.specials[special].when}"]
    return "; ".join(filter(None, [", ".join(words), *when])) or "every call"


def _stem(analysis: Analysis, kernel: AnalysedKernel) -> str:
    """The ending of a kernel's functions' names."""
    signature, special = analysis.signature, kernel.variant.special
    one_value = {declared.name for declared in signature.inputs if declared.per_call}
    words = [
        f"no_{name}" if value is None else value
        for name, value in _telling(analysis, kernel).items()
        if value != "given" and (value is None or name not in one_value)
    ]
    words = [*dict.fromkeys(words)][:_MAX_STEM_WORDS]
    words += [] if special is None else [f"case{special + 1}"]
    return re.sub(r"[^A-Za-z0-9_]", "", "_".join(words)) or "all"


class _Module:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.externs, self.spec_lines = Externs(), SpecLines()
        self.sections: list[Section] = []
        self.exported: list[str] = []
        self.stems: Counter[str] = Counter()

    def add(self, function: Any) -> int:
        """The function's place in the module's table. Place 0 is the runtime's own."""
        if function is None:
            return 0
        self.sections[-1].functions.append(function)
        self.exported.append(function.name)
        return len(self.exported)

    def start(self, kernel: AnalysedKernel) -> str:
        """Opens a kernel's section, and gives the ending of its functions' names."""
        self.sections.append(Section(title(self.analysis, kernel)))
        wanted = stem = _stem(self.analysis, kernel)
        while self.stems[stem]:
            self.stems[wanted] += 1
            stem = f"{wanted}_{self.stems[wanted]}"
        self.stems[stem] += 1
        return stem

    def compiled(self, kernel: AnalysedKernel) -> Kernel:
        plan, stem = kernel.schedule, self.start(kernel)
        assert plan is not None
        slots = Slots(plan)
        setup = self.add(steps.setup_function(f"setup_{stem}", slots, self.externs))
        divisible = partials.is_divisible(plan)
        moved = partials.argmax_folds(plan) if divisible else []
        passes = [
            self.one_pass(route, number, f"usual_{stem}" if route.condition else stem, slots)
            for route in plan.routes
            for number in range(len(route.passes))
        ]
        return Kernel(
            sources=tuple(node.data for node in slots.inputs),
            passes=tuple(passes),
            cost=plan.cost,
            parameters=tuple(node.data for node in slots.parameters),
            setup=setup,
            call_slots=len(slots.call),
            row_slots=slots.row_count,
            row_outputs=tuple(slots.row_outputs.values()),
            scratch=tuple(node.dtype.itemsize for node in slots.scratch),
            positional=plan.positional,
            divisible=divisible,
            argmax_slots=tuple(accumulators(plan.passes[0].sweep)[f.state[0]] for f in moved),
            discrete=any(n.data in ("pow_sum", "fmod") for n in plan.with_op("primitive"))
            and kernel.statics.get(EXACT) == "True",
        )

    def one_pass(self, plan: schedule.Schedule, number: int, stem: str, slots: Slots) -> Pass:
        own, externs = plan.passes[number], self.externs
        sweep, lean = own.sweep, own.lean
        ending = f"{number + 1}_{stem}" if len(plan.passes) > 1 else f"_{stem}"
        totals = tuple(state.dtype.itemsize for state in accumulators(sweep))
        known = {name: n for name, n in plan.row_outputs.items() if max(n.stage - 1, 0) == number}

        def reads(own: schedule.Sweep | None) -> tuple[int, ...]:
            return tuple(slots.inputs[n] for n in own.nodes if n in slots.inputs) if own else ()

        def add_if(wanted: Any, make: Any, name: str, own: Any) -> int:
            return self.add(make(name + ending, own, slots, externs) if wanted else None)

        return Pass(
            run=add_if(True, pass_function, "run", sweep),
            reads=reads(sweep),
            rerun=add_if(lean, pass_function, "rerun", lean),
            rereads=reads(lean),
            totals=totals,
            merge=add_if(totals, steps.merge_function, "merge", sweep),
            fold=add_if(totals, steps.fold_function, "fold", sweep),
            finish=self.add(steps.finish_function(f"finish{ending}", own, known, slots, externs)),
            sequential=(lean or sweep).step_cost,
            rounds=any(fold.rounds for fold in sweep.folds),
            condition=slots.row[plan.condition] if plan.condition in own.after else 0,
            continues=number + 1 < len(plan.passes),
            tabulable=plan.is_tabulable,
        )

    def whole(self, kernel: AnalysedKernel) -> WholeKernel:
        spec, stem = self.analysis.spec, self.start(kernel)
        frame = JobFrame(self.analysis.signature, kernel)
        size, lines = self.spec_lines.marked(spec.workspace), self.spec_lines.marked(spec.kernel)
        run = self.add(frame.job(f"run_{stem}", lines))
        measure = self.add(frame.workspace(f"workspace_{stem}", size) if size else None)
        return WholeKernel(run, measure, tuple(frame.parameters))


def render_kernel(analysis: Analysis, source: str) -> KernelModule:
    module, spec = _Module(analysis), analysis.spec
    make = module.whole if analysis.signature.whole_kernel else module.compiled
    kernels = tuple(make(kernel) for kernel in analysis.kernels)
    rendered = render(
        "kernel.pyx.j2",
        source=source,
        formula=spec.body.value.strip().split("\n") if spec.body else [],
        abi_version=ABI_VERSION,
        externs=sorted(module.externs.declarations.values(), key=lambda line: line.split()[1]),
        helpers=module.spec_lines.marked(spec.cython),
        aliases=list(module.externs.aliases.values()),
        sections=module.sections,
        exported=module.exported,
    )
    text, spec_lines = module.spec_lines.resolve(rendered)
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return KernelModule(
        text, Table(analysis.signature, digest, kernels, analysis.cases), spec_lines
    )
