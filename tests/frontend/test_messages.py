"""Each spec in fail/ gives exactly the errors that it announces, and limits refuse early.

A line `#! COLUMN: cause | hint` announces an error on the line above.
"""

import re
from pathlib import Path

import pytest

from opgen.errors import SpecError
from opgen.frontend.built_in import PUBLIC_PRELUDE, prelude
from opgen.frontend.faults import LimitedGraph
from opgen.spec import limits

UNARY = "inputs: {x: float32}\noutputs: {y: float32}\n"
CALLEES = {
    "along": UNARY + "attrs: {axis: axes = None}\naxis: axis\nbody: y = x - reduce_max(x)",
    "sum": UNARY + "axis: -1\nbody: y = reduce_sum(x)",
    "halve": """\
inputs: {x: T}
attrs: {times: int = 1}
outputs: {y: T}
dtypes: {T: [float32]}
require: [{check: times >= 0, error: "times is {times}"}]
body: y = x * exp2(-times)""",
    "opaque": "inputs: {x: float32, z: float32}\noutputs: {y: float32}\nkernel: pass",
    "halves": UNARY + "axis: -1\nsplit: {x: [a, b]}\nbody: y = a + b",
    "scaled": UNARY + "attrs: {gain: float}\ndefine: {gained(v): v * gain}\nbody: y = gained(x)",
    "helped": UNARY
    + """\
cython: |
  cdef float32 up(float32 v) noexcept nogil:
      return v + 1
define:
  once(v): up(v)
  twice(v): once(once(v))
body: y = twice(x)""",
    "echo": UNARY + "body: y = op(x, int8(x))",
}


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("fail/*.yaml")), ids=lambda path: path.stem
)
def test_errors_and_their_places(path, compiled):
    lines, expected = [], []
    for line in path.read_text(encoding="utf-8").split("\n"):
        if match := re.fullmatch(r"#! (\d+): (.*?)(?: \| (.*))?", line):
            expected.append((len(lines), int(match[1]), match[2], match[3] or ""))
        else:
            lines.append(line)
    with pytest.raises(SpecError) as caught:
        compiled("\n".join(lines), **CALLEES)
    problems = caught.value.problems
    assert [p.place[1:3] for p in problems] == [error[:2] for error in expected], caught.value
    for problem, (_, _, cause, hint) in zip(problems, expected, strict=True):
        assert cause in problem.cause
        assert hint in problem.hint


@pytest.mark.parametrize(
    "conditions",
    [
        ["f > 1 and f < 2"],
        ["f <= 1", "f > 1", "f != 0"],  # NaN
        ["k == 1", "k >= 1", "k != 5"],
        ["x.size > k", "x.size > 3", "0 < x.ndim < 2"],
        ["k == 1 and flag", "k == 1"],
    ],
)
def test_cases_that_can_match_are_accepted(conditions, compiled):
    cases = "".join(f"\n  - {{when: {when}, body: y = {n}}}" for n, when in enumerate(conditions))
    text = f"{UNARY}attrs: {{k: int, f: float, flag: bool}}\nbody: y = x\nspecial:{cases}"
    assert len(compiled(text).signature.specials) == len(conditions)


def test_an_op_cannot_take_a_name_of_the_generated_package(compiled):
    with pytest.raises(SpecError, match="uses _tables itself"):
        compiled(UNARY + "body: y = x", "tables")


@pytest.mark.parametrize("name", sorted(prelude().keys() - set(PUBLIC_PRELUDE)))
def test_the_preludes_own_helpers_are_neither_callable_nor_offered(name, compiled):
    for word in (name, name[:-1]):
        with pytest.raises(SpecError, match="unknown function") as caught:
            compiled(f"{UNARY}body: y = {word}(x)")
        assert repr(name) not in caught.value.problems[0].hint
    compiled(f"{UNARY}define:\n  {name}(v): v\nbody: y = standardized({name}(x), 1, float32)")


def block(key, lines):
    return f"{key}: |\n" + "".join(f"  {line}\n" for line in lines)


def chain(count, formula):
    defines = [f"def f{n + 1}(v): return {formula.format(f=f'f{n}')}" for n in range(count)]
    return block("define", ["def f0(v): return v * v", *defines]) + f"body: y = f{count}(x)"


def enums(*sizes):
    kinds = (f"enum({', '.join(f'm{n}' for n in range(size))})" for size in sizes)
    return "archs: [cpu]\nattrs:\n" + "".join(f"  e{n}: {kind}\n" for n, kind in enumerate(kinds))


def specials(count):
    scaled = " if e0 == m{0} else {0}".format
    formula = "x * (0" + "".join(map(scaled, range(1, 40))) + ")"
    cases = (f"  - {{when: x.size == {n}, body: y = {n} + {formula}}}\n" for n in range(count))
    return "body: y = x\nspecial:\n" + "".join(cases)


TOO_LARGE = {
    "values": (chain(20, "{f}({f}(v))"), "the body"),
    "steps": (chain(20, "{f}(v) + {f}(v)"), f"over {limits.MAX_STEPS} steps"),
    "calls": (chain(40, "{f}(v)"), "nested more than 24 deep"),
    "nesting": (chain(20, "-" * 90 + "{f}(v)"), "nested too deeply"),
    "variants": (enums(100, 100, 100) + "body: y = x", f"the limit is {limits.MAX_VARIANTS}"),
    "kernels": (
        enums(*[2] * 11)
        + block("body", ["y = x", *(f"y = y * (2 if e{n} == m0 else 3)" for n in range(11))]),
        f"more than {limits.MAX_KERNELS} kernels",
    ),
    "optional": (
        f"archs: [cpu]\nattrs: {{{', '.join(f'a{n}: int = None' for n in range(11))}}}\n"
        + block("body", ["y = x", *(f"y = y if a{n} is None else y + a{n}" for n in range(11))]),
        f"more than {limits.MAX_KERNELS} kernels",
    ),
    "specials": (enums(40) + specials(60), f"more than {limits.MAX_KERNELS} kernels"),
    "cases": (enums(40, 10) + specials(60), "special cases, this op has too many combinations"),
    "errors": (block("body", ["y = x & 1", "y = unknown"] * 2000), "unknown name"),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_limits_refuse_after_a_bounded_amount_of_work(name, compiled, monkeypatch):
    steps, step = [], LimitedGraph.step
    monkeypatch.setattr(LimitedGraph, "step", lambda graph: steps.append(step(graph)))
    text, cause = TOO_LARGE[name]
    with pytest.raises(SpecError, match=cause) as caught:
        compiled(UNARY + text)
    assert len(steps) <= limits.MAX_STEPS + 1
    assert len(caught.value.problems) <= 2 * limits.MAX_PROBLEMS
