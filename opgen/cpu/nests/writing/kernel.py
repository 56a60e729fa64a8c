"""The function that runs an indexed body's nests, one after another."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from opgen.cpu.expressions import Externs, member
from opgen.cpu.nests.model import Nests, Record, Refuse, made
from opgen.cpu.nests.writing.effort import nanoseconds
from opgen.cpu.nests.writing.scopes import CodeBlock, Shared
from opgen.cpu.nests.writing.tasks import Task, finished
from opgen.cpu.nests.writing.totals import Totals
from opgen.cpu.steps import StepFunction
from opgen.dtypes import DTYPES
from opgen.graph.indexed import (
    KernelCall,
    Range,
    Statement,
    leaves,
    written,
)
from opgen.runtime.kernels import Fault, Parameter
from opgen.signature.model import Signature

# It adds a function to the module, and gives the name under which the module has it.
Add = Callable[[StepFunction], str]
# It adds a called op's kernel, and gives its name, its workspace function's and its parameters.
AddCallee = Callable[[KernelCall], tuple[str, str, Sequence[Parameter]]]


class Entry(Totals):
    def __init__(self, plan: Nests, signature: Signature, externs: Externs) -> None:
        self.shared = Shared(plan.arrays, externs)
        super().__init__(plan.graph, self.shared)
        self.plan, self.signature = plan, signature
        self.faults: dict[Fault, int] = {}

    @property
    def checks_late(self) -> bool:
        """Whether a subscript can be refused once the caller's arrays have been written to."""
        is_written = False
        for nest in self.plan.nests:
            if is_written and any(isinstance(leaf, Refuse) for leaf, _ in leaves([nest])):
                return True
            is_written |= any(not self.plan.arrays[name].is_temporary for name in written(nest))
        return False

    def _poll(self, scope: CodeBlock, index: Range, count: str = "1", first: str = "") -> None:
        """Its own loops only find the sizes of temporaries."""

    def _fault(self, refusal: Refuse) -> int:
        return self.faults.setdefault(Fault(refusal.array, refusal.axis), len(self.faults) + 1)

    def function(self, stem: str, add: Add, add_callee: AddCallee) -> StepFunction:
        lines, arrays, nests = self.root.lines, self.plan.arrays, self.plan.nests
        allocated: set[str] = set()
        for nest in nests:
            for name in made(nest):
                if arrays[name].is_temporary and name not in allocated:
                    allocated.add(name)
                    self._allocate(name)
            if isinstance(nest, KernelCall):
                self._call(nest, *add_callee(nest))
            else:
                self._share(nest, f"{_purpose(nest)}_{stem}", add)
        opening = [f"og_open(frame, job, views, {len(self.shared.views)})", *self._bindings()]
        self.variables.declarations.insert(0, f"og_view views[{max(1, len(self.shared.views))}]")
        return finished("entry", f"run_{stem}", self, [*opening, *lines])

    def _bindings(self) -> list[str]:
        signature, lines = self.signature, []
        names = [own.name for own in signature.inputs] + [own.name for own in signature.outputs]
        positions = {name: n for n, name in enumerate(names)}  # an updated input is an output
        for position, declared in enumerate(signature.inputs):
            if declared.axes.leading:
                lines.append(f"og_broadcast(frame, {position}, {len(declared.axes.sizes)})")
        for name, number in self.shared.views.items():
            array = self.plan.arrays[name]
            if not array.is_temporary:
                listed = f"{number}, {positions[name]}, {len(array.sizes)}, {array.dtype.itemsize}"
                lines.append(
                    f"og_bind(frame, {listed})  # {name.encode('ascii', 'replace').decode()}"
                )
        return lines

    def _allocate(self, name: str) -> None:
        array, view = self.plan.arrays[name], self.scalars.view(name)
        sizes = [self.scalars.text(self.root, size) for size in array.sizes]
        self.root.lines += [f"{view}.shape[{axis}] = {size}" for axis, size in enumerate(sizes)]
        listed = f"{self.shared.view(name)}, {array.leading}, {len(sizes)}, {array.dtype.itemsize}"
        self.root.lines.append(f"og_allocate(frame, {listed})")

    def _share(self, nest: Statement, name: str, add: Add) -> None:
        task = Task(self.plan, self.shared, nest, self._fault)
        function, root = add(task.function(name)), self.root
        counts = [self.scalars.text(root, index.count) for index in task.loops]
        time = self.scalars.text(root, nanoseconds(self.plan, nest)) if counts else "0"
        root.lines += [f"frame.counts[{n}] = {count}" for n, count in enumerate(counts)]
        loops = [own for own in next(leaves([nest]))[1] if isinstance(own, Range)]
        repeats = bool(counts) and loops.index(task.loops[-1]) >= len(counts)
        grain = "LANES" if task.is_last_a_strip else "1"
        root.lines.append(f"og_share(frame, {function}, {len(counts)}, {grain}, {repeats}, {time})")

    def _call(
        self, call: KernelCall, run: str, measure: str, parameters: Sequence[Parameter]
    ) -> None:
        root, names, op = self.root, [*call.inputs, *call.outputs], call.spec.name
        rows, count, *values = call.values
        given = dict(zip(call.parameters, values, strict=True))
        slots = self.variables.new("call", op, "Value", f"[{len(parameters) + 1}]")
        for n, parameter in enumerate(parameters):
            value = self.scalars.text(
                root, self.graph.cast(given[parameter.name], DTYPES[parameter.dtype])
            )
            root.lines.append(f"{slots}[{n}].{member(DTYPES[parameter.dtype])} = {value}")
        numbers, sizes = (
            self.variables.new(own, op, "int64", f"[{len(names)}]")
            for own in ("views", "itemsizes")
        )
        for n, name in enumerate(names):
            own = (
                f"{self.shared.view(name)}, {self.plan.arrays[name].dtype.itemsize}"
                if name
                else "-1, 1"
            )
            root.lines.append(f"{numbers}[{n}], {sizes}[{n}] = {own}")
        lengths = ", ".join(self.scalars.text(root, own) for own in (rows, count))
        listed = f"{run}, {measure or 'NULL'}, {slots}, {lengths}, {len(names)}, {numbers}, {sizes}"
        root.lines.append(f"og_call_kernel(frame, {listed})")


def _purpose(nest: Statement) -> str:
    leaf = next(leaves([nest]))[0]
    if isinstance(leaf, Record):
        return "sort_rounds"
    wanted = (
        f"check_{leaf.array}" if isinstance(leaf, Refuse) else "write_" + "_".join(made(nest)[:3])
    )
    return "".join(c if c.isascii() and c.isalnum() else "_" for c in wanted)
