"""What the compiler and the runtime agree on about the steps of a backward op."""

from typing import Literal

from opgen.signature.model import Input, Output, Signature

# What a step adds up, along the axes on which an input is broadcast: nothing, a term for each of
# the op's elements, or one for each of its rows.
Sums = Literal["", "elements", "rows"]

KEPT = "_kept"  # how the name of an array that one step makes for another starts
POSITION = "_position"  # an array of each element's place in its row
ROW_LENGTH = "_length"
# In an indexed step that sums, the rows come as this many runs, of this length.
KEPT_ROWS, SUMMED_ROWS = "_kept_rows", "_summed_rows"


def length_name(array: str) -> str:
    """The size of an array's last axis, where the op's own axis has been moved there."""
    return f"_length_of_{array}"


def step_signature(
    backward: Signature, inputs: tuple[Input, ...], outputs: tuple[Output, ...], is_indexed: bool
) -> Signature:
    """A step as an op by itself. Its dtypes are fixed, and its calls need no checks."""
    return Signature(
        backward.name, inputs, backward.attrs, outputs, {}, integers="rounded", indexed=is_indexed
    )
