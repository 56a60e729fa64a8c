"""Print which dtypes each op accepts on each arch, or how two archs differ."""

import argparse
import json
import sys
from collections.abc import Iterable, Sequence

from opgen.archs import ARCHS, Arch, find_arch
from opgen.build.library import Library
from opgen.build.lookup import find_spec
from opgen.dtypes import DTYPES
from opgen.errors import unknown
from opgen.project import find_project, spec_files
from opgen.signature.model import Signature
from opgen.signature.promotion import input_dtypes

Table = list[list[str]]  # the first row is the heading

_UNLIMITED_WIDTH = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ops", nargs="*", metavar="OP", help="default: the project's ops, or else the built-in ones"
    )
    parser.add_argument("--format", choices=("terminal", "markdown", "json"), default="terminal")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--arch", action="append", help="show only this arch; may be repeated")
    which.add_argument(
        "--diff", nargs=2, metavar="ARCH", help="show only what differs between two archs"
    )


def run(arguments: argparse.Namespace) -> int:
    signatures = _signatures(arguments.ops)
    known = list(dict.fromkeys([*ARCHS, *(a for s in signatures for a in s.own_archs)]))
    chosen = arguments.diff or arguments.arch or [arch.name for arch in known]
    archs = [_arch_name(word, known) for word in chosen]
    data: object
    if arguments.diff:
        changes = {s.name: found for s in signatures if (found := _differences(s, *archs))}
        table = [["op", "of", *(f"only on {arch}" for arch in archs)]]
        for name, found in changes.items():
            table += [[name, what, *map(", ".join, sides)] for what, sides in found.items()]
        data = {
            name: {what: dict(zip(archs, sides, strict=True)) for what, sides in found.items()}
            for name, found in changes.items()
        }
    else:
        table = [["op", "of", "dtype", *archs], *(r for s in signatures for r in _rows(s, archs))]
        data = {s.name: {a: _accepted(s, a) for a in archs if a in s.dtypes} for s in signatures}
    if arguments.format == "json":
        print(json.dumps(data, indent=2))
    elif len(table) == 1 and arguments.diff:
        print(f"{' and '.join(archs)} accept the same dtypes, and promote them alike")
    elif len(table) == 1:
        print(f"none of these ops exists on {' or '.join(archs)}")
    elif arguments.format == "markdown":
        _print_markdown(table)
    else:
        _print_for_terminal(table)
    return 0


def _signatures(words: Sequence[str]) -> list[Signature]:
    if words:
        return [library[name].signature for name, library in map(find_spec, words)]
    project = find_project()
    library = Library.of_project(project)
    names = [path.stem for path in spec_files(project.specs)] if project else library
    return [library[name].signature for name in names]


def _arch_name(word: str, known: Sequence[Arch]) -> str:
    arch = find_arch(word, known)
    if arch is None:
        raise unknown("arch", word, [arch.name for arch in known])
    return arch.name


def _accepted(signature: Signature, arch: str) -> dict[str, list[str]]:
    """The dtypes that each argument may have. Arguments that share a variable share an entry."""
    if arch not in signature.dtypes:
        return {}
    users: dict[str, list[str]] = {}
    for item in signature.inputs:
        users.setdefault(item.dtype, []).append(item.name)
    for attr in signature.attrs:
        if attr.variable:
            users.setdefault(attr.variable, []).append(attr.name)
    if not users:
        for output in signature.outputs:
            users.setdefault(output.dtype, []).append(output.name)
    lists = dict(signature.dtypes[arch])
    for kind in lists.keys() & {item.dtype for item in signature.inputs}:
        lists[kind] = input_dtypes(signature.promote.get(arch, "same"), lists[kind])
    return {", ".join(names): list(lists.get(kind, [kind])) for kind, names in users.items()}


def _rows(signature: Signature, archs: Sequence[str]) -> Table:
    by_arch = [_accepted(signature, arch) for arch in archs]
    return [
        [signature.name, of, dtype, *("yes" if dtype in a.get(of, ()) else "-" for a in by_arch)]
        for of in dict.fromkeys(of for accepted in by_arch for of in accepted)
        for dtype in _in_order(name for accepted in by_arch for name in accepted.get(of, ()))
    ]


def _differences(
    signature: Signature, first: str, second: str
) -> dict[str, tuple[list[str], list[str]]]:
    """What only the first arch has and what only the second has, for all that differs."""
    sides = [_accepted(signature, arch) for arch in (first, second)]
    found = {}
    for of in sides[0] | sides[1]:
        left, right = (set(side.get(of, ())) for side in sides)
        if left != right:
            found[of] = (_in_order(left - right), _in_order(right - left))
    rules = [signature.promote.get(arch, "same") for arch in (first, second)]
    if all(sides) and rules[0] != rules[1]:
        found["promotion rule"] = (rules[:1], rules[1:])
    return found


def _in_order(dtypes: Iterable[str]) -> list[str]:
    names = set(dtypes)
    return [name for name in DTYPES if name in names] + sorted(names - DTYPES.keys())


def _print_markdown(table: Table) -> None:
    heading, *rows = table
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(row)} |")


def _print_for_terminal(table: Table) -> None:
    from rich import box, console, text
    from rich import table as rich_table

    heading, *rows = table
    shown = rich_table.Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for number, title in enumerate(heading):
        shown.add_column(title, overflow="fold", no_wrap=number == 0 or title == "dtype")
    for row in rows:
        shown.add_row(*map(text.Text, row))
    console.Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH).print(shown)
