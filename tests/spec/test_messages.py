"""Each spec in fail/ gives exactly the errors that it announces.

A line `#! COLUMN: cause | hint` announces one on the line above, and is removed before reading.
"""

import re
from pathlib import Path

import pytest

from opgen.errors import SpecError
from opgen.spec.reader import parse_spec, parse_spec_partly, read_spec, read_spec_partly

HERE = Path(__file__).parent
PLAIN = """\
inputs: {x: T}
outputs: {y: T}
dtypes: {T: [float16, float32]}
body: y = x
test: {reference: y = x, examples: [True]}
"""


def announced(path):
    lines, errors = [], []
    for line in path.read_text(encoding="utf-8").split("\n"):
        if match := re.fullmatch(r"#! (\d+): (.*?)(?: \| (.*))?", line):
            errors.append((len(lines), int(match[1]), match[2], match[3] or ""))
        else:
            lines.append(line)
    return lines, errors


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize("path", sorted(HERE.glob("fail/*.yaml")), ids=lambda path: path.stem)
def test_errors_and_their_places(path, encoding, ending, yaml_loader):
    lines, expected = announced(path)
    with pytest.raises(SpecError) as caught:
        parse_spec(ending.join(lines).encode(encoding), "op", path.name)
    problems = caught.value.problems
    places = [(problem.place.line, problem.place.column) for problem in problems]
    assert places == [error[:2] for error in expected], caught.value
    for problem, (line, _, cause, hint) in zip(problems, expected, strict=True):
        assert cause in problem.cause
        assert hint in problem.hint
        assert problem.place.text == lines[line - 1]


def test_the_whole_message():
    with pytest.raises(SpecError) as caught:
        parse_spec(PLAIN.replace("float16", "flaot16").encode(), "scale", "specs/scale.yaml")
    assert str(caught.value).split("\n") == [
        "specs/scale.yaml:3:14: error: unknown dtype 'flaot16'",
        "  dtypes: {T: [flaot16, float32]}",
        "               ^^^^^^^",
        "  did you mean 'float16'?",
    ]


@pytest.mark.parametrize(
    ("name", "better"),
    [("my-op", "my_op"), ("3d", "op_3d"), ("_op", "op"), ("if", "op_if"), ("café", "cafe")],
)
def test_a_bad_file_name_comes_with_a_good_one(tmp_path, name, better):
    path = tmp_path / f"{name}.yaml"
    path.write_text(PLAIN)
    with pytest.raises(SpecError, match=f"rename the file, say to {better}.yaml"):
        read_spec(path)


@pytest.mark.parametrize("name", ["absent.yaml", "."])
def test_an_unreadable_file(tmp_path, name):
    spec, [problem] = read_spec_partly(tmp_path / name, shown="shown.yaml")
    assert spec is None
    assert str(problem).startswith("shown.yaml:1:1: error: cannot read the file")


@pytest.mark.parametrize(
    ("data", "place", "cause"),
    [
        (b"", (1, 1), "holds no spec"),
        (b"# nothing\n---\n", (1, 1), "holds no spec"),
        (b"\r\ndoc: caf\xe9\r\n", (2, 9), "not valid UTF-8: byte 0xE9"),
        (b"doc: a rather long line \x00\n", (1, 25), "control character U+0000"),
        (b"\xef\xbb\xbfdoc: \xc3\xa9\xc3", (1, 7), "not valid UTF-8: byte 0xC3"),
        ("\ufeff\ndoc: ".encode("utf-16-be") + b"\xdc\0", (2, 6), "UTF-16-BE: byte 0xDC"),
    ],
)
def test_unusable_bytes(data, place, cause):
    _, [problem] = parse_spec_partly(data, "op", "op.yaml")
    assert problem.place[1:3] == place
    assert cause in problem.cause


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252"])
def test_another_encoding_says_how_to_save_the_file(encoding):
    _, [problem] = parse_spec_partly(f"# café\n{PLAIN}".encode(encoding), "op", "op.yaml")
    assert problem.place.line == 1
    assert "as UTF-8" in problem.hint


@pytest.mark.parametrize(
    ("old", "new", "is_usable"),
    [
        ("body:", "colour: red\nbody:", True),
        ("body:", "bdoy:", True),
        ("body:", "doc: [a]\nbody:", True),
        ("body:", "require: [{check: z > 0, error: no}]\nbody:", True),
        ("reference: y = x, ", "", True),
        ("float16", "flaot16", True),
        ("float16, float32", "flaot16", False),
        ("{y: T}", "{y: U}", False),
        ("body: y = x", "", False),
        ("body:", "axis: z\nbody:", False),
    ],
)
def test_bodies_can_be_checked_beside_harmless_faults(old, new, is_usable):
    spec, problems = parse_spec_partly(PLAIN.replace(old, new).encode(), "op", "op.yaml")
    assert len(problems) == 1
    assert (spec is not None) == is_usable
    if is_usable:
        assert spec.body.value == "y = x"
        assert spec.signature.rules == ()
        assert "float32" in spec.signature.dtypes["cpu"]["T"]
