"""The reference page is current, and a spec's text stays text in it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from opgen import compiler
from opgen.spec.reader import parse_spec
from tools.write_op_reference import render_reference

ROOT = Path(__file__).resolve().parent.parent
SPEC = """
doc: {doc}
archs: [cpu]
inputs: {{x: T, weight: T = None}}
attrs: {{mode: "enum(near, far) = far"}}
outputs: {{y: T, peak: T}}
grad: [x]
dtypes: {{T: [float16, float32]}}
body: |
  y = x if weight is None or mode == near else x * weight
  peak = reduce_max(x)
test:
  reference: y, peak = x, x.max()
  examples: [{example}]
"""


def page(doc="Weigh.", example="weigh(float32([1])).peak == 1"):
    text = SPEC.format(doc=json.dumps(doc), example=json.dumps(example))
    spec = parse_spec(text.encode(), "weigh", "weigh.yaml")
    return render_reference([(spec, compiler.analyse(spec, {}).signature)], "make")


def tokens(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)


def inlines(markdown):
    parsed = [token.children for token in tokens(markdown) if token.type == "inline"]
    return [[(child.type, child.content) for child in children] for children in parsed]


def test_the_page_is_current():
    command = [sys.executable, ROOT / "tools" / "write_op_reference.py", "--check"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_each_op_states_its_rule_for_nan_inf_and_empty_input():
    rules = [r"\bNaN", r"\binf(\b|init)", r"(?i)\bempty"]
    for path in (ROOT / "specs").glob("*.yaml"):
        doc = yaml.load(path.read_bytes(), yaml.CBaseLoader)["doc"]
        assert [rule for rule in rules if not re.search(rule, doc)] == [], path.name


def test_the_index_leads_to_every_op_and_kind():
    text = (ROOT / "docs" / "ops.md").read_text("utf-8")
    headings = [re.sub(r"[^\w ]", "", h) for h in re.findall(r"(?m)^###? (.*)", text)]
    anchors = [heading.lower().replace(" ", "-") for heading in headings]
    assert re.findall(r"\]\(#(.*?)\)", text.partition("\n## ")[0]) == anchors
    assert re.search(r"(?m)^\| \[Reductions\].*\[amin\]", text)


def test_an_entry_has_the_signature_the_dtypes_and_the_examples():
    lines = page().splitlines()
    assert 'y, peak = weigh(x, weight=None, mode="far", *, out=None, arch=None)' in lines
    backward = (
        'weigh_backward(grad_y, grad_peak, x, weight=None, mode="far", *, out=None, arch=None)'
    )
    assert f"grad_x = {backward}" in lines
    assert "| `peak` | output, one for each row | `T` |" in lines
    assert "| cpu | T: float16, float32 |" in lines
    assert "weigh(float32([1])).peak == 1" in lines


@pytest.mark.parametrize(
    "doc",
    [
        "<b>a</b> &amp; <!-- b",
        "# a | b",
        "*a* _b_ __c__ ~~d~~ e_f \\* \\",
        "[a](b) ![c](d)",
        "[a]: b",
        "- a",
        "+ a",
        "12) a",
        "---",
        "> a",
        "``` a ` b",
        "{{ a }} {% b %}",
    ],
)
def test_markup_in_a_doc_stays_text(doc):
    assert [token.type for token in tokens(page(doc))] == [token.type for token in tokens(page())]
    assert inlines(page(doc)).count([("text", doc)]) == 2


def test_code_spans_are_kept_in_prose_and_in_tables():
    expected = [("text", "Take "), ("code_inline", "|x| * <y>")]
    assert inlines(page("Take\n`|x| * <y>`")).count(expected) == 2


def test_an_example_cannot_close_its_block():
    example = 'weigh(float32([1])).peak == len("""\n```\n""")'
    assert tokens(page(example=example))[-1].content == example + "\n"
