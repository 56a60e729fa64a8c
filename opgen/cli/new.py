"""Add a spec that builds and passes as it stands. No file that exists is overwritten."""

import argparse
import re

import yaml

from opgen.build.lookup import find_spec
from opgen.cli.scaffold import SCHEMA_FILE, create, schema_comment
from opgen.errors import BuildError, SpecError, UsageError
from opgen.project import current_project, shown, spec_files
from opgen.rendering import render
from opgen.spec.reader import parse_spec
from opgen.spec.words import Mistake, check_op_name
from opgen.spec.yaml.decoding import decode

_SCHEMA_COMMENT = re.compile(r"\A# yaml-language-server:.*\n")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the name of the new op")
    parser.add_argument("--like", metavar="OP", help="start from a copy of this op's spec")


def run(arguments: argparse.Namespace) -> int:
    project, name = current_project(), arguments.name
    try:
        check_op_name(name)
    except Mistake:
        raise UsageError(
            f"{name!r} cannot name an op; use ASCII letters, digits and underscores, starting "
            "with a letter, and no Python keyword"
        ) from None
    for other in spec_files(project.specs):
        if other.stem.lower() == name.lower():  # Some file systems do not tell cases apart.
            raise BuildError(f"will not overwrite {shown(other)}; nothing was written")
    text = (
        _copy(arguments.like, name) if arguments.like else render("project/spec.yaml.j2", name=name)
    )
    if (project.root / SCHEMA_FILE).exists():
        text = schema_comment(project.root / SCHEMA_FILE, project.specs) + text
    path = project.specs / f"{name}.yaml"
    try:
        parse_spec(text.encode(), name, shown(path), project.archs)
    except SpecError as error:
        raise UsageError(f"a spec named {name!r} would be refused:\n{error}") from None
    create({path: text})
    return 0


def _copy(word: str, new_name: str) -> str:
    name, library = find_spec(word)
    path = library.paths[name]
    library[name]  # A bad spec is reported under its own name.
    text = _SCHEMA_COMMENT.sub("", decode(path.read_bytes(), shown(path)).text)
    # Only the examples and cases call the op itself. Elsewhere its name is a primitive or a peer.
    call = re.compile(rf"(?<![\w.]){name}(?=\s*\()")
    for start, end in sorted(_spans_of_calls(text), reverse=True):
        text = text[:start] + call.sub(new_name, text[start:end]) + text[end:]
    return text


def _spans_of_calls(text: str) -> list[tuple[int, int]]:
    root = yaml.compose(text, yaml.SafeLoader)
    return [
        (node.start_mark.index, node.end_mark.index)
        for key, block in (root.value if root else ())
        if key.value.lower() == "test"
        for name, node in block.value
        if name.value.lower() in ("examples", "cases")
    ]
