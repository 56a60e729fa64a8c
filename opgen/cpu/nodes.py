"""The values that exist only on this target, and how often each value changes."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from opgen.dtypes import INT64
from opgen.graph.graph import Graph
from opgen.graph.nodes import Fold, Index, Node
from opgen.runtime.kernels import Source

# The driver's two index spaces: which row, and which element of it.
ROW = Graph().add(Index(INT64, (), "row"))
ELEMENT = Graph().add(Index(INT64, (ROW,), "element"))


class Level(IntEnum):
    CALL = 0
    ROW = 1
    ELEMENT = 2


def level(node: Node) -> Level:
    """Whatever else a value varies with is the element, or the state of a fold."""
    return Level(min(len(node.varies), 1) + bool(node.varies - {ROW}))


@dataclass(eq=False)
class _PerElement(Node):
    def free_variables(self) -> frozenset[Node]:
        return ELEMENT.varies


@dataclass(eq=False)
class Read(_PerElement):
    """The next element of a stream, in its compute type."""

    source: Source


@dataclass(eq=False)
class Undecoded(_PerElement):
    """The element that `args[0]` reads, as its 16 bits are stored."""


@dataclass(eq=False)
class Position(_PerElement):
    """The element's place in its row, counted in this dtype. Any argument is added to it."""


@dataclass(eq=False)
class Origin(Position):
    """The position at which a fold's run of elements starts."""


@dataclass(eq=False)
class Beat(_PerElement):
    """Whether the position leaves this remainder. Only a scan's step reads it."""

    period: int
    remainder: int


@dataclass(frozen=True)
class LaneFold(Fold):
    """A fold that the lanes of a block run side by side."""

    lane_merge: tuple[Node, ...] = ()  # a cheaper `merge`, for the lanes of one chunk
    is_quick: bool = False  # whether a step in order takes only about a cycle
