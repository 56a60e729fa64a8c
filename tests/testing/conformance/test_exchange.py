import json
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opgen.errors import ConformanceError
from tools.fuzz import oracles

TESTING = Path(__file__).parents[1]
# Written by the first release. Never regenerate it: folders like it must load for ever.
VERSION_1 = TESTING / "exported_v1"
DEVICE = TESTING.parents[1] / "examples" / "device_round_trip" / "device.c"


def test_the_first_format_still_loads(command):
    words = ["conform", "quant_max", "--cases", VERSION_1, "--outputs", VERSION_1 / "expected"]
    assert "PASSED: 3 cases passed" in command(*words).out


def test_round_trip_through_c(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("cases", "minimum", "--dtype", "float32", "--max-size", "8000", "--out", "cases")
    Path("results").mkdir()
    for flags, status, words in (([], 0, "PASSED"), (["-DCARELESS"], 1, "NaN lost")):
        subprocess.run(["cc", "-Wall", "-Werror", *flags, DEVICE, "-o", "device"], check=True)
        subprocess.run(["./device", "cases", "results"], check=True)
        judged = command(
            "conform", "minimum", "--cases", "cases", "--outputs", "results", status=status
        )
        assert words in judged.out


@pytest.mark.parametrize(
    "op", ["unique2", *(TESTING / "specs" / f"{n}.yaml" for n in ("total", "ramp"))]
)
def test_expected_files_pass(command, tmp_path, op):
    command("cases", op, "--dtype", "float32", "--max-size", "200", "--out", tmp_path)
    command("conform", op, "--cases", tmp_path, "--outputs", tmp_path / "expected")


def test_bad_files_are_named_with_their_sizes(command, tmp_path):
    results = shutil.copytree(VERSION_1 / "expected", tmp_path / "results")
    (results / "00001.y.bin").unlink()
    (results / "00002.amax.bin").write_bytes(b"\0")
    (results / "00003.y.bin").write_bytes(b"\0\0")
    text = command("conform", "quant_max", "--cases", VERSION_1, "--outputs", results, status=1).out
    assert "00001.y.bin is missing; expected 3 bytes" in text
    assert "00002.amax.bin has 1 bytes; expected 2 bytes" in text
    assert "00003.y.bin has 2 bytes; expected 1 bytes" in text


def test_only_an_earlier_export_is_replaced(command, tmp_path):
    words = ["cases", "minimum", "--case", "examples", "--out", tmp_path / "cases"]
    command(*words, "--dtype", "int4", status=1)
    assert not list(tmp_path.iterdir())
    command(*words)
    command(*words, "--dtype", "int32")
    assert len(list(tmp_path.glob("cases/*/*"))) == 3
    (tmp_path / "cases" / "inputs" / "mine.txt").write_text("precious")
    assert "did not write" in command(*words, status=2).err
    assert (tmp_path / "cases" / "inputs" / "mine.txt").exists()


@pytest.fixture(scope="module")
def damaged(tmp_path_factory, definition_of):
    """The op, and a copy of the kept folder whose manifest may be overwritten."""
    folder = shutil.copytree(VERSION_1, tmp_path_factory.mktemp("damaged") / "cases")
    return definition_of("quant_max"), folder


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "its version is 2"),
        ('"quant_max"', '"minimum"', "holds cases of minimum"),
        ("00001.x.bin", "../manifest.json", "plain file name"),
        ("00001.x.bin", "00002.x.bin", "expected 12 bytes"),
        ('"crc32": ', '"crc32": 1', "has changed"),
        ('"shape": [3]', '"shape": [0, 99999999999999]', "at most"),
        ('"rint"', '"floor"', "round_mode is 'floor'"),
        ('"cases": [', '"cases": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_damage_is_explained(damaged, old, new, message):
    with pytest.raises(ConformanceError, match=message):
        oracles.judge(
            *damaged, (VERSION_1 / "manifest.json").read_text().replace(old, new).encode()
        )


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


WORDS = st.sampled_from(["x", "scale", "y", "hifloat8", "uint8", "int4", "nan", "ascend950", "\0"])
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | WORDS
VALUES = st.recursive(
    LEAVES, lambda v: st.lists(v, max_size=3) | st.dictionaries(WORDS, v), max_leaves=4
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(place=st.integers(0, 10_000), value=VALUES, removes=st.booleans())
def test_any_changed_field_gives_a_report_or_our_error(damaged, place, value, removes):
    document = json.loads((VERSION_1 / "manifest.json").read_text())
    every = list(places(document))
    parent, key = every[place % len(every)]
    parent[key] = value
    if removes and place % 2:
        del parent[key]
    oracles.check_manifest(*damaged, json.dumps(document).encode())


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(start=st.integers(0, 1800), length=st.integers(0, 40), patch=st.binary(max_size=4))
def test_any_changed_bytes_give_a_report_or_our_error(damaged, start, length, patch):
    data = (VERSION_1 / "manifest.json").read_bytes()
    oracles.check_manifest(*damaged, data[:start] + patch + data[start + length :])
