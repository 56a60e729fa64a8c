"""Runs an indexed body as plain Python loops. It shares no code with opgen."""

import ast
import functools
import itertools
import math

import numpy as np


class Strict:
    """An array as it was when a statement began. A negative subscript is out of range."""

    def __init__(self, array, row):
        self.array, self.row = array, row

    def place(self, key):
        key = key if isinstance(key, tuple) else (key,)
        row, key = (self.row, key[1:]) if key[:1] == (...,) else ((), key)
        if not all(0 <= i < n for i, n in zip(key, self.array.shape[len(row) :], strict=True)):
            raise IndexError(key)
        return (*row, *key)

    def __getitem__(self, key):
        value = self.array[self.place(key)]
        return int(value) if self.array.dtype.kind in "iub" else float(value)


class Function:
    def __init__(self, names, value, scope):
        self.call = functools.cache(
            lambda key: evaluate(value, scope | dict(zip(names, key, strict=True)))
        )

    def __getitem__(self, key):
        key = key if isinstance(key, tuple) else (key,)
        return self.call(tuple(own for own in key if own is not ...))


def argmax(values):
    values = list(values)
    return values.index(max(values)) if values else 0


FUNCTIONS = {
    "reduce_sum": sum,
    "reduce_max": lambda values, initial=-math.inf: max([*values, initial]),
    "reduce_min": lambda values, initial=math.inf: min([*values, initial]),
    "reduce_any": any,
    "reduce_argmax": argmax,
    "scan_sum": lambda values: Strict(np.array([*itertools.accumulate(values)], float), ()),
    "clamp": lambda v, low, high: min(max(v, low), high),
    "int64": int,
    "float32": float,
    "quotient": lambda a, b: b and a // b,
    "modulo": lambda a, b: b and a % b,
}


class TotalDivision(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        name = {ast.FloorDiv: "quotient", ast.Mod: "modulo"}.get(type(node.op))
        return ast.Call(ast.Name(name, ast.Load()), [node.left, node.right], []) if name else node


@functools.cache
def compiled(node):
    tree = TotalDivision().visit(ast.parse(ast.unparse(node), mode="eval"))
    return compile(ast.fix_missing_locations(tree), "<body>", "eval")


def evaluate(node, scope):
    return eval(compiled(node), scope)


def parts_of(target):
    parts = target.slice.elts if isinstance(target.slice, ast.Tuple) else [target.slice]
    return [part for part in parts if ast.unparse(part) != "..."]


def execute(statement, scope, live):
    """Reads come from `scope`, and writes go to `live`."""
    if isinstance(statement, ast.For):
        for value in evaluate(statement.iter, scope):
            for inner in statement.body:
                execute(inner, scope | {statement.target.id: value}, live)
    elif isinstance(statement, ast.If):
        for inner in statement.body if evaluate(statement.test, scope) else statement.orelse:
            execute(inner, scope, live)
    else:
        target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        into, parts = live[target.value.id], parts_of(target)
        sizes = into.array.shape[into.array.ndim - len(parts) :]
        new = {
            part.id: range(size)
            for part, size in zip(parts, sizes, strict=True)
            if isinstance(part, ast.Name) and part.id not in scope
        }
        for values in itertools.product(*new.values()):
            own = scope | dict(zip(new, values, strict=True))
            place, value = into.place(evaluate(target.slice, own)), evaluate(statement.value, own)
            into.array[place] = value + (
                into.array[place] if isinstance(statement, ast.AugAssign) else 0
            )


def run(body, arrays, written, numbers, rows):
    """Changes the arrays named in `written`. Those with `...` have been broadcast to `rows`."""
    statements = ast.parse(body).body
    scopes = {row: {**FUNCTIONS, **numbers} for row in np.ndindex(rows)}
    once = FUNCTIONS | numbers
    for statement in statements:
        before = {
            name: array.copy() if name in written else array for name, array in arrays.items()
        }
        target = statement.targets[0] if isinstance(statement, ast.Assign) else None
        is_function = target is not None and target.value.id not in written
        by_row = [*scopes.items()] if "..." in ast.unparse(statement) else []
        if is_function:
            by_row = [*scopes.items(), ((), once)]
        elif "..." not in ast.unparse(statement):
            by_row = [((), once)]
        for row, scope in by_row:
            scope |= {name: Strict(array, row) for name, array in before.items()}
            if is_function:
                names = [part.id for part in parts_of(target)]
                scope[target.value.id] = Function(names, statement.value, dict(scope))
            else:
                execute(statement, scope, {name: Strict(arrays[name], row) for name in written})
