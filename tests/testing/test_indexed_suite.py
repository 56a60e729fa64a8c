"""The suites of indexed and in-place ops must pass right implementations, and fail wrong ones."""

import dataclasses
import json
import shutil

import numpy as np
import pytest

from opgen import ops
from opgen.conformance import conform
from opgen.errors import OpIndexError
from opgen.testing import Suite

pytestmark = pytest.mark.usefixtures("specs_read_once")


@pytest.fixture
def check(definition_of, monkeypatch):
    """Runs one group of an op's suite, in float32 and int64, on some function."""

    def run(name, function, family, dtype="float32"):
        definition = definition_of(name)
        monkeypatch.setattr("opgen.testing.suite.signature_of", lambda _: definition.signature)
        keys = ("reference", "examples", "domain", "ranges", "generate")
        tolerances = map(dataclasses.asdict, definition.tolerances)
        suite = Suite(function, tolerances=tolerances, **{k: getattr(definition, k) for k in keys})
        if family == "indices":
            return suite.check_refusals("cpu-indices")
        if family == "examples":
            return list(map(suite.check_example, suite.examples()))
        groups = [g for g in suite._catalogue.all_groups() if g.family == family]
        return suite.check_group([g for g in groups if dtype in str(g).split("-")][-1])

    monkeypatch.delenv("OPGEN_TEST_FULL", raising=False)
    monkeypatch.setattr(Suite, "_other_isas", lambda _: [])
    return run


def with_labels(change):
    def cross_entropy(logits, labels, ignore_index, label_smoothing, **rest):
        labels = change(labels, ignore_index, logits.shape[-1]).astype(labels.dtype)
        return ops.cross_entropy(logits, labels, -(2**20), label_smoothing, **rest)

    return cross_entropy


def masked(change):
    return with_labels(
        lambda labels, ignored, n: np.where(labels == ignored, -(2**20), change(labels))
    )


def with_ids(change):
    return lambda table, ids, **rest: ops.embedding(table, change(ids, len(table)), **rest)


def first_wins(cache, rows, slots, arch):
    return ops.cache_update(cache, rows[::-1], slots[::-1])


def row_by_row(cache, rows, slots, arch):
    for row in range(min(len(rows), 40)):
        ops.cache_update(cache, rows[row : row + 1], slots[row : row + 1])
    return ops.cache_update(cache, rows, slots)


def rewrites_all(cache, rows, slots, arch):
    cache[np.isnan(cache)] = np.nan
    return ops.cache_update(cache, rows, slots)


def on_a_copy(cache, rows, slots, arch):
    return ops.cache_update(cache.copy(), rows, slots)


def one_strip(weight, x, **rest):
    return ops.matvec(weight[:, :1024], x[..., :1024], **rest)


def rounded_sums(weight, x, **rest):
    return ops.matvec(weight, x.astype(np.float16).astype(np.float32), **rest)


def whole_cache(q, keys, values, length, **rest):
    return ops.decode_attention(q, keys, values, len(keys) if length else 0, **rest)


@pytest.mark.parametrize(
    ("op", "function", "family", "message"),
    [
        ("cross_entropy", with_labels(lambda v, _, n: v.astype(np.uint8) % n), "random", "loss:"),
        ("cross_entropy", with_labels(lambda v, _, n: v % n), "random", "loss:"),
        ("cross_entropy", masked(lambda labels: labels & 255), "lengths", "loss:"),
        ("cross_entropy", masked(lambda labels: labels & 65_535), "large", "loss:"),
        ("embedding", with_ids(lambda ids, v: np.where(ids < 0, ids + v, ids)), "indices", "= -1"),
        ("embedding", with_ids(lambda ids, v: np.minimum(ids, v - 1)), "indices", "not refused"),
        ("embedding", with_ids(lambda ids, v: ids.astype(np.int32)), "indices", "= 4294967297"),
        ("cache_update", first_wins, "random", "cache: "),
        ("cache_update", row_by_row, "indices", "raised, but had written to cache"),
        ("cache_update", row_by_row, "examples", "raised, but changed cache"),
        ("cache_update", rewrites_all, "specials", "cache: "),
        ("cache_update", on_a_copy, "random", "not in place"),
        ("cache_update", on_a_copy, "examples", "did not return the cache"),
        ("matvec", one_strip, "lengths", "y: "),
        ("matvec", rounded_sums, "random", "y: "),
        ("decode_attention", whole_cache, "random", "y: "),
    ],
)
def test_a_wrong_op_fails(check, monkeypatch, op, function, family, message):
    monkeypatch.setattr("opgen.testing.suite.shrink", lambda _, case, *rest, **named: (case, []))
    with pytest.raises(AssertionError, match=message):
        check(op, function, family)


def test_the_harness_of_those_passes_a_right_op(check):
    check("cross_entropy", masked(lambda labels: labels), "random")


def test_a_failure_is_cut_down_along_named_axes(check):
    with pytest.raises(AssertionError, match=r"smallest: cache_update\(.*int64\(\[\d+, \d+\]\)\)"):
        check("cache_update", first_wins, "random")


def numpy_update(cache, rows, slots):
    """It returns nothing, as many in-place functions do."""
    if (slots >= len(cache)).any():
        raise OpIndexError("no such slot")
    for row, slot in zip(rows, slots, strict=True):
        if slot >= 0:
            cache[slot] = row


@pytest.mark.parametrize("implementation", [numpy_update, "numpy"])
def test_conformance_passes_a_right_update(implementation):
    report = conform("cache_update", implementation, dtype="float16", max_size=99, isolate=False)
    assert report.passed > 100
    assert not report.failed, str(report)


def test_updates_are_exported_and_judged_from_files(command, tmp_path):
    cases, outputs = tmp_path / "cases", tmp_path / "outputs"
    command("cases", "cache_update", "--dtype=float16", "--case=examples", "--out", cases)
    shutil.copytree(cases / "expected", outputs)
    judge = ("conform", "cache_update", "--cases", cases, "--outputs", outputs)
    command(*judge)
    (entry,) = json.loads((cases / "manifest.json").read_text())["cases"]
    shutil.copy(
        cases / "inputs" / entry["inputs"][0]["file"], outputs / entry["outputs"][0]["file"]
    )
    assert "cache: 2 of 4 elements are wrong" in command(*judge, status=1).out
