"""Profiles, shapes, attrs, captured inputs and tables choose the cases."""

import ast
import csv
import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

from opgen import ops
from opgen.conformance import ConformanceError, conform


def calls(op, **settings):
    """The arguments of each call, and the report. Our own op answers."""
    seen = []

    def function(*given):
        seen.append(given)
        return getattr(ops, op)(*given)

    return seen, conform(op, function, isolate=False, **settings)


def in_128s(x, weight, eps):
    if not x.ndim or x.shape[-1] % 128:
        raise NotImplementedError
    return ops.rms_norm(x, weight, eps)


def test_a_kernel_for_some_sizes_passes_only_once_its_profile_says_so(tmp_path):
    quick = {"dtype": "float16", "max_size": 40_000, "isolate": False}
    assert "which is too few" in str(report := conform("rms_norm", in_128s, **quick))
    assert not report.ok
    path = tmp_path / "npu.yaml"
    path.write_bytes(
        b"\xef\xbb\xbfBase: Accelerator\r\nsizes:\r\n  - n % 128 == 0 and rows > 1\r\n"
    )
    document = json.loads(conform("rms_norm", in_128s, profile=path, **quick).to_json())
    assert document["ok"]
    assert document["unsupported"] == 0 < 10 < document["passed"] < document["left_out"]
    families = {family["family"]: family for family in document["families"]}
    assert families["layouts"]["left_out"] > families["layouts"]["passed"] == 0
    path.write_text("base: accelerator\nsizes: n <= 4")
    assert "up to 32 elements" in str(conform("rms_norm", ops.rms_norm, profile=path, **quick))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("layout: contiguous", "did you mean 'layouts'"),
        ("values: usual", r"npu\.yaml:1:9"),
        ("sizes: [width > 3]", "whose names are n, rows, size"),
        ("sizes: [n %]", "invalid syntax"),
        ("sizes: ['__import__(\"os\")']", "the profile's"),
        ("baseline: {max: 0}", "above 0"),
        ("[1]", "expected"),
    ],
)
def test_a_bad_profile_is_explained(tmp_path, text, message):
    (tmp_path / "npu.yaml").write_text(text)
    with pytest.raises(ConformanceError, match=message):
        calls("rms_norm", profile=tmp_path / "npu.yaml", dtype="float16")


def test_other_shapes_follow_from_those_that_are_named():
    shapes, attr = ["x=8x96", {"x": (3, 2, 40)}], "eps=1e-3"
    seen, report = calls("layer_norm", shape=shapes, attr=attr, dtype="float32")
    assert report.ok, report
    assert {x.shape for x, *_ in seen} == {(8, 96), (3, 2, 40)}
    assert all(w is None or w.shape == x.shape[-1:] for x, w, *_ in seen)
    assert {eps for *_, eps in seen} == {1e-3}
    seen, _ = calls("rms_norm", shape=["weight=50"], dtype="float32", profile="accelerator")
    assert {x.shape[-1] for x, *_ in seen} == {50}


def test_attrs_hold_in_every_family():
    seen, report = calls("gelu", attr={"approximate": "tanh"}, dtype="float32", max_size=100)
    assert report.ok
    assert {approximate for _, approximate in seen} == {"tanh"}
    seen, _ = calls("softmax", attr=["axis=0", "axis=-1"], dtype="float32", max_size=100)
    assert {axis for _, axis in seen} == {0, -1}
    with pytest.raises(ConformanceError, match="no call has the attrs"):
        calls("dropout", attr="p=2", dtype="float32")


def test_a_shape_that_is_declined_is_no_pass():
    report = conform(
        "rms_norm", in_128s, shape=["x=70x128", "x=70x9"], dtype="float32", isolate=False
    )
    assert "no case of x=70x9 was supported" in str(report)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shape": "z=3"}, "has no input 'z'"),
        ({"shape": "8x4096"}, "NAME=VALUE"),
        ({"shape": "x=8x-1"}, "sizes such as"),
        ({"shape": "x=99999x99999"}, "over the limit"),
        ({"shape": ["x=4x8", "weight=9"]}, r"weight has shape \(9,\)"),
        ({"attr": "esp=1"}, "did you mean 'eps'"),
        ({"attr": "eps=small"}, "eps must be a real number"),
        ({"profile": "acelerator"}, "did you mean 'accelerator'"),
        ({"inputs": "absent.npz"}, "No such file"),
        ({"inputs": "a.npz", "shape": "x=3"}, "only one of"),
    ],
    ids=str,
)
def test_wrong_usage(settings, message):
    with pytest.raises(ConformanceError, match=message):
        calls("rms_norm", dtype="float32", **settings)


@pytest.mark.parametrize("name", ["a.safetensors", "a.npz"])
def test_captured_inputs(tmp_path, name):
    def saved(**arrays):
        if name.endswith("npz"):
            np.savez(tmp_path / name, **arrays)
        else:
            safetensors.numpy.save_file(arrays, tmp_path / name)
        return tmp_path / name

    x = np.arange(12).reshape(3, 4).astype(ml_dtypes.bfloat16)
    ((got, weight, eps),), report = calls("rms_norm", inputs=saved(x=x, y=x, eps=np.array(0.5)))
    assert report.ok
    assert (got.dtype, got.tolist(), weight, eps) == (x.dtype, x.tolist(), None, 0.5)
    with pytest.raises(ConformanceError, match="did you mean 'weight'"):
        calls("rms_norm", inputs=saved(x=x, wieght=x[0]))
    path = saved(x=x)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ConformanceError, match=name):
        calls("rms_norm", inputs=path)


TABLE = """\
testcase_name,op_name,input_shapes,input_dtypes,input_data_ranges,attributes,is_enabled
a,RmsNorm,"((4, 96), (96,))","('fp16',)","((-3, 5, 40), (1, 1))",{'epsilon': 1e-05},TRUE
b,rms_norm,"((2, 50), None)","('float32', None)",,,
c,rms_norm,"((9, 9),)","('float32',)",,,FALSE
d,softmax,"((7, 7),)","('float32',)",,{'dim': 0},TRUE
"""


def resaved(delimiter):
    lines = (delimiter.join(cells) for cells in csv.reader(TABLE.splitlines()))
    return "\n".join(lines)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n,,,\r\n"),
        "Cases for review\n\n" + TABLE.replace("input_shapes", " Input Shapes"),
        TABLE.replace("'", "\u2019"),
        resaved(";"),
        resaved("\t"),
    ],
    ids=["plain", "windows", "title", "quotes", "semicolons", "tabs"],
)
def test_a_table_gives_shapes_dtypes_ranges_and_attrs(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    (first, second), report = calls("rms_norm", shapes_from=tmp_path / "t.csv")
    assert report.ok
    assert "the rows of 'softmax' in" in str(report)
    x, weight, eps = first
    assert (x.shape, x.dtype, eps, set(weight)) == ((4, 96), "float16", 1e-5, {1})
    assert np.unique(x)[[0, -2, -1]].tolist() == [-3, 5, 40]
    assert (second[0].shape, second[0].dtype, *second[1:]) == ((2, 50), "float32", None, 1e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(96,)", "(95,)", r"line 2: .*weight has shape \(95,\)"),
        ("(2, 50)", "open('x')", "line 3: cannot read the shapes"),
        ("fp16", "e5m2", "line 2: rms_norm does not take"),
        ("epsilon", "gamma", "line 2: rms_norm has no attr 'gamma'"),
        ("-3, 5", "5, -3", "is empty"),
        ("input_shapes", "sizes", "no row has the heading"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, old, new, message):
    (tmp_path / "t.csv").write_text(TABLE.replace(old, new))
    with pytest.raises(ConformanceError, match=message):
        calls("rms_norm", shapes_from=tmp_path / "t.csv")


def test_a_dtype_picks_rows_from_a_table_that_has_some_which_opgen_lacks(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE.replace("fp16", "complex64"))
    with pytest.raises(ConformanceError, match="line 2: opgen has no dtype 'complex64'"):
        calls("rms_norm", shapes_from=tmp_path / "t.csv")
    ((x, *_),), report = calls("rms_norm", shapes_from=tmp_path / "t.csv", dtype="float32")
    assert report.ok
    assert x.shape == (2, 50)


def test_the_table_for_ops_test_kit(command, tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    words = ["cases", "rms_norm", "--shapes-from", tmp_path / "t.csv", "--out", tmp_path / "it's"]
    command(*words, "--format", "ttk")
    table = tmp_path / "it's" / "cases.csv"
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert len({row["testcase_name"] for row in rows}) == 2

    def arrays(row, side, files):
        columns = (ast.literal_eval(row[c]) for c in (files, f"{side}_dtypes", f"{side}_shapes"))
        return [f and np.fromfile(f, d).reshape(s) for f, d, s in zip(*columns, strict=True)]

    for row in rows:
        inputs = arrays(row, "input", "manual_input_binaries")
        (golden,) = arrays(row, "output", "manual_golden_binaries")
        got = ops.rms_norm(*inputs, **ast.literal_eval(row["attributes"]))
        np.testing.assert_array_max_ulp(got, golden, 3)
    assert calls("rms_norm", shapes_from=table)[1].passed == 2
    command(*words)
    assert not table.exists()
    table.write_text("mine")
    assert "did not write" in command(*words, "--format", "ttk", status=2).err
    command(*words)
    assert table.read_text() == "mine"


def test_files_keep_their_profile_and_may_be_declined(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chosen = ["--profile", "accelerator", "--dtype", "bfloat16", "--max-size", "3000"]
    command("cases", "sigmoid", *chosen, "--out", "cases")
    Path("results").mkdir()
    entries = json.loads(Path("cases/manifest.json").read_text())["cases"]
    for entry in entries:
        x = np.fromfile(f"cases/inputs/{entry['inputs'][0]['file']}", ml_dtypes.bfloat16)
        with np.errstate(over="ignore"):
            (1 / (1 + np.exp(-x))).tofile(f"results/{entry['outputs'][0]['file']}")
    words = ["conform", "sigmoid", "--cases", "cases", "--outputs", "results"]
    assert "left out by the profile" in command(*words).out
    command(*words, "--profile", "strict", status=1)
    results = sorted(Path("results").iterdir())
    results[-1].rename(f"{results[-1]}.unsupported")
    assert "0 failed, 1 unsupported" in command(*words).out
    for path in results[:-3]:
        path.rename(f"{path}.unsupported")
    assert "too few" in command(*words, status=1).out
