"""Whatever a body holds, the outcome is a result or a SpecError with a place."""

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from prelude_functions import PUBLIC_FUNCTIONS

import opgen
from opgen.frontend import builtins
from opgen.spec.reader import parse_spec
from tools.fuzz import oracles

CALLEE = """\
inputs: {x: T, other: T = None}
attrs: {alpha: number = 1, mode: "enum(a, b) = a", to: D = None, flag: bool = False}
outputs: {y: D}
dtypes: {T: [bool, ints, floats], D: [bool, ints, floats]}
defaults: {to: T}
require: [{check: alpha != 3, error: "{alpha}"}]
special:
  - {when: alpha == 0 or flag, body: y = x}
  - {when: "max(alpha, 1, 2) > 9", body: y = 1}
body: y = x if other is None or mode == b else x + alpha * other
test: {reference: pass, examples: [True]}
"""
SPEC = """\
archs: [cpu]
inputs: {{x: T, n: int8, u: uint64, m: bool, one: 'int4[1]', w: 'float64[size]' }}
attrs: {{k: int, v: number, flag: bool, mode: "enum(a, b)", how: "enum(rint, floor)"}}
outputs: {{y: T, z: {output}}}
dtypes: {{T: [float16, int32]}}
dynamic: [how]
cython: |
  cdef bint helper(float32 a, int8 b) noexcept nogil:
      return a > b
define: |
  def f(p, q=2):
      return {step}
body: |
  p, q = x, n
  {statement}
  y = {y}
  z = {z}
test: {{reference: pass, examples: [True]}}
"""
NUMBERS = "p q p q k v flag size index() count() 0 1 2 0.5 -1 inf True"
ODD = """nan 300 2**63 2**64 10**400 -0.0 None T bool int4 hifloat8 e8m0 np.float64 floats a b rint
    hybrid mode how arch cpu ascend 'a' 'fp32' '' f exp true 1j ... () (p,q) p.shape p[0] *p"""
OPERATORS = "+ - * / // % ** & | ^ << >> == != < >= and or"
FUNCTIONS = {name: list(own.parameters) for name, own in builtins.SIGNATURES.items()}
FUNCTIONS |= {name: list(PUBLIC_FUNCTIONS[name].signature.parameters) for name in PUBLIC_FUNCTIONS}
FUNCTIONS |= {name: ["value"] for name in ("T", "bool", "uint8", "int4", "bf16", "float64")}
FUNCTIONS |= {"f": ["p", "q"], "helper": ["a", "b"]}
FUNCTIONS |= {"callee": ["x", "other", "alpha", "mode", "to", "flag"]}
WORDS = {
    "combine": "f f f max helper callee pow cast reduce T",
    "dtype": "T bool int4 uint32 float32 e5m2 hifloat8 dtype_of(p)",
    "round": "how rint ceil None",
    "compensate": "True False",
    "any_order": "True False",
    "initial": "0 k v 0.5 flag reduce_max(q)",
    "mode": "a mode",
    "to": "T float64",
}


def expression(random, depth, names, oddness):
    """Mostly well formed, so that it gets past the first checks."""

    def inner(parameter=""):
        if parameter in WORDS and random.random() > oddness:
            return random.choice(WORDS[parameter].split())
        return expression(random, depth - 1, names, oddness)

    is_odd, form = random.random() < oddness, random.randrange(9) if depth > 0 else 0
    if form < 2:
        return random.choice(ODD.split() if is_odd else NUMBERS.split() + names)
    if form < 4:
        operators = ["in", "not in", "is", "@", ","] if is_odd else OPERATORS.split()
        return f"({inner()} {random.choice(operators)} {inner()})"
    if form == 4:
        return f"({random.choice(['-', '+', '~', 'not '])}{inner()})"
    if form == 5:
        return f"({inner()} if {inner()} else {inner()})"
    name = random.choice([*FUNCTIONS, *["reduce", "scan", "cast", "callee", "f"] * 4])
    parameters = FUNCTIONS[name]
    has_defaults = is_odd or len(parameters) > 3 or name.startswith(("reduce_", "scan"))
    given = parameters[: random.randint(1, 6) if has_defaults else None]
    return f"{name}({', '.join(map(inner, given))})"


def spec_text(random, oddness):
    def part(names=("x", "n", "u", "m", "one", "w"), depth=2):
        return expression(random, depth, list(names), oddness)

    statement = random.choice(["p = {}", "q = {}", "p += {}", "q, p = p, {}"]).format(part())
    output = random.choice(["bool", "int4", "uint64", "float32", "hifloat8", "bfloat16"])
    return SPEC.format(step=part(()), statement=statement, y=part(depth=3), z=part(), output=output)


def is_accepted(text):
    library = {"callee": parse_spec(CALLEE.encode(), "callee", "callee.yaml")}
    spec = oracles.read(text.encode())
    return spec is not None and oracles.translate(spec, library, text) is not None


def fuzzing(examples):
    """A smaller seed gives no smaller spec, so nothing is shrunk."""
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


@pytest.mark.parametrize("examples", [300, pytest.param(10_000, marks=pytest.mark.slow)])
def test_a_result_or_an_error_with_a_place(examples):
    outcomes = set()

    @fuzzing(examples)
    @given(st.randoms(use_true_random=True), st.sampled_from([0, 0.03, 0.1, 0.4]))
    def check(random, oddness):
        outcomes.add(is_accepted(spec_text(random, oddness)))

    check()
    assert outcomes == {True, False}


@pytest.mark.slow
def test_what_is_accepted_compiles(tmp_path):
    (tmp_path / "callee.yaml").write_text(CALLEE)

    @fuzzing(60)
    @given(st.randoms(use_true_random=True))
    def check(random):
        texts = iter(lambda: spec_text(random, 0.03), None)
        (tmp_path / "op.yaml").write_text(next(t for t in texts if is_accepted(t)))
        assert callable(opgen.load(tmp_path / "op.yaml"))

    check()
