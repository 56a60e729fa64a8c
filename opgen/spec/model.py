"""A spec once it has been read: frozen, and with the place of everything that can be wrong."""

import bisect
from collections.abc import Mapping
from dataclasses import dataclass, field

from opgen.errors import Place
from opgen.signature.model import Signature

Bounds = tuple[int | float, int | float]


@dataclass(frozen=True)
class Text:
    """A scalar of the YAML file. `starts` has the place at which each line of `value` begins."""

    value: str
    starts: tuple[Place, ...]
    # In order, the (line, offset, place) at which `value` goes on after an escape or a fold.
    jumps: tuple[tuple[int, int, Place], ...] = ()

    @property
    def place(self) -> Place:
        return self.at(1, 0, len(self.value.partition("\n")[0]))

    def at(self, line: int, offset: int, length: int = 1) -> Place:
        """The place of a run in `value`; `line` counts from 1, and `offset` characters from 0."""
        start = self.starts[max(0, min(line, len(self.starts)) - 1)]
        passed = bisect.bisect_right(self.jumps, (line, offset), key=lambda jump: jump[:2])
        if passed and self.jumps[passed - 1][0] == line:
            _, skipped, start = self.jumps[passed - 1]
            offset -= skipped
        return start._replace(column=max(1, start.column + offset), length=max(1, length))

    def at_index(self, index: int, length: int = 1) -> Place:
        """The place of the run that begins at `value[index]`."""
        before = self.value[:index]
        return self.at(before.count("\n") + 1, len(before.rpartition("\n")[2]), length)


@dataclass(frozen=True)
class SpecialCase:
    """The parts of a special case that the signature does not hold."""

    when: Text
    body: Text | None = None  # None where it keeps the op's own


@dataclass(frozen=True)
class Tolerance:
    """An allowed error. The first entry whose `when` holds is used, and none means exact."""

    when: str = "True"  # an expression over the signature
    ulp: float = 0  # of the output dtype
    scale: str = ""  # Python: the magnitude at which ULPs are measured, if larger
    plus: str = ""  # Python: an absolute error that is allowed on top
    outputs: tuple[str, ...] = ()  # those it applies to; all if empty


@dataclass(frozen=True)
class BackwardChecks:
    """`test.backward`: what the backward op's suite has beyond the forward reference."""

    formula: str = ""  # Python: the op again, to be differentiated as it is written
    reference: str = ""  # Python: assigns the gradients
    textbook: str = ""  # Python: assigns them as kernels usually do, with a device's roundings
    examples: tuple[str, ...] = ()
    domain: Mapping[str, Bounds] = field(default_factory=dict)
    tolerances: tuple[Tolerance, ...] = ()  # on top of the error that is derived


@dataclass(frozen=True)
class Checks:
    """The `test:` block. Its Python is run by the suites, and never by the compiler."""

    reference: str
    examples: tuple[str, ...] = ()
    domain: Mapping[str, Bounds] = field(default_factory=dict)
    tolerances: tuple[Tolerance, ...] = ()
    cases: tuple[str, ...] = ()  # calls of the op, judged by the reference
    peers: Mapping[str, str] = field(default_factory=dict)  # library -> Python
    # The entries of `domain` that read sizes, as expressions. `domain` has their fixed ends.
    ranges: Mapping[str, tuple[str, str]] = field(default_factory=dict, kw_only=True)
    generate: str = field(default="", kw_only=True)  # Python: makes related inputs
    canonical: str = ""  # Python: turns any valid result into the reference's
    conform_tolerances: tuple[Tolerance, ...] = ()  # tried first, in conformance runs only
    textbook: str = ""  # Python: the usual formula, whose roundings a device may make
    backward: BackwardChecks | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Spec:
    path: str  # as messages show it
    doc: str
    signature: Signature  # with `per_row` still unset
    checks: Checks
    body: Text | None = None
    kernel: Text | None = None  # inline Cython in place of a body
    backward: Text | None = field(default=None, kw_only=True)  # a body that gives the gradients
    workspace: Text | None = None  # a Cython expression for the bytes of scratch `kernel` needs
    cython: Text | None = None  # inline Cython scalar helpers
    defines: tuple[Text, ...] = ()  # each holds one or more `def`s
    specials: tuple[SpecialCase, ...] = ()  # in step with signature.specials
    parts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of each split input
    # By dotted path: "dtypes", "inputs.x", "outputs.y", "dtypes.R", "compute.T", "require.0", ...
    places: Mapping[str, Place] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.signature.name

    def place(self, key: str) -> Place:
        return self.places.get(key, Place(self.path))
