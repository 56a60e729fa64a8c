"""An op's Cython module, and the table that tells the runtime how to call it."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from opgen.cpu import steps
from opgen.cpu.expressions import Externs
from opgen.cpu.nests.planning.plan import planned
from opgen.cpu.nests.writing.kernel import Entry
from opgen.cpu.passes import PassFunction, pass_function
from opgen.cpu.schedule import Schedule, Sweep, schedules
from opgen.cpu.slots import Slots, accumulators
from opgen.cpu.steps import StepFunction
from opgen.cpu.tactics import routes
from opgen.cpu.whole import MARK, JobFrame, SpecLines, as_called
from opgen.errors import Place
from opgen.graph.gradients.operands import arrays_of
from opgen.graph.indexed import IndexedFormula, KernelCall
from opgen.graph.nodes import Primitive, is_primitive
from opgen.graph.versions import Analysis, Backward, Formula, Version
from opgen.rendering import render
from opgen.runtime.isa import ABI_VERSION
from opgen.runtime.kernels import (
    AnyKernel,
    BackwardKernel,
    Kernel,
    NestKernel,
    Parameter,
    Pass,
    StepKernel,
    Table,
    WholeKernel,
)
from opgen.signature.integers import EXACT
from opgen.signature.model import Signature
from opgen.signature.steps import KEPT, step_signature
from opgen.spec.model import Spec

Function = PassFunction | StepFunction

_MAX_STEM_WORDS = 4


class KernelModule(NamedTuple):
    text: str
    table: Table
    spec_lines: Mapping[int, Place]


@dataclass
class Section:
    """The functions of one kernel: its own, and the names of earlier ones that serve it too."""

    title: str
    functions: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)


def scheduled(version: Version) -> list[Schedule]:
    """The passes of a version's full route, and of its shortcut if it has one."""
    formula = version.formula
    if not isinstance(formula, Formula):
        return []
    return schedules(routes(formula), formula.per_row)


def _stem(analysis: Analysis, version: Version) -> str:
    """The ending of a kernel's functions' names."""
    signature, special = analysis.signature, version.variant.special
    one_value = {declared.name for declared in signature.inputs if declared.per_call}
    words = [
        f"no_{name}" if value is None else value
        for name, value in analysis.telling(version).items()
        if value != "given" and (value is None or name not in one_value)
    ]
    words = [*dict.fromkeys(words)][:_MAX_STEM_WORDS]
    words += [] if special is None else [f"case{special + 1}"]
    return _plain("_".join(words)) or "all"


def _plain(words: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "", words)


class _Module:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.externs, self.spec_lines = Externs(), SpecLines()
        self.sections: list[Section] = []
        self.exported: dict[str, tuple[int, str]] = {}  # by the text, whatever its names are
        self.stems: Counter[str] = Counter()

    def add(self, function: Function | None) -> int:
        """The function's place in the module's table. Place 0 is the runtime's own."""
        return self.place_and_name(function)[0] if function else 0

    def place_and_name(self, function: Function) -> tuple[int, str]:
        """The name is that of an earlier function, if one has the same text."""
        text, section = render("function.pyx.j2", f=function).rstrip(), self.sections[-1]
        numbers = {
            name: f"${n}" for n, name in enumerate([function.name, *function.variables.names])
        }
        key = re.sub(
            r"\w+", lambda word: numbers.get(word[0], word[0]), re.sub(f"{MARK}.*", "", text)
        )
        place, name = self.exported.setdefault(key, (len(self.exported) + 1, function.name))
        if name == function.name:
            section.functions.append(text)
        elif name not in section.shared:
            section.shared.append(name)
        return place, name

    def start(self, version: Version) -> str:
        """Opens a kernel's section, and gives the ending of its functions' names."""
        self.sections.append(Section(self.analysis.title(version)))
        return self.unique(_stem(self.analysis, version))

    def compiled(self, version: Version, stem: str = "") -> Kernel:
        plans, stem = scheduled(version), stem or self.start(version)
        full, slots = plans[0], Slots(plans)
        setup = self.add(steps.setup_function(f"setup_{stem}", slots, self.externs))
        passes = [
            self.one_pass(plan, number, f"usual_{stem}" if plan.condition else stem, slots)
            for plan in plans
            for number in range(len(plan.stages))
        ]
        is_discrete = any(is_primitive(node, "pow_sum", "fmod") for node in full.all(Primitive))
        return Kernel(
            sources=tuple(node.source for node in slots.inputs),
            passes=tuple(passes),
            cost=sum(stage.sweep.cost for stage in plans[-1].stages),
            parameters=tuple(Parameter(n.source, n.dtype.name, n.policy) for n in slots.parameters),
            setup=setup,
            call_slots=len(slots.call),
            row_slots=slots.row_count,
            row_outputs=tuple(slots.row_outputs.values()),
            scratch=tuple(node.dtype.itemsize for node in slots.scratch),
            positional=full.is_positional,
            divisible=full.is_divisible,
            discrete=is_discrete and version.statics.get(EXACT) == "True",
        )

    def one_pass(self, plan: Schedule, number: int, stem: str, slots: Slots) -> Pass:
        stage, externs = plan.stages[number], self.externs
        sweep, lean = stage.sweep, stage.lean
        ending = f"{number + 1}_{stem}" if len(plan.stages) > 1 else f"_{stem}"
        totals = tuple(state.dtype.itemsize for state in accumulators(sweep))
        merging = sweep if totals else None

        def reads(own: Sweep | None) -> tuple[int, ...]:
            return tuple(i for node, i in slots.inputs.items() if own and node in own.nodes)

        def add(make: Callable[..., Function | None], name: str, own: object) -> int:
            return self.add(make(name + ending, own, slots, externs) if own else None)

        return Pass(
            run=add(pass_function, "run", sweep),
            reads=reads(sweep),
            rerun=add(pass_function, "rerun", lean),
            rereads=reads(lean),
            totals=totals,
            merge=add(steps.merge_function, "merge", merging),
            fold=add(steps.fold_function, "fold", merging),
            finish=add(steps.finish_function, "finish", stage),
            sequential=(lean or sweep).step_cost,
            rounds=any(fold.rounds for fold in sweep.folds),
            condition=slots.row[plan.condition] if plan.condition in stage.after else 0,
            continues=number + 1 < len(plan.stages),
            tabulable=plan.is_tabulable,
        )

    def inline(self, spec: Spec, frame: JobFrame, stem: str) -> list[tuple[int, str]]:
        """A whole kernel's function and its workspace's, by their places and names."""
        size, lines = self.spec_lines.marked(spec.workspace), self.spec_lines.marked(spec.kernel)
        if spec is not self.analysis.spec:
            size, lines = as_called(spec, size), as_called(spec, lines)
        run = self.place_and_name(frame.job(f"run_{stem}", lines))
        measure = size and self.place_and_name(frame.workspace(f"workspace_{stem}", size))
        return [run, measure or (0, "")]

    def whole(self, version: Version) -> WholeKernel:
        frame = JobFrame(self.analysis.signature, version)
        (run, _), (measure, _) = self.inline(self.analysis.spec, frame, self.start(version))
        return WholeKernel(run, measure, tuple(frame.parameters))

    def unique(self, wanted: str) -> str:
        stem = wanted
        while self.stems[stem]:
            self.stems[wanted] += 1
            stem = f"{wanted}_{self.stems[wanted]}"
        self.stems[stem] += 1
        return stem

    def nests(
        self, version: Version, stem: str = "", signature: Signature | None = None
    ) -> NestKernel:
        assert isinstance(version.formula, IndexedFormula)
        stem, signature = stem or self.start(version), signature or self.analysis.signature

        def add(function: StepFunction) -> str:
            function.name = self.unique(function.name)
            return self.place_and_name(function)[1]

        def add_callee(call: KernelCall) -> tuple[str, str, list[Parameter]]:
            frame = JobFrame(call.spec.signature, Version(call.variant, call.statics, None))
            own = self.unique(f"{_plain(call.spec.name)}_in_{stem}")
            (_, run), (_, measure) = self.inline(call.spec, frame, own)
            return run, measure, frame.parameters

        entry = Entry(planned(version.formula), signature, self.externs)
        run = self.add(entry.function(stem, add, add_callee))
        return NestKernel(run, (*entry.shared.parameters,), (*entry.faults,), entry.checks_late)

    def steps(self, version: Version) -> BackwardKernel:
        assert isinstance(version.formula, Backward)
        ending, backward, made = self.start(version), self.analysis.signature, []
        for step in version.formula.steps:
            inputs, outputs = arrays_of(step, backward)
            names = [_plain(own.name) for own in outputs if not own.name.startswith(KEPT)]
            stem = self.unique(
                "_".join([*["sum"] * bool(step.sums), *(names[:3] or ["keep"]), ending])
            )
            own = replace(version, formula=step.formula)
            if isinstance(step.formula, Formula):
                kernel: Kernel | NestKernel = self.compiled(own, stem)
            else:
                kernel = self.nests(own, stem, step_signature(backward, inputs, outputs, True))
            made.append(StepKernel(kernel, inputs, outputs, step.sums, step.is_reversed))
        return BackwardKernel(tuple(made), self.analysis.spec.parts, version.formula.moves_axis)

    def helpers(self) -> list[str]:
        """The spec's `cython`, after that of the ops which it calls."""
        lines = self.spec_lines.helpers
        called = [line for spec in self.analysis.callees for line in as_called(spec, lines(spec))]
        return [*called, *lines(self.analysis.spec)]


def _has_nests(kernel: AnyKernel) -> bool:
    if isinstance(kernel, BackwardKernel):
        return any(_has_nests(step.kernel) for step in kernel.steps)
    return isinstance(kernel, NestKernel)


def render_module(analysis: Analysis, source: str) -> KernelModule:
    module, spec = _Module(analysis), analysis.spec
    body = (analysis.signature.forward and spec.backward) or spec.body
    make: Callable[[Version], AnyKernel]
    make = module.nests if analysis.signature.is_nest else module.compiled
    make = module.whole if analysis.signature.whole_kernel else make
    make = module.steps if analysis.signature.forward else make
    made = tuple(make(version) for version in analysis.versions)
    rendered = render(
        "kernel.pyx.j2",
        source=source,
        formula=body.value.strip().split("\n") if body else [],
        abi_version=ABI_VERSION,
        externs=sorted(module.externs.declarations.values(), key=lambda line: line.split()[1]),
        headers=module.externs.headers,
        is_indexed=any(map(_has_nests, made)),
        helpers=module.helpers(),
        aliases=list(module.externs.aliases.values()),
        sections=module.sections,
        exported=[name for _, name in module.exported.values()],
    )
    text, spec_lines = module.spec_lines.resolve(rendered)
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return KernelModule(text, Table(analysis.signature, digest, made, analysis.cases), spec_lines)
