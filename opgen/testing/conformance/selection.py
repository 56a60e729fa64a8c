"""Chooses the cases of a conformance run from an op's catalogue."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from opgen.archs import find_arch
from opgen.dtypes import DTYPES, DType
from opgen.errors import ConformanceError
from opgen.signature.model import Signature
from opgen.testing.case import Case
from opgen.testing.cases import notation
from opgen.testing.cases.catalogue import Catalogue
from opgen.testing.cases.variants import CaseVariant, input_choices, spread
from opgen.testing.conformance.options import Options
from opgen.testing.definition import Definition
from opgen.testing.oracle.reference import expect

_VARIANTS = 32  # that get every family; an op with more has them spread


class Batch(NamedTuple):
    """A group of cases. A case's id is the group's, a slash, and its number from 1."""

    name: str
    cases: Callable[[], Iterable[Case]] = list
    is_refusals: bool = False


def row_of(case: Case) -> str:
    """The dtype under which a case is counted: that of the first input that has a choice."""
    call, signature = case.call, case.call.signature
    given = [declared for declared in signature.inputs if declared.name in call.inputs]
    first = next((d for d in given if d.dtype in signature.variables), given[0] if given else None)
    if first is None:
        return call.outputs[0].result.name
    alike = [d for d in given if d.dtype == first.dtype] if first.dtype not in DTYPES else [first]
    found = {call.inputs[declared.name].operand.dtype for declared in alike}
    return str(found.pop()) if len(found) == 1 else "mixed"


def _deciding(signature: Signature, arch: str, dtype: DType) -> list[str]:
    """The variables that `--dtype` sets: the inputs' that allow it, else those of an op without."""
    used = {declared.dtype for declared in signature.inputs}
    variables = [v for v in signature.variables if v in used] or signature.variables
    return [v for v in variables if dtype in input_choices(signature, arch, v)]


class Selection:
    def __init__(self, definition: Definition, options: Options) -> None:
        self.definition, self.options = definition, options
        self.signature = signature = definition.signature
        arch = find_arch(options.arch, signature.known_archs)
        if arch is None:
            known = ", ".join(arch.name for arch in signature.known_archs)
            raise ConformanceError(f"unknown arch {options.arch!r}; the archs are {known}")
        self.arch = arch.name
        self.catalogue = Catalogue(definition, options.seed)
        self._deciding = {
            dtype: _deciding(signature, self.arch, dtype)
            for dtype in options.dtypes * (self.arch in signature.dtypes)
        }

    def _has_dtype(self, variant: CaseVariant) -> bool:
        return not self.signature.variables or any(
            variables and all(variant.dtypes[v] is dtype for v in variables)
            for dtype, variables in self._deciding.items()
        )

    def _is_of(self, case: Case, dtype: DType, variables: list[str]) -> bool:
        call = case.call
        given = [i for i in self.signature.inputs if i.dtype in variables and i.name in call.inputs]
        if given:
            return all(call.inputs[declared.name].operand.dtype is dtype for declared in given)
        if variables:
            return all(call.scope[variable] is dtype for variable in variables)
        return not self.signature.variables and row_of(case) == dtype.name

    def accepts(self, case: Case) -> bool:
        options, call = self.options, case.call
        return (
            call.arch == self.arch
            and all(info.operand.dtype for info in call.inputs.values())
            and (options.out or not case.outs)
            and (options.max_size is None or case.size <= options.max_size)
            and (not options.dtypes or any(self._is_of(case, *d) for d in self._deciding.items()))
        )

    def batches(self) -> list[Batch]:
        """Family by family, so that a run which is cut short has seen every dtype."""
        catalogue, options = self.catalogue, self.options
        variants = [variant for variant in catalogue.variants if variant.arch == self.arch]
        variants = list(filter(self._has_dtype, variants)) if options.dtypes else variants
        wanted = options.case.partition("/")[0]
        if wanted:
            variants = [variant for variant in variants if wanted.startswith(str(variant))]
        unwanted = {"scalars", "" if options.out else "out", "mixed" if options.dtypes else ""}
        if wanted:
            groups = [group for variant in variants for group in catalogue.groups([variant])]
        else:
            groups = catalogue.groups(variants, _VARIANTS)
        groups = [group for group in groups if group.family not in unwanted]
        groups.sort(key=lambda group: list(catalogue.families).index(group.family))
        batches = [Batch("examples", self._examples), Batch("cases", lambda: catalogue.written)]
        batches += [Batch(str(g), functools.partial(catalogue.cases, g)) for g in groups]
        for special in range(len(self.signature.specials)):
            able = catalogue.able_to_reach(special, variants)
            for variant in [able[i] for i in spread(able, len(able) if wanted else _VARIANTS, "")]:
                cases = functools.partial(catalogue.special_cases, special, [variant])
                batches.append(Batch(f"{variant}-special{special + 1}", cases))
        return [batch for batch in batches if wanted in ("", batch.name)]

    def refusals(self) -> list[Batch]:
        groups = self.catalogue.refusal_groups() if self.options.refusals else []
        wanted = self.options.case.partition("/")[0]
        own = [group for group in groups if group.rpartition("-")[0] == self.arch]
        return [Batch(group, is_refusals=True) for group in own if wanted in ("", group)]

    def is_wanted(self, case_id: str) -> bool:
        return "/" not in self.options.case or case_id == self.options.case

    def cases(self, batch: Batch) -> Iterator[tuple[str, Case]]:
        for number, case in enumerate(batch.cases(), 1):
            if self.accepts(case) and self.is_wanted(f"{batch.name}/{number}"):
                yield f"{batch.name}/{number}", case

    def has_cases(self, batch: Batch) -> bool:
        return batch.is_refusals or any(True for _ in self.cases(batch))

    def _examples(self) -> Iterator[Case]:
        """The calls of the examples that the reference gets right; some are outside its domain."""
        calls: list[Case] = []

        def by_reference(*given: Any, **named: Any) -> Any:
            calls.append(notation.make_case(self.definition, given, named))
            arrays = [expected.array for expected in expect(self.definition, calls[-1])]
            return notation.as_result(self.definition, arrays)

        for source in self.definition.examples:
            calls.clear()
            try:
                problem = notation.Example(self.definition, by_reference).check(source)
            except Exception:  # the generated suite reports a faulty example
                continue
            if not problem:
                yield from calls
