import pytest

from opgen.spec import limits
from opgen.spec.reader import parse_spec_partly

PLAIN = {
    "inputs": "{x: T}",
    "outputs": "{y: T}",
    "dtypes": "{T: [float32]}",
    "body": "y = x",
    "test": "{reference: y = x, examples: [True]}",
}


def causes(**changes):
    text = "".join(f"{key}: {value}\n" for key, value in (PLAIN | changes).items())
    return [problem.cause for problem in parse_spec_partly(text.encode(), "op", "op.yaml")[1]]


def many(pattern, count):
    return ", ".join(pattern.format(number) for number in range(count))


@pytest.mark.parametrize(
    ("limit", "changes"),
    [
        (limits.MAX_INPUTS, lambda n: {"inputs": f"{{{many('x{}: T', n)}}}"}),
        (limits.MAX_INPUTS, lambda n: {"axis": -1, "split": f"{{x: [{many('x{}', n)}]}}"}),
        (limits.MAX_OUTPUTS, lambda n: {"outputs": f"{{{many('y{}: T', n)}}}"}),
        (limits.MAX_ATTRS, lambda n: {"attrs": f"{{{many('a{}: int', n)}}}"}),
        (limits.MAX_VARIABLES, lambda n: {"dtypes": f"{{T: [f32], {many('R{}: T', n - 1)}}}"}),
        (limits.MAX_MEMBERS, lambda n: {"attrs": f"{{a: 'enum({many('m{}', n)})'}}"}),
        (limits.MAX_NAME_LENGTH, lambda n: {"attrs": f"{{{'a' * n}: int}}"}),
        (limits.MAX_SPECIALS, lambda n: {"special": f"[{many('{{when: {}, body: a}}', n)}]"}),
        (limits.MAX_EXPRESSION_LENGTH, lambda n: {"compute": f"({' ' * (n - 3)}T)"}),
    ],
)
def test_at_a_limit_and_past_it(limit, changes):
    assert causes(**changes(limit)) == []
    [cause] = causes(**changes(limit + 1))
    assert f"limit of {limit}" in cause


def doubling(first):
    steps = (f"&a{n + 1} [*a{n}, *a{n}]" for n in range(60))
    return f"[&a0 {first}, {', '.join(steps)}]"


@pytest.mark.parametrize(
    ("doc", "cause"),
    [
        ("a" * limits.MAX_FILE_BYTES, "limit of 256 KiB"),
        ("[" * 200_000, "nested deeper than the limit"),
        ("\n" + "- " * 100_000, "nested deeper than the limit"),
        (f"[{'1,' * 100_000}]", "limit of 10000 values"),
        (doubling("a"), "with aliases expanded"),
        (doubling("a" * 100_000), "with aliases expanded"),
        ("&a [*a]", "no such anchor is complete"),
    ],
    ids=lambda value: value[:12],
)
def test_huge_files(doc, cause, yaml_loader):
    [found] = causes(doc=doc)
    assert cause in found


def test_errors_stop_at_a_limit():
    found = causes(dtypes=f"{{T: [{many('bad{}', 5000)}]}}")
    assert len(found) == limits.MAX_PROBLEMS + 1
    assert found[-1].startswith("stopped at the limit")
