"""What is generated for ops whose axes have names."""

import dataclasses

import numpy as np
import pytest

from opgen.errors import ChecksError
from opgen.testing.cases import fills
from opgen.testing.cases.builder import Wish
from opgen.testing.cases.catalogue import Catalogue, Group
from opgen.testing.oracle.reference import expect


def cases_of(definition, *families, variant=-1):
    catalogue = Catalogue(definition)
    groups = [Group(catalogue.variants[variant], family) for family in families]
    return [case for group in groups for case in catalogue.cases(group)]


def values(cases, *names):
    return {tuple(case.call.scope[name] for name in names) for case in cases}


def test_sizes_that_rules_tie_still_vary_apart(definition_of):
    cases = cases_of(definition_of("decode_attention"), "sizes", "lengths")
    for name in ("h", "d", "s", "length"):
        assert {(0,), (1,), (31,), (32,), (33,), (1025,)} <= values(cases, name)
    assert {(1,), (31,), (33,), (1025,)} <= values(cases, "g")
    assert {1, 2, 3} <= {h // g for h, g in values(cases, "h", "g")}
    assert {0, 1, 2} <= {s - length for s, length in values(cases, "s", "length") if s > 30}


def test_a_derived_axis_follows_its_size_and_leading_axes_broadcast(definition_of):
    cases = cases_of(definition_of("rope"), "sizes", "shapes")
    assert {(0,), (2,), (32,), (64,)} <= values(cases, "d")
    leading = {(c.arguments["x"].shape[:-1], c.arguments["cos"].shape[:-1]) for c in cases}
    assert any(len(x) < len(cos) for x, cos in leading)
    assert any(len(x) == len(cos) > 1 and cos[-1] == 1 < x[-1] for x, cos in leading)


def test_given_shapes_are_kept_and_the_others_follow(definition_of):
    catalogue = Catalogue(definition_of("rope"))
    builder = catalogue.builder(catalogue.variants[0], "")
    cos = builder.operand(catalogue.signature.inputs[1], (7, 200))
    draft = builder.draft(Wish((), inputs={"cos": cos}))
    assert [info.operand.shape for info in draft.call.inputs.values()] == [
        (7, 400),
        (7, 200),
        (7, 200),
    ]


def test_indices_reach_both_ends_repeat_and_pass_narrow_integers(definition_of):
    cases = cases_of(definition_of("embedding"), "random", "lengths", "large")
    pairs = [(case.arguments["ids"].ravel(), case.call.scope["v"]) for case in cases]
    assert all(0 <= ids.min() <= ids.max() < v for ids, v in pairs)
    assert sum(ids.min() == 0 and ids.max() == v - 1 > 30 for ids, v in pairs) > 1
    assert any(len(set(ids)) < len(ids) < v // 100 for ids, v in pairs)
    assert any(((ids > 255) & (ids < 2**16)).any() for ids, _ in pairs)
    assert any(ids.max() > 65_535 for ids, _ in pairs)


@pytest.mark.parametrize("variant", [0, 1])
def test_generate_relates_inputs_and_domain_bounds_a_size(definition_of, variant):
    cases = cases_of(definition_of("bag"), "sizes", "lengths", variant=variant)
    for case in cases:
        offsets = case.arguments["offsets"].tolist()
        assert offsets == sorted(offsets)
        assert offsets[-1] == case.call.scope["m"]
    assert (min(values(cases, "d")), max(values(cases, "d"))) == ((1,), (40,))
    assert (max(values(cases, "m")) > (1024,)) == (cases[0].arguments["offsets"].dtype == np.int64)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("offsets = np.arange(e + 1)", r"gives offsets the shape \(\d+,\), not"),
        ("offsets = offsets - 300", "values that uint8 cannot hold"),
        ("pass\noffsets = missing", "test.generate, line 2, raised NameError"),
    ],
)
def test_a_faulty_generate_is_named(definition_of, source, message):
    with pytest.raises(ChecksError, match=message):
        cases_of(dataclasses.replace(definition_of("bag"), generate=source), "random", variant=0)


def test_a_size_whose_square_the_reference_costs_stays_short(definition_of):
    cases = cases_of(definition_of("ranks"), "large", "lengths", "sizes")
    assert (max(values(cases, "m")), max(values(cases, "n"))) == ((20_011,), (1025,))
    shares = {most / n for n, most in values(cases, "n", "most") if n > 30}
    assert (min(shares), max(shares), len(shares) > 3) == (0, 1, True)


def test_an_attr_of_a_row_op_can_depend_on_its_rows(definition_of):
    ranges, domain = {"eps": ("n", "2 * n")}, {"eps": (-np.inf, np.inf)}
    definition = dataclasses.replace(definition_of("rms_norm"), ranges=ranges, domain=domain)
    found = values(cases_of(definition, "lengths"), "n", "eps")
    assert len(found) > 10
    assert all(n <= eps <= 2 * n for n, eps in found)


def bad_values(definition, name):
    """Each refused call's value outside the table, with the call's arguments."""
    found = []
    for refusal in Catalogue(definition).refusals("cpu-indices"):
        arguments = refusal.request.arguments
        place = tuple(map(int, refusal.what.partition("[")[2].partition("]")[0].split(",")))
        found.append((int(arguments[name][place]), place, arguments))
    return found


def test_a_careless_reference_still_shows_what_must_be_refused(definition_of):
    found = bad_values(definition_of("lookup"), "ids")
    assert {-1, 257, 65_537, 2**32 + 1, 1 - 2**32} <= {value for value, _, _ in found}
    assert any(value == len(given["table"]) for value, _, given in found)
    assert all(given["wanted"][place] for _, place, given in found)


@pytest.mark.parametrize("low", [0, -1, -np.inf])
def test_a_negative_value_that_the_reference_skips_is_not_bad(definition_of, low):
    ranges = {"slots": (str(low), "s - 1")}
    definition = dataclasses.replace(definition_of("cache_update"), ranges=ranges)
    assert min(value for value, _, _ in bad_values(definition, "slots")) > 0


def test_an_op_whose_reference_refuses_nothing_has_no_such_test(definition_of):
    clipped = "y = np.where(wanted, table[np.clip(ids, 0, v - 1)], 0)"
    definition = dataclasses.replace(definition_of("lookup"), reference=clipped)
    assert "cpu-indices" not in Catalogue(definition).refusal_groups()


def test_indices_without_a_domain_get_a_hint(definition_of):
    definition = dataclasses.replace(definition_of("lookup"), ranges={}, domain={})
    catalogue = Catalogue(definition)
    builder = catalogue.builder(catalogue.variants[0], "")
    (case,) = builder.cases(Wish((3,)), fills.moderate(builder.random))
    with pytest.raises(ChecksError, match="give it a `domain`"):
        expect(definition, case)


@pytest.mark.parametrize("op", ["minimum", "gelu", "rope"])
def test_a_sample_meets_every_family_dtype_arch_and_member(definition_of, op):
    def met(groups):
        settings = [{**g.variant.dtypes, **g.variant.settings, "": g.variant.arch} for g in groups]
        return {g.family for g in groups} | {item for one in settings for item in one.items()}

    catalogue = Catalogue(definition_of(op))
    sample, groups = catalogue.sample(), catalogue.groups()
    assert met(sample) == met(groups)
    assert len(sample) < len(groups) / 2
    assert (
        sample == Catalogue(definition_of(op)).sample() != Catalogue(definition_of(op), 1).sample()
    )
