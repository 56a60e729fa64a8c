"""How `nox -s same_bits -- --on bochs` tells the emulator's errors from ours."""

import json

import numpy as np
import pytest

from tools.platforms import emulated, guest, suspects
from tools.platforms.place import CheckError
from tools.platforms.recording import record


def sound(name, operands):
    if name == "vcvtps2ph":
        return operands.astype(np.float16).view(np.uint16)
    if name == "vcvtudq2ps":
        return operands.astype(np.float64).astype(np.float32).view(np.uint32)
    return np.array([int(x) % 2**64 for x in operands], np.uint64)


def faulty(name, operands):
    """Rounds ties away from zero, and loses the lowest bit or the top one."""
    if name == "vcvtps2ph":
        return sound(name, operands * np.float32(1 + 2**-20))
    if name == "vcvtudq2ps":
        return sound(name, operands & np.uint32(2**32 - 2))
    return sound(name, operands) & np.uint64(2**63 - 1)


def test_the_probe_passes_only_a_sound_processor():
    assert all(" wrong for 0 of " in line for line in suspects.probe(sound))
    ties, near_ties, integers = suspects.probe(faulty)
    assert "for 512 of 512" in ties and "for 64 of 256" in near_ties and "for 3 of 186" in integers


def test_only_inputs_that_are_rounded_wrongly_are_replaced():
    x = np.uint32([2**24 + 1, 2**31 + 129, 2**32 - 1])
    assert suspects.as_converted(sound, x).tolist() == x.tolist()
    assert suspects.as_converted(faulty, x).tolist() == [2**24 + 1, 2**31, 2**32 - 1]


@pytest.mark.parametrize(
    ("processor", "dtype", "right", "wrong", "blamed"),
    [
        (faulty, "float32", [0x4F000001], [0x4F000000], "vcvtudq2ps"),
        (sound, "float32", [0x4F000001], [0x4F000000], None),
        (faulty, "float32", [0x4F000001, 0x3F800001], [0x4F000000, 0x3F800000], None),
        (faulty, "uint32", [0x4F000001], [0x4F000000], None),
        (faulty, "uint64", [2**63 + 2048], [2048], "vcvttpd2uqq"),
        (faulty, "uint64", [2**63 + 2048], [0], None),
        (faulty, "uint64", [2**63 + 1], [0], None),
    ],
)
def test_an_instruction_must_give_every_wrong_element(processor, dtype, right, wrong, blamed):
    bits = np.uint64 if dtype == "uint64" else np.uint32
    assert suspects.blame(processor, dtype, np.array(right, bits), np.array(wrong, bits)) == blamed


def test_the_control_must_agree_in_the_emulator_and_be_right_on_hardware():
    report = {"baseline": 1, "found": 2, "control": 2, "converted": 1, "instructions": [None]}
    assert "x86-64-v3" in emulated.cause(report, 1, 1)
    assert emulated.cause(report, 1, 2) is None
    assert emulated.cause(report, 1, None) is None
    assert emulated.cause(report | {"control": 1}, 1, 1) is None
    assert emulated.cause(report | {"baseline": 3}, 1, 1) is None


@pytest.mark.parametrize("reports", [[], [{"probe": []}, {"op": "abs", "calls": 1}]])
def test_a_run_that_was_cut_short_fails(reports):
    console = "\n".join(guest.MARK + json.dumps(report) for report in reports)
    with pytest.raises(CheckError, match="every call"):
        emulated.judge(console, {"first": None, "second": None}, {})


def test_the_sample_has_every_dtype():
    def dtypes(own):
        return {call.request.arguments["x"].dtype for call in own}

    every = list(record("abs", {"random": 12, "specials": 2}))
    chosen = emulated.sample(every)
    assert len(chosen) < len(every) and dtypes(chosen) == dtypes(every)
    assert {c.label for c in chosen} == {c.label for c in emulated.sample(every[::-1])}
