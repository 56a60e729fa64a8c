import json

import numpy as np
import pytest

from benchmarks import agreement, cases, inputs, report, results, subjects, targets
from benchmarks.__main__ import main


def row(op="op", ours=1.0, size_name="large", variant="base", **peers):
    times = {name: {"seconds": value} for name, value in {"opgen": ours, **peers}.items()}
    fields = {"dtype": "float32", "size": 100, "bytes": 80, "simple": True, "target": None}
    fields |= {"op": op, "size_name": size_name, "variant": variant, "exempt": False}
    return {**fields, "times": times}


def written(path, *rows, threads=2):
    run = {"command": "c", "cpu": "cpu", "isa": "isa", "python": "3", "threads": threads}
    results.save({"format": results.FORMAT, "runs": [run], "rows": list(rows)}, path)
    return path


def test_every_op_has_its_cases():
    found = subjects.find_subjects([])
    named = subjects.read_arguments(found[0].path.parents[1] / "benchmarks" / "arguments.yaml")
    assert named.keys() <= {subject.path.stem for subject in found}
    for subject in found:
        made = {(case.size_name, case.variant) for case in cases.cases_of(subject)}
        assert {(size, "base") for size in cases.SIZES} | {("large", "scaling")} <= made
        assert {("large", name) for name in subject.arguments.get("variants", ())} <= made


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
    rows += [row("b", variant="out", torch=99), row("b", size_name="small", torch=99)]
    assert targets.mean_ratio(rows) == pytest.approx(4)


def test_misses_are_named():
    rows = [
        {**row(variant="out", numpy=0.5), "copy_bandwidth": 100},
        {**row(variant="scaling"), "tenfold_seconds": 13},
        row(size_name="small", numpy=0.7, torch=2),
        {**row(numpy=2.5), "target": 3},
    ]
    assert [verdict.work for verdict in targets.judge(rows) if verdict.met] == [
        "geometric mean over ops, fresh",
        "16 elements, torch over ours",
    ]
    wins = report.summary({"runs": [], "rows": rows}).split("peer wins")[1].split("##")[0]
    assert "100 out" in wins
    assert "2.50" not in wins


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


def test_a_projects_wrong_peer_is_not_counted(tmp_path):
    (tmp_path / "specs").mkdir()
    (tmp_path / "pyproject.toml").write_text('[tool.opgen]\npackage = "mine"\n')
    (tmp_path / "specs" / "twice.yaml").write_text(
        "inputs: {x: T}\noutputs: {y: T}\ndtypes: {T: [float32, float64]}\nbody: y = 2 * x\n"
        "test:\n  reference: y = x + x\n  examples:\n    - twice(float32([1])) == float32([2])\n"
        "  peers:\n    numpy: x * (2 if T == np.float32 else 3)\n"
    )
    folders = ["--project", str(tmp_path), "--output", str(tmp_path / "out")]
    assert main([*folders, "--peer=numpy", "--size=medium", "--variant=base", "--threads=1"]) == 0
    right, wrong = json.loads((tmp_path / "out" / "results.json").read_text())["rows"]
    assert results.ratio(right) > 0
    assert (wrong["times"]["numpy"]["excluded"], results.ratio(wrong)) == ("differs", None)
    assert "differs" in (tmp_path / "out" / "summary.md").read_text()
