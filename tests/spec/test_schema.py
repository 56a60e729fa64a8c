from pathlib import Path

import jsonschema
import pytest
import yaml

from opgen.spec.schema import json_schema

HERE = Path(__file__).parent
SPECS = sorted(HERE.parents[1].glob("specs/*.yaml"))
SPECS += [HERE / "pass" / f"{name}.yaml" for name in ("rms_norm", "every_key", "generator")]
VALIDATOR = jsonschema.Draft7Validator(json_schema())


def load(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def test_the_schema_is_itself_valid():
    jsonschema.Draft7Validator.check_schema(json_schema())


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.stem)
def test_good_specs_pass(path):
    assert [error.message for error in VALIDATOR.iter_errors(load(path))] == []


def test_other_spellings_of_dtypes_pass():
    lists = {"dtypes": {"T": ["FP32", "half", "bf16", "torch.float64"]}}
    assert VALIDATOR.is_valid(load(HERE / "pass/rms_norm.yaml") | lists)


@pytest.mark.parametrize(
    "mistake",
    [
        {"inptus": {"x": "T"}},
        {"inputs": ["x"]},
        {"outputs": {}},
        {"attrs": {"eps": 1e-6}},
        {"dtypes": {"T": ["flaot16"]}},
        {"dtypes": {"T": {"cpu": ["float"]}}},
        {"promote": "by_knid"},
        {"kernel": "pass"},
        {"workspace": "0"},
        {"block": 0},
        {"require": [{"check": "eps > 0"}]},
        {"special": [{"when": "eps == 0"}]},
        {"test": {"examples": ["True"]}},
        {"test": {"reference": "y = x", "examples": []}},
        {"test": {"reference": "y = x", "examples": ["True"], "tolerance": {"ulps": 1}}},
        {"test": {"reference": "y = x", "examples": ["True"], "domain": {"x": [1]}}},
    ],
    ids=str,
)
def test_typical_mistakes_fail(mistake):
    assert not VALIDATOR.is_valid(load(HERE / "pass/rms_norm.yaml") | mistake)
