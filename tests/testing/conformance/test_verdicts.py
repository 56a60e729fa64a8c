"""What is no pass although no case failed, and which files a command may replace."""

import json
import os
import re
import shutil
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from opgen import ops
from opgen.conformance import conform, conformance_tests
from opgen.emit.tests import render_tests
from opgen.project import BUILT_IN_SPECS
from opgen.spec.reader import read_spec

EXPORTED = Path(__file__).parents[1] / "exported_v1"
JUDGE = ["conform", "quant_max", "--cases", EXPORTED, "--outputs", EXPORTED / "expected"]
pytestmark = pytest.mark.usefixtures("specs_read_once")
QUICK = {"dtype": "int8", "max_size": 400, "isolate": False}


def supports(condition):
    def minimum(a, b, out=None):
        if not condition(a, b, out):
            raise NotImplementedError
        return ops.minimum(a, b, out=out)

    return minimum


def assert_no_pass(report, words):
    assert not report.ok
    assert not report.failed
    assert words in str(report)
    document = json.loads(report.to_json())
    assert not document["ok"]
    assert words in document["notes"][-1]
    (failure,) = ElementTree.fromstring(report.to_junit()).findall(".//failure")
    assert words in failure.get("message")


def outcomes(test, request, start=0):
    found = []
    for step in test.pytestmark[0].args[1][start:]:
        try:
            test(step, request)
            found.append("passed")
        except (pytest.fail.Exception, pytest.skip.Exception) as outcome:
            found.append("failed" if isinstance(outcome, pytest.fail.Exception) else "skipped")
    return found


@pytest.fixture
def clock(monkeypatch):
    """A right implementation, each call of which takes one second of a clock that else stands."""
    calls = []
    monkeypatch.setattr(time, "monotonic", lambda: len(calls))
    return lambda *given, **named: calls.append(1) or ops.minimum(*given)


def test_a_run_that_is_cut_short(clock, request):
    assert_no_pass(conform("minimum", clock, time_limit=5, **QUICK), "the time limit came")
    found = outcomes(conformance_tests("minimum", clock, time_limit=5, **QUICK), request)
    assert (found[0], found[-2]) == ("passed", "failed")


def test_time_that_one_op_leaves_goes_to_another(clock):
    report = conform(["minimum", "quant_max"], clock, time_limit=1000, **QUICK)
    calls = time.monotonic()
    again = conform(["minimum", "quant_max"], clock, time_limit=calls, **QUICK)
    assert again.passed == report.passed > 20
    assert "time limit" not in str(again)


def test_results_that_there_was_no_time_to_judge(command, tmp_path, monkeypatch):
    results = shutil.copytree(EXPORTED / "expected", tmp_path / "results")
    (results / "00003.y.bin").unlink()
    ticks = iter(range(1000))
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks))
    text = command(*JUDGE[:-1], results, "--time-limit", "2.5", status=1).out
    assert "the time limit came" in text
    assert re.search("FAILED: [12] cases passed, 0 failed", text)


@pytest.mark.parametrize(
    ("most", "words"), [(0, "only empty"), (1, "only single"), (16, "up to 32 elements")]
)
def test_supporting_only_trifles(most, words, request):
    function = supports(lambda a, b, out: np.broadcast(a, b).size <= most)
    assert_no_pass(conform("minimum", function, **QUICK), words)
    for start in (0, -1):
        assert (
            outcomes(conformance_tests("minimum", function, **QUICK), request, start)[-1]
            == "failed"
        )


def test_refusing_everything(request):
    function = supports(lambda a, b, out: False)
    assert_no_pass(conform("minimum", function, refusals=True, **QUICK), "no accepted call")
    assert outcomes(conformance_tests("minimum", function, **QUICK), request)[-1] == "failed"


@pytest.mark.parametrize(
    ("condition", "family"),
    [
        (lambda a, b, out: a.flags.c_contiguous and b.flags.c_contiguous, "layouts"),
        (lambda a, b, out: out is None or not np.shares_memory(a, out), "out/1"),
    ],
)
def test_a_case_with_an_unsupported_layout_has_not_passed(condition, family, request):
    report = conform("minimum", supports(condition), out=True, case=f"cpu-int8-{family}", **QUICK)
    assert report.passed == 0 < report.rows[0].unsupported
    test = conformance_tests("minimum", supports(condition), out=True, **QUICK)
    assert outcomes(test, request, -1) == ["passed"]


def test_being_unsupported_does_not_excuse_a_stray_write():
    def scribbles(a, b):
        a[...] = 77
        raise NotImplementedError

    assert "input changed" in str(conform("minimum", scribbles, case="cpu-int8-lengths", **QUICK))


@pytest.mark.parametrize(
    ("option", "name", "data"),
    [
        ("--json", "a.yaml", (BUILT_IN_SPECS / "minimum.yaml").read_bytes()),
        ("--json", "manifest.json", (EXPORTED / "manifest.json").read_bytes()),
        ("--json", "deep.json", b"[" * 100_000),
        ("--junit", "pytest.xml", b'<testsuites name="pytest tests"/>'),
        ("--junit", "kernel.py", b"\xff\x00"),
        ("--plot", "photo.png", b"\x89PNG\r\n\x1a\n" + bytes(300)),
        ("--plot", "paper.pdf", b"%PDF-1.4 opgen conform"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_report_replaces_no_other_file(command, tmp_path, option, name, data):
    (tmp_path / name).write_bytes(data)
    (tmp_path / f"link-{name}").symlink_to(name)
    for path in (tmp_path / name, tmp_path / f"link-{name}"):
        output = command(*JUDGE, option, path, status=2)
        assert "is not a report" in output.err
        assert not output.out
        assert path.read_bytes() == data


@pytest.mark.parametrize("name", ["json", "junit", "plot.png", "plot.svg", "plot.pdf"])
def test_a_report_replaces_an_earlier_one(command, tmp_path, name):
    words = [*JUDGE, "--case", "examples/1", f"--{name.partition('.')[0]}", tmp_path / name]
    (tmp_path / name).touch(0o600)
    command(*words)
    if name == "plot.svg":
        text = (tmp_path / name).read_text()
        (tmp_path / name).write_text(text.replace("opgen conform", "Matplotlib v3.9"))
    command(*words)
    assert os.listdir(tmp_path) == [name]
    assert (tmp_path / name).stat().st_mode & 0o777 == 0o600


def test_two_reports_in_one_file(command, tmp_path):
    (tmp_path / "link").symlink_to("report")
    words = ["--json", tmp_path / "report", "--junit", tmp_path / "link"]
    assert "cannot both" in command(*JUDGE, *words, status=2).err
    assert os.listdir(tmp_path) == ["link"]
    command(*JUDGE, "--json", os.devnull, "--junit", os.devnull)


def annotate(path):
    path.write_text(path.read_text().replace('"attrs"', '"note": "mine", "attrs"'))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("expected/00001.y.bin", lambda path: path.write_bytes(b"\1\2\3")),
        ("inputs/00001.x.bin", lambda path: (path.unlink(), (path / "mine").mkdir(parents=True))),
        ("manifest.json", annotate),
        ("manifest.json", lambda path: path.write_text("{}")),
    ],
)
def test_an_export_replaces_nothing_that_was_changed(command, tmp_path, name, change):
    folder = shutil.copytree(EXPORTED, tmp_path / "cases")
    change(folder / name)
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    words = ["cases", "minimum", "--case", "examples", "--out"]
    assert name in command(*words, folder, status=2).err
    assert before == {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    command(*words, shutil.copytree(EXPORTED, tmp_path / "untouched"))


def test_what_is_allowed_to_others_is_not_allowed_to_the_ops_own_kernel():
    path = Path(__file__).parents[2] / "trust" / "kept" / "op_specs" / "halved.yaml"
    spec = read_spec(path)
    assert "tolerance" not in render_tests(spec.signature, spec.checks, "kept", path.name)
    for steps, passes in ((1, True), (2, False)):

        def halved(x, steps=steps):
            return ((x / 2).view(np.int32) + steps).view(np.float32)

        assert conform(path, halved, case="examples", isolate=False).ok == passes
