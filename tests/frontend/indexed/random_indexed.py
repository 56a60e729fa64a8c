"""Writes random indexed bodies. Values are small whole numbers, so any order gives the same sum."""

import random

# Each array's dtype and declared shape. `ids` are from 0 to n - 1, and `ends` ascend from 0 to n.
INPUTS = {
    "x": ("float32", "..., n"),
    "a": ("bfloat16", "m, n"),
    "b": ("float64", "n, m"),
    "v": ("int16", "n"),
    "c": ("float16", "..., m"),
    "ids": ("int32", "m"),
    "picks": ("int64", "..., n"),
    "ends": ("int64", "m + 1"),
    "state": ("float32", "n, m"),
}
UPDATED = "state"
SHAPES = ["..., n", "m, n", "n, m", "n", "..., m", "...", "m", "..., m, n"]


def axes(shape):
    return [size for size in shape.split(", ") if size != "..."]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick, self.names = self.random.choice, 0
        self.outputs, self.functions, self.lines = {}, {}, []

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def integer(self, indices, has_row):
        """Any value, in range or not."""
        i, j = (self.pick([*indices] or ["1"]) for _ in range(2))
        c, k = self.pick([1, 2, 3]), self.pick(["k", "k", "2", "3", "16", "(m + 1)"])
        forms = [f"{i} + {c}", f"{i} - {c}", f"{i} + {j}", f"{i} - {j}", f"n - 1 - {i}"]
        forms += [
            f"{c} * {i} + 1",
            f"{i} // {k}",
            f"{i} % {k}",
            f"{i} * k",
            f"{i} ^ 1",
            f"{i} >> 1",
        ]
        forms += [f"abs({i} - {c})", f"({i} + 2 if {i} < n // 2 else {i} - n // 2)"]
        forms += [f"(ids[{i}] if 0 <= {i} < m else 0)"]
        return self.pick(forms)

    def subscript(self, size, indices, has_row):
        """Its text, and the condition that keeps it in range, if it needs one."""
        fitting = [index for index, own in indices.items() if own == size]
        over_m, over_n = ([i for i, own in indices.items() if own == s] for s in "mn")
        chance = self.random.random()
        if fitting and chance < 0.5:
            return self.pick(fitting) + " + shift" * (chance < 0.03), None
        if size == "n" and chance < 0.65 and over_m:
            return f"ids[{self.pick(over_m)}]", None
        if size == "n" and chance < 0.65 and over_n and has_row:
            return f"picks[..., {self.pick(over_n)}]", None
        text = self.integer(indices, has_row)
        if chance > 0.9:
            return self.pick([f"({text}) % {size}", f"clamp({text}, 0, {size} - 1)"]), f"{size} > 0"
        return text, self.pick(["0 <= {0} < {1}", "{0} >= 0 and not {0} >= {1}"]).format(
            f"({text})", size
        )

    def place(self, name, shape, indices, has_row):
        parts = [self.subscript(size, indices, has_row) for size in axes(shape)]
        listed = ", ".join(["..."] * shape.startswith("...") + [text for text, _ in parts])
        return f"{name}[{listed}]", " and ".join(guard for _, guard in parts if guard)

    def read(self, indices, has_row):
        shapes = {name: INPUTS[name][1] for name in ("x", "a", "b", "v", "c")}
        if self.random.random() < 0.4:
            shapes = {UPDATED: INPUTS[UPDATED][1], **self.outputs, **self.functions}
        name = self.pick([n for n, shape in shapes.items() if has_row or "..." not in shape])
        text, guard = self.place(name, shapes[name], indices, has_row)
        text = f"float32({text})" if name in INPUTS and name != UPDATED else f"clamp({text}, -4, 4)"
        return f"({text} if {guard} else 0)" if guard else text

    def loop(self, indices, has_row, is_long):
        """A clause, and the indices inside it."""
        name, i = self.name("r"), self.pick([*indices] or ["1"])
        ranges = [
            ("m", "m"),
            ("3", ""),
            ("k", ""),
            (f"{i} - 1, {i} + 2", ""),
            ("m - 1, -1, -2", "m"),
        ]
        if is_long:
            ranges += [("n", "n")] * 4 + [
                ("1, n, 2", "n"),
                (f"max(k * {i}, 0), min(k * {i} + k, n)", "n"),
            ]
            ranges += [
                (f"ends[{o}], ends[{o} + 1]", "n") for o, own in indices.items() if own == "m"
            ] * 2
            ranges += [(f"{o} + 1", "n") for o, own in indices.items() if own == "n"]
        bounds, size = self.pick(ranges)
        return f"for {name} in range({bounds})", {**indices, name: size}

    def test(self, indices, has_row):
        if self.random.random() < 0.5:
            return f"{self.read(indices, has_row)} > 0"
        left, sign = self.integer(indices, has_row), self.pick(["<", ">=", "!=", "=="])
        return f"({left}) {sign} {self.pick(['k', '2', 'n // 2'])}"

    def reduction(self, indices, has_row, depth):
        clauses, inside = "", indices
        for number in range(self.pick([1, 1, 1, 2])):
            clause, inside = self.loop(inside, has_row, depth > 1 and not number)
            clauses += f" {clause}" + f" if {self.test(inside, has_row)}" * (
                self.random.random() < 0.2
            )
        value = self.value(inside, has_row, depth - 1)
        forms = ["reduce_sum({})"] * 3 + [
            "reduce_max(({}), initial=-3)",
            "reduce_min(({}), initial=3)",
        ]
        if self.random.random() < 0.85:
            return self.pick(forms).format(f"float32({value}){clauses}")
        name, size = self.name("r"), self.pick("mn" if depth > 1 else "m")
        value = self.value({**indices, name: size}, has_row, 0)
        value = f"float32({value}) for {name} in range({size})"
        text, guard = self.subscript(size, indices, has_row)
        scanned = f"(scan_sum({value})[{text}] if {guard or 'True'} else 0)"
        return self.pick([f"float32(reduce_argmax({value}))", scanned])

    def value(self, indices, has_row, depth):
        form = self.pick(
            ["read"] + ["sum", "product", "choice", "reduction", "reduction"] * bool(depth)
        )
        first = self.read(indices, has_row)
        if form == "read":
            return first
        if form == "reduction":
            return self.reduction(indices, has_row, depth)
        other = self.value(indices, has_row, depth - (self.random.random() < 0.5))
        forms = {"sum": "({} + {})", "product": "({} * clamp({}, -9, 9))"}
        return forms.get(form, f"({{}} if {self.test(indices, has_row)} else {{}})").format(
            first, other
        )

    def assignment(self, name, shape):
        indices = {self.name("i"): size for size in axes(shape)}
        listed = ", ".join(["..."] * ("..." in shape) + [*indices])
        return f"{name}[{listed}] = float32({self.value(indices, '...' in shape, 2)})"

    def scatter(self, name, shape):
        has_row, lines, indices = "..." in shape, [], {}
        for number in range(self.pick([1, 1, 2])):
            clause, indices = self.loop(indices, has_row, not number)
            lines.append(f"{'  ' * len(lines)}{clause}:")
        if self.random.random() < 0.3:
            lines.append(f"{'  ' * len(lines)}if {self.test(indices, has_row)}:")
        margin = "  " * len(lines)
        for _ in range(self.pick([1, 1, 1, 2])):
            parts = [self.subscript(size, indices, has_row) for size in axes(shape)]
            inside = dict(indices)
            if parts and self.random.random() < 0.6:
                parts[-1] = self.name("j"), None
                inside[parts[-1][0]] = axes(shape)[-1]
            listed = ", ".join(["..."] * has_row + [text for text, _ in parts])
            guard = " and ".join(guard for _, guard in parts if guard)
            value = f"float32({self.value(inside, has_row, self.pick([0, 0, 1]))})"
            lines += [f"{margin}if {guard}:"] * bool(guard)
            lines.append(
                f"{margin}{'  ' * bool(guard)}{name}[{listed}] {self.pick(['=', '+='])} {value}"
            )
        return "\n".join(lines)

    def statement(self):
        kind, shape = (
            self.pick(["output"] * 3 + ["function", "scatter", "scatter", "again"]),
            self.pick(SHAPES),
        )
        name = self.name("f" if kind == "function" else "y")
        if kind == "again":
            name, shape = self.pick([(UPDATED, INPUTS[UPDATED][1])] * 2 + [*self.outputs.items()])
            kind = self.pick(["output", "scatter"])
        if kind == "function" and not axes(shape):
            shape = "n"
        self.lines.append((self.scatter if kind == "scatter" else self.assignment)(name, shape))
        if name != UPDATED:
            (self.functions if kind == "function" else self.outputs)[name] = shape


def write_spec(seed, statements=7):
    """The spec's text, its body, and its outputs' shapes."""
    writer = Writer(seed)
    for _ in range(statements):
        writer.statement()
    writer.lines.append(writer.scatter(UPDATED, INPUTS[UPDATED][1]))
    body = "\n".join(writer.lines)
    lines = ["inputs:", *(f"  {name}: {dtype}[{shape}]" for name, (dtype, shape) in INPUTS.items())]
    lines += ["attrs: {k: int, shift: int}", f"updates: [{UPDATED}]", "outputs:"]
    lines += [f"  {name}: float32[{shape}]" for name, shape in writer.outputs.items()]
    lines += ["body: |", *(f"  {line}" for line in body.split("\n"))]
    return "\n".join([*lines, "test: {reference: pass, examples: [True]}"]), body, writer.outputs
