"""Turn what Cython and the C compiler say about a kernel into errors in its spec."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from opgen.build.generate import GeneratedOp, Generator
from opgen.errors import BuildError, Place, Problem, SpecError

_MOST_LINES_SHOWN = 60
_MESSAGE = re.compile(r"^(?!warning: |performance hint: )(.+?):(\d+):(\d+): ?(.*)$", re.MULTILINE)
_C_ERROR = re.compile(r"(?:fatal )?error: (.*)")
# Cython puts this comment before the C of each statement.
_ORIGIN = re.compile(r'\s*/\* "(.+)":(\d+)$')


class ToolFailure(NamedTuple):
    path: str  # of the source
    tool: str
    said: str
    c_text: str = ""  # what the C compiler was given

    def __str__(self) -> str:
        lines = self.said.splitlines()
        first_error = next((n for n, line in enumerate(lines) if "error" in line.lower()), 0)
        start = max(0, first_error - 5)
        shown = lines[start : start + _MOST_LINES_SHOWN]
        if left_out := len(lines) - start - len(shown):
            shown.append(f"... and {left_out} more lines")
        return "\n".join([f"{self.tool} failed on {self.path}:", *shown])


class CompileError(BuildError):
    def __init__(self, failures: Sequence[ToolFailure]) -> None:
        # A fault in a shared header or in the flags fails every file in the same way.
        more = [f"and so did {len(failures) - 3} more files"] if len(failures) > 3 else []
        super().__init__("\n\n".join([*map(str, failures[:3]), *more]))
        self.failures = failures


def explain(error: CompileError, ops: Iterable[GeneratedOp], generator: Generator) -> Exception:
    """A SpecError if inline Cython is at fault, or else a BuildError in the tools' own words."""
    by_path = {op.kernel_path: op for op in ops}
    problems: list[Problem] = []
    for failure in error.failures:
        if op := by_path.get(failure.path):
            problems += _problems(failure, op.files[failure.path], generator.spec_lines(op))
    return SpecError(problems) if problems else BuildError(str(error))


def _problems(failure: ToolFailure, kernel: str, places: Mapping[int, Place]) -> Iterator[Problem]:
    lines = kernel.split("\n")
    errors = _c_errors(failure, lines) if failure.c_text else _cython_errors(failure)
    for line, offset, cause in errors:
        if line in places:
            place = _narrowed(places[line], lines[line - 1], offset)
            yield Problem(place, cause, f"reported by {failure.tool}")


def _cython_errors(failure: ToolFailure) -> Iterator[tuple[int, int | None, str]]:
    for path, line, offset, cause in _MESSAGE.findall(failure.said):
        if _same_name(path, failure.path):
            yield int(line), int(offset), cause


def _c_errors(failure: ToolFailure, kernel: list[str]) -> Iterator[tuple[int, int | None, str]]:
    c_lines = failure.c_text.split("\n")
    for path, c_line, _, message in _MESSAGE.findall(failure.said):
        if (error := _C_ERROR.match(message)) and _same_name(path, f"{failure.path}.c"):
            yield _origin(c_lines[: int(c_line)], failure.path, kernel), None, error[1]


def _origin(c_lines: list[str], path: str, kernel: list[str]) -> int:
    """The line of the kernel that the last of `c_lines` came from, or 0."""
    for c_line in reversed(c_lines):
        if origin := _ORIGIN.match(c_line):
            return int(origin[2]) if _same_name(origin[1], path) else 0
    # Includes and verbatim C come before any statement, and are copied as they were written.
    copied = c_lines[-1].strip().removeprefix("#include ").strip('"')
    return next((n for n, line in enumerate(kernel, 1) if copied and copied in line), 0)


def _narrowed(place: Place, kernel_line: str, offset: int | None) -> Place:
    """The word of the spec's line that stands at `offset` in the kernel's, or the whole line."""
    code = kernel_line.strip()
    start = place.text.find(code)
    if start < 0:
        return place
    if offset is None:
        return place._replace(column=start + 1, length=len(code))
    offset = max(0, min(offset - kernel_line.index(code), len(code)))
    word = re.match(r"\w+", code[offset:])
    return place._replace(column=start + offset + 1, length=len(word[0]) if word else 1)


def _same_name(path: str, other: str) -> bool:
    return PurePosixPath(path).name == PurePosixPath(other).name
