"""All the cases of one op, in named groups. The generated suites and conformance runs share it."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from opgen.dtypes import DTYPES, FLOAT64
from opgen.errors import ChecksError
from opgen.signature.expression import mentions
from opgen.testing.case import Case
from opgen.testing.cases import apart, backward, boundaries, fills, notation, refusals
from opgen.testing.cases.attr_values import NUMERIC, literals, pick
from opgen.testing.cases.builder import CaseBuilder, Wish, out_as, same_out
from opgen.testing.cases.families import FAMILIES, CaseFamily, has_rows
from opgen.testing.cases.indexed import bad_indices, growth
from opgen.testing.cases.indexed.builder import IndexedBuilder
from opgen.testing.cases.indexed.families import INDEXED_FAMILIES
from opgen.testing.cases.refusals import Refusal
from opgen.testing.cases.variants import (
    CaseVariant,
    all_variants,
    input_choices,
    may_hold,
    seeded,
    spread,
)
from opgen.testing.definition import Definition

_MOST_IN_FULL = 400  # variants for a family of shapes and layouts
_MOST_CROSSED = 100  # variants for a family, where several inputs' dtypes multiply past that
_SEARCHES = 1500  # calls tried for each special case
# These may find nothing: an op need not accept scalars, mixed dtypes or a 0-d array.
_OPTIONAL = ("scalars", "mixed", "shapes", "attrs", "sizes")


class Group(NamedTuple):
    variant: CaseVariant
    family: str

    def __str__(self) -> str:
        return f"{self.variant}-{self.family}"


class Catalogue:
    """A backward op has its forward op's variants and builders, and adds gradients to the cases."""

    def __init__(self, definition: Definition, seed: int = 0) -> None:
        self.backward = definition if definition.forward else None
        definition = definition.forward or definition
        self.definition, self.seed = definition, seed
        self.signature = definition.signature
        self.variants, self.refused_variants = all_variants(definition)
        if self.backward:
            self.variants = backward.of_floats(self.signature, self.variants)

    @functools.cached_property
    def written(self) -> list[Case]:
        """The calls of `test.cases` that can be read; the others fail in tests of their own."""
        return notation.readable_cases(self.definition, self.definition.cases)

    @functools.cached_property
    def families(self) -> dict[str, CaseFamily]:
        """Those of every op, and those that this one's definition calls for."""
        families = dict(INDEXED_FAMILIES if self.signature.indexed else FAMILIES)
        if apart.fixed_attrs(self.definition):
            families["attrs"] = CaseFamily(apart.attrs, 4)
        if self.signature.size_names and not self.signature.indexed:
            families["sizes"] = CaseFamily(apart.sizes, 2)
        if self.backward:
            families.pop("integers", None)
            return {**families, "branches": backward.BRANCHES}
        if self.signature.indexed:
            return families
        if has_rows(self.signature) or self._couples_elements():
            families["boundaries"] = CaseFamily(boundaries.near_boundaries, 3)
            families["long"] = CaseFamily(boundaries.far_boundaries, 1)
        return families

    def _couples_elements(self) -> bool:
        samples = spread(self.variants, 3, "coupling") if self.signature.inputs else []
        builders = (self.builder(self.variants[position], "coupling") for position in samples)
        try:
            return any(map(boundaries.couples_elements, builders))
        except ChecksError:  # a faulty reference fails in every group
            return False

    def builder(self, variant: CaseVariant, purpose: str) -> CaseBuilder:
        random = seeded(self.seed, self.signature.name, variant, purpose)
        if not self.signature.indexed:
            return CaseBuilder(self.definition, variant, random, self.written)
        builder = IndexedBuilder(self.definition, variant, random, self.written)
        builder.growth = self._growth
        return builder

    @functools.cached_property
    def _growth(self) -> dict[str, int]:
        random = seeded(0, self.signature.name, "growth")
        return growth.powers(
            IndexedBuilder(self.definition, self.variants[0], random, self.written)
        )

    def _without_repeats(self) -> list[CaseVariant]:
        """Where no value depends on the arch, one variant stands for each arch after the first."""
        signature, variants = self.signature, self.variants
        sources = [*signature.derived.values(), *signature.compute.values()]
        sources += [self.definition.reference, *(special.when for special in signature.specials)]
        if not variants or any(re.search(r"\barch\b", source) for source in sources):
            return variants
        first = [variant for variant in variants if variant.arch == variants[0].arch]
        dtypes = [variant.dtypes for variant in first]
        repeats = [variant for variant in variants[len(first) :] if variant.dtypes in dtypes]
        own = [variant for variant in variants[len(first) :] if variant.dtypes not in dtypes]
        picks = spread(repeats, len(signature.dtypes) - 1, signature.name)
        return first + own + [repeats[position] for position in picks]

    def groups(self, variants: Sequence[CaseVariant] | None = None, least: int = 0) -> list[Group]:
        """Every variant gets the families of values; the others go to at least `least` each."""
        if variants is None:
            variants = self.variants if least else self._without_repeats()
        codes_cover_specials = len(self.signature.inputs) == 1 and not has_rows(self.signature)
        codes_cover_specials &= not self.signature.indexed
        chosen = []
        for order, (name, family) in enumerate(self.families.items()):
            fitting = [i for i, v in enumerate(variants) if family.applies(self.signature, v)]
            if name == "specials" and len(variants) > _MOST_IN_FULL and codes_cover_specials:
                codes = FAMILIES["codes"]
                fitting = [i for i in fitting if not codes.applies(self.signature, variants[i])]
            count = len(fitting) if family.variants is None else max(family.variants, least)
            if len(self.signature.inputs) > 1 and len(variants) > _MOST_IN_FULL:
                count = min(count, max(_MOST_CROSSED, least))
            picks = spread([variants[i] for i in fitting], count, f"{self.signature.name} {name}")
            chosen += [(fitting[position], order, name) for position in picks]
        return [Group(variants[position], name) for position, _, name in sorted(chosen)]

    def completed(self, cases: Iterable[Case], purpose: object) -> Iterable[Case]:
        """A builder's cases as calls of the op under test."""
        if self.backward is None:
            return cases
        random = seeded(self.seed, self.backward.name, purpose)
        return filter(None, (backward.with_gradients(self.backward, c, random) for c in cases))

    def cases(self, group: Group, dropped: list[str] | None = None) -> Iterator[Case]:
        """Raises ChecksError if no call of the group's variant is accepted.

        The calls that were wished for and refused are added to `dropped`.
        """
        return iter(self.completed(self._cases(group, dropped), group))

    def _cases(self, group: Group, dropped: list[str] | None) -> Iterator[Case]:
        builder = self.builder(group.variant, group.family)
        builder.dropped = [] if dropped is None else dropped
        found = False
        if group.family in ("scalars", "mixed"):
            builder.draft(Wish((3, 35), complete=True))  # learns which shapes the op takes
        for case in self.families[group.family].cases(builder):
            found = True
            yield case
        if not found and group.family in (*_OPTIONAL, "axes"):
            for case in builder.cases(Wish((3, 35)), fills.moderate(builder.random)):
                found = True
                yield case
        if not found:
            raise ChecksError(
                f"no call that was tried for {group} is accepted; the last was refused with\n"
                f"  {builder.refusal}\n"
                "Add an accepted call to `test.cases`: its shapes and attrs will then be reused."
            )

    def all_groups(self) -> list[Group]:
        return self.groups(least=_MOST_IN_FULL)

    def sample(self) -> list[Group]:
        """A few of the groups: each family, and values for each dtype, arch and enum member."""
        groups = self.groups()
        order = seeded(self.seed, self.signature.name, "sample").permutation(len(groups)).tolist()
        if self.backward:
            return backward.sample([groups[position] for position in order])
        shown: dict[int, set[object]] = {}
        for position in order:
            variant, family = groups[position]
            traits = {variant.arch, *variant.dtypes.items(), *variant.settings.items()}
            shown[position] = {family, *traits}
            if family in ("specials", "codes", "random"):
                shown[position] |= {(family == "random", trait) for trait in traits}
        chosen, unmet = [], set[object]().union(*shown.values())
        while unmet:
            chosen.append(max(order, key=lambda position: len(shown[position] & unmet)))
            unmet -= shown[chosen[-1]]
        return [groups[position] for position in sorted(chosen)]

    def able_to_reach(self, special: int, variants: Sequence[CaseVariant]) -> list[CaseVariant]:
        when = self.signature.specials[special].when
        return [v for v in variants if may_hold(self.signature, v, when)]

    def special_cases(
        self, special: int, among: Sequence[CaseVariant] | None = None
    ) -> Iterator[Case]:
        """Generated calls that reach a special case, for as many variants as can."""
        signature, when = self.signature, self.signature.specials[special].when
        variants = self.able_to_reach(special, self.variants if among is None else among)
        variants = [variants[position] for position in spread(variants, 24, when)]
        for variant in variants:
            builder, hits = self.builder(variant, f"special {special}"), 0
            random = builder.random
            is_coupled = has_rows(signature) or signature.indexed
            fill = fills.moderate(random) if is_coupled else fills.mixed(random)
            for _ in range(min(200, _SEARCHES // len(variants))):
                draft = builder.draft(self._wish_for(builder, when))
                if draft is not None and draft.call.special == special:
                    yield from self.completed([builder.fill(draft, fill)], hits)
                    hits += 1
                    if hits == 4:
                        break

    def _wish_for(self, builder: CaseBuilder, when: str) -> Wish:
        """A guess at a call for which `when` holds, from the names and numbers in it."""
        signature, random, read = self.signature, builder.random, mentions(when)
        numbers = literals([when]) or [0, 1]
        numbers += [n + step for n in numbers for step in (-1, 1)] + [-n for n in numbers]
        sizes = [n for n in numbers if isinstance(n, int) and 0 <= n <= 2**17]
        shape: tuple[int, ...] = (3, 35)
        if read & {".shape", ".size", ".ndim", "count()"} or any(i.shape for i in signature.inputs):
            size, rank = pick(random, [*sizes, 35]), min(pick(random, [*sizes, 2]), 9)
            shape = pick(random, ((size,), (3, size), (size, 3), (2,) * rank, (size, size % 64)))
        attrs: dict[str, Any] = {}
        for attr in signature.attrs:
            if attr.name in read and attr.kind in NUMERIC and random.random() < 0.7:
                number = pick(random, [*numbers, *attrs.values()])
                if builder.attr_values.allows(attr, number):
                    attrs[attr.name] = number
        inputs: dict[str, Any] = {}
        for declared in signature.inputs:
            if declared.name in read and declared.dtype in builder.variant.dtypes:
                choices = input_choices(signature, builder.variant.arch, declared.dtype)
                dtype = pick(random, choices)
                if random.random() < 0.2 and builder.values(declared, dtype).exist:
                    inputs[declared.name] = dtype
        extreme, exact, out = random.random() < 0.5, random.random() < 0.9, None
        if "out" in read and not signature.sized_by_data and random.random() < 0.8:
            outs = [out_as(dtype) for dtype in DTYPES.values() if dtype.code <= FLOAT64.code]
            out = pick(random, [same_out, *outs])
        if signature.indexed:
            named = {n: pick(random, [*sizes, 35]) for n in signature.size_names if n in read}
            shape = shape if read & {".shape", ".size", ".ndim"} else (3,)
            return Wish(shape, attrs, inputs, out=out, extreme=extreme, sizes=named)
        return Wish(shape, attrs, inputs, out=out, extreme=extreme, exact=exact)

    def is_written_for(self, special: int) -> bool:
        cases = self.written + notation.example_cases(self.definition)
        return any(case.call.special == special for case in cases)

    def refusal_groups(self) -> list[str]:
        if self.backward:
            first = self.variants[0].arch
            return [f"{first}-arguments", *[f"{first}-indices"] * self._refuses_indices(first)]
        groups = []
        for arch in self.signature.known_archs:
            kinds = ["dtypes", "arguments", "rules"] if arch.name in self.signature.dtypes else []
            kinds += ["indices"] * self._refuses_indices(arch.name)
            groups += [f"{arch.name}-{kind}" for kind in kinds or ["absent"]]
        return groups

    def _bad_indices(self, arch: str, with_out: bool) -> Iterator[Refusal]:
        own = [variant for variant in self.variants if variant.arch == arch]
        for turn, position in enumerate(
            spread(own, 4, "indices") if self.signature.indexed else ()
        ):
            builder = self.builder(own[position], "indices")
            assert isinstance(builder, IndexedBuilder)
            yield from bad_indices.refusals(builder, with_out, with_large=turn == 0)

    def _refuses_indices(self, arch: str) -> bool:
        try:
            return any(True for _ in self._bad_indices(arch, False))
        except ChecksError:  # a faulty reference fails in every group
            return False

    def refusals(self, group: str, with_out: bool = True) -> Iterator[Refusal]:
        arch, _, kind = group.rpartition("-")
        if kind == "indices":
            for refusal in self._bad_indices(arch, with_out):
                yield from (
                    backward.refused_too(self.backward, refusal) if self.backward else [refusal]
                )
            return
        own = [variant for variant in self.variants if variant.arch == arch] or self.variants
        for variant in own[:50]:
            builder = self.builder(variant, "refusals")
            case = refusals.accepted_case(builder, with_out)
            if case is not None:
                break
        else:
            raise ChecksError(f"no call is accepted on {arch}; add one to `test.cases`")
        if self.backward:
            for own_case in self.completed([case], group):
                yield from backward.refusals(own_case)
        elif kind == "absent":
            yield from refusals.of_arch(case, arch)
        elif kind == "dtypes":
            yield from refusals.of_dtypes(case)
        elif kind == "arguments":
            yield from refusals.of_arguments(builder, case)
        else:
            yield from refusals.of_arch(case, "no such arch")
            yield from refusals.of_shapes(builder, case)
            refused = [variant for variant in self.refused_variants if variant.arch == arch]
            for position in spread(refused, 40, group):
                yield from refusals.of_variant(builder, case, refused[position])
