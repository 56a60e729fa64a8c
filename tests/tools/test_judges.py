"""A quick sample of `python -m tools.judges`, and that its page is of today's kernels."""

import pytest

pytest.importorskip("torch")

from tools.judges.__main__ import FAULTY, HONEST, JUDGES, PAGE

KERNELS = {kernel.name: kernel for kernel in FAULTY + HONEST}


@pytest.mark.parametrize(
    ("name", "dtype", "failed_by"),
    [
        ("rms_norm_padded", "bfloat16", {"`accelerator`", "`strict`"}),
        ("softmax_zeros", "float16", {"`accelerator`", "`strict`", "`assert_close`"}),
        ("swiglu_swapped", "float16", {*JUDGES}),
    ],
)
def test_the_judges_of_a_fault(name, dtype, failed_by):
    assert {
        title for title, judge in JUDGES.items() if not judge(KERNELS[name], dtype)
    } == failed_by


@pytest.mark.parametrize("profile", ["`accelerator`", "`strict`"])
@pytest.mark.parametrize("name", ["cross_entropy_counts_all", "cross_entropy_byte_labels"])
def test_a_loss_that_mistreats_its_labels_fails(name, profile):
    assert not JUDGES[profile](KERNELS[name], "float16")


@pytest.mark.parametrize("name", ["softmax_eager", "cross_entropy_narrow"])
def test_an_honest_kernel_passes_only_the_accelerator_profile(name):
    assert JUDGES["`accelerator`"](KERNELS[name], "bfloat16")
    assert not JUDGES["`strict`"](KERNELS[name], "bfloat16")


def test_the_page_lists_every_kernel():
    page = PAGE.read_text("utf-8")
    assert f"| {len(FAULTY)} faulty kernels" in page
    assert f"| {len(HONEST)} honest kernels" in page
    assert all(f"| `{k.op}` | {k.function.__doc__}" in page for k in KERNELS.values())
