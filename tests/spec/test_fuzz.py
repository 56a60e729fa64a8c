"""Whatever a file holds, the outcome is a spec or errors that point into the file."""

import os
import re
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opgen.signature import expression
from opgen.signature.rules import new_scope
from tools.fuzz.oracles import read

HERE = Path(__file__).parent
SEEDS = [path.read_text(encoding="utf-8") for path in sorted(HERE.glob("*/*.yaml"))]
GOOD = [path.read_text(encoding="utf-8") for path in sorted(HERE.glob("pass/*.yaml"))]
TOKEN = re.compile(r"\w+|\s+|.")
PIECES = sorted({token for seed in SEEDS for token in TOKEN.findall(seed)})
PIECES += ["", "\r", "\0", "\u2028", "&a ", "*a", "<<: ", "? ", "---\n", "[]", "{}", "\\", "~"]

seeded = settings(
    max_examples=int(os.environ.get("OPGEN_FUZZ_EXAMPLES", "200")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


@seeded
@given(st.binary(max_size=200) | st.text(max_size=200).map(str.encode))
def test_raw_bytes(data):
    read(data)


@seeded
@given(st.sampled_from(GOOD) | st.sampled_from(SEEDS), st.randoms(use_true_random=True))
def test_mutated_specs(seed, random):
    tokens = TOKEN.findall(seed)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(tokens))
        tokens[at : at + random.randint(0, 2)] = [random.choice(random.choice([PIECES, tokens]))]
    read("".join(tokens).encode())


@seeded
@given(st.sampled_from(GOOD), st.randoms(use_true_random=True))
def test_values_in_the_wrong_place(seed, random):
    lines = seed.splitlines()
    values = [line.partition(": ")[2] for line in random.choice(SEEDS).splitlines()]
    at = random.randrange(len(lines))
    lines[at] = f"{lines[at].partition(':')[0]}: {random.choice([*values, '[]', '{}', '[[]]'])}"
    read("\n".join(lines).encode())


ATOMS = "x n mode dtype shift T R arch out rint none ints ascend f16 y true None 1 0.5 'cpu' ..."
FORMS = ["{} + {}", "{} == {}", "{} in {}", "{} < {} != 1", "{} is {}", "{} or not {}", "{}[{}]"]
FORMS += ["[{}, *{}]", "({}, {})", "{}({})", "max({}, {})", "fits({}, {})", "{} if {} else T"]
FORMS += ["{}.shape[{}:]", "{}.dtype != {}", "len({}) > -{}", "accepted({}) == {}"]
expressions = st.recursive(
    st.sampled_from(ATOMS.split()),
    lambda inner: st.builds(
        "({})".format, st.builds(str.format, st.sampled_from(FORMS), inner, inner)
    ),
    max_leaves=4,
)


@seeded
@given(expressions)
def test_an_accepted_expression_reads_only_what_the_runtime_knows(source):
    text = (HERE / "pass/every_key.yaml").read_text()
    spec = read(text.replace("out is not None and arch in ascend", f'"{source}"').encode())
    if spec is not None:
        declared = {parameter.name for parameter in spec.signature.parameters}
        declared |= {"T", "R", "D", "n", "arch", "out"}
        for name in expression.mentions(spec.signature.specials[0].when) - declared:
            assert name.startswith(".") or new_scope(spec.signature)[name] is not None
