import ast
import warnings

import pytest

from opgen.errors import SpecError
from opgen.spec.reader import parse_spec_partly
from opgen.spec.source import parse_python, place_of
from opgen.spec.yaml.decoding import decode
from opgen.spec.yaml.document import compose


def text_of(written):
    return compose(decode(f"key: {written}\n".encode(), "op.yaml")).items[1].text()


@pytest.mark.parametrize("mode", ["exec", "expression"])
@pytest.mark.parametrize(
    "written",
    [
        "größe + f('é\U0001f600', last)",
        "'größe + f(''é'', last)'",
        r'"größe + f(\"\xe9\\n\",\n\tlast)"',
        "größe +\n    f(1,\n\n  last)",
        "|\n\n  größe + f(\n      1, last)",
        ">+\n  größe +\n  f(1,\n     last)\n",
        "!!str &name größe + f(last)",
    ],
)
def test_each_name_is_found_in_the_file(written, mode, yaml_loader):
    text = text_of(written)
    names = [node for node in ast.walk(parse_python(text, mode)) if isinstance(node, ast.Name)]
    places = [place_of(text, node) for node in names]
    found = [place.text[place.column - 1 :][: place.length] for place in places]
    assert found == ["größe", "f", "last"]


@pytest.mark.parametrize("mode", ["exec", "expression"])
@pytest.mark.parametrize(
    ("written", "column", "cause"),
    [
        (r'"a + \0"', 11, "cannot hold the character"),
        ("é + \u201ca\u201d", 10, "curly quote"),
        ("é +\u00a01", 9, "no-break space"),
        ("é \u00d7 2", 8, "multiplication sign"),
        ("a + 0x" + "f" * 300, 10, "limit of 1024 bits"),
        ("9" * 5000, 6, "limit of 1024 bits"),
        ("a" + " + a" * 150, None, "deeper than the limit of 100"),
        ("a" + "+a" * 30000, None, "deeper than the limit of 100"),
        ("~" * 30000 + "a", None, "deeper than the limit of 100"),
        ("(" * 300 + "a" + ")" * 300, None, "deeper than the limit of 100"),
        ("a" * 70000, 6, "over the limit of 65536 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(written, column, cause, mode):
    with pytest.raises(SpecError) as caught:
        parse_python(text_of(written), mode)
    [problem] = caught.value.problems
    assert cause in problem.cause
    assert column in (None, problem.place.column)


def test_a_fault_on_an_unindented_folded_line_is_placed_on_that_line():
    _, problems = parse_spec_partly("dtypes: {T: [float\n\u00a032]}\n".encode(), "op", "op.yaml")
    (problem,) = [problem for problem in problems if "no-break space" in problem.cause]
    assert (problem.place.line, problem.place.column) == (2, 1)


def test_folded_statements_get_a_hint():
    with pytest.raises(SpecError, match=r"start the value with \|"):
        parse_python(text_of("\n  a = 1\n  b = 2"), "exec")


def test_python_warns_of_nothing():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        parse_python(text_of(r"f('\d', 1if a else 2)"), "exec")
    assert caught == []
