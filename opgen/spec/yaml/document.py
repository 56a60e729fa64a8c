"""Turns a file's text into a tree of YAML nodes that know their places and hold only text.

The tree is composed here from the parser's events: libyaml's composer recurses without a limit,
and no composer bounds what aliases expand to.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from opgen.errors import Place, Problem, SpecError
from opgen.spec import limits
from opgen.spec.model import Text
from opgen.spec.yaml import traps
from opgen.spec.yaml.decoding import HIDE, SHOW, FileText
from opgen.spec.yaml.traps import QUOTE_HINT

_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_PROPERTIES = re.compile(r"(?:[&!]\S*(?:\s+#.*)*\s*)*")
_VISIBLE = {
    "'": re.compile(r"''|[^ \t\n]"),
    '"': re.compile(r"\\(?:x..|u.{4}|U.{8}|.)|[^ \t\n]", re.DOTALL),
    "": re.compile(r"[^ \t\n]"),
}
_BLANK_ESCAPE = re.compile(r"\\(?:[nt \t\n]|[xuU]0*(?:9|[aA]|20))")


@dataclass(eq=False)
class YamlNode:
    place: Place


@dataclass(eq=False)
class Scalar(YamlNode):
    value: str
    style: str  # a quote, | or >; "" if plain
    source: FileText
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
                # A fold before an unindented line leaves the shift as it was.
                if index - offset != shift or self.source.text[index - 1] == "\n":
                    place = self.source.place(index)
                    if shift is None:
                        starts[-1] = place._replace(column=place.column - offset)
                    else:
                        jumps.append((line, offset, place))
                    shift = index - offset
        return Text(self.value, tuple(starts), tuple(jumps))


@dataclass(eq=False)
class Collection(YamlNode):
    flow: bool  # written in brackets or braces
    items: list[YamlNode] = field(default_factory=list)


class List(Collection):
    pass


class Map(Collection):
    """Its items are keys and values in turn."""

    @property
    def pairs(self) -> list[tuple[YamlNode, YamlNode]]:
        return list(zip(self.items[::2], self.items[1::2], strict=True))


class _Composer:
    def __init__(self, source: FileText) -> None:
        self.source = source
        self.documents: list[YamlNode] = []
        self.open: list[tuple[Collection, str | None, int, int]] = []
        self.anchors: dict[str, tuple[YamlNode, int, int]] = {}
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
                source.refuse(start, traps.TOO_DEEP)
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
        value = event.value if event.value.isascii() else event.value.translate(SHOW)
        if not value.isascii() and re.search("[\ud800-\udfff]", value):
            source.refuse(start, "invalid YAML: an escape here is half of a surrogate pair")
        place = source.place(start, end - start)
        self.last = node = Scalar(place, value, event.style or "", source, start, end)
        if event.anchor:
            self.anchors[event.anchor] = node, 1, len(value)
        self.add(node, 1, len(value), start)

    def add(self, node: YamlNode, nodes: int, characters: int, start: int) -> None:
        self.nodes += nodes
        self.characters += characters
        if self.nodes > limits.MAX_NODES or self.characters > limits.MAX_EXPANDED_CHARACTERS:
            most = f"{limits.MAX_NODES} values or {limits.MAX_EXPANDED_CHARACTERS} characters"
            cause = f"with aliases expanded, the spec is over the limit of {most}"
            self.source.refuse(start, cause)
        (self.open[-1][0].items if self.open else self.documents).append(node)


def compose(source: FileText) -> YamlNode:
    """The file's one document. Raises SpecError."""
    composer = _Composer(source)
    text = source.text if source.text.isascii() else source.text.translate(HIDE)
    try:
        for event in yaml.parse(text, _LOADER):
            composer.take(event)
    except yaml.MarkedYAMLError as error:
        opened = composer.open[-1][0].place if composer.open else None
        last = composer.last.place if composer.last else None
        raise SpecError([traps.explain(error, source, last, opened)]) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        source.refuse(composer.last.end if composer.last else 0, f"invalid YAML: {error}")
    documents = [d for d in composer.documents if not (isinstance(d, Scalar) and d.is_null)]
    if not documents:
        source.refuse(0, "the file holds no spec", "`opgen new NAME` writes one to start from")
    if len(documents) > 1:
        cause = "a second YAML document starts here"
        raise SpecError([Problem(documents[1].place, cause, "a file holds one op")])
    return documents[0]
