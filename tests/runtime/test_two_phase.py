import numpy as np
import pytest

import opgen
from opgen import ops


def test_a_plan_touches_nothing_until_it_runs_and_then_sees_current_contents():
    x, out = np.int64([1, 5]), np.float64([7, 7])
    plan = opgen.plan(ops.minimum, x, other=np.float16([2]), out=out)
    assert [(o.shape, o.dtype) for o in plan.outputs] == [((2,), np.float64)]
    assert out.tolist() == [7, 7]
    assert plan.run() is out and out.tolist() == [1, 2]
    x[0] = -3
    assert plan.run().tolist() == [-3, 2]


def test_a_plan_shows_its_choices():
    text = str(opgen.plan(ops.minimum, np.int64([1]), np.float16([2]), out=np.float64([0])))
    for part in (
        "compute:   float32",
        "x int64 -> float16",
        "y float16 -> float64",
        "threads:   1",
    ):
        assert part in text
    assert opgen.current_isa() in text
    assert "T == bool" in str(opgen.plan(ops.minimum, [True], [False]))


def test_sizes_that_depend_on_the_data_are_upper_bounds():
    plan = opgen.plan(ops.unique2, np.zeros((50, 40), np.float32), return_counts=True)
    assert [o.shape for o in plan.outputs] == [(2000,), (0,), (2000,)]
    assert plan.workspace_size > 0
    assert [part.shape for part in plan.run()] == [(1,), (0,), (1,)]


@pytest.mark.parametrize(
    "call",
    [
        (ops.minimum, np.zeros((0, 3)), np.zeros(3, np.int8)),
        (ops.quant_max, np.zeros(0, np.float32), 1.0),
        (ops.unique2, np.zeros(0)),
        (ops.linspace, 0, 1, 0),
    ],
)
def test_an_empty_call_needs_no_workspace(call):
    assert opgen.plan(*call).workspace_size == 0


def test_a_plan_makes_every_check():
    with pytest.raises(ValueError, match="broadcast"):
        opgen.plan(ops.minimum, np.zeros(2), np.zeros(3))
    with pytest.raises(opgen.OpError, match="other") as caught:
        opgen.plan(ops.minimum, np.zeros(2))
    assert caught.value.status == 161001
    with pytest.raises(TypeError, match="expected an op"):
        opgen.plan(np.minimum, 1, 2)


def test_a_plan_keeps_the_arch_it_was_made_under():
    with opgen.use_arch("ascend950"):
        plan = opgen.plan(ops.minimum, np.int8([100]), np.int32(200))
    assert plan.run().tolist() == [-56]
