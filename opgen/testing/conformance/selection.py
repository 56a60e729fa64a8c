"""Chooses the cases of a conformance run from an op's catalogue, or as the user names them."""

import copy
import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from opgen.archs import find_arch
from opgen.dtypes import DTYPES, DType
from opgen.errors import ChecksError, ConformanceError
from opgen.signature.domain import Shape
from opgen.signature.model import Signature
from opgen.testing.case import Case
from opgen.testing.cases import notation
from opgen.testing.cases.builder import CaseBuilder, Wish
from opgen.testing.cases.catalogue import Catalogue, Group
from opgen.testing.cases.variants import CaseVariant, input_choices, spread
from opgen.testing.conformance.coverage import family_of
from opgen.testing.conformance.options import Options
from opgen.testing.definition import Definition
from opgen.testing.devices import captured, everyday, given, sizes, table
from opgen.testing.devices.admission import admitted
from opgen.testing.devices.profile import STRICT_PROFILE
from opgen.testing.oracle.reference import expect

_VARIANTS = 32  # that get every family; an op with more has them spread
_EVERYDAY_VARIANTS = 13  # the same, for the families of a model's calls

# Makes cases in which some attrs have the values given.
_Maker = Callable[[Mapping[str, Any]], Iterable[Case]]


class Batch(NamedTuple):
    """A group of cases. A case's id is the group's, a slash, and its number from 1."""

    name: str
    stock: _Maker = lambda attrs: ()  # cases that a profile may leave out
    fitted: _Maker = lambda attrs: ()  # cases that are made for the profile, or by the user
    is_refusals: bool = False


def row_of(case: Case) -> str:
    """The dtype under which a case is counted: that of the first input that has a choice."""
    call = case.call.forward or case.call
    signature = call.signature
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


class _PinnedCatalogue(Catalogue):
    """Its cases have some attrs fixed, and the others at their usual values if `is_everyday`."""

    fixed: Mapping[str, Any] = {}
    is_everyday = False

    def builder(self, variant: CaseVariant, purpose: str) -> CaseBuilder:
        builder = super().builder(variant, purpose)
        keeps = self.is_everyday and not purpose.startswith("special ")
        usual = everyday.usual_attrs(builder, purpose != "axes") if keeps else {}
        if usual or self.fixed:
            everyday.pin(builder, {**usual, **self.fixed})
        return builder


class Selection:
    def __init__(self, definition: Definition, options: Options) -> None:
        self.definition, self.options = definition, options
        self.signature = signature = definition.signature
        arch = find_arch(options.arch, signature.known_archs)
        if arch is None:
            known = ", ".join(arch.name for arch in signature.known_archs)
            raise ConformanceError(f"unknown arch {options.arch!r}; the archs are {known}")
        self.arch = arch.name
        self.catalogue = _PinnedCatalogue(definition, options.seed)
        self.note = ""  # for the report, once the batches are known
        self._catalogues: dict[str, Catalogue] = {}  # by the attrs that they fix
        self._attr_sets = given.attr_sets(signature, options.attrs)
        self._shape_sets = given.shape_sets(signature, options.shapes)
        self._deciding = {
            dtype: _deciding(signature.forward or signature, self.arch, dtype)
            for dtype in options.dtypes * (self.arch in signature.dtypes)
        }

    def _has_dtype(self, variant: CaseVariant) -> bool:
        return not self.signature.variables or any(
            variables and all(variant.dtypes[v] is dtype for v in variables)
            for dtype, variables in self._deciding.items()
        )

    def _is_of(self, case: Case, dtype: DType, variables: list[str]) -> bool:
        call = case.call.forward or case.call
        given = [i for i in call.signature.inputs if i.dtype in variables and i.name in call.inputs]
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

    def has_attrs(self, arguments: Mapping[str, Any], among: Iterable[Mapping[str, Any]]) -> bool:
        attrs = [attr for attr in self.signature.attrs if attr.name in arguments]
        return any(
            all(
                given.is_same(a, arguments[a.name], fixed[a.name]) for a in attrs if a.name in fixed
            )
            for fixed in among
        )

    def is_asked_for(self, case: Case) -> bool:
        """Whether a case that was made earlier has the shapes and the attrs that are named."""
        shapes = {name: info.operand.shape for name, info in case.call.inputs.items()}
        return self.has_attrs(case.arguments, self._attr_sets) and any(
            all(shapes.get(name) == shape for name, shape in wanted.items())
            for wanted in self._shape_sets or [{}]
        )

    def _variants(self) -> list[CaseVariant]:
        wanted, found = self.options.case.partition("/")[0], []
        for variant in self.catalogue.variants:
            settings = dict(variant.settings)
            for attr in self.signature.attrs:
                if attr.kind == "dtype" and attr.variable in variant.dtypes:
                    settings[attr.name] = variant.dtypes[attr.variable]
            fixed = [
                {k: v for k, v in one.items() if v is not None or k in variant.settings}
                for one in self._attr_sets
            ]
            if (
                variant.arch == self.arch
                and (not self.options.dtypes or self._has_dtype(variant))
                and (not wanted or wanted.startswith(str(variant)))
                and self.has_attrs(settings, fixed)
            ):
                found.append(variant)
        return found

    def _pinned(self, fixed: Mapping[str, Any]) -> Catalogue:
        if (key := repr(fixed)) not in self._catalogues:
            self._catalogues[key] = own = copy.copy(self.catalogue)
            own.fixed, own.is_everyday = fixed, self.options.profile.values == "everyday"
        return self._catalogues[key]

    def _of_group(self, group: Group, fixed: Mapping[str, Any]) -> Iterator[Case]:
        if not self.has_attrs(group.variant.settings, [fixed]):
            return
        try:
            yield from self._pinned(fixed).cases(group)
        except ChecksError:
            if not fixed:  # else the values that are asked for may be what the op refuses
                raise

    def _of_special(self, special: int, variant: CaseVariant, fixed: Any) -> Iterator[Case]:
        return self._pinned(fixed).special_cases(special, [variant])

    def _stock_batches(self, variants: list[CaseVariant]) -> list[Batch]:
        """Family by family, so that a run which is cut short has seen every dtype."""
        catalogue, options = self.catalogue, self.options
        unwanted = {"scalars", "" if options.out else "out", "mixed" if options.dtypes else ""}
        if options.case:
            groups = [group for variant in variants for group in catalogue.groups([variant])]
        else:
            groups = catalogue.groups(variants, _VARIANTS)
        groups = [group for group in groups if group.family not in unwanted]
        groups.sort(key=lambda group: list(catalogue.families).index(group.family))
        batches = [
            Batch("examples", lambda _: self._examples()),
            Batch("cases", lambda _: catalogue.completed(catalogue.written, "cases")),
            *(Batch(str(group), functools.partial(self._of_group, group)) for group in groups),
        ]
        for special in range(len(catalogue.signature.specials)):
            able = catalogue.able_to_reach(special, variants)
            for position in spread(able, len(able) if options.case else _VARIANTS, ""):
                cases = functools.partial(self._of_special, special, able[position])
                batches.append(Batch(f"{able[position]}-special{special + 1}", cases))
        return batches

    def _everyday_batches(
        self, variants: list[CaseVariant], shapes: Mapping[str, Shape | None] | None = None
    ) -> Iterator[Batch]:
        profile = self.options.profile
        label = "" if shapes is None else f"{given.shape_text(shapes)}-"

        def cases(variant: CaseVariant, family: str, fixed: Mapping[str, Any]) -> Iterator[Case]:
            if self.has_attrs(variant.settings, [fixed]):
                builder = self.catalogue.builder(variant, f"everyday {label}{family}")
                maker = everyday.Everyday(builder, profile, fixed, shapes and self._own(shapes))
                yield from self.catalogue.completed(families[family](maker), (label, family))

        families = everyday.families(profile, shapes is not None)
        chosen = spread(variants, len(variants) if self.options.case else _EVERYDAY_VARIANTS, "")
        for family in families:
            for variant in (variants[position] for position in chosen):
                maker = functools.partial(cases, variant, family)
                yield Batch(f"{variant}-{label}{family}", fitted=maker)

    def _own(self, shapes: Mapping[str, Shape | None]) -> Mapping[str, Shape | None]:
        """Without those of a backward op's `grad_<output>`, which follow from the others."""
        names = [declared.name for declared in self.catalogue.signature.inputs]
        if own := {name: shape for name, shape in shapes.items() if name in names}:
            return own
        raise ConformanceError(
            f"the shape of {next(iter(shapes))} follows from that of {names[0]}; give that"
        )

    def _captured(self, fixed: Mapping[str, Any]) -> Iterator[Case]:
        for path in self.options.inputs:
            case = captured.read_case(self.definition, Path(path), fixed, self.arch)
            if broken := sizes.unmet(self.options.profile.sizes, case.call):
                raise ConformanceError(f"{path}: the profile wants {broken[0]}")
            if self.options.dtypes and not any(
                self._is_of(case, *d) for d in self._deciding.items()
            ):
                raise ConformanceError(f"{path} holds {row_of(case)}, which --dtype does not name")
            yield case

    def _table_batches(self) -> Iterator[Batch]:
        path, profile = Path(self.options.shapes_from), self.options.profile
        catalogue = self.catalogue

        def cases(row: Any, fixed: Mapping[str, Any]) -> Iterable[Case]:
            made = table.cases_of(catalogue, self.arch, profile, path, row, fixed)
            return catalogue.completed(made, "table")

        chosen = self.options.dtypes if self.signature.inputs else ()
        rows, others = table.read_table(catalogue.signature, path, chosen)
        if others:
            names = ", ".join(map(repr, others[:8])) + " and others" * (len(others) > 8)
            self.note = f"{self.signature.name}: the rows of {names} in {path} were not read"
        for row in rows:
            yield Batch(f"table{row.line}", fitted=functools.partial(cases, row))

    def _check_attrs(self, fixed: Mapping[str, Any], variants: list[CaseVariant]) -> None:
        refusal = ""
        for variant in variants[:_VARIANTS]:
            builder = self._pinned(fixed).builder(variant, "axes")
            if any(builder.draft(Wish(shape)) for shape in ((3, 35), (4, 4096), (2, 3, 4, 5))):
                return
            refusal = refusal or builder.refusal
        if refusal:
            raise ConformanceError(f"no call has the attrs that were named: {refusal}")

    def batches(self) -> list[Batch]:
        options, variants = self.options, self._variants()
        if options.inputs:
            batches = [Batch("captured", fitted=self._captured)]
        elif options.shapes_from:
            batches = list(self._table_batches())
        elif options.shapes:
            batches = [b for own in self._shape_sets for b in self._everyday_batches(variants, own)]
        else:
            for fixed in filter(None, self._attr_sets):
                self._check_attrs(fixed, variants)
            named = {batch.name: batch for batch in self._stock_batches(variants)}
            is_strict = dataclasses.replace(options.profile, name="strict") == STRICT_PROFILE
            if self.signature.inputs and not is_strict:
                for batch in self._everyday_batches(variants):
                    named[batch.name] = named.get(batch.name, batch)._replace(fitted=batch.fitted)
            batches = list(named.values())
        return [batch for batch in batches if options.case.partition("/")[0] in ("", batch.name)]

    def refusals(self) -> list[Batch]:
        groups = self.catalogue.refusal_groups() if self.options.refusals else []
        wanted = self.options.case.partition("/")[0]
        own = [group for group in groups if group.rpartition("-")[0] == self.arch]
        return [Batch(group, is_refusals=True) for group in own if wanted in ("", group)]

    def is_wanted(self, case_id: str) -> bool:
        return "/" not in self.options.case or case_id == self.options.case

    def _made(self, batch: Batch) -> Iterator[tuple[Case | None, bool]]:
        """Each case, or None for one with other attrs, and whether it was made for the profile."""
        for fixed in self._attr_sets:
            for case in batch.stock(fixed):
                yield case if self.has_attrs(case.arguments, [fixed]) else None, False
            yield from ((case, True) for case in batch.fitted(fixed))

    def offered(self, batch: Batch) -> Iterator[tuple[str, Case, bool]]:
        """Each case with its id, and whether the profile takes it."""
        profile, family = self.options.profile, family_of(batch.name)
        for number, (case, is_fitted) in enumerate(self._made(batch), 1):
            if case and self.accepts(case) and self.is_wanted(case_id := f"{batch.name}/{number}"):
                if is_fitted:
                    yield case_id, case, not sizes.unmet(profile.sizes, case.call)
                else:
                    taken = admitted(profile, case, family, self._attr_sets[0])
                    yield case_id, taken or case, taken is not None

    def would_take(self, case: Case, group: str) -> bool:
        """Whether the profile takes a case that was exported for another."""
        free = [attr.name for attr in self.signature.attrs] * (family_of(group) == "attrs")
        return (
            admitted(self.options.profile, case, family_of(group), [*free, *self._attr_sets[0]])
            is not None
        )

    def has_cases(self, batch: Batch) -> bool:
        return batch.is_refusals or any(is_taken for *_, is_taken in self.offered(batch))

    def _examples(self) -> Iterator[Case]:
        """The calls of the examples that the reference gets right; some are outside its domain."""
        calls: list[Case] = []

        def by_reference(*given: Any, **named: Any) -> Any:
            calls.append(notation.make_case(self.definition, given, named))
            arrays = [expected.array for expected in expect(self.definition, calls[-1])]
            return notation.as_result(calls[-1], arrays)

        for source in self.definition.examples:
            calls.clear()
            try:
                problem = notation.Example(self.definition, by_reference).check(source)
            except Exception:  # the generated suite reports a faulty example
                continue
            if not problem:
                yield from calls
