"""Reads of short blocks, such as `y[34 * b + 2 + k]`, tested once for many blocks together."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from opgen.cpu.expressions import c_type
from opgen.cpu.nests.simplify import number
from opgen.cpu.nests.writing.scopes import CodeBlock, Scalars
from opgen.dtypes import BOOL
from opgen.graph.graph import Graph
from opgen.graph.indexed import Fetch, Range, Reduced
from opgen.graph.linear import Linear, linear
from opgen.graph.nodes import Node, reachable

BLOCKS_IN_SPAN = 64
_MOST_BYTES = 1 << 16  # of the stack, for arrays that are not contiguous


@dataclass
class Span:
    """Reads of one row whose last subscripts differ by a number, and by the lane."""

    first: Fetch
    base: Node
    step: int  # from block to block
    offsets: dict[Fetch, int] = field(default_factory=dict)
    ends: list[int] = field(default_factory=list)
    pointer: str = ""

    @property
    def start(self) -> int:
        return min(self.offsets.values())

    @property
    def width(self) -> int:
        return max(self.ends) - self.start

    @property
    def bytes(self) -> int:
        return max(self.step * BLOCKS_IN_SPAN + self.width, 32) * self.first.dtype.itemsize

    def open(self, scalars: Scalars, scope: CodeBlock, block: str, blocks: str) -> None:
        """Finds the elements of some blocks, from this one on."""
        read, variables = self.first, scalars.variables
        axis = len(read.args) - 1 - scalars.shared.arrays[read.array].leading
        pointer, room = f"const {c_type(read.dtype)}*", f"[{-(-self.bytes // 256)}]"
        listed = [
            variables.new("room", read, "Lanes", room),
            f"{self.step} * ({blocks} - 1) + {self.width}, 1, {read.dtype.itemsize}",
            scalars.place(scope, read.array, read.args, but=[axis]),
            scalars.axis(read.array, axis),
            f"{scalars.variable(scope, self.base)} + {self.step} * {block} + {self.start}, 1",
        ]
        self.pointer = variables.new("in", read, pointer)
        scope.lines.append(f"{self.pointer} = <{pointer}>og_window({', '.join(listed)})")

    def serve(self, each_block: CodeBlock, strip: CodeBlock, lane: Range) -> None:
        """Gives each read its place, and then moves on to the next block."""
        for read, offset in self.offsets.items():
            place = offset - self.start
            if lane in read.varies:
                strip.known["window", read] = (
                    f"({self.pointer} + {place})" if place else self.pointer
                )
            else:
                each_block.known[read] = f"{self.pointer}[{place}]" + " != 0" * (read.dtype is BOOL)

    @property
    def advance(self) -> str:
        return f"{self.pointer} += {self.step}"


def spans(graph: Graph, block: Range, lane: Range, roots: Iterable[Node]) -> list[Span]:
    """Those among the reads of a loop over `block`, round a loop of at most 32 rounds."""
    lanes, found = number(lane.count) or 0, dict[object, Span]()
    for read in reachable(roots, lambda node: () if isinstance(node, Reduced) else node.args):
        if not (isinstance(read, Fetch) and block in read.varies and 0 < lanes <= 32):
            continue
        terms, offset = linear(read.args[-1])
        rest = {term: n for term, n in terms.items() if term not in (block, lane)}
        is_moving = any(
            not own.varies.isdisjoint((block, lane)) for own in (*read.args[:-1], *rest)
        )
        step = terms.get(block, 0)
        if is_moving or block.is_leading or step <= 0 or terms.get(lane, 1) != 1:
            continue
        base = Linear(rest).node(graph)
        key = read.array, read.args[:-1], base, step
        span = found.setdefault(key, Span(read, base, step))
        span.offsets[read] = offset
        span.ends.append(
            offset + (1 if lane not in terms else 32 if read.dtype.is_narrow else lanes)
        )
    is_small = sum(span.bytes for span in found.values()) <= _MOST_BYTES
    is_near = all(abs(span.start) < 2**31 for span in found.values())
    return list(found.values()) if is_small and is_near else []
