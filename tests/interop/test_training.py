"""examples/training, on a tiny model."""

import runpy
from pathlib import Path

import pytest

pytest.importorskip("torch")

SCRIPT = Path(__file__).parents[2] / "examples" / "training" / "train.py"


def test_the_loss_follows_that_of_torch():
    example = runpy.run_path(str(SCRIPT))
    size = example["Size"](width=24, heads=2, layers=1, context=8, batch=4)
    text = b"the quick brown fox jumps over the lazy dog. " * 4
    theirs, ours = (
        list(example["train"](example[kit], size, text, 50)) for kit in ("TORCH", "OPGEN")
    )
    assert ours == pytest.approx(theirs, abs=1e-4)
    assert ours[-1] < 0.7 * ours[0]
