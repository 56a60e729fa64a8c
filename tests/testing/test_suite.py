"""The generated suites must pass a right implementation and fail each kind of wrong one."""

import dataclasses
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import opgen
from opgen import ops
from opgen.emit.tests import render_tests
from opgen.errors import ChecksError, OpValueError
from opgen.project import BUILT_IN_SPECS
from opgen.runtime import settings
from opgen.spec.model import Tolerance
from opgen.spec.reader import read_spec
from opgen.testing import Suite
from opgen.testing.cases import notation

SPECS = Path(__file__).parent / "specs"


@pytest.fixture
def suite_for(definition_of, monkeypatch):
    def make(name, function):
        definition = definition_of(name)
        monkeypatch.setattr("opgen.testing.suite.signature_of", lambda _: definition.signature)
        tolerances = [dataclasses.asdict(tolerance) for tolerance in definition.tolerances]
        block = {"domain": definition.domain, "examples": definition.examples}
        block["canonical"] = definition.canonical
        return Suite(function, reference=definition.reference, tolerances=tolerances, **block)

    monkeypatch.delenv("OPGEN_TEST_FULL", raising=False)
    return make


def check(suite, family, dtype="float32"):
    groups = [g for g in suite._catalogue.all_groups() if str(g) == f"cpu-{dtype}-{family}"]
    suite.check_group(*groups)


def spoiled(spoil):
    def minimum(x, other, **keywords):
        y = ops.minimum(x, other, **keywords)
        spoil(x, y)
        return y

    return minimum


def one_code(x, y):
    y[x.view(np.uint16) == 0x1234] = 7


def lost_tail(x, y):
    y.reshape(-1)[1024:1025] = 12345


def by_layout(x, y):
    y[...] = y if x.flags.aligned else 5


def by_threads(x, y):
    y[:1] = 5 if settings.get_num_threads() == 3 else y[:1]


def overrun(x, y):
    if y.ndim == 2 and y.flags.c_contiguous:
        np.lib.stride_tricks.as_strided(y, (y.size + 1,), (y.itemsize,))[-1] = 0


def unsigned_zero(x, y):
    y[y == 0] = 0


def scribble(x, y):
    x[...] = 0


@pytest.mark.parametrize(
    ("spoil", "family", "dtype", "words"),
    [
        (one_code, "codes", "float16", "0x1234"),
        (lost_tail, "lengths", "float32", "tail only"),
        (by_layout, "layouts", "float32", "(?s)inputs unaligned.*one layout only"),
        (by_threads, "large", "int8", "(?s)3 threads.*one thread count only"),
        (overrun, "out", "float32", "wrote outside out"),
        (unsigned_zero, "specials", "float32", "hint: only the sign of a zero.*plus: 1e-320"),
        (scribble, "random", "int32", "input changed"),
    ],
)
def test_planted_faults_are_found(suite_for, spoil, family, dtype, words):
    check(suite_for("minimum", ops.minimum), family, dtype)
    with settings.using_threads(1), pytest.raises(AssertionError, match=words):
        check(suite_for("minimum", spoiled(spoil)), family, dtype)


def test_an_example_says_when_only_a_zeros_sign_differs(definition_of):
    example = notation.Example(definition_of("minimum"), ops.minimum)
    source = "minimum(float32([-0.0, nan]), 1) == float32([{}, nan])"
    assert "only the sign of a zero" in example.check(source.format(0))
    assert "only the sign of a zero" not in example.check(source.format(1))


def test_an_open_order_may_be_any_but_must_be_repeated(suite_for):
    def reversing(when):
        def unique2(x, sorted, *flags, arch):
            values, inverse, counts = ops.unique2(x, True, *flags, arch=arch)
            if sorted or not when(x):
                return values, inverse, counts
            return values[::-1], np.asarray(len(values) - 1 - inverse), counts[::-1]

        return suite_for("unique2", unique2)

    check(reversing(lambda x: True), "layouts", "int8")
    with pytest.raises(AssertionError, match="one layout only"):
        check(reversing(lambda x: not x.flags.c_contiguous), "layouts", "int8")


@pytest.mark.skipif(len(settings.available_isas()) < 2, reason="one ISA only")
def test_other_isas_are_sampled(suite_for):
    usual = settings.current_isa()

    def by_isa(x, y):
        y[...] = y if settings.current_isa() == usual else 5

    with pytest.raises(AssertionError, match="one ISA only"):
        check(suite_for("minimum", spoiled(by_isa)), "specials")


def test_a_naive_sum_is_found(suite_for):
    def total(x, axis, keepdims, arch):
        if x.size < 100_000 or np.ptp(x):
            return np.asarray(x.sum(axis, np.float64, keepdims=keepdims), x.dtype)
        return x.cumsum(axis[0] if isinstance(axis, tuple) else axis).max(axis, keepdims=keepdims)

    with pytest.raises(AssertionError, match=r"(?s)np.full.* ULP \(the spec allows 4\)"):
        check(suite_for("total", total), "large")


def test_refusals_are_judged_by_type_status_and_out(suite_for):
    def wrong_type(*arguments, **keywords):
        raise OpValueError("no")

    def touches_out(x, other, out, arch):
        out[...] = 0
        return ops.minimum(x, other, out=out, arch=arch)

    for function, words in [
        (lambda x, other, out, arch: out, "not refused"),
        (wrong_type, "exception type"),
        (touches_out, "out touched"),
    ]:
        with pytest.raises(AssertionError, match=words):
            suite_for("minimum", function).check_refusals("ascend910-dtypes")


def test_dropped_calls_are_listed(suite_for, capsys):
    check(suite_for("amax", ops.amax), "shapes")
    assert "dropped x (0,)" in capsys.readouterr().out


def test_an_unreached_special_case_fails(suite_for):
    with pytest.raises(ChecksError, match=r"no test reaches .*`test.cases`"):
        suite_for("picky", lambda x, arch: x).check_special_case(1)


@pytest.mark.parametrize(
    ("example", "holds"),
    [
        ("minimum(float32([0.0]), 1) == float32([0.0])", True),
        ("minimum(float32([0.0]), 1) == float32([-0.0])", False),
        ("minimum(float32([0.0]), 1) == float64([0.0])", False),
        ("minimum(float32([0.0]), 1) == float32(0.0)", False),
        ("minimum(int8([4, 9]), 7)[1] == 7", True),
        ("minimum(int8([4, 9]), 7)[1] == 7.5", False),
        ("minimum(int8([4, 9]), 7).shape == (2,)", True),
        ("minimum(int8([4, 9]), 7).dtype == int8", True),
        ("minimum(int8([4]), 7)", False),
        ("raises(ValueError, minimum(int8([4]), -300))", True),
        ("raises(TypeError, minimum(int8([4]), -300))", False),
        ("raises(ValueError, minimum(int8([4]), 3))", False),
    ],
)
def test_examples(definition_of, example, holds):
    assert (notation.Example(definition_of("minimum"), ops.minimum).check(example) == "") == holds


def test_examples_get_the_tolerance_of_their_element(definition_of):
    result = np.float32([2**-12, 2**-12])
    example = notation.Example(definition_of("total"), lambda *given, arch: result)
    call = "total(float32([[1000, -1000], [1, -1]]), 1)"
    assert not example.check(f"{call}[0] == 0")
    assert example.check(f"{call}[1] == 0")


def test_a_users_text_stays_text(monkeypatch, tmp_path):
    spec = read_spec(BUILT_IN_SPECS / "minimum.yaml")
    text = "y = '''\"\"\"\\ \u2028 \u0430 {{ 1 }}\t \n\n" + "\U0001f600" * 40 + "z" * 300 + " 'end'"
    tolerance = Tolerance(text, 1.5, text, text, ("y",))
    block = {"reference": text, "examples": (text,), "cases": (text,), "canonical": text}
    domain = {"x": (-float("inf"), 2**64)}
    checks = dataclasses.replace(spec.checks, tolerances=(tolerance,), domain=domain, **block)
    source = render_tests(spec.signature, checks, "opgen", "specs/\nminimum.yaml")
    variables = {"__file__": __file__}
    exec(source, variables)
    definition = variables["suite"]._definition
    assert {definition.reference, *definition.examples, definition.tolerances[0].plus} == {text}
    assert (definition.domain, definition.canonical) == (domain, text)
    if ruff := shutil.which("ruff"):
        words = [ruff, "check", "--no-cache", "--stdin-filename", "test_minimum.py", "-"]
        subprocess.run(words, input=source.encode(), check=True, cwd=BUILT_IN_SPECS.parent)


def test_the_package_imports_neither_pytest_nor_the_compiler():
    code = "import sys, opgen.testing; print(*sys.modules)"
    words = [sys.executable, "-c", code]
    loaded = subprocess.check_output(words, text=True, cwd=BUILT_IN_SPECS.parent).split()
    assert not {"pytest", "opgen.frontend", "opgen.emit", "matplotlib", "torch"} & set(loaded)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["weighed", "total", "ramp", "gated", "peaks", "narrow"])
def test_compiled_ops_pass_their_suites(suite_for, name):
    suite = suite_for(name, opgen.load(SPECS / f"{name}.yaml"))
    for items, run in [
        (suite.examples(), suite.check_example),
        (suite.special_cases(), suite.check_special_case),
        (suite.groups(), suite.check_group),
        (suite.refusals(), suite.check_refusals),
    ]:
        assert all(run(item) is None for item in items)
