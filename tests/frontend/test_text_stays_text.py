"""Whatever a spec's prose or its path says, the generated code does the same and says it back."""

import ast
import json

import numpy as np
import pytest

import opgen
from opgen import compiler
from opgen.spec.reader import parse_spec
from tools.fuzz.oracles import without_strings

TEXTS = [
    '"""; raise SystemExit; """',
    "''' \" ' \\",
    "a\nraise SystemExit\n#",
    "a\rraise SystemExit\x0c\x85\u2028 b",
    "*/ #error /* ??/",
    "\\N{z} \\x \\u12 \0 \x1b[31m",
    "{{ 1 }} {% raw %} {0} %s $(a)",
    "coding: utf-7 +AAo-raise SystemExit",
    "cython: cdivision=False",
    "distutils: libraries = missing",
    "é π \U0001f600 \u202e",
]
SPEC = """\
doc: {text}
archs: [cpu]
inputs: {{x: float32}}
attrs: {{mode: "enum(plain, 'raise SystemExit', 1.5e+3, --, é) = plain"}}
outputs: {{y: float32}}
aliases: {{mode: {{plain: [{text}]}}}}
require: [{{check: x.ndim == 1, error: {text}}}]
body: {body}
special: [{{when: {when}, body: y = 0}}]
test: {{reference: {body}, examples: [{example}]}}
"""


def spec_text(text):
    remark = "".join(c if c.isprintable() else " " for c in text)
    parts = {
        "text": text,
        "body": f"# {remark}\ny = x if mode == plain else -x  # {remark}".replace(
            "plain", "'plain'"
        ),
        "when": f"x.size == 9  # {remark}",
        "example": f"len({text!r}) > 0  # {remark}",
    }
    return SPEC.format(
        **{k: json.dumps(v, ensure_ascii=max(v) < "\uffff") for k, v in parts.items()}
    )


def files(text, path):
    return compiler.compile_spec(
        parse_spec(spec_text(text).encode(), "op", path), {}, "p", path
    ).files


def code_lines(kernel):
    return [line for line in kernel.splitlines() if not line.startswith("# >")][1:]


@pytest.mark.parametrize("text", TEXTS, ids=ascii)
def test_the_code_is_that_of_plain_text(text):
    found, plain = files(text, f"{text}\udcff.yaml"), files("words", "op.yaml")
    for name in ("ops/_op.py", "ops/_tables/op.py", "tests/test_op.py"):
        assert without_strings(found[name]) == without_strings(plain[name])
    assert code_lines(found["kernels/op.pyx"]) == code_lines(plain["kernels/op.pyx"])
    constants = ast.walk(ast.parse(found["ops/_tables/op.py"].encode()))
    assert text in [node.value for node in constants if isinstance(node, ast.Constant)]


def test_it_compiles_and_comes_back_as_written(tmp_path):
    text = " ".join(TEXTS[:-1])
    (tmp_path / "pyproject.toml").write_text('[tool.opgen]\npackage = "p"\nspecs = \'*/ "#$a é\'')
    path = tmp_path / '*/ "#$a é' / "op.yaml"
    path.parent.mkdir(parents=True)
    path.write_text(spec_text(text), "utf-8")
    op, x = opgen.load(path), np.float32([1, 2])
    assert op(x, text).tolist() == [1, 2]
    assert op(x, "raise SystemExit").tolist() == op(x, "é").tolist() == [-1, -2]
    assert op.__doc__.split()[: len(text.split())] == text.split()
    with pytest.raises(ValueError) as caught:
        op(x[None])
    assert text in str(caught.value)
