"""Files in the first release's formats must load, and mean the same, for ever."""

import functools
import json
import re
import zlib
from pathlib import Path

import pytest
import yaml

import opgen
from opgen import dtypes
from opgen.cli import main
from opgen.frontend import builtins
from opgen.frontend.built_in import PUBLIC_PRELUDE
from opgen.project import read_project
from opgen.signature import model as signature
from opgen.signature.functions import FUNCTIONS
from opgen.spec import keys
from opgen.spec.reader import read_spec
from opgen.testing import Suite
from opgen.testing.oracle import names

HERE = Path(__file__).parent
PROJECT = read_project(HERE / "kept")
SPECS = sorted(PROJECT.specs.iterdir())
EXPORTED = HERE.parent / "testing" / "exported_v1"


@pytest.fixture(autouse=True)
def _private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPGEN_CACHE_DIR", str(tmp_path / "cache"))


def test_the_project_is_read():
    assert (PROJECT.package, PROJECT.generated.name) == ("kept", "made")
    assert PROJECT.archs == (("board", ("board_1",), "A board", "boards"),)


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.stem)
def test_a_spec_gives_its_stated_results(path):
    checks = read_spec(path, PROJECT.archs).checks
    op = opgen.load(path)
    suite = Suite(
        op,
        reference=checks.reference,
        examples=checks.examples,
        canonical=checks.canonical,
        domain=checks.domain,
        tolerances=[vars(entry) for entry in checks.tolerances],
        cases=checks.cases,
    )
    for number in suite.examples():
        suite.check_example(number)
    for number in suite.cases():
        suite.check_case(number)
    if checks.backward:
        stated = {"examples": checks.backward.examples}
        suite = Suite(op.backward, reference=checks.reference, backward=stated)
        assert suite.examples()
        for number in suite.examples():
            suite.check_example(number)


@functools.cache
def text_under(*wanted):
    """All that the specs have under these keys."""
    documents = [yaml.safe_load(path.read_bytes()) for path in SPECS]
    return json.dumps([{key: document.get(key) for key in wanted} for document in documents])


@pytest.mark.parametrize(
    ("form", "words", "where"),
    [
        (r'"{}": (?!null)', keys.SPEC, keys.SPEC),
        ('"{}":', keys.RULE, ["require"]),
        ('"{}":', keys.SPECIAL, ["special"]),
        ('"{}":', [*keys.TEST, *keys.TOLERANCE, *keys.PEERS], ["test"]),
        (r'(?i)"{}\b', keys.ATTR_KINDS, ["attrs"]),
        ('"{}"', keys.OUT_SHAPES, ["out"]),
        ('"{}"', signature.PROMOTION_RULES, ["promote"]),
        (r"\b{}\b", dtypes.DTYPES, ["inputs", "outputs", "body"]),
        (r"\b{}\b", dtypes.ROUNDING_MODES, ["attrs", "body"]),
        (r"\b{}\(", [*builtins.SIGNATURES, *PUBLIC_PRELUDE], ["body"]),
        (r"\b{}\(", list(FUNCTIONS), ["require", "outputs"]),
        (r"\b{}\b", names.namespace().keys() - {*dtypes.DTYPES, *dtypes.GROUPS}, ["test"]),
    ],
)
def test_the_specs_use_the_whole_language(form, words, where):
    """A new word of the language needs a new spec in kept/."""
    assert [word for word in words if not re.search(form.format(word), text_under(*where))] == []


def test_the_exported_folder_is_whole_and_every_case_passes(tmp_path):
    cases = json.loads((EXPORTED / "manifest.json").read_bytes())["cases"]
    listed = {
        EXPORTED / folder / array["file"]: (array["bytes"], array["crc32"])
        for case in cases
        for key, folder in (("inputs", "inputs"), ("outputs", "expected"))
        for array in case[key]
    }
    found = {path: path.read_bytes() for path in EXPORTED.glob("*/*")}
    assert {path: (len(data), zlib.crc32(data)) for path, data in found.items()} == listed
    words = ["--cases", EXPORTED, "--outputs", EXPORTED / "expected", "--json", tmp_path / "report"]
    assert main(["conform", "quant_max", *map(str, words)]) == 0
    assert json.loads((tmp_path / "report").read_bytes())["passed"] == len(cases)
