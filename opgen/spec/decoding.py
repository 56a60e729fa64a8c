"""Turns a file's bytes into text, whatever encoding and line endings it was saved with."""

from __future__ import annotations

import bisect
import codecs
import itertools
import re
from typing import Any, NoReturn

from opgen.errors import Place, Problem, SpecError
from opgen.spec import limits

# YAML 1.1 breaks lines at the first three and editors do not, so the parser gets stand-ins.
_AWKWARD, _STAND_INS = "\x85\u2028\u2029\ufeff", "\ufdd0\ufdd1\ufdd2\ufdd3"
HIDE, SHOW = str.maketrans(_AWKWARD, _STAND_INS), str.maketrans(_STAND_INS, _AWKWARD)
_FORBIDDEN = re.compile(f"[\0-\x08\x0b-\x1f\x7f-\x84\x86-\x9f{_STAND_INS}\ufffe\uffff]")


class Source:
    """The text of a file, with every line ending made a newline."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.lines = self.text.split("\n")
        self.offsets = [0, *itertools.accumulate(len(line) + 1 for line in self.lines)]

    def index(self, mark: Any) -> int:
        return min(self.offsets[min(mark.line, len(self.lines))] + int(mark.column), len(self.text))

    def place(self, index: int, length: int = 1) -> Place:
        line = bisect.bisect_right(self.offsets, index) - 1
        column, text = index - self.offsets[line], self.lines[line]
        return Place(self.path, line + 1, column + 1, max(1, min(length, len(text) - column)), text)

    def refuse(self, index: int, cause: str, hint: str = "", length: int = 1) -> NoReturn:
        raise SpecError([Problem(self.place(index, length), cause, hint)]) from None


def _encoding(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # A spec is mostly ASCII, so in UTF-16 many of its odd or its even bytes are zero.
    even, odd = data[::2].count(0), data[1::2].count(0)
    if max(even, odd) * 8 > len(data):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def decode(data: bytes, path: str) -> Source:
    if len(data) > limits.MAX_FILE_BYTES:
        cause = f"the file is over the limit of {limits.MAX_FILE_BYTES // 1024} KiB"
        raise SpecError([Problem(Place(path), cause)])
    encoding = _encoding(data)
    try:
        source = Source(path, data.decode(encoding).lstrip("\ufeff"))
    except UnicodeDecodeError as error:
        before = Source(path, data[: error.start].decode(encoding, "replace").lstrip("\ufeff"))
        cause = f"the file is not valid {encoding.upper()}: byte 0x{data[error.start]:02X}"
        whole = Source(path, data.decode(encoding, "replace").lstrip("\ufeff"))
        whole.refuse(min(len(before.text), len(whole.text)), cause, "save it as UTF-8")
    if match := _FORBIDDEN.search(source.text):
        cause = f"the control character U+{ord(match[0]):04X} cannot be used in YAML"
        source.refuse(match.start(), cause, "delete it")
    return source
