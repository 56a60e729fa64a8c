"""The loop of one pass, as finished lines for the kernel template."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from opgen.cpu.costs import is_blockwise
from opgen.cpu.expressions import Externs, Locals, assignments, c_type, member
from opgen.cpu.folds import wide_step
from opgen.cpu.nodes import Beat, Level, Origin, Position, Read, Undecoded, level
from opgen.cpu.schedule import Sweep
from opgen.cpu.slots import Slots, accumulators
from opgen.dtypes import BFLOAT16, BOOL, DTYPES, FLOAT16, FLOAT32, INT32, INT64, DType
from opgen.graph.graph import is_plain_cast
from opgen.graph.nodes import Cast, Constant, Fold, Node, Primitive, Running, reachable


@dataclass
class Phase:
    """A loop over the lanes, and then what cannot be done one lane at a time."""

    lanes: list[str] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)
    along: list[str] = field(default_factory=list)  # a scan's step, from lane to lane
    is_cut_short: bool = False  # whether it must stop at the row's end, for a total's sake
    padding: list[str] = field(default_factory=list)  # gives the lanes after the last a value
    # The same step, each lane for itself: the header of each branch after `along`, and its lines.
    across: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class PassFunction:
    name: str
    variables: Locals
    kind = "pass"
    early: PassFunction | None = None  # a loop that runs first, over each few blocks
    early_blocks = 8
    prologue: list[str] = field(default_factory=list)
    group_start: list[str] = field(default_factory=list)
    fresh_totals: list[str] = field(default_factory=list)
    resume_totals: list[str] = field(default_factory=list)
    fresh_carries: list[str] = field(default_factory=list)
    resume_carries: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    group_end: list[str] = field(default_factory=list)

    @property
    def is_idle(self) -> bool:
        """Whether a block needs no work, as when a step ignores its element."""
        busy = (phase.lanes or phase.calls or phase.along for phase in self.phases)
        return not (self.reads or self.writes or any(busy))


def hoisted(nodes: Iterable[Node], slots: Slots, variables: Locals, call: str) -> dict[Node, str]:
    """Reads the per-call values among `nodes` into variables."""
    return {
        node: variables.new(
            "call",
            node,
            c_type(node.dtype),
            f" = {call}[{slots.call[node]}].{member(node.dtype)}",
        )
        for node in nodes
        if node in slots.call
    }


def _beat(node: Beat, position: str) -> str:
    return f"{position} % {node.period} == {node.remainder}"


def _tested_bits(node: Node) -> set[int]:
    """The widths of the values whose tests make up a bool."""

    def follow(own: Node) -> Iterable[Node]:
        return own.args[: 1 if isinstance(own, Cast) else None] if own.dtype is BOOL else ()

    return {n.dtype.bits for n in reachable([node], follow) if not follow(n)}


def _unpacked(node: Node) -> tuple[Node, DType] | None:
    """For an output that is best narrowed a block at a time: the value, and its lanes' type."""
    if level(node) is not Level.ELEMENT:
        return None
    if node.dtype is BOOL:
        widths = _tested_bits(node)
        return (node, INT32) if widths == {32} else (node, INT64) if widths == {64} else None
    is_narrowing = is_plain_cast(node) and node.dtype in (FLOAT16, BFLOAT16)
    return (node.args[0], FLOAT32) if is_narrowing and node.args[0].dtype is FLOAT32 else None


class _PassWriter:
    def __init__(
        self,
        function: PassFunction,
        sweep: Sweep,
        slots: Slots,
        externs: Externs,
        handed: Mapping[Node, str],
    ) -> None:
        """`handed` are the values that go from the early loop to the other, without scratch."""
        self.sweep, self.slots, self.externs, self.handed = sweep, slots, externs, handed
        self.function, self.variables = function, function.variables
        self.known: dict[Node, str] = {}
        self.targets: dict[int, list[tuple[str, Node]]] = {}
        self.phase_of: dict[Node, int] = {}
        self.arrays: dict[Node, str] = {}

    def write(self) -> PassFunction:
        sweep = self.sweep
        roots = [*sweep.outputs.values(), *(n for f in sweep.folds for n in f.initial + f.step)]
        leaves = reachable(
            [*roots, *(n for n in sweep.nodes if not isinstance(n, Read))], self.operands
        )
        self.known = hoisted(leaves, self.slots, self.variables, "tile.call")
        for node in leaves:
            self.read(node)
            self.place(node)
        for fold in sweep.folds:
            self.carry(fold)
        self.store()
        self.function.phases = [self.phase(n) for n in range(max(self.targets, default=0) + 1)]
        return self.function

    def operands(self, node: Node) -> Iterable[Node]:
        if (
            level(node) is not Level.ELEMENT
            or node in self.sweep.loads
            or isinstance(node, Undecoded)
        ):
            return ()
        return node.fold.step if isinstance(node, Running) else node.args

    def stream(self, name: str | Node, number: int) -> str:
        return self.variables.new("stream", name, "Stream", f" = tile.streams[{number}]")

    def pointer(self, node: Node, stream: str) -> str:
        pointer = f"const {c_type(node.dtype)}*"
        name = self.variables.new("in", node, pointer)
        block = f"og_at({stream}, group, block)"
        if isinstance(node, Read):
            block = f"og_fetch({stream}, group, block, {node.dtype.itemsize})"
        self.function.reads.append(f"{name} = <{pointer}>{block}")
        return f"{name}[lane]"

    def read(self, node: Node) -> None:
        function, variables = self.function, self.variables
        if node in self.sweep.loads and node in self.handed:
            self.known[node] = self.handed[node]
        elif node in self.sweep.loads:
            self.known[node] = self.pointer(node, self.stream(node, self.slots.scratch[node]))
        elif level(node) is Level.ROW:
            name = variables.lanes("row", node, node.dtype)
            function.group_start.append(f"og_get_row({name}, tile, group, {self.slots.row[node]})")
            self.known[node] = f"{name}[lane]"
        elif isinstance(node, Read):
            self.known[node] = self.read_input(node)
        elif isinstance(node, Undecoded):
            (source,) = node.args
            assert isinstance(source, Read)
            self.known[node] = self.read_narrow(source, f"og_read_codes_{node.dtype}", node.dtype)
        elif isinstance(node, Origin):
            self.known[node] = " + ".join(["tile.index", *map(self.known.__getitem__, node.args)])
        elif isinstance(node, Beat):
            self.known[node] = _beat(node, "(tile.index + block * tile.index_step)")
        elif isinstance(node, Position):
            offsets = variables.lanes("lane", "offset", node.dtype)
            start = variables.new("block", "start", c_type(node.dtype))
            function.prologue.append(f"og_offsets({offsets}, tile)")
            terms = [
                "tile.index",
                "block * tile.index_step",
                *map(self.known.__getitem__, node.args),
            ]
            function.reads.append(f"{start} = <{node.dtype}>({' + '.join(terms)})")
            self.known[node] = f"{start} + {offsets}[lane]"

    def read_input(self, node: Read) -> str:
        stored = DTYPES[node.source.dtype]
        if stored.is_narrow:
            return self.read_narrow(node, f"og_read_{stored}", node.dtype)
        stream = self.stream(node, self.slots.inputs[node])
        return self.pointer(node, stream) + " != 0" * (stored is BOOL)

    def read_narrow(self, node: Read, reader: str, dtype: DType) -> str:
        stream = self.stream(node, self.slots.inputs[node])
        name = self.variables.lanes("in", node, dtype)
        self.externs.use(reader, "void", [f"{dtype}*", "Stream", "int64", "int64"])
        self.function.reads.append(f"{reader}({name}, {stream}, group, block)")
        return f"{name}[lane]"

    def place(self, node: Node) -> None:
        """Finds the first phase in which a value is there."""
        phase = max((self.phase_of[operand] for operand in self.operands(node)), default=0)
        is_computed = level(node) is Level.ELEMENT and node not in self.known
        is_barrier = is_computed and (isinstance(node, Running) or is_blockwise(node))
        self.phase_of[node] = phase + is_barrier
        if is_barrier:
            self.arrays[node] = self.variables.lanes("all", node, node.dtype)
            self.known[node] = f"{self.arrays[node]}[lane]"
            self.targets.setdefault(phase, [])

    def assign(self, target: str, node: Node, phase: int | None = None) -> None:
        phase = self.phase_of[node] if phase is None else phase
        self.targets.setdefault(phase, []).append((target, node))

    def fold_phase(self, fold: Fold) -> int:
        return max(self.phase_of[node] for node in fold.step)

    def carry(self, fold: Fold) -> None:
        function, starts = self.function, []
        for state, start, step in zip(fold.state, fold.initial, fold.step, strict=True):
            name = self.arrays[state] = self.variables.lanes("acc", fold.name, state.dtype)
            self.known[state] = f"{name}[lane]"
            starts.append((f"{name}[lane]", start))
            self.targets.setdefault(self.fold_phase(fold), [])
            if fold.is_ordered:
                slot = self.slots.row[state]
                function.resume_carries.append(f"og_get_row({name}, tile, group, {slot})")
                function.group_end.append(f"og_put_row(tile, group, {slot}, {name})")
            else:
                slot = accumulators(self.sweep)[state]
                function.resume_totals.append(f"og_get_total({name}, tile, group, {slot})")
                function.group_end.append(f"og_put_total(tile, group, {slot}, {name})")
                if not (len(fold.state) == 1 and self.adds_block(name, step)):
                    self.assign(f"{name}[lane]", step, self.fold_phase(fold))
        fresh = function.fresh_carries if fold.is_ordered else function.fresh_totals
        fresh += assignments(starts, self.known, self.variables, self.externs)

    def adds_block(self, total: str, step: Node) -> bool:
        """A wide sum of values that lie in memory has a quicker form than a loop over lanes."""
        name, value = wide_step(step) or ("", step)
        is_stored = isinstance(value, Read) and value.source.dtype == FLOAT32.name
        if not (name and (is_stored or value in self.sweep.loads)):
            return False
        self.externs.use(name, "void", ["float64*", "const float32*"])
        self.function.writes.insert(
            0, f"{name}({total}, &{self.known[value].replace('lane]', '0]')})"
        )
        return True

    def store(self) -> None:
        stores = [
            (name, node, self.slots.outputs[name]) for name, node in self.sweep.outputs.items()
        ]
        for node in self.sweep.saves:
            if node in self.handed:
                self.assign(self.handed[node], node)
            else:
                stores.append((self.slots.labels[node], node, self.slots.scratch[node]))
        for name, node, number in stores:
            writer, dtype = "og_write", node.dtype
            if name in self.sweep.outputs and node not in self.known and (wide := _unpacked(node)):
                writer = f"og_write_{node.dtype}_from_{wide[1]}"
                node, dtype = wide
                self.externs.use(writer, "void", ["Stream", "int64", "int64", f"{dtype}*"])
            lanes, stream = self.variables.lanes("out", name, dtype), self.stream(name, number)
            self.assign(f"{lanes}[lane]", node)
            self.function.writes.append(f"{writer}({stream}, group, block, {lanes})")

    def as_array(self, node: Node, phase: int) -> str:
        if node not in self.arrays:
            self.arrays[node] = self.variables.lanes("all", node, node.dtype)
            self.assign(f"{self.arrays[node]}[lane]", node, phase)
        return self.arrays[node]

    def phase(self, number: int) -> Phase:
        phase = Phase()
        ending = [node for node, own in self.phase_of.items() if own == number + 1]
        for node in ending:
            if isinstance(node, Primitive) and is_blockwise(node) and node in self.arrays:
                arrays = [self.arrays[node], *(self.as_array(arg, number) for arg in node.args)]
                name = f"og_{node.operation.name}_block_{node.dtype}"
                self.externs.use(name, "void", [f"{node.dtype}*"] * len(arrays))
                phase.calls.append(f"{name}({', '.join(arrays)})")
        scans = [f for f in self.sweep.folds if f.is_ordered and self.fold_phase(f) == number]
        # What a scan or a later phase reads is computed here, a vector at a time, and kept.
        for node, own in self.phase_of.items():
            if own > number or node.is_carried:
                for operand in self.operands(node) if own > number or scans else ():
                    is_plain = level(operand) is Level.ELEMENT and not operand.is_carried
                    if is_plain and self.phase_of[operand] == number and operand not in self.known:
                        self.as_array(operand, number)
        targets = self.targets.get(number, [])
        phase.lanes = assignments(targets, self.known, self.variables, self.externs)
        self.known |= {
            n: f"{a}[lane]" for n, a in self.arrays.items() if not isinstance(n, Constant)
        }
        steps = reachable([node for fold in scans for node in fold.step], self.operands)
        beats = [node for node in steps if isinstance(node, Beat)]
        # No two beats fall together, and across the rows a whole block has the same one.
        for beat in [*beats, None] if scans else ():
            truths: dict[Node, str] = {own: str(own is beat) for own in beats}
            lines = [line for fold in scans for line in self.scan_step(fold, "lane", truths)]
            phase.across[f"elif {self.known[beat]}:" if beat else "else:"] = lines
        for fold in scans:
            phase.along += self.scan_step(fold, "0", {own: _beat(own, "lane") for own in beats})
            phase.is_cut_short |= not self.running(fold)
            phase.padding += [
                f"{self.arrays[n]}[lane] = {self.arrays[n]}[0]" for n in self.running(fold)
            ]
        return phase

    def running(self, fold: Fold) -> list[Running]:
        return [node for node in self.arrays if isinstance(node, Running) and node.fold == fold]

    def scan_step(self, fold: Fold, lane: str, beats: dict[Node, str]) -> list[str]:
        states = {state: f"{self.arrays[state]}[{lane}]" for state in fold.state}
        targets = list(zip(states.values(), fold.step, strict=True))
        known = self.known | states | beats
        lines = assignments(targets, known, self.variables, self.externs)
        running = self.running(fold)
        return lines + [f"{self.arrays[n]}[lane] = {states[fold.state[n.field]]}" for n in running]


def pass_function(name: str, sweep: Sweep, slots: Slots, externs: Externs) -> PassFunction:
    variables = Locals(slots.labels)
    function, handed = PassFunction(name, variables), dict[Node, str]()
    if parts := sweep.in_two():
        room = f"[{function.early_blocks} * LANES]"
        for node in (own for own in parts[0].saves if own not in sweep.saves):
            array = variables.new("early", node, c_type(node.dtype), room)
            handed[node] = f"{array}[(block - first) * LANES + lane]"
        variables.declarations.append("int64 first, last")
        early = PassFunction(
            name, variables, prologue=function.prologue, group_start=function.group_start
        )
        function.early, sweep = (
            _PassWriter(early, parts[0], slots, externs, handed).write(),
            parts[1],
        )
    return _PassWriter(function, sweep, slots, externs, handed).write()
