import json
import os

import numpy as np
import pytest

from benchmarks import (
    agreement,
    cases,
    inputs,
    report,
    results,
    selection,
    subjects,
    targets,
    worker,
)
from benchmarks.__main__ import main


def row(op="op", ours=1.0, size_name="large", variant="base", **peers):
    times = {name: {"seconds": value} for name, value in {"opgen": ours, **peers}.items()}
    fields = {"dtype": "float32", "size": 100, "bytes": 80, "simple": True, "family": "maps"}
    fields |= {"op": op, "size_name": size_name, "variant": variant}
    return {**fields, "times": times}


def written(path, *rows, threads=2):
    run = {"command": "c", "cpu": "cpu", "isa": "isa", "python": "3", "threads": threads}
    run["allocator"] = "warm"
    results.save({"format": results.FORMAT, "runs": [run], "rows": list(rows)}, path)
    return path


def test_every_op_has_its_cases():
    found = subjects.find_subjects([])
    named = subjects.read_arguments(found[0].path.parents[1] / "benchmarks" / "arguments.yaml")
    assert named.keys() <= {subject.path.stem for subject in found}
    listed = [*selection.listed()["families"].values(), *subjects.further_peers().values()]
    assert {op for ops in listed for op in ops} <= {subject.path.stem for subject in found}
    further = {(op, word) for word, ops in selection.listed()["further"].items() for op in ops}
    for subject in found:
        assert selection.family_of(subject) in selection.FAMILIES
        for case in cases.cases_of(subject):
            if selection.is_published(subject, case):
                further -= {(case.path.stem, case.dtype), (case.path.stem, case.variant)}
        made = {(case.size_name, case.variant) for case in cases.cases_of(subject)}
        assert {(size, "base") for size in cases.SIZES} | {("large", "scaling")} <= made
        assert {("large", name) for name in subject.arguments.get("variants", ())} <= made
    assert not further


def test_variants_change_the_arrays():
    (subject,) = subjects.find_subjects(["add"])

    def made(variant):
        return map(inputs.make, cases.build_case(subject, "medium", "float32", variant).inputs)

    assert [array.flags.c_contiguous for array in made("transposed")] == [False, True]
    assert [array.shape for array in made("broadcast")] == [(64, 1024), (1024,)]
    assert [array.dtype.name for array in made("mixed")] == ["float32", "bfloat16"]
    assert [type(value) for value in made("scalar")] == [np.ndarray, float]


@pytest.mark.parametrize(
    ("change", "agrees"),
    [
        (lambda a: np.asfortranarray(a * (1 + 1e-5)), True),
        (lambda a: a * 1.1, False),
        (lambda a: a.T, False),
        (lambda a: a[1:], False),
        (lambda a: a * np.nan, False),
    ],
)
def test_agreement(change, agrees):
    ours = np.random.default_rng(0).standard_normal((100, 100))
    samples = agreement.sample(ours), agreement.sample(change(ours))
    assert bool(agreement.disagreement(*samples, ["float32"], "float32")) != agrees


def test_the_mean_weighs_ops_equally_and_takes_the_fastest_peer():
    rows = [row("a", numpy=8, torch=50)] * 3 + [row("b", numpy=9, torch=2)]
    rows += [row("b", size_name="small", torch=99)]
    assert targets.mean_ratio(rows) == pytest.approx(4)
    assert targets.mean_ratio([row(variant="whole-transposed", torch=0.3)]) == pytest.approx(0.3)


def test_each_case_meets_its_own_target():
    turned = row("sum", variant="whole-transposed", numpy=0.92)
    turned["times"]["opgen"]["same_bits"] = False
    rows = [
        {**row("add", variant="out", numpy=0.5), "copy_bandwidth": 85},
        {**row("q4_0_matvec", variant="streamed"), "read_bandwidth": 100},
        {**row("matvec", variant="streamed"), "read_bandwidth": 110},
        row("add", size_name="small", numpy=0.7),
        row("add", size_name="small", variant="tensors", torch=2),
        row("softmax", onnxruntime=1.4, torch=9),
        row("exp", size_name="medium", openvino=1.9),
        turned,
    ]
    judged = [verdict for verdict in targets.judge(rows) if verdict.met is not None]
    assert [verdict.work for verdict in judged if verdict.met] == [
        "exp, tanh, sigmoid, gelu, silu_mul at 65,536",
        "what memory limits, as a share of a threaded copy",
        "q4_0_matvec, as a share of the read bandwidth",
        "16 elements in tensors, against torch",
    ]
    assert len(judged) == 10
    assert judged[-1].misses == ("add float32 100 out: 0.50",)
    wins = report.summary({"runs": [], "rows": rows}).split("peer wins")[1].split("##")[0]
    assert "100 out" in wins and "whole-transposed" in wins
    assert "softmax" not in wins


@pytest.mark.parametrize("allocator", worker.ALLOCATORS)
def test_a_worker_has_its_allocator_and_is_stopped_while_idle(allocator):
    own = worker.Worker("numpy", 1, allocator)
    try:
        assert own.ask(os.getenv, "GLIBC_TUNABLES") == worker.ALLOCATORS[allocator]
        assert os.waitid(os.P_PID, own.ask(os.getpid), os.WSTOPPED).si_code == os.CLD_STOPPED
    finally:
        own.close()


def test_merging(tmp_path):
    first = written(tmp_path / "a.json", row(numpy=3, torch=4))
    second = written(tmp_path / "b.json", row(ours=2, torch=5))
    assert results.merge([first, second])["rows"] == [row(ours=2, numpy=3, torch=5)]
    with pytest.raises(subjects.BenchmarkError, match="threads"):
        results.merge([first, written(tmp_path / "c.json", threads=4)])


@pytest.mark.parametrize(
    "arguments", [["nothing"], ["abs", "--peer=cupy"], ["abs", "--variant=odd"], ["--report=none"]]
)
def test_wrong_usage(arguments, capsys):
    assert main(arguments) == 2
    assert capsys.readouterr().err.splitlines()[-1].startswith("error: ")


def test_a_projects_run(tmp_path, capsys):
    (tmp_path / "specs").mkdir()
    (tmp_path / "pyproject.toml").write_text('[tool.opgen]\npackage = "mine"\n')
    (tmp_path / "specs" / "twice.yaml").write_text(
        "inputs: {x: T}\noutputs: {y: T}\ndtypes: {T: [float32, float64]}\nbody: y = 2 * x\n"
        "test:\n  reference: y = x + x\n  examples:\n    - twice(float32([1])) == float32([2])\n"
        "  peers:\n    numpy: x * (2 if T == np.float32 else 3)\n"
    )
    folders = ["--project", str(tmp_path), "--output", str(tmp_path / "out")]
    command = [*folders, "--peer=numpy", "--size=medium", "--variant=base", "--threads=1"]
    assert main([*command, "--dtype=float32"]) == 0
    (first,) = json.loads((saved := tmp_path / "out" / "results.json").read_text())["rows"]
    assert main([*command, "--resume"]) == 0
    right, wrong = json.loads(text := saved.read_text())["rows"]
    assert right == first
    assert results.ratio(right) > 0
    assert (wrong["times"]["numpy"]["excluded"], results.ratio(wrong)) == ("differs", None)
    assert "differs" in (tmp_path / "out" / "summary.md").read_text()
    capsys.readouterr()
    assert main([*command, f"--against={saved}"]) == 0
    assert report.duration(results.seconds(right, "numpy")) in capsys.readouterr().out
    assert saved.read_text() == text
