"""Turns a file's bytes, in UTF-8 or in UTF-16 with its mark, into text that knows its lines."""

import bisect
import itertools
import re
from typing import Any, NoReturn

from yaml.reader import Reader, ReaderError

from opgen.errors import Place, Problem, SpecError
from opgen.spec import limits

# YAML 1.1 breaks lines at the first three and editors do not, so the parser gets stand-ins.
_AWKWARD, _STAND_INS = "\x85\u2028\u2029\ufeff", "\ufdd0\ufdd1\ufdd2\ufdd3"
HIDE, SHOW = str.maketrans(_AWKWARD, _STAND_INS), str.maketrans(_STAND_INS, _AWKWARD)
_FORBIDDEN = re.compile(f"[\0-\x08\x0b-\x1f\x7f-\x84\x86-\x9f{_STAND_INS}\ufffe\uffff]")


class FileText:
    """The text of a file, less its byte order mark, with every line ending made a newline."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.lines = self.text.split("\n")
        self.offsets = [0, *itertools.accumulate(len(line) + 1 for line in self.lines)]

    def index(self, mark: Any) -> int:
        return min(self.offsets[min(mark.line, len(self.lines))] + int(mark.column), len(self.text))

    def place(self, index: int, length: int = 1) -> Place:
        line = bisect.bisect_right(self.offsets, index) - 1
        column, text = index - self.offsets[line], self.lines[line]
        return Place(self.path, line + 1, column + 1, max(1, min(length, len(text) - column)), text)

    def refuse(self, index: int, cause: str, hint: str = "") -> NoReturn:
        raise SpecError([Problem(self.place(index), cause, hint)]) from None


class _Reader(Reader):
    def check_printable(self, data: str) -> None:
        """`decode` does this, as it can give the line."""


def decode(data: bytes, path: str) -> FileText:
    if len(data) > limits.MAX_FILE_BYTES:
        cause = f"the file is over the limit of {limits.MAX_FILE_BYTES // 1024} KiB"
        raise SpecError([Problem(Place(path), cause)])
    try:
        source = FileText(path, _Reader(data).buffer.removesuffix("\0"))
    except ReaderError as error:
        before = FileText(path, data[: error.position].decode(error.encoding))
        cause = f"the file is not valid {error.encoding.upper()}: byte 0x{error.character:02X}"
        whole = FileText(path, data.decode(error.encoding, "replace"))
        whole.refuse(len(before.text), cause, "save it as UTF-8")
    if match := _FORBIDDEN.search(source.text):
        cause = f"the control character U+{ord(match[0]):04X} cannot be used in YAML"
        hint = "save the file as UTF-8, or else delete it" if match[0] == "\0" else "delete it"
        source.refuse(match.start(), cause, hint)
    return source
