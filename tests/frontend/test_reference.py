"""docs/spec-language.md names everything that the language has, and its examples are valid."""

import re
from pathlib import Path

import pytest
from prelude_functions import PUBLIC_FUNCTIONS

from opgen import dtypes
from opgen.frontend import builtins
from opgen.signature import model as signature
from opgen.signature.functions import FUNCTIONS
from opgen.spec import keys, limits

PAGE = (Path(__file__).parents[2] / "docs" / "spec-language.md").read_text("utf-8")
EXAMPLES = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)


def section(title):
    return re.split(r"\n#+ ", PAGE.partition(f"# {title}\n")[2])[0]


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ("Keys", [*keys.SPEC, *keys.TEST, *keys.OUT_SHAPES]),
        ("Types", [*dtypes.DTYPES, *dtypes.GROUPS, *keys.ATTR_KINDS]),
        ("Dtype variables", signature.PROMOTION_RULES),
        ("Conditions and special cases", [*keys.RULE, *keys.SPECIAL]),
        ("Primitives", dtypes.ROUNDING_MODES),
    ],
)
def test_every_word_is_named(title, names):
    assert [name for name in names if f"`{name}`" not in section(title)] == []


def test_every_function_is_named():
    of_signatures = list(FUNCTIONS)
    assert [n for n in of_signatures if f"`{n}(" not in section("Signature expressions")] == []
    text = section("Primitives") + section("Reductions and scans")
    assert [name for name in builtins.SIGNATURES if f"`{name}(" not in text] == []


def test_the_prelude_is_listed_with_its_parameters():
    calls = {
        f"{n}({', '.join(PUBLIC_FUNCTIONS[n].signature.parameters)})" for n in PUBLIC_FUNCTIONS
    }
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", section("The prelude"), re.MULTILINE))
    assert set(re.findall("`(.*?)`", first_cells)) == calls


def test_every_limit_has_its_value():
    listed = dict(re.findall(r"`(MAX_\w+)` \| ([\d,]+)", section("Limits")))
    assert listed == {n: f"{value:,}" for n, value in vars(limits).items() if n.startswith("MAX_")}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: text.partition(":")[0])
def test_examples_pass_the_checks(example, compiled):
    rest = {
        "inputs": "{x: T, other: D}" if "  D:" in example else "{x: int32, other: int32}",
        "outputs": None if "updates:" in example else "{y: float32}",
        "body": None if "kernel:" in example else "y = x",
    }
    missing = {k: v for k, v in rest.items() if v and not re.search(f"^{k}:", example, re.M)}
    text = example + "".join(f"{key}: {value}\n" for key, value in missing.items())
    assert "kernels/rescale.pyx" in compiled(text, "rescale").files
