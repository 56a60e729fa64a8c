"""What good specs are read as, however they were saved."""

import ast
import math
import re
from pathlib import Path

import pytest

from opgen.archs import Arch
from opgen.dtypes import DTYPES
from opgen.signature import expression
from opgen.signature.model import Attr, Input, Output, Rule, Special
from opgen.signature.rules import new_scope
from opgen.spec.reader import parse_spec, read_spec
from opgen.spec.source import parse_python, place_of

PASS = Path(__file__).parent / "pass"
FLOATS = ("float16", "bfloat16", "float32", "float64")


def test_every_key():
    spec = read_spec(PASS / "every_key.yaml")
    signature = spec.signature
    assert spec.doc.endswith(': "quotes", \\backslashes and {braces} stay as they are.')
    assert signature.inputs == (
        Input("x", "T", False, ("...", "n")),
        Input("scale", "float32", True, (1,)),
    )
    assert signature.attrs[2] == Attr(
        "mode",
        "enum",
        required=False,
        choices=("rint", "half-up", "none"),
        aliases={0: "rint", "nearest": "rint", "1": "rint"},
        fallback="rint if D == int8 else none",
        dynamic=True,
    )
    assert (signature.attrs[3].variable, signature.attrs[3].aliases) == ("D", {2: "int8"})
    assert signature.outputs[1] == Output("peak", "R", "[*x.shape[:-1], ceil(n / 2 / length)]")
    assert {arch: lists["T"] for arch, lists in signature.dtypes.items()} == {
        "cpu": FLOATS,
        **dict.fromkeys(["ascend910", "ascend310p", "ascend310b"], FLOATS[:1]),
        **dict.fromkeys(["ascend910b", "ascend950"], FLOATS[:2]),
    }
    assert signature.combinations == ({"T": FLOATS, "D": ("int8",)}, {"T": ("float16",)})
    assert (signature.promote["cpu"], signature.promote["ascend950"]) == ("by_kind", "same")
    assert (list(signature.derived), signature.compute) == (["R"], {"T": "R"})
    assert (signature.axis, signature.geometry.pitch) == ("axis", "length")
    assert (signature.geometry.extents, spec.parts) == ({"x": 2}, {"x": ("gate", "up")})
    assert signature.rules[1] == Rule("count() > 0", "{x.shape}: no #elements", 561103)
    peak = Output("peak", "float32", "[]")
    when = "out is not None and arch in ascend"
    assert signature.specials == (Special(when, {"D": "out[0].dtype"}, (peak,)),)
    assert spec.checks.domain == {"x": (-1000, 1000), "length": (1, 64)}
    first, second = spec.checks.tolerances
    assert (first.when, first.ulp, first.outputs) == ("T == float16", 0.5, ("y",))
    assert (second.when, second.scale, second.plus) == ("True", "abs(x)", "1e-9")
    assert spec.place("outputs.peak")[1:3] == (15, 3)


def test_a_short_define_keeps_its_columns():
    [text] = read_spec(PASS / "every_key.yaml").defines
    [function] = parse_python(text, "exec").body
    assert ast.unparse(function) == "def silu(v):\n    return v / (1 + exp(-v))"
    for node in (function.args.args[0], function.body[0].value.right):
        place = place_of(text, node)
        assert place.text[place.column - 1 :][: place.length] == ast.unparse(node)


def test_loose_spelling():
    signature = read_spec(PASS / "loose_spelling.yaml").signature
    assert signature.inputs[1:] == (Input("include", "bfloat16"), Input("größe", "T", True))
    assert [(attr.name, attr.default) for attr in signature.attrs] == [
        ("on", True),
        ("no", False),
        ("eps", 1e-5),
        ("low", -math.inf),
        ("exact", 2**53 + 1),
        ("axes", (0,)),
        ("size", (2, 16)),
        ("rounding", "none"),
        ("dtype", "float32"),
    ]
    assert signature.outputs == (Output("yes", "float32"),)
    assert signature.dtypes["cpu"]["D"] == ("float32", "float16", "bfloat16", "float64")
    assert signature.derived == {"R": "float64 if D == float64 else float16"}
    assert (signature.promote["cpu"], signature.axis) == ("by_kind", "all")
    assert [rule.error for rule in signature.rules] == ["no", "1e-5"]


@pytest.mark.parametrize(
    ("rule", "changes", "holds"),
    [
        (0, {}, True),
        (0, {"arch": "ascend310b"}, True),
        (0, {"on": False}, False),
        (1, {}, True),
        (1, {"T": DTYPES["int32"]}, True),
        (1, {"T": DTYPES["int8"]}, False),
        (1, {"T": DTYPES["float16"]}, False),
        (1, {"T": DTYPES["float32"]}, False),
        (1, {"rounding": "half"}, False),
    ],
)
def test_respelt_expressions_keep_their_meaning(rule, changes, holds):
    signature = read_spec(PASS / "loose_spelling.yaml").signature
    scope = new_scope(signature)
    scope.update(on=True, größe=None, arch="cpu", T=DTYPES["float64"], rounding="none")
    scope.update(changes)
    assert expression.evaluate(signature.rules[rule].check, scope) is holds


def test_a_generator():
    signature = read_spec(PASS / "generator.yaml").signature
    assert (signature.inputs, signature.out_shape) == ((), "size")
    assert signature.outputs == (Output("y", "D", "[*shape]"),)
    assert signature.dtypes["cpu"] == {"D": ("float32",)}


def test_a_project_declares_archs():
    own = (Arch("npu1", ("first",), family="npu"), Arch("npu2", family="npu"))
    text = (PASS / "generator.yaml").read_text().replace("{D: float32}", "{D: {npu: [f32]}}")
    signature = parse_spec(f"{text}promote: {{first: numpy}}".encode(), "op", "", own).signature
    assert (list(signature.dtypes), signature.promote) == (["npu1", "npu2"], {"npu1": "numpy"})
    assert signature.own_archs == own


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "markers": lambda text: f"%YAML 1.2\n---\n{text}...\n".encode(),
    "empty last document": lambda text: f"{text}---\n".encode(),
    "all indented": lambda text: re.sub("(?m)^", "   ", text).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


def meaning(spec):
    code = [text.value for text in (spec.body, *spec.defines)]
    code += [spec.checks.reference, *spec.checks.examples]
    return spec.doc, spec.signature, [text.strip() for text in code], spec.checks.domain


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", ["every_key", "loose_spelling", "rms_norm"])
def test_saved_another_way(name, way, tmp_path, yaml_loader):
    original = PASS / f"{name}.yaml"
    saved = tmp_path / "übung 1" / f"{name}.yml"
    saved.parent.mkdir()
    saved.write_bytes(SAVED[way](original.read_text(encoding="utf-8")))
    assert meaning(read_spec(saved)) == meaning(read_spec(original))


def test_a_wider_indent():
    text = (PASS / "rms_norm.yaml").read_text()
    wider = re.sub("(?m)^ +", lambda match: match[0] * 2, text.replace("- check", "-   check"))
    spec = parse_spec(wider.encode(), "rms_norm", "")
    assert meaning(spec) == meaning(read_spec(PASS / "rms_norm.yaml"))


def test_prose_holds_anything_and_moves_no_place(yaml_loader):
    doc = "\u201c\u00a0\x85\u2028\u2029\ufeff \U0001f600\u201d"
    text = f"doc: {doc}\n" + (PASS / "generator.yaml").read_text()
    spec = parse_spec(text.encode(), "op", "")
    assert spec.doc == doc
    assert spec.body.place[1:3] == (7, 7)


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ("{<<: {a: int8}, b: int8}", "a int8, b int8"),
        (
            "{a: int8, <<: [{b: int8}, {b: bool, c: bool}], d: int8}",
            "a int8, b int8, c bool, d int8",
        ),
        ("{<<: {a: int8, b: int8}, a: bool}", "a bool, b int8"),
    ],
)
def test_merged_arguments_stand_where_they_are_written(inputs, expected):
    rest = "outputs: {y: int8}\nbody: y = a\ntest: {reference: y = a, examples: [True]}"
    signature = parse_spec(f"inputs: {inputs}\n{rest}".encode(), "op", "op.yaml").signature
    assert ", ".join(f"{own.name} {own.dtype}" for own in signature.inputs) == expected
