import pytest

from opgen.dtypes import DTYPES
from opgen.errors import OpTypeError, OpValueError
from opgen.signature.model import DeclaredAxes
from opgen.signature.resolve import Resolver
from opgen.signature.scope import Operand
from opgen.spec.reader import parse_spec

REST = "\ndtypes: {T: [float16, float32]}\nbody: y = 0\ntest: {reference: y = 0, examples: [True]}"
ROPE = 'inputs: {cos: "T[..., d // 2]", x: "T[..., d]"}\noutputs: {y: "T[..., d]"}'
UPDATE = 'inputs: {cache: "T[..., s]", rows: "T[..., t]"}\nupdates: [cache]\npromote: by_kind'


def signature(text, indexed=True):
    return parse_spec((text + REST).encode(), "op", "op.yaml").signature._replace(indexed=indexed)


def resolve(own, *arguments):
    values = [Operand(a, DTYPES["float32"]) if type(a) is tuple else a for a in arguments]
    return Resolver(own).resolve(values, [None] * len(own.outputs), "cpu")


def test_axes_are_normalised_text():
    own = signature(
        'inputs: {x: "T[..., max(n,k)+1, 3]", w: "T[n]", z: T}\nattrs: {k: int}\n'
        'outputs: {y: "T[...,n//2]", a: T, b: "T[*x.shape]", c: "T[]"}'
    )
    assert [i.axes for i in own.inputs] == [
        DeclaredAxes(True, ("max(n, k) + 1", "3")),
        DeclaredAxes(False, ("n",)),
        DeclaredAxes(True, ()),
    ]
    assert [o.axes for o in own.outputs] == [(True, ("n // 2",)), (True, ()), None, (False, ())]
    assert own.size_names == ("n",)


def test_only_the_leading_axes_broadcast():
    call = resolve(signature(ROPE), (5, 1, 4), (3, 9))
    assert (call.domain.shape, call.outputs[0].shape) == ((5, 3), (5, 3, 9))
    with pytest.raises(OpValueError, match=r"cos has shape \(1,\).* \[\.\.\., d // 2=4\]"):
        resolve(signature(ROPE), (1,), (8,))
    with pytest.raises(OpValueError, match=r"leading axes of cos \(2,\) and x \(3,\)"):
        resolve(signature(ROPE), (2, 4), (3, 8))


def test_an_array_without_a_shape_is_all_leading_axes():
    own = signature('inputs: {table: "T[v, d]", ids: T}\noutputs: {y: "T[..., d]", n: T}')
    assert [o.shape for o in resolve(own, (7, 3), (2, 5)).outputs] == [(2, 5, 3), (2, 5)]


def test_a_row_body_has_leading_axes_too():
    own = signature('inputs: {x: "T[..., n]", w: T}\noutputs: {y: "T[..., n]"}', indexed=False)
    assert resolve(own, (3, 4), (2, 1, 1)).outputs[0].shape == (2, 3, 4)


def test_an_updated_input_keeps_its_shape_and_dtype():
    own = signature(UPDATE)
    assert own.updates == ("cache",)
    assert resolve(own, (2, 9), (3,)).outputs[0].shape == (2, 9)
    with pytest.raises(OpValueError, match=r"cannot be broadcast from shape \(9,\) to \(2, 9\)"):
        resolve(own, (9,), (2, 3))
    with pytest.raises(OpTypeError, match="must be an array of float32; it has dtype float16"):
        resolve(own, Operand((9,), DTYPES["float16"]), (3,))


@pytest.mark.parametrize(
    ("shape", "axis", "k", "expected"),
    [((4, 5), 0, 2, (2, 5)), ((4, 5), -1, 0, (4, 0)), ((), -1, 1, ()), ((), 0, 0, (0,))],
)
def test_resized(shape, axis, k, expected):
    text = 'inputs: {x: T}\nattrs: {a: int, k: int}\noutputs: {y: "T[*resized(x.shape, a, k)]"}'
    assert resolve(signature(text), shape, axis, k).outputs[0].shape == expected


def test_a_derived_axis_needs_the_input_that_names_its_size():
    own = signature('inputs: {x: "T[2 * n]", w: "T[n] = None"}\noutputs: {y: T}')
    with pytest.raises(OpValueError, match="x needs an input that gives the size n"):
        resolve(own, (4,), None)
