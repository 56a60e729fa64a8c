"""Makes a graph for each variant of a spec, and finds the variants that can share one."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from opgen.archs import DEFAULT_ARCH
from opgen.errors import Place, Problem, SpecError
from opgen.frontend.alignment import misalignments
from opgen.frontend.exact import ExactBuilder
from opgen.frontend.faults import NeedsArrays, TooLarge
from opgen.frontend.indexed.body import unindexable
from opgen.frontend.lowering import Lowered, lower
from opgen.frontend.program import Program, parse_program
from opgen.frontend.requirements import where_needed
from opgen.frontend.syntax import check_syntax
from opgen.frontend.unreachable import why_unreachable
from opgen.frontend.variants import Forecast, variants
from opgen.graph.nodes import Argument, reachable
from opgen.graph.versions import Analysis
from opgen.signature.integers import EXACT
from opgen.signature.model import Signature
from opgen.signature.statics import Choice, Statics, Variant, static_names, variant_value
from opgen.spec import limits
from opgen.spec.model import Spec

# After this many, further variants are unlikely to show a new fault.
_MAX_FAILED_VARIANTS = 40

# By special case, each variant's build-time values and the number of its kernel.
_Served = dict[int | None, list[tuple[Statics, int]]]


class _Kernels:
    """Lowers variants, reusing the work for any that agree in all that their body reads."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.steps = 0
        self.kernels: list[Lowered] = []
        self.by_structure: dict[tuple[Any, ...], int] = {}
        self.by_statics: dict[tuple[Any, ...], dict[tuple[str | None, ...], int]] = {}

    def serving(self, variant: Variant, statics: Statics) -> int:
        for (special, *names), known in self.by_statics.items():
            values = tuple(statics[name] for name in names)
            if special == variant.special and values in known:
                return known[values]
        spec = self.program.spec
        # A backward op is handed its blocks as rows.
        build = ExactBuilder(0 if self.program.for_gradient else spec.signature.geometry.pitch)
        build.for_gradient = self.program.for_gradient
        try:
            kernel = lower(self.program, variant, build)
        finally:
            self.steps += build.graph.steps
            build.graph.is_limited = False
        if self.steps > limits.MAX_TOTAL_STEPS:
            raise TooLarge(f"this op's kernels together are over {limits.MAX_TOTAL_STEPS} steps")
        number = self.by_structure.setdefault(kernel.structure(spec.signature), len(self.kernels))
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


def choices(signature: Signature, served: _Served) -> dict[int | None, Choice]:
    return {special: _choice(static_names(signature), own) for special, own in served.items()}


def _with_row_outputs(spec: Spec, kernels: list[Lowered]) -> Signature:
    """An output is per row if it comes from a reduction and never varies along the row."""
    outputs = []
    for output in spec.signature.outputs:
        values = [(own.rows, own.outputs[output.name]) for own in kernels if own.outputs]
        by_row = any(rows.row in value.varies for rows, value in values)
        by_element = any(rows.element in value.varies for rows, value in values)
        outputs.append(output._replace(per_row=by_row and not (by_element or output.updated)))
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


def _with_callees_checks(signature: Signature, kernels: list[Lowered], rows: _Served) -> Signature:
    """Each applies to the calls whose kernel has it."""
    inputs, rules = {declared.name for declared in signature.inputs}, list(signature.rules)
    names = [name for name in static_names(signature) if name != EXACT]
    for rule in dict.fromkeys(rule for kernel in kernels for rule in kernel.rules):
        if all(rule in kernel.rules for kernel in kernels):
            rules.append(rule)
            continue
        for special, served in rows.items():
            marked = [
                (
                    own | {name: own[name] and "given" for name in inputs},
                    int(rule in kernels[n].rules),
                )
                for own, n in served
            ]
            if any((choice := _choice(names, marked)).kernels.values()):
                rules.append(where_needed(signature, rule, special, choice))
    added = {rule.check: rule for rule in reversed(rules[len(signature.rules) :])}
    for rule in signature.rules:
        added.pop(rule.check, None)
    return signature._replace(rules=(*signature.rules, *reversed(added.values())))


def lower_all(program: Program) -> tuple[list[Lowered], _Served]:
    spec, names = program.spec, static_names(program.spec.signature)
    lowered = _Kernels(program)
    faults: dict[Place, Problem] = {}
    rows: _Served = {}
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
            place = (program.backward if spec.kernel else program.body(variant.special)).text.place  # type: ignore[union-attr]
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
    unreached = [] if program.for_gradient else _unreached(spec, rows)
    problems = [*program.problems, *faults.values(), *unreached]
    if problems:
        raise SpecError(problems)
    return lowered.kernels, rows


def _exact_names(signature: Signature, kernels: list[Lowered]) -> tuple[str, ...]:
    """The variables whose inputs an integer can meet, and the attrs that are read as floats."""
    rule = signature.promote.get(DEFAULT_ARCH)
    if signature.whole_kernel or signature.indexed or signature.integers in ("rounded", "refused"):
        return ()
    nodes = (node for kernel in kernels for node in reachable(kernel.outputs.values()))
    real = {node.source for node in nodes if isinstance(node, Argument) and node.dtype.is_float}
    attrs = [a.name for a in signature.attrs if a.kind in ("int", "number") and a.name in real]
    uses = Counter(declared.dtype for declared in signature.inputs)
    variables = [v for v, count in uses.items() if count > 1 or attrs or rule == "to_float"]
    return (*variables, *attrs) if variables else ()


def _with_signature(program: Program, **changes: Any) -> Program:
    spec = replace(program.spec, signature=program.spec.signature._replace(**changes))
    return replace(program, spec=spec)


def _lower_either_way(program: Program) -> tuple[Program, list[Lowered], _Served]:
    """By rows if it can be."""
    try:
        with contextlib.suppress(NeedsArrays):
            if not program.is_indexed:
                return program, *lower_all(program)
        if problems := unindexable(program.spec):
            raise SpecError(problems)
        program = _with_signature(program, indexed=True)
        return program, *lower_all(program)
    except SpecError as error:
        raise SpecError([*program.problems, *error.problems]) from None


def analyse(spec: Spec, library: Mapping[str, Spec]) -> Analysis:
    """Checks a spec. `library` has the ops that its body may call."""
    program = parse_program(spec, library)
    check_syntax(program)
    program, kernels, served = _lower_either_way(program)
    spec = program.spec
    # A body that needs its inputs' own types, or is near a limit, does without exact kernels.
    if names := _exact_names(spec.signature, kernels):
        with contextlib.suppress(SpecError):
            exact = _with_signature(program, exact=names)
            (kernels, served), spec = lower_all(exact), exact.spec
    signature = _with_row_outputs(spec, kernels)
    if problems := misalignments(spec, signature):
        raise SpecError(problems)
    signature = _with_callees_checks(signature, kernels, served)
    if formulas := [kernel.formula for kernel in kernels if kernel.formula]:
        signature = signature._replace(
            independent_rows=all(f.has_independent_rows for f in formulas)
        )
    cases = choices(signature, served)
    versions = tuple(kernel.version(signature) for kernel in kernels)
    callees = sorted((other.spec for other in program.others.values()), key=lambda own: own.name)
    return Analysis(spec, signature, versions, cases, tuple(callees))
