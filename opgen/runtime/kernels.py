"""How compiled kernels are laid out, and which one serves a call, as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from opgen.signature.model import Input, Output, Signature
from opgen.signature.statics import Choice, Policy
from opgen.signature.steps import Sums

# Parameters that the planner gives: a row's length, and the position of its first element, which
# is 0 unless the caller has cut the row into parts.
COUNT, START = "count()", "start()"

_EMPTY: Mapping[str, tuple[str, ...]] = {}


class Parameter(NamedTuple):
    """A value that the caller's side puts in the kernel's per-call slots."""

    name: str  # an attr, a size, a one-value input, COUNT, START, or a signature expression
    dtype: str
    policy: Policy = "refuse"


class Source(NamedTuple):
    """An array that a kernel reads."""

    name: str
    dtype: str
    shift: int = 0  # how many lengths of the domain further along the axis it starts
    is_residue: bool = False  # what a float64 leaves out of each element


class Pass(NamedTuple):
    """One sweep over a row. Functions are given by their place in the module's table; 0 is none."""

    run: int
    reads: tuple[int, ...] = ()  # positions in Kernel.sources
    totals: tuple[int, ...] = ()  # the item size of each accumulator
    merge: int = 0
    fold: int = 0
    finish: int = 0
    rerun: int = 0  # in place of `run` for a row too long for scratch
    rereads: tuple[int, ...] = ()
    sequential: int = 0  # cycles for each element, roughly, in its scans and folds in strict order
    rounds: bool = False  # has a reduction whose bits depend on the order of merging
    condition: int = 0  # the row slot, if any, that must be true for a shortcut to go on
    continues: bool = False  # whether the next pass belongs to the same route
    tabulable: bool = False  # whether it may run on every code of an input, to fill a table


class Kernel(NamedTuple):
    sources: tuple[Source, ...]
    passes: tuple[Pass, ...]  # the full route, then its shortcut if it has one
    cost: int  # vector instructions for each element, roughly
    parameters: tuple[Parameter, ...] = ()
    setup: int = 0
    call_slots: int = 0
    row_slots: int = 0
    row_outputs: tuple[int, ...] = ()  # the slot of each per-row output
    scratch: tuple[int, ...] = ()  # the item size of each value kept between passes
    positional: bool = False  # whether the order of a row's elements matters
    divisible: bool = False  # whether parts of a row can be reduced apart, and then merged
    discrete: bool = False  # whether an integer's last bit can change the whole result

    @property
    def is_map(self) -> bool:
        """Whether no element depends on another, or on its place."""
        return not (self.row_slots or self.positional)


class WholeKernel(NamedTuple):
    """Inline Cython that stands for the whole op."""

    run: int
    workspace: int
    parameters: tuple[Parameter, ...]


class Fault(NamedTuple):
    """A subscript that a loop nest checks."""

    array: str
    axis: int  # among the named axes


class NestKernel(NamedTuple):
    """The loops of an indexed body. They take each array as it lies, and write every element."""

    run: int
    parameters: tuple[Parameter, ...]
    faults: tuple[Fault, ...] = ()
    checks_late: bool = False  # whether a subscript may be refused after the first write


class StepKernel(NamedTuple):
    """A part of a backward op. It reads the op's arrays, and those that earlier steps keep."""

    kernel: Kernel | NestKernel
    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    sums: Sums = ""
    is_reversed: bool = False  # whether it sees each row from its end


class BackwardKernel(NamedTuple):
    """A backward op. A call runs the steps that it needs, in this order."""

    steps: tuple[StepKernel, ...]
    parts: Mapping[str, tuple[str, ...]] = _EMPTY  # of each split input
    moves_axis: bool = False  # whether they see the op's axis as the last

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple([own for step in self.steps for own in step.kernel.parameters])


AnyKernel = Kernel | WholeKernel | NestKernel | BackwardKernel


class Code(NamedTuple):
    """A kernel once it is loaded."""

    kernel: AnyKernel
    isa: int
    functions: int  # the address of the module's table


class Table(NamedTuple):
    """All that a call needs to know of a built op."""

    signature: Signature
    digest: str  # of the kernel's source, and part of each compiled file's name
    kernels: tuple[AnyKernel, ...]
    cases: Mapping[int | None, Choice]  # by special case; None is the general one
