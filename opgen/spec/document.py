"""Turns a file's bytes into a tree of YAML nodes that know their places and hold only text.

The tree is composed here from the parser's events: libyaml's composer recurses without a limit,
and no composer bounds what aliases expand to.
"""

from __future__ import annotations

import bisect
import codecs
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

import yaml

from opgen.errors import Place, Problem, SpecError
from opgen.spec import limits
from opgen.spec.model import Text
from opgen.spec.source import lookalike

_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

# YAML 1.1 breaks lines at the first three and editors do not, so the parser gets stand-ins.
_AWKWARD, _STAND_INS = "\x85\u2028\u2029\ufeff", "\ufdd0\ufdd1\ufdd2\ufdd3"
_HIDE, _SHOW = str.maketrans(_AWKWARD, _STAND_INS), str.maketrans(_STAND_INS, _AWKWARD)
_FORBIDDEN = re.compile(f"[\0-\x08\x0b-\x1f\x7f-\x84\x86-\x9f{_STAND_INS}\ufffe\uffff]")
_PROPERTIES = re.compile(r"(?:[&!]\S*(?:\s+#.*)*\s*)*")
_VISIBLE = {
    "'": re.compile(r"''|[^ \t\n]"),
    '"': re.compile(r"\\(?:x..|u.{4}|U.{8}|.)|[^ \t\n]", re.DOTALL),
    "": re.compile(r"[^ \t\n]"),
}
_BLANK_ESCAPE = re.compile(r"\\(?:[nt \t\n]|[xuU]0*(?:9|[aA]|20))")
QUOTE_HINT = "put the whole value in quotes"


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


@dataclass(eq=False)
class Node:
    place: Place


@dataclass(eq=False)
class Scalar(Node):
    value: str
    style: str  # a quote, | or >; "" if plain
    source: Source
    start: int
    end: int

    @property
    def is_null(self) -> bool:
        return not self.style and self.value in ("", "~", "null", "Null", "NULL")

    @property
    def rest_of_line(self) -> str:
        after = self.source.place(self.end)
        return after.text[after.column - 1 :]

    def text(self) -> Text:
        if self.source.text[self.start : self.end] == self.value and "\n" not in self.value:
            return Text(self.value, (self.place,))
        if self.style == "|" and self.value:
            return self._literal_text()
        return self._aligned_text()

    def _literal_text(self) -> Text:
        source, starts = self.source, []
        for line, own in enumerate(self.value.removesuffix("\n").split("\n"), self.place.line):
            line = min(line, len(source.lines) - 1)
            starts.append(source.place(source.offsets[line] + len(source.lines[line]) - len(own)))
        return Text(self.value, tuple(starts))

    def _visible_indices(self) -> Iterator[int]:
        """The index in the file of each character of the value that is not white space."""
        first = self.start + (self.style in ("'", '"'))
        if self.style == ">":
            first = self.source.offsets[self.place.line]
        pattern = _VISIBLE.get(self.style, _VISIBLE[""])
        for match in pattern.finditer(self.source.text, first, self.end):
            if not _BLANK_ESCAPE.fullmatch(match[0]):
                yield match.start()

    def _aligned_text(self) -> Text:
        indices, jumps = self._visible_indices(), []
        starts: list[Place] = []
        for line, own in enumerate(self.value.split("\n"), 1):
            starts.append(starts[-1] if starts else self.place)
            shift = None
            for match in _VISIBLE[""].finditer(own):
                offset, index = match.start(), next(indices, self.start)
                if index - offset != shift:
                    place = self.source.place(index)
                    if shift is None:
                        starts[-1] = place._replace(column=place.column - offset)
                    else:
                        jumps.append((line, offset, place))
                    shift = index - offset
        return Text(self.value, tuple(starts), tuple(jumps))


@dataclass(eq=False)
class Collection(Node):
    flow: bool  # written in brackets or braces
    items: list[Node] = field(default_factory=list)


class List(Collection):
    pass


class Map(Collection):
    """Its items are keys and values in turn."""

    @property
    def pairs(self) -> list[tuple[Node, Node]]:
        return list(zip(self.items[::2], self.items[1::2], strict=True))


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


class _Composer:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.documents: list[Node] = []
        self.open: list[tuple[Collection, str | None, int, int]] = []
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        self.nodes = self.characters = 0
        self.last: Scalar | None = None

    def take(self, event: Any) -> None:
        source = self.source
        start = source.index(event.start_mark)
        tag = getattr(event, "tag", None)
        if tag and not re.fullmatch(r"tag:yaml.org,2002:(str|int|float|bool|seq|map)", tag):
            hint = f"write `not` for negation; if this is text, {QUOTE_HINT}"
            source.refuse(start, "YAML reads ! as the start of a tag, and specs have none", hint)
        if isinstance(event, yaml.ScalarEvent):
            self.take_scalar(event, start)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                cause = f"YAML reads *{event.anchor} as an alias, and no such anchor is complete"
                source.refuse(start, cause, f"if this is text, {QUOTE_HINT}")
            self.add(*self.anchors[event.anchor], start)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self.open) == limits.MAX_NESTING:
                source.refuse(
                    start, f"this is nested deeper than the limit of {limits.MAX_NESTING}"
                )
            kind = Map if isinstance(event, yaml.MappingStartEvent) else List
            node, before = kind(source.place(start), bool(event.flow_style)), self.nodes
            self.add(node, 1, 0, start)
            self.open.append((node, event.anchor, before, self.characters))
        elif isinstance(event, yaml.CollectionEndEvent):
            closed, anchor, nodes, characters = self.open.pop()
            if anchor:
                self.anchors[anchor] = closed, self.nodes - nodes, self.characters - characters

    def take_scalar(self, event: Any, start: int) -> None:
        source, end = self.source, self.source.index(event.end_mark)
        if (event.anchor or event.tag) and (match := _PROPERTIES.match(source.text, start, end)):
            start = match.end()
        value = event.value if event.value.isascii() else event.value.translate(_SHOW)
        if not value.isascii() and re.search("[\ud800-\udfff]", value):
            source.refuse(start, "invalid YAML: an escape here is half of a surrogate pair")
        node = Scalar(
            source.place(start, end - start), value, event.style or "", source, start, end
        )
        if event.anchor:
            self.anchors[event.anchor] = node, 1, len(value)
        self.last = node
        self.add(node, 1, len(value), start)

    def add(self, node: Node, nodes: int, characters: int, start: int) -> None:
        self.nodes += nodes
        self.characters += characters
        if self.nodes > limits.MAX_NODES or self.characters > limits.MAX_EXPANDED_CHARACTERS:
            most = f"{limits.MAX_NODES} values or {limits.MAX_EXPANDED_CHARACTERS} characters"
            self.source.refuse(
                start, f"with aliases expanded, the spec is over the limit of {most}"
            )
        (self.open[-1][0].items if self.open else self.documents).append(node)

    def explain(self, error: yaml.MarkedYAMLError) -> NoReturn:
        """Refuses the file, naming the trap that its author fell into if it is a known one."""
        source, problem = self.source, error.problem or ""
        index = source.index(error.problem_mark) if error.problem_mark else 0
        context = source.index(error.context_mark) if error.context_mark else index
        if "simple key" in (error.context or "") or "quoted scalar" in (error.context or ""):
            index = index if "escape" in problem else context
        place = source.place(index)
        for suspect in (place, source.place(context)):
            self.refuse_stray_character(suspect)
        cause, hint = self.trap(place, problem, error.context or "")
        source.refuse(index, cause, hint)

    def refuse_stray_character(self, place: Place) -> None:
        start = self.source.offsets[place.line - 1]
        indent = place.text[: len(place.text) - len(place.text.lstrip(" \t-"))]
        if "\t" in indent or place.text[place.column - 1 :].startswith("\t"):
            cause = "a tab cannot be used to indent YAML"
            self.source.refuse(start + place.text.index("\t"), cause, "use spaces")
        head = re.match(r"[^:]*:?.?.?", place.text)
        if head and (found := lookalike(Text(head[0], (place._replace(column=1),)))):
            raise SpecError([found]) from None

    def trap(self, place: Place, problem: str, context: str) -> tuple[str, str]:
        here, before = place.text[place.column - 1 :][:1], place.text[: place.column - 1]
        last = self.last
        if "mapping values are not allowed" in problem:
            if (
                last is not None
                and last.place.line < place.line
                and re.fullmatch(r"[ \w]*", before)
            ):
                hint = "check this line's indent, and that the line above has `: ` after its key"
                return "YAML reads this key as part of the value above it", hint
            return "YAML reads `: ` in an unquoted value as the end of a key", QUOTE_HINT
        if "flow" in context and here in ("[", "{") and re.search(r"\w\s*$", before):
            hint = 'quote the value, as in {y: "T[n]"}, or write one entry a line with no braces'
            return f"inside braces or brackets, YAML ends an unquoted value at {here!r}", hint
        if "cannot start any token" in problem:
            return f"an unquoted YAML value cannot start with {here!r}", QUOTE_HINT
        if "simple key" in context:
            return "expected `key: value` on this line", "check its indent, and the `: `"
        if "quoted scalar" in context and "escape" in problem:
            return "YAML knows no such escape in double quotes", "use single quotes"
        if "quoted scalar" in context:
            return "this quote is never closed", ""
        if "flow" in context:
            opened = self.open[-1][0].place if self.open else place
            hint = f"close the bracket on line {opened.line}, or {QUOTE_HINT}"
            return f"invalid YAML: {problem}", hint
        if opener := re.match(r"""\s*(?:- +)*(?:[^:'"]+: +)?(['"{[*&|>])""", before):
            return f"YAML gives a meaning to the {opener[1]} that starts this value", QUOTE_HINT
        if not before.strip():
            return "this line's indent matches nothing above it", "line it up with its siblings"
        return f"invalid YAML: {problem}", ""


def compose(source: Source) -> Node:
    """The file's one document. Raises SpecError."""
    composer = _Composer(source)
    text = source.text if source.text.isascii() else source.text.translate(_HIDE)
    try:
        for event in yaml.parse(text, _LOADER):
            composer.take(event)
    except yaml.MarkedYAMLError as error:
        composer.explain(error)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        source.refuse(composer.last.end if composer.last else 0, f"invalid YAML: {error}")
    documents = [d for d in composer.documents if not (isinstance(d, Scalar) and d.is_null)]
    if not documents:
        source.refuse(0, "the file holds no spec", "`opgen new NAME` writes one to start from")
    if len(documents) > 1:
        cause = "a second YAML document starts here"
        raise SpecError([Problem(documents[1].place, cause, "a file holds one op")])
    return documents[0]
