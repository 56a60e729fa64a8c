"""The fuzzer's targets reach what they aim at, and its oracles can fail."""

import pytest

from opgen.errors import Place, Problem
from opgen.signature import expression
from opgen.signature.resolve import Resolver
from tools.fuzz import oracles, targets


def test_sound_code_gets_as_far_as_an_accepted_call(tmp_path, monkeypatch):
    calls, resolve = [], Resolver.resolve
    monkeypatch.setattr(Resolver, "resolve", lambda *given: calls.append(resolve(*given)))
    targets.expression_target(tmp_path).run(b"body:y = x * alpha")
    assert calls


def test_running_text_is_noticed():
    with oracles.running_no_text(), pytest.raises(AssertionError, match="ran '1'"):
        eval("eval('1')", dict(vars(expression)))


def test_a_place_outside_its_line_is_noticed():
    with pytest.raises(AssertionError):
        oracles.check_places([Problem(Place("op.yaml", 1, 9, 1, "a: b"), "cause")])
