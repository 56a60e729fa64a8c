import ctypes
import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import ml_dtypes
import numpy as np
import pytest

from opgen import ops
from opgen.conformance import ConformanceError, conform, conformance_tests
from opgen.project import PACKAGE_FOLDER
from opgen.testing.cases import notation
from opgen.testing.conformance import peers

NARROW = str(Path(__file__).parents[1] / "specs" / "narrow.yaml")
QUICK = {"dtype": "float32", "max_size": 8000}


def minimum(a, b):
    return np.where((a < b) | (a != a) | ((a == b) & np.signbit(a)), a, b)


test_from_pytest = conformance_tests("minimum", minimum, dtype="int8", max_size=100)


def kinds(report):
    return {kind for failure in report.failures for kind in failure.kinds}


def flushes(a, b):
    y = minimum(a, b)
    return np.where(abs(y) < 2.0**-126, np.copysign(np.float32(0), y), y)


def nudged(a, b):
    y = minimum(a, b)
    return np.where(np.isfinite(y) & (y != 0), np.nextafter(y, np.float32(0)), y)


def test_a_right_implementation_passes():
    report = conform("minimum", minimum, **QUICK)
    assert report.ok
    assert report.passed > 40
    assert [row.name for row in report.rows] == ["float32"]


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        (np.fmin, "NaN lost"),
        (lambda a, b: minimum(a, b) + 0, "sign of zero"),
        (flushes, "subnormal flushed"),
        (nudged, "rounding"),
        (lambda a, b: minimum(a, b).astype(float), "dtype"),
        (lambda a, b: minimum(a, b)[None], "shape"),
        (lambda a, b: (a, b), "output count"),
        (lambda a, b: None, "not an array"),
        (lambda a, b: 1 / 0, "exception"),
    ],
)
def test_each_kind_is_named(function, kind):
    assert kind in kinds(conform("minimum", function, case="cpu-float32-specials", isolate=False))


def test_the_hint_for_a_zeros_sign_works():
    def run(function, **settings):
        return conform("minimum", function, case="examples", isolate=False, **settings)

    assert "pass --atol 1e-320" in str(run(lambda a, b: minimum(a, b) + a.dtype.type(0)))
    assert run(lambda a, b: minimum(a, b) + a.dtype.type(0), atol=1e-320).ok
    assert "hint" not in str(run(np.fmin))


def test_a_wrong_tie_is_named_and_shrunk():
    def narrow(x, dtype, mode):
        return (x.astype(float) * (1 + 2.0**-30)).astype(dtype)

    report = conform(NARROW, narrow, case="cpu-float32-float16-rint-specials/2", isolate=False)
    (failure,) = report.failures
    assert "tie" in failure.kinds
    assert failure.smallest_findings[0].total == 1


def test_shrinking_keeps_the_gravest_fault():
    def sloppy(a, b):
        y = nudged(a, b)
        y[40:] = np.nan
        return y

    report = conform("minimum", sloppy, case="cpu-float32-random/2", isolate=False)
    assert report.failures[0].smallest_findings[0].total == 41


def test_looseness_is_applied_and_printed():
    report = conform("minimum", nudged, ulp=1, **QUICK)
    assert report.ok
    assert report.rows[0].max_ulps == 1
    assert "ulp 1" in str(report)
    group = {"case": "cpu-float32-specials/1", "isolate": False}
    assert conform("minimum", np.fmin, mismatches=0.2, **group).ok
    assert not conform("minimum", np.fmin, mismatches=0.001, **group).ok


def test_the_run_outlives_crashes_and_hangs():
    def unreliable(a, b):
        if a.shape == (33,):
            ctypes.string_at(0)
        if a.shape == (63,):
            os._exit(3)
        if a.shape == (3, 4, 6):
            time.sleep(600)
        return minimum(a, b)

    report = conform("minimum", unreliable, timeout=1, **QUICK)
    assert kinds(report) == {"crash", "hang"}
    assert report.failed == 3
    assert report.passed > 30
    assert "signal 11" in str(report)


def test_guard_pages_catch_a_read_past_the_end(monkeypatch):
    def overreads(a, b):
        ctypes.string_at(a.ctypes.data, a.nbytes + 1)
        return minimum(a, b)

    assert conform("minimum", overreads, case="cpu-int8-lengths/3").ok
    monkeypatch.setenv("OPGEN_TEST_GUARD_PAGES", "1")
    assert kinds(conform("minimum", overreads, case="cpu-int8-lengths/3")) == {"crash"}


def test_no_case_is_no_pass():
    def unsupported(a, b):
        raise NotImplementedError

    for report in (
        conform("minimum", unsupported, **QUICK),
        conform("minimum", minimum, dtype="int4"),
        conform("quant_max", minimum, arch="ascend910"),
        conform(NARROW, "jax"),
    ):
        assert not report.ok
        assert "no case ran" in str(report)


def test_out_and_refusals_are_judged_on_request():
    def sequential(a, b, out=None):
        if out is None or out.shape != a.shape or a.shape != b.shape or out.ndim != 2:
            raise NotImplementedError
        for row in range(len(out)):
            out[row] = minimum(a[row], b[row])
        return out

    report = conform("minimum", sequential, out=True, case="cpu-int32-out/1", isolate=False)
    assert "out over x: one ahead" in str(report)
    only = {"arch": "ascend910", "refusals": True, "case": "ascend910-dtypes", "isolate": False}
    assert kinds(conform("minimum", minimum, **only)) == {"not refused"}
    assert conform("minimum", "opgen.ops:minimum", out=True, **only).ok


@pytest.mark.parametrize(
    "function",
    [
        lambda v, kind, how: v.astype(kind),
        lambda v, *, mode, dtype: v.astype(dtype),
        lambda *given: given[0].astype(given[1]),
        lambda v, **named: v.astype(named["dtype"]),
    ],
)
def test_attrs_reach_any_signature(function):
    assert conform(NARROW, function, case="examples", isolate=False).ok


@pytest.mark.parametrize(
    "settings",
    [
        *({"dtype": "flaot16"}, {"arch": "z80"}, {"ulp": -1}, {"mismatches": 5}, {"ulps": 1}),
        *({"arch": 3}, {"case": 3}, {"max_size": "4"}, {"seed": 0.5}, {"timeout": 0}),
    ],
    ids=str,
)
def test_bad_settings(settings):
    with pytest.raises(ConformanceError):
        conform("minimum", minimum, **settings)


@pytest.mark.parametrize(
    ("op", "implementation"), [(3, minimum), (minimum, minimum), ("minimum", "absent:minimum")]
)
def test_a_run_that_cannot_be_made(op, implementation):
    with pytest.raises(ConformanceError):
        conform(op, implementation, isolate=False)


def test_numpy_numbers_reach_the_json():
    report = conform("minimum", minimum, case="examples/1", seed=np.int64(3), ulp=np.float32(1))
    assert json.loads(report.to_json())["options"]["seed"] == 3


@pytest.fixture
def kernels(tmp_path, monkeypatch):
    source = "import numpy\ndef minimum(a, b):\n    print('noise')\n    return numpy.fmin(a, b)\n"
    (tmp_path / "kernels.py").write_text(source)
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("kernels")
def test_reports_and_replay(command):
    words = ["conform", "minimum", "--impl", "kernels:minimum", "--dtype", "fp16", "--seed", "5"]
    files = ["--json", "--junit", "r.xml", "--plot", "p.png", "--max-size", "100"]
    document = json.loads(command(*words, *files, status=1).out)
    assert not document["ok"]
    failure = document["rows"][0]["failures"][0]
    assert failure["findings"][0]["worst"][0]["expected"].startswith("nan (0x")
    junit = ElementTree.parse("r.xml")
    assert int(junit.find("testsuite").get("failures")) == len(document["failed_groups"]) > 0
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    again = json.loads(command(*shlex.split(failure["replay"])[1:], "--json", status=1).out)
    assert (again["passed"], again["rows"][0]["failures"]) == (0, [failure])


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("minimum", "give either --impl"),
        ("minimun --impl numpy", "did you mean 'minimum'"),
        ("minimum --impl kernels.py:absent", "cannot load kernels.py:absent: AttributeError"),
        ("minimum --impl numpy --json no/such.json", "--json must name a file"),
        ("minimum --impl numpy --json --junit -", "cannot both"),
        ("minimum --cases a --outputs b", "there is no such file"),
    ],
)
def test_wrong_usage(command, words, message):
    assert message in command("conform", *words.split(), status=2).err


def test_the_time_limit_is_reported():
    report = conform("minimum", lambda a, b: time.sleep(0.05) or minimum(a, b), time_limit=0.2)
    assert "the time limit came" in str(report)


def test_a_peer_is_a_plain_function(definition_of):
    definition = definition_of("narrow")
    call = notation.read_case(definition, "narrow(float32([1]), float8_e4m3fn)").call
    function = peers.bind(definition.peers["numpy"], "numpy", call)
    assert function(np.float32([17])).tolist() == [16]
    assert not conform(
        NARROW, "numpy", case="cpu-float32-float16-floor-random", isolate=False
    ).passed


@pytest.mark.slow
def test_torch_peers(definition_of):
    torch = pytest.importorskip("torch")
    for dtype in (ml_dtypes.bfloat16, ml_dtypes.float8_e5m2, np.bool_, np.int64):
        array = np.array([[1, 0], [2, 3]], dtype).T
        assert peers.to_library(array, "torch").float().tolist() == array.astype(float).tolist()
        assert peers.to_numpy(peers.to_library(array[::-1], "torch")).dtype == dtype
    definition = definition_of("narrow")
    call = notation.read_case(definition, "narrow(float32([1]), float16)").call
    function = peers.bind(definition.peers["torch"], "torch", call)
    for traced in (function, lambda x: function(x)):
        compiled = torch.compile(traced, backend="eager", fullgraph=True)
        assert compiled(torch.tensor([1e6])).tolist() == [65504]
    assert kinds(conform("minimum", "torch", dtype="float32")) == {"sign of zero"}


@pytest.mark.slow
def test_a_failing_pytest_file(tmp_path):
    source = "import numpy\nfrom opgen.conformance import conformance_tests\n"
    source += "test_it = conformance_tests('minimum', numpy.fmin, dtype='float32')\n"
    (tmp_path / "test_mine.py").write_text(source)
    environment = os.environ | {"PYTHONPATH": str(PACKAGE_FOLDER.parent)}
    words = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "NaN lost" in done.stdout


def descending(x, sorted, return_inverse, return_counts, equal_nan, arch):
    values, inverse, counts = ops.unique2(
        x, True, return_inverse, return_counts, equal_nan, arch=arch
    )
    if return_inverse or (return_counts and arch != "cpu"):
        inverse = np.asarray(len(values) - 1 - inverse)
    return values[::-1], inverse, counts[::-1]


@pytest.mark.parametrize(("arch", "dtype"), [("cpu", "float32"), ("ascend950", "bfloat16")])
def test_any_order_passes_only_where_the_spec_leaves_it_open(arch, dtype):
    def valid(x, sorted, *flags, arch):
        return ops.unique2(x, True, *flags, arch=arch) if sorted else descending(x, 0, *flags, arch)

    def stale(position):
        def function(x, sorted, *flags, arch):
            results = list(valid(x, sorted, *flags, arch=arch))
            results[position] = ops.unique2(x, True, *flags, arch=arch)[position]
            return tuple(results)

        return function

    def negative(x, sorted, *flags, arch):
        values, inverse, counts = valid(x, sorted, *flags, arch=arch)
        wraps = flags[0] and not sorted
        return values, np.asarray(inverse - len(values)) if wraps else inverse, counts

    def run(function):
        case = f"{arch}-{dtype}-options"
        return conform("unique2", function, arch=arch, case=case, isolate=False)

    assert run(valid).ok
    assert not any(run(function).ok for function in (descending, stale(1), stale(2)))
    assert kinds(run(negative)) == {"invalid result"}
