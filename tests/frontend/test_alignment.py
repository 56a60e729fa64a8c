"""Shapes that need a transpose or a reshape are refused, and those that broadcast are not."""

import pytest

from opgen.errors import SpecError

ROWS = "axis: -1\nbody: y = reduce_sum(x)"


def spec(x, y, rest="body: y = x", w=None):
    other = f"\n  w: float32{w}" * (w is not None)
    return (
        f"inputs:\n  x: float32{x}{other}\noutputs:\n  y: float32{y}\nattrs: {{k: int = 2}}\n{rest}"
    )


def special(when, y):
    return f"body: y = x\nspecial:\n  - when: {when}\n    outputs:\n      y: float32{y}"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (spec("[m, n]", "[n, m]"), 4),
        (spec("[m, n]", "[k, n, m]"), 4),
        (spec("[m, 3]", "[3, m]"), 4),
        (spec("[m, k]", "[k, m]"), 4),
        (spec("[b, m, n]", "[m, b, n]"), 4),
        (spec("[..., m, n]", "[*x.shape[:-2], n, m]"), 4),
        (spec("[m, n]", "[x.shape[1], x.shape[0]]"), 4),
        (spec("", "[x.shape[1], x.shape[0]]"), 4),
        (spec("", "[x.shape[-1], x.shape[0]]"), 4),
        (spec("", "[*x.shape[::-1]]"), 4),
        (spec("[m]", "[m, k]"), 4),
        (spec("[m]", "[m, 1]"), 4),
        (spec("[m, n]", "[m * n]"), 4),
        (spec("[m, n]", "[1, x.size]"), 4),
        (spec("[m, n]", "[2 * m, n // 2]"), 4),
        (spec("[m, n]", "[m, n]", special("k == 3", "[n, m]")), 8),
        (spec("[m, n]", "[n, m]", "require: [{check: n <= 8, error: long}]\nbody: y = x"), 4),
        (spec("[a, b, n]", "[b, a]", ROWS), 4),
        (spec("[a, b, n]", "[b, a, 1]", ROWS), 4),
        (spec("", "[x.shape[1], x.shape[0]]", ROWS), 4),
        (spec("[m, n]", "[n]", ROWS), 4),
        (spec("[m, n]", "", "body: y = x + w", "[n, m]"), 3),
        (spec("[m, n]", "", "body: y = x + w", "[m]"), 3),
        (spec("[..., m, n]", "", "body: y = x + w", "[..., n, m]"), 3),
    ],
)
def test_refused(text, line, compiled):
    with pytest.raises(SpecError) as caught:
        compiled(text)
    (problem,) = caught.value.problems
    assert problem.place.line == line
    assert "has shape [" in problem.cause
    assert "never moves an element" in problem.hint


@pytest.mark.parametrize(
    "text",
    [
        spec("[m, n]", "[m, n]"),
        spec("[m, n]", "[k, m, n]"),
        spec("[n, n]", "[n, n]"),
        spec("[n]", "[n, n]"),
        spec("[n]", "[k]"),
        spec("[m, n]", "[m, 3]"),
        spec("[m, 1]", "[m, k]"),
        spec("[m, 1]", "[m, m]"),
        spec("", "[k, *x.shape]"),
        spec("", "[x.size]"),
        spec("", "[x.shape[0], k]"),
        spec("[m, n]", "[m, n // 2]", "axis: -1\nsplit: {x: [a, b]}\nbody: y = a * b"),
        spec("[m, n]", "[m, n]", special("m == n", "[n, m]")),
        spec("[m, n]", "[m, n]", special("n == 1", "[m, 1]")),
        spec("[m, n]", "[n, m]", "kernel: pass"),
        spec("[a, b, n]", "[a * b]", ROWS),
        spec("[a, b, n]", "[a, b, 1]", ROWS),
        spec("[m, n]", "[1, m]", ROWS),
        spec("[m, n]", "[m // 2, 2]", ROWS),
        spec("[m, n]", "[m, ceil(n / 32)]", "block: 32\n" + ROWS),
        spec("[m, n]", "[1]", "body: y = reduce_sum(x)"),
        spec("[m, 1]", "[m, n]", "body: y = x + w", "[n]"),
        spec("[m, 1]", "", "body: y = x + w", "[m]"),
        spec("[m, n]", "", "body: y = x + w", "[m, 1]"),
        spec("[m, n]", "", "kernel: pass", "[m]"),
        spec("", "[*x.shape]", "body: y = x + w", "[n]"),
    ],
)
def test_accepted(text, compiled):
    assert compiled(text).files
