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
from opgen.emit.inline import JobFunction, SpecLines, job_frame
from opgen.emit.passes import pass_function
from opgen.emit.render import render
from opgen.emit.slots import Slots, accumulators
from opgen.errors import Place
from opgen.lang import schedule
from opgen.lang.analysis import AnalysedKernel, Analysis
from opgen.lang.ir import Level
from opgen.runtime.isa import ABI_VERSION
from opgen.runtime.kernels import Kernel, Pass, Table, WholeKernel


class KernelModule(NamedTuple):
    text: str
    table: Table
    spec_lines: Mapping[int, Place]


@dataclass
class Section:
    """The functions of one kernel."""

    title: str
    functions: list[Any] = field(default_factory=list)


def title(analysis: Analysis, kernel: AnalysedKernel) -> str:
    """The build-time values that a kernel was made for."""
    inputs = {i.name: i for i in analysis.signature.inputs}
    words = [
        f"{name} = {value}"
        for name, value in kernel.statics.items()
        if name not in inputs or kernel.statics.get(inputs[name].dtype, inputs[name].dtype) != value
    ]
    special = kernel.variant.special
    when = [] if special is None else [f"when {analysis.signature.specials[special].when}"]
    return "; ".join(filter(None, [", ".join(words), *when]))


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
        values = [v for v in dict.fromkeys(kernel.statics.values()) if v not in (None, "given")]
        stem = re.sub(r"[^A-Za-z0-9_]", "", "_".join(map(str, values[:3]))) or "all"
        self.stems[stem] += 1
        return stem if self.stems[stem] == 1 else f"{stem}__{self.stems[stem]}"

    def compiled(self, kernel: AnalysedKernel) -> Kernel:
        plan, stem = kernel.schedule, self.start(kernel)
        assert plan is not None
        slots = Slots(plan)
        setup = self.add(steps.setup_function(f"setup_{stem}", slots, self.externs))
        return Kernel(
            sources=tuple(node.data for node in slots.inputs),
            passes=tuple(self.one_pass(plan, n, stem, slots) for n in range(len(plan.passes))),
            cost=plan.cost,
            parameters=tuple(node.data for node in slots.parameters),
            setup=setup,
            call_slots=len(slots.call),
            row_slots=slots.row_count,
            row_outputs=tuple(slots.row[node] for node in plan.row_outputs.values()),
            scratch=tuple(node.dtype.itemsize for node in plan.kept),
            positional=plan.positional,
        )

    def one_pass(self, plan: schedule.Schedule, number: int, stem: str, slots: Slots) -> Pass:
        own, externs = plan.passes[number], self.externs
        sweep, lean = own.sweep, own.lean
        ending = f"{number + 1}_{stem}" if len(plan.passes) > 1 else f"_{stem}"
        totals = tuple(state.dtype.itemsize for state in accumulators(sweep))
        constants = [n for n in plan.row_outputs.values() if n.level is Level.CALL and not number]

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
            finish=self.add(
                steps.finish_function(f"finish{ending}", own, constants, slots, externs)
            ),
            sequential=any(fold.sequential for fold in (lean or sweep).folds),
            rounds=any(fold.rounds for fold in sweep.folds),
        )

    def whole(self, kernel: AnalysedKernel) -> WholeKernel:
        spec, stem = self.analysis.spec, self.start(kernel)
        declarations, writes, parameters = job_frame(self.analysis.signature, kernel)
        size = self.spec_lines.marked(spec.workspace)
        measure = JobFunction("workspace", f"workspace_{stem}", declarations, size, [])
        lines = self.spec_lines.marked(spec.kernel)
        run = JobFunction("job", f"run_{stem}", declarations, lines, writes)
        return WholeKernel(self.add(run), self.add(measure if size else None), parameters)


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
        sections=module.sections,
        exported=module.exported,
    )
    text, spec_lines = module.spec_lines.resolve(rendered)
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return KernelModule(
        text, Table(analysis.signature, digest, kernels, analysis.cases), spec_lines
    )
