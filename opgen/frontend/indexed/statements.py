"""The statements of an indexed body: writes, functions of indices, `for` and `if`."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from opgen.dtypes import BOOL, FLOAT64, INT64
from opgen.frontend.faults import BodyError
from opgen.frontend.indexed.arrays import Target
from opgen.frontend.indexed.expressions import IndexedExpressions, Indexing
from opgen.frontend.syntax import BINARY, is_ellipsis, own_names, subscripts
from opgen.frontend.values import Number, describe, is_float, is_several
from opgen.graph import indexed
from opgen.graph.indexed import Checked, For, Range, Statement, When, Write, within
from opgen.graph.nodes import Node, is_constant

_NO_RECURRENCE = "its rounds cannot see one another; use a reduction or a scan"


@dataclass(frozen=True)
class IndexedFrame(IndexedExpressions):
    outer: tuple[Range, ...] = field(default=(), kw_only=True)  # a called op runs for each of these
    guards: tuple[Node, ...] = field(default=(), kw_only=True)  # of an `if` outside any `for`
    # Inside a `for`: the names from outside it, and where its statements are gathered.
    enclosing: frozenset[str] = field(default=frozenset(), kw_only=True)
    block: list[Statement] | None = field(default=None, kw_only=True)

    def assign(self, statement: ast.stmt) -> None:
        match statement:
            case ast.For():
                self._for(statement)
            case ast.If():
                self._if(statement)
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)) if len(
                targets
            ) == len(values) and any(isinstance(own, ast.Subscript) for own in targets):
                pairs = zip(targets, values, strict=True)
                self._emit(*(own for pair in pairs for own in self._assign(*pair)))
            case ast.Assign():
                made = [self._assign(target, statement.value) for target in statement.targets]
                self._emit(*(own for several in made for own in several))
            case ast.AugAssign():
                self._emit(*self._assign(statement.target, statement.value, statement.op))
            case _:
                super().assign(statement)

    def left_unset(self, statement: ast.stmt) -> Iterable[str]:
        local = {*self.targets, *(own.name for own in self.program.spec.signature.inputs)}
        names = () if isinstance(statement, ast.For) else super().left_unset(statement)
        return [name for name in names if name not in local]

    def _emit(self, *made: Statement) -> None:
        """Several statements that are emitted together all read the arrays as they were before."""
        if self.block is not None:
            self.block.extend(made)
            return
        for statement in made:
            guarded = within(self.guards, statement)
            self.memory.commit(within(self._rows_of(guarded), guarded))
            for target in self.targets.values():
                target.is_filled |= target.array.name in indexed.written(statement)

    def _rows_of(self, statement: Statement) -> tuple[Range, ...]:
        """The loops that a statement runs under without saying so."""
        row, by_row = self.memory.row, []
        for write, context in indexed.writes(statement):
            is_placed = any(row in own.varies for own in write.subscripts)
            by_row.append(is_placed or any(row in own.varies for own in (write.value, *context)))
            if by_row[-1] and not (is_placed or write.adds):
                cause = f"{write.array} has no leading axes, but its value changes along them"
                raise BodyError(cause, "start its shape with `...`, or sum into it with `+=`")
        if any(by_row) and not all(by_row):
            raise BodyError("only some writes of this loop run along `...`", "write two loops")
        return self.outer if row in self.outer or not any(by_row) else (row, *self.outer)

    def _run(self, statements: Sequence[ast.stmt], **changes: Any) -> IndexedFrame:
        inner = replace(self, names=dict(self.names), **changes)
        inner.run(statements)
        return inner

    def _for(self, statement: ast.For) -> None:
        name, body = ast.unparse(statement.target), list[Statement]()
        index, variable = self.loop(name, statement.iter)
        outside = replace(self, names={**self.names, name: variable})
        outside._run(statement.body, enclosing=frozenset(outside.names), block=body)
        if body:
            self._emit(For(index, tuple(body)))

    def _if(self, statement: ast.If) -> None:
        test = self.located(
            statement.test, lambda: self.condition(self.element(self.value(statement.test)))
        )
        if isinstance(test, bool):
            self.run(statement.body if test else statement.orelse)
            return
        arms = []
        for condition, lines in ((test, statement.body), (self.negated(test), statement.orelse)):
            body: list[Statement] = []
            if self.block is None:
                arms.append(self._run(lines, guards=(*self.guards, condition)).names)
            else:
                arms.append(self._run(lines, block=body).names)
                self.block.extend([When(condition, tuple(body))] * bool(body))
        for name in dict.fromkeys([*arms[0], *arms[1]]):
            first, second = (arm.get(name) for arm in arms)
            if first is second:
                self.names[name] = first
            elif isinstance(first, Number | bool) and isinstance(second, Number | bool):
                self.names[name] = self.build.select(test, first, second)
            elif name in self.names or (name in arms[0]) == (name in arms[1]):
                cause = f"an `if` that depends on the call can give {name} only a number"
                raise BodyError(cause, "write `a if condition else b`")

    def _assign(
        self, target: ast.expr, source: ast.expr, op: ast.operator | None = None
    ) -> list[Statement]:
        if isinstance(target, ast.Tuple) and any(isinstance(t, ast.Subscript) for t in target.elts):
            return [
                made
                for place, own in enumerate(target.elts)
                for made in self._assign(own, _picked(source, place))
            ]
        if isinstance(target, ast.Subscript):
            name = ast.unparse(target.value)
            if name in self.targets and name not in self.names:
                return self._write(self.targets[name], target, source, op)
            self._define(name, target, source, op)
            return []
        return self._bind(target, self.value(source), op)

    def _bind(
        self, target: ast.expr, value: Any, op: ast.operator | None = None
    ) -> list[Statement]:
        if isinstance(target, ast.Tuple):
            if not is_several(value) or len(value) != len(target.elts):
                raise BodyError(f"{len(target.elts)} names are assigned {describe(value)}")
            return [
                own for pair in zip(target.elts, value, strict=True) for own in self._bind(*pair)
            ]
        assert isinstance(target, ast.Name)
        if target.id in self.targets and target.id not in self.names:
            write = functools.partial(self._write_whole, self.targets[target.id], value, op)
            made: list[Statement] = self.located(target, write)
            return made
        self._check_local(target.id, op)
        if op:
            value = self.build.apply(BINARY[type(op)], self.lookup(target.id), value)
        self.bind(target, value)
        return []

    def _check_local(self, name: str, op: ast.operator | None) -> None:
        is_own = name in self.names and name not in self.enclosing
        if self.block is not None and not is_own and (op or name in self.enclosing):
            raise BodyError(f"a `for` cannot change {name}, which is no output", _NO_RECURRENCE)

    def _new_index(self, part: ast.Name) -> None:
        signature = self.program.spec.signature
        arrays = [own.name for own in signature.inputs] + [own.name for own in signature.outputs]
        if part.id in (*own_names(signature), *arrays):

            def refuse() -> None:
                value = f"{part.id}[...]" if part.id in arrays else f"{part.id} + 0"
                cause = f"{part.id} stands alone on the left, so it would be a new index"
                raise BodyError(cause, f"give the index another name; for one place, write {value}")

            self.located(part, refuse)

    def _define(
        self, name: str, target: ast.Subscript, source: ast.expr, op: ast.operator | None
    ) -> None:
        parts = [part for part in subscripts(target) if not is_ellipsis(part)]
        names = [part.id for part in parts if isinstance(part, ast.Name)]
        if len({*names} - self.enclosing) < len(parts):
            is_input = any(own.name == name for own in self.program.spec.signature.inputs)
            cause = f"{name} is no output, so each of its subscripts must be a new index"
            hint = "list it under `updates`" if is_input else "only an output has places to write"
            raise BodyError(cause, hint)
        self._check_local(name, op)
        for part in parts:
            assert isinstance(part, ast.Name)
            self._new_index(part)
        parameters = tuple(map(self.memory.parameter, names))
        indices = {own.name: self.build.weaken(own) for own in parameters}
        frame = replace(self, names={**self.names, **indices})
        value = frame.value(source)
        if op:
            value = self.build.apply(BINARY[type(op)], frame.value(target), value)
        value = self.build.named(frame.element(value), name)
        self.names[name] = Indexing(name, parameters, value) if parameters else value

    def _write(
        self, target: Target, node: ast.Subscript, source: ast.expr, op: ast.operator | None
    ) -> list[Statement]:
        name, parts = ast.unparse(node.value), subscripts(node)
        has_dots = bool(parts) and is_ellipsis(parts[0])
        leading, rank = self.declared_axes(name) or (False, 0)
        parts = parts[has_dots:]
        if len(parts) != rank or (leading != has_dots and (leading or rank)):
            form = f"{name}[{'..., ' * leading}{', '.join('ijklmnop'[:rank])}]"
            hint = f"write {form}" if rank else "declare its axes under `outputs`"
            self.located(
                node, functools.partial(_refuse, f"these subscripts do not fit {name}", hint)
            )
        frame, columns = replace(self, names=dict(self.names)), dict[int, Range]()
        for axis, part in enumerate(parts):
            if isinstance(part, ast.Name) and part.id not in frame.names:
                self._new_index(part)
                columns[axis] = self.memory.range(target.sizes[axis], part.id)
                frame.names[part.id] = self.memory.length(columns[axis])
        places = [
            columns.get(axis)
            or self.memory.graph.add(
                Checked(INT64, (frame.integer(part).make(INT64), size), name, axis)
            )
            for axis, (part, size) in enumerate(zip(parts, target.sizes, strict=True))
        ]
        value = self.located(source, lambda: frame.element(self.build.number(frame.value(source))))
        return self._store(target, places, list(columns.values()), value, op)

    def _write_whole(self, target: Target, value: Any, op: ast.operator | None) -> list[Statement]:
        memory, sizes = self.memory, target.sizes
        value = self.build.number(self.as_array(value))
        if not op and target.is_filled and value is memory.read(target):
            return []  # what a call has just updated in place
        axes = [axis for axis in memory.axes_of(value) if not is_constant(axis.count, 1)]
        if axes and -min(axis.place for axis in axes) > len(sizes):
            if any(axis.place == -1 or -axis.place > len(sizes) + 1 for axis in axes):
                cause = "this value has more named axes than the output has"
                raise BodyError(cause, "declare the output's shape, as in `T[..., n]`")
            value = memory.replaced(value, {a: memory.axis(a.place + 1, a.count) for a in axes})
        columns = [memory.range(size, "ijkl"[n % 4]) for n, size in enumerate(sizes)]
        return self._store(target, columns, columns, memory.at(value, columns, sizes), op)

    def _store(
        self,
        target: Target,
        places: Sequence[Node],
        columns: Sequence[Range],
        value: Number,
        op: ast.operator | None,
    ) -> list[Statement]:
        build, array = self.build, target.array
        adds = isinstance(op, ast.Add | ast.Sub)
        if op and not adds:
            if self.block is not None:
                raise BodyError("a `for` writes with `=`, `+=` or `-=`", _NO_RECURRENCE)
            before = self.memory.at(self.memory.read(target), places, target.sizes)
            value = build.apply(BINARY[type(op)], before, value)
        if adds and array.dtype is BOOL:
            raise BodyError("a bool output cannot be added to", "write `= True` under an `if`")
        if adds:
            stored = build.convert(
                value, FLOAT64 if array.dtype.is_float or is_float(value) else INT64
            )
            stored = build.graph.apply("negate", stored) if isinstance(op, ast.Sub) else stored
        else:
            stored = build.store(value, array.dtype)
        if adds or self.block is not None or self.guards or len(columns) < len(places):
            self.memory.fill(target)
        return [within(columns, Write(array.name, (*target.outer, *places), stored, adds))]

    def finish(self, statements: Sequence[ast.stmt]) -> None:
        """Runs a body. An output that it leaves alone in this variant is zeros."""
        self.run(statements)
        for target in self.targets.values():
            self.memory.fill(target)


def _refuse(cause: str, hint: str) -> None:
    raise BodyError(cause, hint)


def _picked(source: ast.expr, place: int) -> ast.expr:
    """One of the values that `source` gives."""
    number = ast.copy_location(ast.Constant(place), source)
    return ast.copy_location(ast.Subscript(source, number, ast.Load()), source)
