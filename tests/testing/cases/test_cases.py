import dataclasses

import numpy as np
import pytest

from opgen.dtypes import DTYPES
from opgen.errors import ChecksError
from opgen.testing.cases import notation
from opgen.testing.cases.catalogue import Catalogue
from opgen.testing.cases.values import values_of
from opgen.testing.layouts import INPUT_LAYOUTS, OVERLAPS, Layout, Request, perform
from opgen.testing.oracle.reference import expect
from opgen.testing.rounding import decode


def cases_of(definition, *families, seed=0, dtype=None):
    catalogue = Catalogue(definition, seed)
    variants = [v for v in catalogue.variants if v.arch == "cpu"]
    variants = [v for v in variants if dtype is None or v.dtypes["T"].name == dtype]
    for group in catalogue.groups(variants[:1]):
        if group.family in families or not families:
            yield from catalogue.cases(group)


@pytest.mark.parametrize("name", ["weighed", "total", "ramp", "gated", "peaks", "narrow"])
def test_every_family_finds_calls_without_hints(definition_of, name):
    definition = definition_of(name)
    sizes = []
    for case in cases_of(definition):
        sizes.append(case.size)
        if case.size < 1000:
            assert len(expect(definition, case)) == len(case.call.outputs)
    assert len(sizes) > 40
    assert max(sizes) > 100_000


def test_cases_follow_from_the_seed(definition_of):
    def data(seed):
        cases = cases_of(definition_of("total"), "random", seed=seed)
        return [case.arguments["x"].tobytes() for case in cases]

    assert data(0) == data(0) != data(1)


def test_the_domain_bounds_finite_values_and_other_attrs_stay_near_their_defaults(definition_of):
    seen, epsilons = set(), set()
    for case in cases_of(definition_of("weighed"), dtype="bfloat16"):
        epsilons.add(case.arguments["eps"])
        if isinstance(case.arguments["x"], np.ndarray):
            seen.update(np.unique(case.arguments["x"].view(np.uint16)).tolist())
    assert epsilons == {1e-6, float(np.float32(2e-6)), float(np.float32(5e-7))}
    every = decode(np.arange(2**16, dtype=np.uint16), DTYPES["bfloat16"])
    assert seen == set(np.flatnonzero((abs(every) <= 1000) | ~np.isfinite(every)).tolist())


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=str)
@pytest.mark.parametrize("bounds", [(-2.5, 1000), (0.9, 3.1), (-(2**70), 1)])
def test_every_sampler_keeps_to_the_domain(dtype, bounds):
    values, random = values_of(dtype, bounds), np.random.default_rng(0)
    samplers = (values.moderate, values.wide, values.uniform, values.tame)
    arrays = [values.specials, values.ties(DTYPES["int8"]), *(s(random, 200) for s in samplers)]
    numbers = decode(np.concatenate(arrays), dtype)
    finite = numbers[np.isfinite(numbers)].tolist()
    assert bounds[0] <= min(finite) <= max(finite) <= bounds[1]


def test_every_set_of_axes_is_tried(definition_of):
    cases = cases_of(definition_of("total"), "axes")
    assert len({c.call.domain.axes for c in cases if len(c.call.domain.shape) == 4}) == 16


def test_ruled_out_combinations_are_refusals(definition_of):
    catalogue = Catalogue(definition_of("narrow"))
    assert "cpu-bfloat16-float16-rint" not in map(str, catalogue.variants)
    assert "cpu-bfloat16-float16-rint" in [r.what for r in catalogue.refusals("cpu-rules")]


def test_special_cases_are_reached_by_literals_and_by_out(definition_of):
    assert {c.arguments["step"] for c in Catalogue(definition_of("ramp")).special_cases(0)} == {17}
    assert next(Catalogue(definition_of("minimum")).special_cases(1)).outs


def test_a_written_case_lends_its_shape(definition_of):
    definition = definition_of("picky")
    with pytest.raises(ChecksError, match=r"(?s)table of 707.*`test.cases`"):
        list(cases_of(definition, "specials"))
    helped = dataclasses.replace(definition, cases=("picky(np.ones((101, 7), float32))",))
    arrays = [case.arguments["x"] for case in cases_of(helped, "specials")]
    assert {(array.shape, array.dtype.name) for array in arrays} == {((101, 7), "int32")}
    assert Catalogue(helped).is_written_for(0)


def test_what_a_reference_sees(definition_of):
    reference = "assert (x.dtype, T, arch) == (np.float64, float16, 'cpu')\ny = x + other"
    definition = dataclasses.replace(definition_of("minimum"), reference=reference)
    for call, true in (("int64([2049]), float16([0])", 2048), ("float16([-65504]), 1e5", 34496)):
        case = notation.read_case(definition, f"minimum({call})")
        assert expect(definition, case)[0].unrounded.tolist() == [true]


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("z = 1\ny = 1 / 0", "line 2, raised ZeroDivisionError"),
        ("z = x", "does not assign y"),
        ("y = np.ones(5)", r"has shape \(5,\), but the spec declares \(2,\)"),
        ("y = x * 1j", "cannot round"),
    ],
)
def test_a_faulty_reference_is_named(definition_of, reference, message):
    definition = dataclasses.replace(definition_of("minimum"), reference=reference)
    with pytest.raises(ChecksError, match=message):
        expect(definition, notation.read_case(definition, "minimum(int8([1, 2]), 1)"))


@pytest.mark.parametrize("guard_pages", ["0", "1"])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int4"])
def test_layouts_hold_the_same_values(monkeypatch, guard_pages, dtype):
    monkeypatch.setenv("OPGEN_TEST_GUARD_PAGES", guard_pages)
    x = np.tile(np.arange(4), (3, 1)).astype(DTYPES[dtype].numpy)
    layouts = [Layout((name,)) for name in (*INPUT_LAYOUTS, "broadcast")]
    layouts += [Layout(out=name, shared=("x", 0)) for name in OVERLAPS]
    seen = set()

    def copy(arguments, out, arch):
        given = arguments["x"]
        flags = (given.flags.aligned, given.flags.writeable, given.dtype.isnative)
        seen.add((given.strides, flags, np.shares_memory(given, out)))
        out[...] = given.copy()
        return out

    for layout in layouts:
        outcome = perform(copy, Request({"x": x}, 1, ((x.shape, x.dtype),), "cpu", layout))
        assert (outcome.faults, outcome.raised) == ((), None)
        assert outcome.results[0].tobytes() == x.tobytes()
    assert len(seen) >= (9 if dtype == "float32" else 8)
