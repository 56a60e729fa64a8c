"""A traced number gives what a real one does, or says that it cannot. It fails in no other way."""

import contextlib
import math
import operator

import pytest

from opgen.signature.expression import evaluate
from opgen.signature.functions import FUNCTIONS
from opgen.signature.scope import Operand, Scope
from opgen.signature.tape import Tape, Traced, Untraceable

BINARY = "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor lt eq"
USES = [
    *(abs, bool, divmod, float, format, hash, int, repr, round, str),
    *(math.ceil, math.floor, math.isnan, math.trunc, operator.invert, operator.neg),
    *(getattr(operator, name) for name in BINARY.split()),
    operator.methodcaller("bit_length"),
    operator.methodcaller("is_integer"),
]
OF_NUMBERS = [name for name, own in FUNCTIONS.items() if own.takes and "int" in own.takes[0]]
SOURCES = [f"{name}(n{', int8' * (name == 'fits')})" for name in OF_NUMBERS]
SOURCES += [f"2 {sign} n {sign} x.size" for sign in ("+", "-", "*", "/", "//", "%", "**", "<")]
SOURCES += ["max(n, n, n, n, n, n, n, n, n)", "min(x.shape)", "n in x.shape", "x.shape[x.ndim - 1]"]


def traced(tape, value):
    return tape.read("number", 0, 0, value)


def plain(value):
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    return value.value if type(value) is Traced else value


@pytest.mark.parametrize("value", [5, 2.5])
def test_whatever_python_does_with_a_number(value):
    for use in USES:
        for count, place in ((1, 0), (2, 0), (2, 1)):
            arguments = [value, 3][:count][:: -1 if place else 1]
            try:
                expected = use(*arguments)
            except (TypeError, AttributeError):
                continue
            arguments[place] = traced(Tape(), value)
            with contextlib.suppress(Untraceable):
                assert plain(use(*arguments)) == expected, use


@pytest.mark.parametrize("source", SOURCES)
def test_whatever_a_signature_does_with_one(source):
    tape, real, scope = Tape(), Scope((), ()), Scope((), ())
    real.update(n=5, x=Operand((2, 5), None))
    scope.update(n=traced(tape, 5), x=Operand((traced(tape, 2), traced(tape, 5)), None))
    with contextlib.suppress(Untraceable):
        assert plain(evaluate(source, scope)) == evaluate(source, real)
    assert all(len(step.operands) <= 8 for step in tape.steps)


def test_a_mistake_is_not_taken_for_something_untraceable():
    number = traced(Tape(), 5)
    with pytest.raises(AttributeError):
        number.shape  # noqa: B018
    with pytest.raises(TypeError):
        number + None
