"""A device's profile: the inputs that it takes, and the arithmetic that it may use."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from opgen.errors import ConformanceError, Place, SpecError, suggest
from opgen.spec import limits, words
from opgen.spec.fields import Fields, nodes_of
from opgen.spec.keys import Key
from opgen.spec.model import Text
from opgen.spec.source import parse_python
from opgen.spec.yaml.decoding import decode
from opgen.spec.yaml.document import YamlNode, compose

# The first choice of each is the strict one.
CHOICES = {
    "layouts": ("any", "contiguous"),
    "arrays": ("any", "non_empty"),
    "values": ("any", "finite", "everyday"),
    "subnormals": ("kept", "flushed"),
    "zeros": ("signed", "unsigned"),
    "intermediates": ("spec", "float32", "storage"),
    "sums": ("float32", "storage"),
    "rounding": ("nearest", "any"),
}


class Ratios(NamedTuple):
    """How many times a baseline's error is allowed."""

    max: float = 4
    mean: float = 2
    rms: float = 2


@dataclass(frozen=True)
class Profile:
    name: str = "strict"  # or the path of its file
    layouts: str = "any"
    arrays: str = "any"
    values: str = "any"
    subnormals: str = "kept"
    zeros: str = "signed"
    intermediates: str = "spec"
    sums: str = "float32"
    rounding: str = "nearest"
    sizes: tuple[str, ...] = ()  # signature expressions, all of which must hold
    baseline: Ratios = dataclasses.field(default_factory=Ratios)

    @property
    def drifts(self) -> bool:
        """Whether its arithmetic may stray further than the spec allows."""
        return (self.intermediates, self.subnormals, self.sums) != ("spec", "kept", "float32")

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "sizes": list(self.sizes), "baseline": self.baseline._asdict()}


STRICT_PROFILE = Profile()
ACCELERATOR = Profile(
    "accelerator", "contiguous", "non_empty", "everyday", "flushed", "unsigned", "storage"
)
PROFILES = {profile.name: profile for profile in (STRICT_PROFILE, ACCELERATOR)}

_KEYS = {name: Key("", "") for name in ("base", *CHOICES, "sizes", "baseline")}


def _ratios(fields: Fields, node: YamlNode) -> Ratios:
    given = {}
    keys = {name: Key("", "") for name in Ratios._fields}
    for name, _, value in fields.keyed(node, keys, "`baseline`").values():
        given[name] = ratio = fields.converted(value, "a number", words.number)
        if ratio is not None and not 0 < ratio < 1e300:
            fields.fault(value.place, f"a ratio must be finite and above 0, got {ratio}")
    return Ratios(**given)  # type: ignore[arg-type]


def parse_profile(data: bytes, name: str) -> Profile:
    """From YAML. Raises ConformanceError with the line and column of each fault."""
    fields = Fields()
    try:
        nodes = nodes_of(fields.keyed(compose(decode(data, name)), _KEYS, "a profile"))
        base = fields.choice(nodes.get("base"), "profile", PROFILES)
        given: dict[str, Any] = {
            key: fields.choice(nodes[key], f"choice for `{key}`", choices)
            for key, choices in CHOICES.items()
            if key in nodes
        }
        sizes = (fields.python(item, "expression") for item in fields.items(nodes.get("sizes")))
        given["sizes"] = tuple(" ".join(text.value.split()) for text in sizes if text)
        if "baseline" in nodes:
            given["baseline"] = _ratios(fields, nodes["baseline"])
        if fields.problems:
            raise SpecError(fields.problems)
    except SpecError as error:
        raise ConformanceError(f"the profile cannot be read\n{error}") from None
    return dataclasses.replace(PROFILES[base or "strict"], name=name, **given)


def find_profile(given: object) -> Profile:
    """A built-in profile by its name, or the one in a file."""
    if not isinstance(given, str | os.PathLike):
        raise ConformanceError(f"a profile is a name or the path of a file, got {given!r}")
    name = os.fspath(given)
    if isinstance(given, str) and name.lower() in PROFILES:
        return PROFILES[name.lower()]
    try:
        with Path(name).open("rb") as file:
            return parse_profile(file.read(limits.MAX_FILE_BYTES + 1), name)
    except (OSError, ValueError) as error:
        hint = suggest(name, PROFILES) or f"the built-in ones are {' and '.join(PROFILES)}"
        cause = getattr(error, "strerror", error)
        raise ConformanceError(f"cannot read the profile {name!r}: {cause}; {hint}") from None


def profile_from_json(document: Mapping[str, Any]) -> Profile:
    """The inverse of `to_json`. Raises ValueError for anything else."""
    given = {key: document.get(key, choices[0]) for key, choices in CHOICES.items()}
    name, sizes, ratios = (document.get(key) for key in ("name", "sizes", "baseline"))
    numbers = [ratios.get(key) for key in Ratios._fields] if isinstance(ratios, dict) else [None]
    if not (
        all(given[key] in choices for key, choices in CHOICES.items())
        and isinstance(sizes, list)
        and all(isinstance(text, str) and text.isprintable() for text in (name, *sizes))
        and all(isinstance(number, int | float) and 0 < number < 1e300 for number in numbers)
    ):
        raise ValueError("profile is not one that `opgen cases` wrote")
    try:
        for text in sizes:
            parse_python(Text(text, (Place(str(name)),)), "expression")
    except SpecError:
        raise ValueError("profile.sizes must hold expressions") from None
    return Profile(name, **given, sizes=tuple(sizes), baseline=Ratios(*numbers))  # type: ignore[arg-type]
