"""Reads YAML nodes as the kind of value that their field wants, and gathers what is wrong."""

import ast
import contextlib
import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, TypeVar

from opgen.errors import Place, Problem, SpecError
from opgen.spec import limits, words
from opgen.spec.keys import Key
from opgen.spec.model import Text
from opgen.spec.source import lookalike, parse_python
from opgen.spec.words import Mistake, quoted
from opgen.spec.yaml.document import Collection, List, Map, Scalar, YamlNode
from opgen.spec.yaml.traps import QUOTE_HINT

T = TypeVar("T")


class Word(NamedTuple):
    value: str
    place: Place


class Item(NamedTuple):
    """A key of a mapping, the key's place, and its value."""

    name: str
    place: Place
    node: YamlNode


def is_absent(node: YamlNode | None) -> bool:
    return node is None or (isinstance(node, Scalar) and node.is_null)


def _describe(node: YamlNode) -> str:
    if isinstance(node, Scalar):
        return quoted(node.value) if node.value.strip() else "nothing"
    return "a mapping" if isinstance(node, Map) else "a list"


def split_words(text: Text, start: int = 0, end: int | None = None) -> list[Word]:
    """The comma-separated parts of a stretch of text; a last comma is allowed."""
    found = []
    for part in text.value[start:end].split(","):
        word = part.strip()
        found.append(Word(word, text.at_index(start + len(part) - len(part.lstrip()), len(word))))
        start += len(part) + 1
    return found if found[-1].value else found[:-1]


class Fields:
    """A method that meets a fault records it, and returns None or leaves the item out."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.usable = True  # whether what was read is still fit for checking the bodies
        self._harmless = False
        self._cut: set[YamlNode] = set()

    def fault(self, place: Place, cause: str, hint: str = "") -> None:
        self.usable &= self._harmless
        if len(self.problems) == limits.MAX_PROBLEMS:
            cause = f"stopped at the limit of {limits.MAX_PROBLEMS} errors"
            raise SpecError([*self.problems, Problem(place, cause)])
        self.problems.append(Problem(place, cause, hint))

    @contextlib.contextmanager
    def harmless(self) -> Iterator[None]:
        """Faults met in this block leave the spec usable."""
        before, self._harmless = self._harmless, True
        try:
            yield
        finally:
            self._harmless = before

    @contextlib.contextmanager
    def at(self, place: Place) -> Iterator[None]:
        """A Mistake raised in this block is recorded at `place`, and ends only the block."""
        try:
            yield
        except Mistake as mistake:
            self.fault(place, *mistake.args)

    def expected(self, node: YamlNode, what: str) -> None:
        is_short = isinstance(node, Scalar) and len(node.value) <= limits.MAX_CODE_LENGTH
        if isinstance(node, Scalar) and is_short and (found := lookalike(node.text())):
            self.fault(*found)
            return
        glued = isinstance(node, Scalar) and re.match(r"\w+:\S|-[^\s\d]", node.value)
        hint = "YAML needs a space after the : of a key and the - of an item" if glued else ""
        self.fault(node.place, f"expected {what}, got {_describe(node)}", hint)

    def scalar(self, node: YamlNode | None, what: str) -> Scalar | None:
        if node in self._cut:
            return None
        if node is None or (isinstance(node, Scalar) and node.value.strip()):
            return node
        if isinstance(node, Collection) and node.flow:
            opener = "{" if isinstance(node, Map) else "["
            hint = f"YAML gives a meaning to the {opener} that starts this value; {QUOTE_HINT}"
            self.fault(node.place, f"expected {what}, got {_describe(node)}", hint)
        elif isinstance(node, Map):
            hint = f"YAML reads `: ` as the end of a key; {QUOTE_HINT}, or start it with |"
            self.fault(node.place, f"expected {what}, got a mapping", hint)
        else:
            self.expected(node, what)
        return None

    def prose(self, node: YamlNode | None) -> str:
        scalar = self.scalar(node, "text")
        if scalar is None:
            return ""
        if not scalar.style and re.match(r" #(\w| of )", scalar.rest_of_line):
            cause = "YAML reads ` #` as the start of a comment, which cuts this text short"
            hint = f"{QUOTE_HINT}; or, if it is a comment, put two spaces before it"
            self.fault(scalar.source.place(scalar.end + 1), cause, hint)
        return scalar.value.strip()

    def code(self, node: YamlNode | None, what: str = "code") -> Text | None:
        scalar = self.scalar(node, what)
        if scalar is None:
            return None
        if len(scalar.value) > limits.MAX_CODE_LENGTH:
            self.fault(scalar.place, words.over(limits.MAX_CODE_LENGTH, "characters"))
            return None
        text = scalar.text()
        comment = re.search(r"(?:^|\s)(#)", text.value) if scalar.style == ">" else None
        if comment:
            place = text.at_index(comment.start(1))
            line_end = (text.value + "\n").index("\n", comment.start(1))
            if text.at_index(line_end - 1).line != place.line:
                cause = "after >, YAML joins the lines, so this comment would swallow the next"
                self.fault(place, cause, "start the value with | instead")
                return None
        return text

    def expression(self, node: YamlNode | None) -> Text | None:
        return self.code(node, "an expression")

    def parsed(self, text: Text, mode: Literal["exec", "expression"]) -> ast.AST | None:
        try:
            return parse_python(text, mode)
        except SpecError as error:
            self.fault(*error.problems[0])
            return None

    def python(self, node: YamlNode | None, mode: Literal["exec", "expression"]) -> Text | None:
        """Code that is only parsed."""
        text = self.code(node) if mode == "exec" else self.expression(node)
        return text if text and self.parsed(text, mode) else None

    def is_short(self, text: Text) -> bool:
        """Whether it is within the limit of a type or a signature expression."""
        if len(text.value) <= limits.MAX_EXPRESSION_LENGTH:
            return True
        self.fault(text.place, words.over(limits.MAX_EXPRESSION_LENGTH, "characters"))
        return False

    def phrase(self, node: YamlNode | None, what: str) -> Text | None:
        """A short scalar made of names and numbers."""
        text = self.code(node, what)
        if text is None or not self.is_short(text):
            return None
        if found := lookalike(text):
            self.fault(*found)
            return None
        return text

    def word(self, node: YamlNode | None, what: str) -> Word | None:
        if isinstance(node, Collection):
            self.expected(node, what)
            return None
        text = self.phrase(node, what)
        return None if text is None else Word(text.value.strip(), text.place)

    def words(self, node: YamlNode | None, what: str) -> list[Word]:
        """A list of words; its brackets may be left out."""
        if isinstance(node, Scalar):
            text = self.phrase(node, what)
            return [] if text is None else split_words(text)
        return [word for item in self.items(node) if (word := self.word(item, what))]

    def converted(self, node: YamlNode | None, what: str, read: Callable[[str], T]) -> T | None:
        if word := self.word(node, what):
            with self.at(word.place):
                return read(word.value)
        return None

    def choice(self, node: YamlNode | None, what: str, choices: Iterable[str]) -> str | None:
        if word := self.word(node, f"a {what}"):
            if (plain := re.sub("[- ]", "_", word.value.lower())) in choices:
                return plain
            self.fault(word.place, *words.unknown(what, word.value, choices).args)
        return None

    def items(self, node: YamlNode | None) -> list[YamlNode]:
        """The items of a list. Anything else stands for a list of one."""
        if node is None or is_absent(node):
            return []
        if not isinstance(node, List):
            return [node]
        return [] if self._is_cut(node) else node.items

    def _is_cut(self, node: Collection) -> bool:
        """Reports a call that lost its later arguments to YAML, as in {mode: enum(a, b)}."""
        for item in node.items if node.flow else ():
            if not isinstance(item, Scalar) or item.style or item.source.text[item.end] != ",":
                continue
            if item.value.count("(") > item.value.count(")"):
                cause = "inside braces or brackets, YAML ends an unquoted value at ','"
                hint = "quote the value, or write one entry a line with no braces or brackets"
                self.fault(item.source.place(item.end), cause, hint)
                self._cut.add(item)
        return not self._cut.isdisjoint(node.items)

    def entries(self, node: YamlNode | None, what: str) -> list[Item]:
        """The entries of a mapping, with `<<` merged and repeated keys reported."""
        if node is None or is_absent(node):
            return []
        if not isinstance(node, Map):
            self.expected(node, f"a mapping of {what}")
            return []
        is_cut = self._is_cut(node)
        found: dict[str, Item] = {}
        written: list[Item] = []  # The order counts: it is that of the op's arguments.
        for key, value in node.pairs:
            if isinstance(key, Scalar) and key.value == "<<":
                written += [e for item in self.items(value) for e in self._merged(item, what)]
            elif is_cut and is_absent(value):
                continue
            elif word := self.word(key, "a key"):
                written.append(Item(*word, value))
                self._add(found, written[-1])
        for entry in written:
            found.setdefault(entry.name, entry)
        return [found[name] for name in dict.fromkeys(entry.name for entry in written)]

    def _merged(self, node: YamlNode, what: str) -> list[Item]:
        if isinstance(node, Map) and any(getattr(k, "value", "") == "<<" for k, _ in node.pairs):
            self.fault(node.place, "a mapping that is merged with << cannot itself use <<")
            return []
        return self.entries(node, what)

    def _add(self, found: dict[str, Item], entry: Item) -> None:
        first = found.setdefault(entry.name, entry)
        if first is not entry:
            hint = f"it is first given on line {first.place.line}; keep one"
            self.fault(entry.place, f"the key {quoted(entry.name)} is repeated", hint)

    def keyed(self, node: YamlNode, keys: Mapping[str, Key], what: str) -> dict[str, Item]:
        """The entries of a mapping with fixed keys, in any letter case. Empty ones are left out."""
        found: dict[str, Item] = {}
        entries = self.entries(node, f"the keys of {what}")
        written = {entry.name.lower() for entry in entries}
        for entry in entries:
            name = entry.name.lower()
            if name not in keys:
                with self.harmless(), self.at(entry.place):
                    raise words.unknown("key", entry.name, keys)
                # Reading a near miss as the key it stands for spares errors that only follow.
                free = sorted(keys.keys() - written - found.keys())
                name = "".join(difflib.get_close_matches(name[:100], free, n=1, cutoff=0.74))
            if name:
                self._add(found, entry._replace(name=name))
        for name, key in keys.items():
            given = found.get(name)
            if given is not None and not is_absent(given.node):
                continue
            found.pop(name, None)
            if key.required and (isinstance(node, Map) or is_absent(node)):
                place = given.place if given else first_key(node)
                self.fault(place, f"{what} needs `{name}`", f"{name}: {key.description}")
        return found


def first_key(node: YamlNode) -> Place:
    return node.items[0].place if isinstance(node, Map) and node.items else node.place


def nodes_of(entries: Mapping[str, Item]) -> dict[str, YamlNode]:
    return {name: entry.node for name, entry in entries.items()}
