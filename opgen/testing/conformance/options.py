"""The options of a conformance run: as a user gives them, checked, and as a command line."""

import math
import os
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from opgen import dtypes
from opgen.archs import DEFAULT_ARCH
from opgen.dtypes import DTYPES, DType
from opgen.errors import ConformanceError, suggest
from opgen.signature.attrs import dtype_argument
from opgen.testing.conformance.implementation import Implementation, label
from opgen.testing.devices.given import Pairs, pairs, read_shape, shape_text
from opgen.testing.devices.profile import STRICT_PROFILE, Profile, find_profile
from opgen.testing.oracle.compare import STRICT, Looseness


@dataclass(frozen=True)
class Options:
    dtypes: tuple[DType, ...] = ()
    arch: str = DEFAULT_ARCH
    seed: int = 0
    max_size: int | None = None  # elements in any one array
    case: str = ""  # the id of one case, or of one group
    out: bool = False
    refusals: bool = False
    timeout: float = 10  # seconds for a call
    time_limit: float | None = None  # seconds for the run
    looseness: Looseness = STRICT
    profile: Profile = STRICT_PROFILE
    tensors: str = ""  # a torch device
    shapes: Pairs = ()  # of inputs
    attrs: Pairs = ()  # as they were given, since their kinds depend on the op
    inputs: tuple[str, ...] = ()  # files of captured inputs
    shapes_from: str = ""  # a table's file
    baseline: Implementation | None = None

    def __post_init__(self) -> None:
        for name, text in {"arch": self.arch, "case": self.case, "tensors": self.tensors}.items():
            if not isinstance(text, str):
                raise ConformanceError(f"{name} must be a string, got {text!r}")
        counts = {"seed": self.seed, "max_size": self.max_size}
        limits = {"timeout": self.timeout, "time_limit": self.time_limit}
        for name, value in {**counts, **limits, **self.looseness._asdict()}.items():
            if value is None:
                continue
            is_number = isinstance(value, int if name in counts else int | float)
            if not (is_number and 0 <= value < math.inf and (value or name not in limits)):
                kind = "an integer" if name in counts else "a finite number"
                bound = "above 0" if name in limits else "from 0 up"
                raise ConformanceError(f"{name} must be {kind} {bound}, got {value!r}")
        if self.looseness.mismatches >= 1:
            raise ConformanceError("mismatches is a share, and must be below 1; 1% is 0.01")
        if sum(map(bool, (self.shapes, self.inputs, self.shapes_from))) > 1:
            raise ConformanceError("give only one of --shape, --inputs and --shapes-from")
        if not (self.baseline is None or isinstance(self.baseline, str) or callable(self.baseline)):
            raise ConformanceError(f"baseline must be an implementation, got {self.baseline!r}")


def _read_dtype(given: Any) -> DType:
    """A dtype from a spec's spelling of it, or from anything that an op takes as one."""
    found = dtypes.from_spelling(given) if isinstance(given, str) else None
    try:
        if found or not isinstance(given, str):
            return found or dtype_argument(given)
    except TypeError:
        pass
    hint = suggest(str(given), DTYPES) or f"the dtypes are {', '.join(DTYPES)}"
    raise ConformanceError(f"unknown dtype {given!r}; {hint}")


class Settings(TypedDict, total=False):
    """The options of `opgen conform`, and `isolate=False` to do without the child process."""

    dtype: Any  # one, or a list
    arch: str
    seed: int
    max_size: int | None
    case: str
    out: bool
    refusals: bool
    timeout: float
    time_limit: float | None
    ulp: float
    rtol: float
    atol: float
    mismatches: float
    profile: str | os.PathLike[str]
    tensors: Any  # a torch device, or its name
    shape: Any  # "x=8x4096" or {"x": (8, 4096)}, or a list of those
    attr: Any  # "eps=1e-6" or {"eps": 1e-6}, or a list of those
    inputs: Any  # a path, or a list
    shapes_from: str | os.PathLike[str]
    baseline: Implementation
    isolate: bool


def _listed(given: Any) -> list[Any]:
    return list(given) if type(given) in (list, tuple) else [given]


def _path(option: str, given: Any) -> str:
    if not isinstance(given, str | os.PathLike):
        raise ConformanceError(f"{option} must be the path of a file, got {given!r}")
    return str(os.fspath(given))


def make_options(settings: Settings) -> Options:
    given: dict[str, Any] = {k: v for k, v in settings.items() if v is not None and k != "isolate"}
    if unknown := sorted(settings.keys() - Settings.__annotations__.keys()):
        known = ", ".join(Settings.__annotations__)
        raise ConformanceError(f"unknown option {unknown[0]!r}; the options are {known}")
    # A report has to write these as JSON.
    given = {k: v.item() if isinstance(v, np.generic) else v for k, v in given.items()}
    chosen = _listed(given.pop("dtype", []))
    shapes = pairs("shape", given.pop("shape", []))
    given |= {
        "profile": find_profile(given.get("profile", STRICT_PROFILE.name)),
        "shapes": tuple((name, read_shape(name, shape)) for name, shape in shapes),
        "attrs": pairs("attr", given.pop("attr", [])),
        "inputs": tuple(_path("inputs", path) for path in _listed(given.get("inputs", []))),
        "shapes_from": _path("shapes_from", given.get("shapes_from", "")),
    }
    if type(given.get("tensors")).__name__ == "device":
        given["tensors"] = str(given["tensors"])
    looseness = Looseness(**{name: given.pop(name) for name in Looseness._fields if name in given})
    return Options(tuple(map(_read_dtype, chosen)), looseness=looseness, **given)


def option_words(options: Options) -> list[str]:
    """The command-line options that bear on one case's verdict."""
    words = ["--arch", options.arch] * (options.arch != DEFAULT_ARCH)
    words += ["--seed", str(options.seed)] * bool(options.seed)
    words += ["--out"] * options.out + ["--refusals"] * options.refusals
    words += ["--timeout", f"{options.timeout:g}"] * (options.timeout != Options.timeout)
    for name, value in options.looseness._asdict().items():
        words += [f"--{name}", repr(value)] * bool(value)
    words += ["--profile", options.profile.name] * (options.profile != STRICT_PROFILE)
    words += ["--tensors", options.tensors] * bool(options.tensors)
    for name, shape in options.shapes:
        words += ["--shape", shape_text({name: shape})]
    for name, value in options.attrs:
        words += ["--attr", f"{name}={getattr(value, '__name__', value)}"]
    for path in options.inputs:
        words += ["--inputs", path]
    words += ["--shapes-from", options.shapes_from] * bool(options.shapes_from)
    return words + (["--baseline", label(options.baseline)] if options.baseline else [])


def options_as_json(options: Options) -> dict[str, Any]:
    """All but the looseness."""
    plain = {name: value for name, value in vars(options).items() if name != "looseness"}
    return plain | {
        "dtypes": [dtype.name for dtype in options.dtypes],
        "profile": options.profile.to_json(),
        "attrs": [(name, str(value)) for name, value in options.attrs],
        "baseline": options.baseline and label(options.baseline),
    }
