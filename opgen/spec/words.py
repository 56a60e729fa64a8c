"""Names, numbers and dtypes as people write them, and what to say when one is wrong."""

import keyword
import math
import re
import reprlib
import unicodedata
from collections.abc import Iterable

from opgen import dtypes
from opgen.errors import suggest
from opgen.spec import limits

TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
NULLS = ("none", "null", "~")

_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*\.?(\d+(_\d+)*)?|\.\d+)(e[-+]?\d+)?", re.ASCII)
_BASED = re.compile(r"[-+]?0(x[0-9a-f]+|o[0-7]+|b[01]+)")
_NAMED = {"inf": math.inf, "infinity": math.inf, "nan": math.nan, "pi": math.pi}
_SHORT = reprlib.Repr()
_SHORT.maxstring = 70


class Mistake(Exception):
    """A fault whose place the caller knows. Its arguments are the cause, and perhaps a hint."""


def quoted(word: str) -> str:
    return _SHORT.repr(word)


def either(words: Iterable[object]) -> str:
    *most, last = [str(word) for word in words] or ["nothing"]
    return f"{', '.join(most)} or {last}" if most else last


def over(limit: int, what: str) -> str:
    return f"this is over the limit of {limit} {what}"


def nearest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A hint with the nearest of `known`, or else all of them."""
    known = list(known)
    listing = f"expected {either(known)}" if 0 < len(known) <= 40 else ""
    return suggest(word, known) or otherwise or listing


def unknown(what: str, word: str, known: Iterable[str], otherwise: str = "") -> Mistake:
    return Mistake(f"unknown {what} {quoted(word)}", nearest(word, known, otherwise))


def number(word: str) -> int | float:
    lower = word.strip().lower()
    bare = lower[1:] if lower.startswith(("-", "+")) else lower
    if len(lower) > limits.MAX_LITERAL_BITS // 4:
        raise Mistake(f"this number is over the limit of {limits.MAX_LITERAL_BITS // 4} digits")
    if (named := _NAMED.get(bare.removeprefix("."))) is not None:
        return -named if lower.startswith("-") else named
    if _BASED.fullmatch(lower):
        return int(lower, 0)
    if not _NUMBER.fullmatch(lower):
        hint = "use a decimal point, and no commas" if re.search(r"\d,\d", word) else ""
        raise Mistake(f"expected a number, got {quoted(word)}", hint)
    if re.search("[.e]", bare):
        return float(lower)
    if bare.startswith("0") and int(lower):
        cause = f"{word} is ambiguous: a leading zero means octal to some YAML readers"
        raise Mistake(cause, f"write {int(lower)}")
    return int(lower)


def integer(word: str) -> int:
    value = number(word)
    if isinstance(value, float):
        raise Mistake(f"expected an integer, got {quoted(word)}")
    if not -(2**63) <= value < 2**63:
        raise Mistake(f"{quoted(word)} does not fit in 64 bits")
    return value


def is_numeric(word: str) -> bool:
    """Whether it was meant as a number rather than as a name."""
    return bool(re.match(r"[-+.]*\d", word))


def ambiguity(word: str) -> Mistake | None:
    meanings = dtypes.AMBIGUOUS.get(word.lower().rpartition(".")[2])
    if meanings is None or dtypes.from_spelling(word):
        return None
    return Mistake(f"the dtype {quoted(word)} is ambiguous", f"write {either(meanings)}")


def dtype(word: str, others: Iterable[str] = ()) -> str:
    """The name of the dtype that `word` spells. `others` are what else could stand there."""
    if found := dtypes.from_spelling(word):
        return found.name
    undeclared = re.fullmatch(r"[A-Z]\w?", word)
    hint = f"to use it as a variable, list its dtypes under `dtypes: {word}:`" if undeclared else ""
    raise ambiguity(word) or unknown("dtype", word, [*dtypes.DTYPES, *others], hint)


def check_name(name: str, what: str) -> None:
    """Refuses a name that could not be a parameter of the op's Python function."""
    start = f"{quoted(name)} cannot name {what}"
    if len(name) > limits.MAX_NAME_LENGTH:
        raise Mistake(f"{start}: it is over the limit of {limits.MAX_NAME_LENGTH} characters")
    if not name.isidentifier():
        raise Mistake(f"{start}: it is no identifier", "use letters, digits and underscores")
    if (normal := unicodedata.normalize("NFKC", name)) != name:
        raise Mistake(f"{start}: Python would read it as {normal!r}", f"write {normal!r}")
    if keyword.iskeyword(name):
        raise Mistake(f"{start}: it is a Python keyword", f"try {name + '_'!r}")
    if name.startswith("_"):
        raise Mistake(f"{start}: it starts with an underscore", "drop the underscore")
    if name in ("out", "arch"):
        raise Mistake(f"{start}: every op has the keyword argument {name}=", "choose another name")
    if name in dtypes.DTYPES:
        raise Mistake(f"{start}: it is a dtype", "choose another name")


def check_op_name(name: str) -> None:
    if name in ("tables", "compiled"):
        cause = f"the file's name is the op's name, and the generated package uses _{name} itself"
        raise Mistake(cause, f"rename the file, say to op_{name}.yaml")
    fits = name.isascii() and name.isidentifier() and len(name) <= limits.MAX_NAME_LENGTH
    if fits and not keyword.iskeyword(name) and not name.startswith("_"):
        return
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"\W+", "_", plain)[: limits.MAX_NAME_LENGTH - 3].strip("_") or "my_op"
    plain = plain if plain.isidentifier() and not keyword.iskeyword(plain) else f"op_{plain}"
    raise Mistake(
        f"the file's name is the op's name, and {quoted(name)} cannot be one",
        f"rename the file, say to {plain}.yaml: up to {limits.MAX_NAME_LENGTH} ASCII letters, "
        "digits and underscores, starting with a letter, and no Python keyword",
    )
