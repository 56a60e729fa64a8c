"""The C conversions against opgen.testing.rounding, and against other people's."""

import csv
import ctypes
import functools
import mmap
from pathlib import Path

import en_dtypes
import numpy as np
import pytest
from conversion_samples import NARROW, all_codes, assert_same, samples
from harness import NATIVE, compile_library, host_isas, isa_suffix

from opgen.dtypes import BFLOAT16, BOOL, DTYPES, FLOAT16, FLOAT32, HIFLOAT8, ROUNDING_MODES
from opgen.testing.rounding import decode, round_to

DATA = Path(__file__).parents[1] / "data"
COMPUTE = [dtype for dtype in DTYPES.values() if not dtype.is_narrow]
E4M3 = DTYPES["float8_e4m3fn"]

LOOP = """
void {name}(const og_{source} *restrict x, og_{target} *restrict y, long n, int mode, int saturate)
{{ for (; n > 0; n -= 32, x += 32, y += 32) {{ {block} }} }}
"""
EACH_LANE = "for (int i = 0; i < 32; i++) y[i] = "


def cast_loop(source, target, name, settings):
    block = f"{EACH_LANE}og_cast_{source}_to_{target}(x[i], {settings});"
    return LOOP.format(name=name, source=source, target=target, block=block)


def block_loops():
    for dtype in NARROW:
        types = {"source": dtype, "target": dtype.compute}
        yield LOOP.format(name=f"load_{dtype}", block=f"og_load_{dtype}(y, x);", **types)
        block = f"{EACH_LANE}og_decode_{dtype}(x[i]);"
        yield LOOP.format(name=f"decode_{dtype}", block=block, **types)
    for dtype in (FLOAT16, BFLOAT16):
        block = f"og_pack_{dtype}(y, x);"
        yield LOOP.format(name=f"pack_{dtype}", source=FLOAT32, target=dtype, block=block)


def build(loops, isa, flags=()):
    return compile_library(
        f'#include "og_blocks.h"\n#include "og_cast.h"\n{"".join(loops)}', isa, flags
    )


@functools.cache
def casts(isa):
    """Every cast, with run-time settings. The slow test optimises as kernels do."""
    loops = [
        cast_loop(s, d, f"{s}_to_{d}", "mode, saturate") for s in COMPUTE for d in DTYPES.values()
    ]
    return build(loops, isa, ["-Og"])


@functools.cache
def blocks(isa):
    return build(block_loops(), isa)


@functools.cache
def converter(isa):
    library = compile_library(NATIVE / "driver/isa/convert.c", isa)
    function = library[f"og_convert_{isa_suffix(isa)}"]
    pointer = ctypes.c_void_p
    function.argtypes = [ctypes.c_int, pointer, ctypes.c_int, pointer, ctypes.c_int64]
    return lambda source, x, target, y: function(
        source.code, x.ctypes.data, target.code, y.ctypes.data, x.size
    )


def run(function, x, target, mode="rint", saturate=False):
    """Call a LOOP on arrays that start one element past NumPy's alignment."""
    padded = np.zeros(x.size + 33, x.dtype)[1:]
    padded[: x.size] = x
    y = np.zeros(padded.size + 1, target.numpy)[1:]
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (padded, y)]
    function(*pointers, ctypes.c_long(x.size), ROUNDING_MODES.index(mode), int(saturate))
    return y[: x.size]


def settings(source, target):
    """Modes and saturation; one mode stands for all where nothing is ever rounded."""
    exact = not source.is_float and not target.is_float
    modes = ["floor"] if exact or target == BOOL else ROUNDING_MODES
    return [(mode, saturate) for mode in modes for saturate in (False, True)]


def check_cast(source, target, functions_for):
    x = samples(source, target)
    reference = functools.cache(functools.partial(round_to, x, target))
    for mode, saturate in settings(source, target):
        expected = reference("round" if mode == "hybrid" and target != HIFLOAT8 else mode, saturate)
        for label, function in functions_for(mode, saturate):
            got = run(function, x, target, mode, saturate)
            assert_same(got, expected, target, x, f"{label} to {target}, {mode}, {saturate=}")


@pytest.mark.parametrize("source", COMPUTE, ids=str)
def test_casts(source):
    for target in DTYPES.values():
        functions = [(isa, casts(isa)[f"{source}_to_{target}"]) for isa in host_isas()]
        check_cast(source, target, lambda *_, functions=functions: functions)


@pytest.mark.parametrize("isa", host_isas())
def test_vectorised_quantising_casts(isa):
    cases = [(target, target.default_rounding) for target in NARROW if target.bits <= 8]
    cases += [(HIFLOAT8, "hybrid"), (DTYPES["int8"], "rint")]
    loops = [cast_loop(FLOAT32, d, f"{d}_{mode}", f"OG_{mode.upper()}, 1") for d, mode in cases]
    library = build(loops, isa)
    for target, mode in cases:
        x = samples(FLOAT32, target)
        got = run(library[f"{target}_{mode}"], x, target)
        assert_same(got, round_to(x, target, mode, saturate=True), target, x, f"{target}, {mode}")


@pytest.mark.slow
@pytest.mark.parametrize("isa", host_isas())
@pytest.mark.parametrize("source", COMPUTE, ids=str)
def test_vectorised_casts_with_constant_and_run_time_settings(source, isa):
    loops = []
    for target in DTYPES.values():
        loops.append(cast_loop(source, target, f"to_{target}", "mode, saturate"))
        for mode, saturate in settings(source, target):
            constants = f"OG_{mode.upper()}, {int(saturate)}"
            loops.append(cast_loop(source, target, f"to_{target}_{mode}_{saturate}", constants))
    library = build(loops, isa)
    for target in DTYPES.values():

        def functions_for(mode, saturate, name=f"to_{target}"):
            return [("run-time", library[name]), ("constant", library[f"{name}_{mode}_{saturate}"])]

        check_cast(source, target, functions_for)


@pytest.mark.parametrize("isa", host_isas())
@pytest.mark.parametrize("dtype", NARROW, ids=str)
def test_every_code_decodes(dtype, isa):
    codes = all_codes(dtype)
    expected = decode(codes, dtype).astype(dtype.compute.numpy)
    for name in (f"decode_{dtype}", f"load_{dtype}"):
        got = run(blocks(isa)[name], codes, dtype.compute)
        assert_same(got, expected, dtype.compute, codes, name)


@pytest.mark.parametrize("isa", host_isas())
@pytest.mark.parametrize("dtype", [FLOAT16, BFLOAT16], ids=str)
def test_pack(dtype, isa):
    # Row i has its only NaN in lane i; adding half a place would turn these into inf and 0.
    lone_nans = [np.where(np.eye(32), nan, 0x3F818000) for nan in (0x7F800001, 0xFFFFFFFF)]
    x = np.r_[np.array(lone_nans, np.uint32).view(np.float32).ravel(), samples(FLOAT32, dtype)]
    assert_same(run(blocks(isa)[f"pack_{dtype}"], x, dtype), round_to(x, dtype), dtype, x)


@pytest.mark.parametrize("source", DTYPES.values(), ids=str)
def test_convert(source):
    for target in DTYPES.values():
        x = samples(source, target)
        expected = x if source == target else round_to(decode(x, source), target)
        for isa in host_isas():
            got = np.zeros(x.size, target.numpy)
            converter(isa)(source, x, target, got)
            assert_same(got, expected, target, x, f"{isa} to {target}")


@pytest.mark.parametrize("isa", host_isas())
def test_convert_takes_any_nonzero_bool_as_one(isa):
    x = np.arange(256, dtype=np.uint8)
    for target in DTYPES.values():
        got = np.zeros(x.size, target.numpy)
        converter(isa)(BOOL, x, target, got)
        assert_same(got, round_to(x != 0, target), target, x, target)


def bytes_before_a_guard_page():
    memory = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), np.uint8)
    guard = ctypes.c_void_p(memory.ctypes.data + mmap.PAGESIZE)
    assert ctypes.CDLL(None).mprotect(guard, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    return memory[: mmap.PAGESIZE]


@pytest.mark.parametrize("isa", host_isas())
def test_convert_stays_within_count(isa):
    inputs, outputs = bytes_before_a_guard_page(), bytes_before_a_guard_page()
    numbers = 2 ** (np.arange(300) % 3)
    stored = {dtype: round_to(numbers, dtype) for dtype in DTYPES.values()}
    for source in DTYPES.values():
        for target in DTYPES.values():
            expected = round_to(decode(stored[source], source), target)
            for count in (0, 1, 31, 32, 33, 256, 300):
                x = inputs[inputs.size - count * source.itemsize :].view(source.numpy)
                x[:] = stored[source][:count]
                outputs[:] = 0xA5
                before, y = np.split(outputs, [outputs.size - count * target.itemsize])
                converter(isa)(source, x, target, y)
                assert y.tobytes() == expected[:count].tobytes(), (source, target, count)
                assert (before == 0xA5).all()


@pytest.mark.parametrize("isa", host_isas())
@pytest.mark.parametrize("dtype", [dtype for dtype in NARROW if dtype.is_float], ids=str)
def test_float32_casts_agree_with_the_dtype_packages(dtype, isa):
    x = samples(FLOAT32, dtype)
    if dtype.name == "float4_e2m1fn":
        x = x[~np.isnan(x)]  # ml_dtypes gives a zero of the other sign
    with np.errstate(all="ignore"):
        expected = x.astype(en_dtypes.hifloat8 if dtype == HIFLOAT8 else dtype.numpy)
    got = run(casts(isa)[f"float32_to_{dtype}"], x, dtype, dtype.default_rounding)
    assert_same(got, expected, dtype, x)


@pytest.mark.parametrize("isa", host_isas())
@pytest.mark.parametrize("mode", ["round", "hybrid"])
def test_hifloat8_examples(mode, isa):
    rows = list(csv.DictReader((DATA / "hifloat8_rounding.csv").read_text().splitlines()))
    x = np.array([int(row["float32_bits"], 16) for row in rows], np.uint32).view(np.float32)
    got = run(casts(isa).float32_to_hifloat8, x, HIFLOAT8, mode, saturate=True)
    # The table is of quantisation, which sends NaN to zero.
    expected = np.where(np.isnan(x), 0x80, [int(row[mode], 16) for row in rows])
    assert got.tolist() == expected.tolist()


@pytest.mark.parametrize("isa", host_isas())
def test_inputs_that_other_libraries_get_wrong(isa):
    library = casts(isa)
    ties = np.float32([2**-10, 3 * 2**-10, 15 * 2**-10, -(2**-11)])
    assert run(library.float32_to_float8_e4m3fn, ties, E4M3).tobytes() == b"\x00\x02\x08\x80"
    past_a_tie = np.float64([1 + 2**-8 + 2**-40])
    assert run(library.float64_to_bfloat16, past_a_tie, BFLOAT16).item() == 1.0078125
    signalling = np.uint32([0x7F800001]).view(np.float32)
    assert np.isnan(run(library.float32_to_bfloat16, signalling, BFLOAT16).item())
