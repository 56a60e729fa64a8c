"""Every exception that opgen raises for a user's mistake."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

STATUS_MISSING = 161001
STATUS_REFUSED = 161002


class OpError(Exception):
    """A refused call. It is also one of Python's own errors, and `status` is the arch's code."""

    status: int

    def __init__(self, message: str, status: int = STATUS_REFUSED) -> None:
        super().__init__(message)
        self.status = status


class OpTypeError(OpError, TypeError):
    """A dtype that is not accepted, or an argument that is missing."""


class OpValueError(OpError, ValueError):
    """A shape, value or arch that is not accepted."""


class OpIndexError(OpError, IndexError):
    """A subscript that lies outside its axis."""


class BuildError(Exception):
    """A build that cannot go on for a reason outside the specs, such as a missing compiler."""


class UsageError(Exception):
    """A request that makes no sense, such as one that names no known op."""


class ConformanceError(UsageError):
    """A run that cannot be made: a bad option or manifest, or an implementation that won't load."""


class ChecksError(Exception):
    """The `test:` block itself is at fault: its Python raised, or it leaves a test no case."""


class Place(NamedTuple):
    """A run of characters in a file. Lines and columns count from 1; `text` is the whole line."""

    path: str
    line: int = 1
    column: int = 1
    length: int = 1
    text: str = ""


class Problem(NamedTuple):
    """One fault in a spec."""

    place: Place
    cause: str
    hint: str = ""

    def __str__(self) -> str:
        place = self.place
        lines = [f"{place.path}:{place.line}:{place.column}: error: {self.cause}"]
        if place.text.strip():
            start = max(0, place.column - 1 - 80) if len(place.text) > 160 else 0
            shown = "".join(c if c.isprintable() else " " for c in place.text[start : start + 160])
            offset = place.column - 1 - start
            marks = "^" * max(1, min(place.length, len(shown.rstrip()) - offset))
            lines += [f"  {shown.rstrip()}", f"  {' ' * offset}{marks}"]
        if self.hint:
            lines.append(f"  {self.hint}")
        return "\n".join(lines)


class SpecError(Exception):
    """One or more bad specs. Its text gives `file:line:column: cause` for each of `problems`."""

    problems: tuple[Problem, ...]

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(sorted(set(problems)))
        super().__init__("\n".join(map(str, self.problems)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problems,)


def _is_slip(word: str, name: str) -> bool:
    """Whether a word is a name with letters swapped, one mistyped, or its end cut or added to."""
    mistyped = len(word) == len(name) and sum(map(str.__ne__, word, name)) == 1
    is_cut = word.startswith(name) or name.startswith(word)
    return mistyped or is_cut or sorted(word) == sorted(name)


def suggest(word: str, known: Iterable[str]) -> str:
    """A hint that names the closest of `known`, or nothing when none is close."""
    import difflib

    by_lower = {name.lower(): name for name in known}
    word, names = word.lower()[:100], sorted(by_lower)
    if not any("." in name for name in names):
        word = word.rpartition(".")[2]  # as in torch.float16
    slips = [name for name in names if _is_slip(word, name)]
    close = difflib.get_close_matches(word, names, n=1, cutoff=0.8)
    close = close or difflib.get_close_matches(word, slips, n=1, cutoff=0.6)
    return f"did you mean {by_lower[close[0]]!r}?" if close else ""


def unknown(kind: str, name: str, known: Collection[str]) -> UsageError:
    hint = suggest(name, known) or f"there are {', '.join(sorted(known)) or 'none'}"
    return UsageError(f"unknown {kind} {name!r}; {hint}")
