"""Write docs/ops.md from the built-in specs."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from opgen import compiler
from opgen.archs import DEFAULT_ARCH
from opgen.build import files
from opgen.build.library import Library
from opgen.dtypes import DTYPES
from opgen.emit.wrapper import declared_type, dtype_table
from opgen.errors import SpecError
from opgen.rendering import environment, literal
from opgen.signature.backward import backward_signature
from opgen.signature.model import Attr, Input, Signature
from opgen.spec.model import Spec

PAGE = Path(__file__).resolve().parent.parent / "docs" / "ops.md"
COMMAND = "python tools/write_op_reference.py"
_TEMPLATE = Path(__file__).with_name("op_reference.md.j2")

_CODE_SPAN = re.compile(r"((?<!`)`[^`]+`(?!`))")
# An underscore inside a word means nothing to Markdown.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARKER = re.compile(r"^(\d+(?=[.)])|(?=[-+]))")

# A signature cannot tell these from other functions.
_ACTIVATIONS = ("gelu", "relu", "sigmoid", "silu", "silu_mul", "softplus", "swiglu")
_KINDS = {
    "plain": "Arithmetic and selection",
    "real": "Functions of reals",
    "test": "Comparisons and logic",
    "bits": "Bits",
    "activation": "Activations",
    "reduction": "Reductions",
    "row": "Norms, scans and sorting",
    "indexed": "Indexed ops",
    "narrow": "Casts and quantization",
    "generator": "New arrays",
}


class _Entry(NamedTuple):
    """One op, with every field already in Markdown."""

    title: str
    anchor: str
    summary: str
    call: str
    paragraphs: list[str]
    arguments: list[tuple[str, str, str]]
    dtypes: list[tuple[str, str]]
    derived: list[str]
    examples: str


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _prose(text: str, in_table: bool = False) -> str:
    """One paragraph in which code spans are the only markup."""
    parts = _CODE_SPAN.split(_one_line(text))
    parts[::2] = [_MARKUP.sub(r"\\\g<0>", part) for part in parts[::2]]
    if in_table:
        parts[1::2] = [part.replace("|", "\\|") for part in parts[1::2]]
    return _LIST_MARKER.sub(r"\1\\", "".join(parts))


def _fence(text: str, shortest: int) -> str:
    """More backticks than any run of them in `text`."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str, in_table: bool = False) -> str:
    fence = _fence(text, 1)
    padding = " " * (len(fence) > 1)
    span = f"{fence}{padding}{_one_line(text)}{padding}{fence}"
    return span.replace("|", "\\|") if in_table else span


def _code_block(lines: Iterable[str]) -> str:
    text = "\n".join(lines)
    return f"{_fence(text, 3)}python\n{text}\n{_fence(text, 3)}"


def _parameter(parameter: Input | Attr) -> str:
    if isinstance(parameter, Input):
        return parameter.name + "=None" * parameter.optional
    if parameter.required:
        return parameter.name
    return f"{parameter.name}={literal(parameter.default)}"


def _call(signature: Signature) -> str:
    keywords = ["out=None"] * signature.takes_out + ["arch=None"]
    parameters = ", ".join([*map(_parameter, signature.positional), "*", *keywords])
    results = ", ".join(output.name for output in signature.outputs)
    return f"{results} = {signature.name}({parameters})"


def _arguments(signature: Signature) -> list[tuple[str, str, str]]:
    rows = [
        (p.name, "input" if isinstance(p, Input) else "attr", declared_type(p))
        for p in signature.positional
    ]
    for output in signature.outputs:
        role = "output, one for each row" if output.per_row else "output"
        role = "output: the input, updated in place" if output.updated else role
        rows.append((output.name, role, output.dtype + output.shape))
    return [(_code(name), role, _code(kind, in_table=True)) for name, role, kind in rows]


def _entry(spec: Spec, signature: Signature) -> _Entry:
    paragraphs = re.split(r"\n\s*\n", spec.doc.strip() or f"The op {spec.name}.")
    backward = [backward_signature(signature)] if signature.grad else []
    return _Entry(
        title=_prose(spec.name),
        anchor=spec.name.lower(),
        summary=_prose(re.split(r"(?<=\.)\s", paragraphs[0])[0], in_table=True),
        call=_code_block(map(_call, [signature, *backward])),
        paragraphs=[_prose(paragraph) for paragraph in paragraphs],
        arguments=_arguments(signature),
        dtypes=[
            (_prose(archs, in_table=True), _prose(listed, in_table=True))
            for archs, listed in dtype_table(signature)
        ],
        derived=[_code(f"{name} = {source}") for name, source in signature.derived.items()],
        examples=_code_block(spec.checks.examples),
    )


def _kind(signature: Signature) -> str:
    """The first key of `_KINDS` that fits, in the order here."""
    name, outputs = signature.name, signature.outputs
    listed = [dtype for lists in signature.dtypes.values() for v in lists.values() for dtype in v]
    fits = {
        "generator": not signature.inputs,
        "narrow": bool(re.search("quant|pack|cast", name)),
        "activation": name in _ACTIVATIONS,
        "indexed": signature.indexed or bool(signature.updates),
        "reduction": all(output.per_row for output in outputs),
        "row": signature.axis != "all" or signature.whole_kernel,
        "test": all(output.dtype == "bool" for output in outputs),
        "bits": bool(listed) and not any(DTYPES[dtype].is_float for dtype in listed),
        "real": signature.promote.get(DEFAULT_ARCH) == "to_float",
    }
    return next((kind for kind, does in fits.items() if does), "plain")


def render_reference(ops: Iterable[tuple[Spec, Signature]], command: str) -> str:
    """The page for these specs, each with its analysed signature. `command` rewrites it."""
    by_kind: dict[str, list[_Entry]] = {title: [] for title in _KINDS.values()}
    for spec, signature in sorted(ops, key=lambda op: op[0].name):
        by_kind[_KINDS[_kind(signature)]].append(_entry(spec, signature))
    kinds = [
        (title, title.lower().replace(",", "").replace(" ", "-"), entries)
        for title, entries in by_kind.items()
        if entries
    ]
    template = environment().from_string(_TEMPLATE.read_text("utf-8"))
    return template.render(kinds=kinds, command=_code(command))


def reference() -> str:
    library = Library()
    ops = [(spec, compiler.analyse(spec, library).signature) for spec in library.values()]
    return render_reference(ops, COMMAND)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if it is stale")
    check = parser.parse_args().check
    try:
        page = reference().encode()
    except SpecError as error:
        print(error, file=sys.stderr)
        return 1
    if not check:
        files.update(PAGE, page)
    elif files.read(PAGE) != page:
        print(f"docs/ops.md is out of date; run `{COMMAND}`", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
