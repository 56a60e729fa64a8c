"""Everything that the emitters need to know of a spec, worked out once."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from opgen.archs import DEFAULT_ARCH
from opgen.dtypes import BOOL, DTYPES, INT32
from opgen.errors import Place, Problem, SpecError
from opgen.lang.alignment import misalignments
from opgen.lang.inline import inline_op
from opgen.lang.ir import BodyError, Level, Node, TooLarge, operands, reachable
from opgen.lang.lower import Frame, Session
from opgen.lang.overlap import why_unreachable
from opgen.lang.program import Program, parse_program
from opgen.lang.schedule import Schedule, Shortcut, schedule
from opgen.lang.syntax import check_syntax, size_names
from opgen.lang.values import Builder, Member, Pair
from opgen.lang.variants import Forecast, variants
from opgen.runtime.kernels import Source
from opgen.signature.expression import Scope
from opgen.signature.integers import EXACT
from opgen.signature.model import Attr, Input, Signature
from opgen.signature.statics import Choice, Variant, is_exact, static_names, variant_value
from opgen.spec import limits
from opgen.spec.model import Spec

Statics = dict[str, str | None]

# After this many, further variants are unlikely to show a new fault.
_MAX_FAILED_VARIANTS = 40


@dataclass
class AnalysedKernel:
    """One kernel, described by the first variant that it serves."""

    variant: Variant
    statics: Statics  # the build-time values on which it depends
    outputs: Mapping[str, Node]  # empty for inline Cython
    shortcut: Shortcut | None = None
    schedule: Schedule | None = None


@dataclass(frozen=True)
class Analysis:
    spec: Spec
    signature: Signature
    kernels: tuple[AnalysedKernel, ...]
    cases: Mapping[int | None, Choice]
    callees: tuple[str, ...]


class _Arguments:
    """An op's own names as its body sees them. It notes which build-time values were read."""

    def __init__(self, build: Builder, signature: Signature, scope: Scope) -> None:
        self.build, self.signature, self.scope = build, signature, scope
        self.read: Statics = {}

    def static(self, name: str) -> str | None:
        self.read[name] = variant_value(self.signature, self.scope, name)
        return self.read[name]

    def __call__(self, name: str) -> Any:
        signature = self.signature
        for declared in signature.inputs:
            parts = signature.split.get(declared.name, (declared.name,))
            if name in parts:
                return self.input(declared, name, parts.index(name))
        for attr in signature.attrs:
            if attr.name == name:
                return self.attr(attr)
        if name in size_names(signature):
            return self.size(name)
        if name == "arch" or name in signature.variables or name in signature.derived:
            self.static(name)
            return self.scope[name]
        raise KeyError(name)

    def size(self, name: str) -> Any:
        """It is None when every input whose shape has it is."""
        sized = (i for i in self.signature.inputs if name in (i.shape or ()))
        is_given = any(not i.optional or self.static(i.name) for i in sized)
        return self.build.attr(name, is_float=False) if is_given else None

    def input(self, declared: Input, name: str, part: int) -> Node | Pair | None:
        loaded = self.static(declared.name)
        if loaded is None:
            return None
        dtype = DTYPES[loaded].compute

        def load(is_residue: bool) -> Node:
            if declared.per_call:
                return self.build.parameter(name, dtype, "residue" if is_residue else "refuse")
            source = Source(declared.name, loaded, part, is_residue)
            node = self.build.graph.node("input", dtype, data=source)
            node.name = name + "_low" * is_residue
            return node

        self.static(EXACT)
        is_pair = is_exact(self.signature, declared, self.scope)
        keeps_all = is_pair and self.signature.integers == "exact"
        return Pair(load(False), load(True)) if keeps_all else load(False)

    def attr(self, attr: Attr) -> Any:
        if attr.kind == "dtype":
            return self(attr.variable)
        value = self.static(attr.name)
        if value is None or (attr.kind == "enum" and not attr.dynamic):
            return value
        if attr.kind == "enum":
            return Member(self.build.parameter(attr.name, INT32, "member"), attr.choices)
        if attr.kind == "bool":
            return self.build.parameter(attr.name, BOOL)
        if attr.kind in ("axes", "shape"):
            raise BodyError(f"{attr.name} is a list of integers, which a body cannot use")
        return self.build.attr(attr.name, is_float="float" in (attr.kind, value))


def _lower(program: Program, variant: Variant, session: Session) -> AnalysedKernel:
    signature = program.spec.signature
    arguments = _Arguments(session.build, signature, variant.scope)
    declared = signature.outputs_of(variant.special)
    dtypes = {o.name: DTYPES.get(o.dtype) or arguments(o.dtype) for o in declared}
    if signature.whole_kernel:
        for name in static_names(signature)[:-2]:
            arguments.static(name)
        return AnalysedKernel(variant, arguments.read, {})
    if None in dtypes.values():
        cause = "no argument gives this case's outputs a dtype in some calls"
        raise SpecError([Problem(program.spec.specials[variant.special or 0].when.place, cause)])
    body = program.body(variant.special)

    def lower() -> dict[str, Node]:
        frame = Frame(session, program, arguments, body.text, callers=(signature.name,))
        return frame.outputs(body, dtypes)

    try:
        outputs = lower()
        shortcut = _shortcut(session.build, outputs, lower)
    except RecursionError:
        raise TooLarge("with its calls written out, the body is nested too deeply") from None
    return AnalysedKernel(variant, arguments.read, outputs, shortcut)


def _shortcut(
    build: Builder, outputs: Mapping[str, Node], lower: Callable[[], dict[str, Node]]
) -> Shortcut | None:
    """The body once more, with each usually() taken to hold. Shared values stay one node."""
    used = set(reachable(outputs.values()))
    matters = [condition in used for condition in build.expected]
    if not any(matters):
        return None
    build.expected, build.assumes = [], True
    assumed = lower()
    conditions = dict.fromkeys(itertools.compress(build.expected, matters))
    condition = functools.reduce(functools.partial(build.typed_apply, "bit_and"), conditions)
    return Shortcut(assumed, condition) if condition.level is Level.ROW else None


def _structure(kernel: AnalysedKernel, signature: Signature) -> tuple[Any, ...]:
    """A key that is equal for kernels that compute the same."""
    if signature.whole_kernel:
        declared = signature.outputs_of(kernel.variant.special)
        return *kernel.statics.items(), *(kernel.variant.scope[o.dtype] for o in declared)
    roots = [*kernel.outputs.values(), *([kernel.shortcut.condition] if kernel.shortcut else [])]
    nodes = reachable(roots)
    place = {node: position for position, node in enumerate(nodes)}

    def data(node: Node) -> Any:
        if node.op in ("total", "running"):
            return node.data[1], node.data[0].sequential
        return node.data[1:] if node.op == "state" else node.data

    listed = ((n.op, n.dtype.code, data(n), *map(place.get, operands(n))) for n in nodes)
    return *listed, *map(place.get, roots)


class _Kernels:
    """Lowers variants, reusing the work for any that agree in all that their body reads."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.steps = 0
        self.kernels: list[AnalysedKernel] = []
        self.by_structure: dict[tuple[Any, ...], int] = {}
        self.by_statics: dict[tuple[Any, ...], dict[tuple[str | None, ...], int]] = {}

    def serving(self, variant: Variant, statics: Statics) -> int:
        for (special, *names), known in self.by_statics.items():
            values = tuple(statics[name] for name in names)
            if special == variant.special and values in known:
                return known[values]
        spec, session = self.program.spec, Session(inline_op)
        try:
            kernel = _lower(self.program, variant, session)
        finally:
            self.steps += session.build.graph.steps
        if self.steps > limits.MAX_TOTAL_STEPS:
            raise TooLarge(f"this op's kernels together are over {limits.MAX_TOTAL_STEPS} steps")
        number = self.by_structure.setdefault(_structure(kernel, spec.signature), len(self.kernels))
        if number == len(self.kernels):
            self.kernels.append(kernel)
        known = self.by_statics.setdefault((variant.special, *kernel.statics), {})
        known[tuple(kernel.statics.values())] = number
        return number


def _choice(names: list[str], rows: list[tuple[Statics, int]]) -> Choice:
    """The table from build-time values to kernels, without the names that decide nothing."""

    def table(kept: list[str]) -> dict[tuple[str | None, ...], int] | None:
        found: dict[tuple[str | None, ...], int] = {}
        for statics, kernel in rows:
            if found.setdefault(tuple(statics[name] for name in kept), kernel) != kernel:
                return None
        return found

    names = [name for name in names if len({statics[name] for statics, _ in rows}) > 1]
    # Dropping a variable in favour of its inputs' compute types can make the table much shorter.
    best: Choice | None = None
    for order in (reversed(names), names):
        kept = names
        for name in order:
            fewer = [other for other in kept if other != name]
            kept = kept if table(fewer) is None else fewer
        choice = Choice(tuple(kept), table(kept) or {})
        best = choice if best is None or len(choice.kernels) < len(best.kernels) else best
    assert best is not None
    return best


def _with_levels(spec: Spec, kernels: list[AnalysedKernel]) -> Signature:
    """An output is per row if it comes from a reduction and never varies along the row."""
    outputs = []
    for output in spec.signature.outputs:
        levels = [kernel.outputs[output.name].level for kernel in kernels if kernel.outputs]
        outputs.append(output._replace(per_row=max(levels, default=Level.CALL) is Level.ROW))
    return spec.signature._replace(outputs=tuple(outputs))


def _unreached(spec: Spec, reached: Mapping[int | None, Any]) -> list[Problem]:
    if not reached:
        place = spec.place("require.0" if spec.signature.rules else "dtypes")
        return [Problem(place, "no call can pass this op's checks")]
    hint = "no accepted dtype, enum or arch satisfies it, or an earlier case takes them all"
    return [
        Problem(special.when.place, "this special case can never match", why or hint)
        for position, special in enumerate(spec.specials)
        if (why := why_unreachable(spec.signature, position)) or position not in reached
    ]


def _lower_all(program: Program) -> tuple[list[AnalysedKernel], dict[int | None, Choice]]:
    spec, names = program.spec, static_names(program.spec.signature)
    lowered = _Kernels(program)
    faults: dict[Place, Problem] = {}
    rows: dict[int | None, list[tuple[Statics, int]]] = {}
    failures = 0
    listed = variants(spec)
    forecast = Forecast(spec.signature, listed)
    for variant in listed:
        statics = {name: variant_value(spec.signature, variant.scope, name) for name in names}
        served = rows.setdefault(variant.special, [])
        is_hopeless = failures > _MAX_FAILED_VARIANTS or (
            failures and lowered.steps > limits.MAX_STEPS
        )
        if is_hopeless or not program.is_parsed:
            continue
        try:
            served.append((statics, lowered.serving(variant, statics)))
        except TooLarge as error:
            place = program.body(variant.special).text.place
            raise SpecError([*faults.values(), Problem(place, str(error))]) from None
        except SpecError as error:
            failures += 1
            faults = {problem.place: problem for problem in error.problems} | faults
        for newest in lowered.kernels[-1:]:
            forecast.note(newest.variant.special, newest.statics)
        if max(len(lowered.kernels), forecast.kernels) > limits.MAX_KERNELS:
            cause = f"this op needs more than {limits.MAX_KERNELS} kernels"
            hint = "shorten a list, set `compute`, or make an enum `dynamic`"
            raise SpecError([Problem(spec.place("dtypes"), cause, hint)])
    problems = [*program.problems, *faults.values(), *_unreached(spec, rows)]
    if problems:
        raise SpecError(problems)
    return lowered.kernels, {special: _choice(names, served) for special, served in rows.items()}


def _exact_names(signature: Signature, kernels: list[AnalysedKernel]) -> tuple[str, ...]:
    """The variables whose inputs an integer can meet, and the attrs that are read as floats."""
    rule = signature.promote.get(DEFAULT_ARCH)
    if signature.whole_kernel or signature.integers in ("rounded", "refused"):
        return ()
    nodes = (node for kernel in kernels for node in reachable(kernel.outputs.values()))
    real = {node.data.name for node in nodes if node.op == "parameter" and node.dtype.is_float}
    attrs = [a.name for a in signature.attrs if a.kind in ("int", "number") and a.name in real]
    uses = Counter(declared.dtype for declared in signature.inputs)
    variables = [v for v, count in uses.items() if count > 1 or attrs or rule == "to_float"]
    return (*variables, *attrs) if variables else ()


def _with_exact_kernels(program: Program, names: tuple[str, ...]) -> Program:
    spec = replace(program.spec, signature=program.spec.signature._replace(exact=names))
    return replace(program, spec=spec)


def analyse(spec: Spec, library: Mapping[str, Spec]) -> Analysis:
    """Checks and schedules a spec. `library` has the ops that its body may call."""
    program = parse_program(spec, library)
    check_syntax(program)
    try:
        kernels, cases = _lower_all(program)
    except SpecError as error:
        raise SpecError([*program.problems, *error.problems]) from None
    # A body that needs its inputs' own types, or is near a limit, does without exact kernels.
    if names := _exact_names(spec.signature, kernels):
        with contextlib.suppress(SpecError):
            exact = _with_exact_kernels(program, names)
            (kernels, cases), spec = _lower_all(exact), exact.spec
    signature = _with_levels(spec, kernels)
    if problems := misalignments(spec, signature):
        raise SpecError(problems)
    if not signature.whole_kernel:
        per_row = [output.name for output in signature.outputs if output.per_row]
        for kernel in kernels:
            kernel.schedule = schedule(kernel.outputs, per_row, kernel.shortcut)
    return Analysis(spec, signature, tuple(kernels), cases, tuple(sorted(program.others)))
