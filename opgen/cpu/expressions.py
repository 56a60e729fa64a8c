"""Nodes as Cython expressions and assignments."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from opgen.dtypes import BOOL, DTYPES, ROUNDING_MODES, DType
from opgen.graph.graph import is_plain_cast
from opgen.graph.nodes import (
    Bitcast,
    Cast,
    Constant,
    Decode,
    Final,
    HelperCall,
    Node,
    Primitive,
    is_constant,
    reachable,
)
from opgen.graph.operations import FURTHER

# These mean the same in C as in a body. The other operators have a function each.
_C_OPERATORS = ("+", "-", "*", "/", "&", "|", "^", "~", "==", "!=", "<", "<=", ">", ">=")
# A kernel reads these headers only if it calls one of their functions.
_HEADERS = {**dict.fromkeys(FURTHER, "og_further.h"), "philox": "og_random.h"}
_LONGEST_INLINED = 44
_SIMPLE = re.compile(r"[\w.\[\]]+|\w+\(.*\)")


def c_type(dtype: DType) -> str:
    return "boolean" if dtype is BOOL else dtype.name


def member(dtype: DType) -> str:
    """The field of a slot that holds this dtype. Codes are held as unsigned integers."""
    return f"as_{DTYPES[f'uint{8 * dtype.itemsize}'] if dtype.is_narrow else dtype}"


def qualified(op: str, name: str) -> str:
    """What a name in the inline Cython of a called op becomes, so that it clashes with no other."""
    return f"og_{op}_{name}" if op else name


def constant(node: Constant) -> str:
    """Numbers are cast, since Cython would take a bare literal as a double or a Python integer.

    A bool is not: Cython takes any cast literal, `<boolean>0` too, as true in `if` and `not`.
    """
    if node.dtype is BOOL:
        return str(bool(node.value))
    if node.dtype.is_float:
        value = node.value
        special = "OG_NAN" if math.isnan(value) else "-OG_INF" if value < 0 else "OG_INF"
        text = repr(value) if math.isfinite(value) else special
    else:
        whole = int(node.value)
        text = str(whole) if abs(whole) < 2**31 else f"{whole % 2**64}ULL"
    return f"<{c_type(node.dtype)}>{text}"


class Externs:
    """The C functions that a module calls, with their Cython declarations."""

    def __init__(self) -> None:
        self.declarations: dict[str, str] = {}
        self.aliases: dict[str, tuple[str, str]] = {}  # a function's header, and its one statement

    def helper(self, name: str, result: str, parameters: Sequence[str]) -> str:
        """Another name for a helper in inline Cython, since a local could hide its own."""
        alias, names = f"og_call_{name}", [f"og_{n + 1}" for n in range(len(parameters))]
        declared = ", ".join(map("{} {}".format, parameters, names))
        call = f"{name}({', '.join(names)})" + " != 0" * (result == "boolean")
        self.aliases[alias] = f"{result} {alias}({declared})", f"return {call}"
        return alias

    @property
    def headers(self) -> list[str]:
        """Those that the functions need, beyond og_access.h."""
        words = (name.split("_")[1] for name in self.declarations)
        return sorted({_HEADERS[word] for word in words if word in _HEADERS})

    def use(self, name: str, result: str, parameters: Iterable[str]) -> str:
        self.declarations[name] = f"{result} {name}({', '.join(parameters)})"
        return name


class Locals:
    """One function's variables. Every name has a prefix, so none clashes with Cython's or C's."""

    def __init__(self, labels: Mapping[Node, str]) -> None:
        self.labels = labels
        self.declarations: list[str] = []
        self.names: list[str] = []
        self._taken: Counter[str] = Counter()

    def new(self, prefix: str, wanted: str | Node, c_type: str, suffix: str = "") -> str:
        wanted = wanted if isinstance(wanted, str) else self.labels[wanted]
        plain = re.sub(r"[^A-Za-z0-9_]", lambda match: f"u{ord(match[0]):x}", wanted)
        stem = name = f"{prefix}_{plain}"
        while self._taken[name]:
            self._taken[stem] += 1
            name = f"{stem}_{self._taken[stem]}"
        self._taken[name] += 1
        self.names.append(name)
        self.declarations.append(f"{c_type} {name}{suffix}")
        return name

    def lanes(self, prefix: str, wanted: str | Node, dtype: DType) -> str:
        return self.new(prefix, wanted, c_type(dtype), "[LANES]")


def _grouped(text: str) -> str:
    is_cast = re.fullmatch(r"<\w+>-?[\w.+-]+", text)
    return text if is_cast or (_SIMPLE.fullmatch(text) and _is_one_call(text)) else f"({text})"


def _is_one_call(text: str) -> bool:
    depth = 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if character == ")" and depth == 0:
            return position == len(text) - 1
    return True


def _operator(node: Node, symbol: str, args: Sequence[str]) -> str:
    grouped = [_grouped(arg) for arg in args]
    if symbol == "~" and node.dtype is BOOL:
        return f"not {grouped[0]}"
    text = f" {symbol} ".join(grouped) if len(args) == 2 else symbol + grouped[0]
    # C does arithmetic on small integers in int, and gives a comparison that type.
    is_promoted = node.dtype.bits < 32 and node.dtype is not BOOL
    return f"<{c_type(node.dtype)}>({text})" if is_promoted else text


def _is_c_cast(source: DType, node: Node) -> bool:
    """Whether C's own conversion does it, and vectorises."""
    target = node.dtype
    if target.is_narrow or target is BOOL or not is_plain_cast(node):
        return False
    if target.is_integer:
        return not source.is_float
    return source.is_float or source.bits < 32 or source.name == "int32"


def _bitcast(text: str, source: DType, target: DType, externs: Externs) -> str:
    word = f"uint{8 * source.itemsize}"
    if source.is_float and not source.is_narrow:
        text = f"{externs.use(f'og_bits_{source}', word, [source.name])}({text})"
    if target.is_float and not target.is_narrow:
        return f"{externs.use(f'og_{target}_from_bits', target.name, [word])}({text})"
    return f"<{c_type(target)}>{_grouped(text)}"


def expression(node: Node, args: Sequence[str], externs: Externs) -> str:
    types = [c_type(arg.dtype) for arg in node.args]
    result, source = c_type(node.dtype), node.args[0].dtype if node.args else node.dtype
    if isinstance(node, Primitive):
        symbol = node.operation.symbol
        if symbol in _C_OPERATORS:
            return _operator(node, symbol, args)
        name = externs.use(f"og_{node.operation.name}_{node.args[-1].dtype}", result, types)
    elif isinstance(node, Cast):
        if _is_c_cast(source, node):
            return f"<{result}>{_grouped(args[0])}"
        mode, saturate = node.args[1:]
        args = [
            args[0],
            f"OG_{ROUNDING_MODES[int(mode.value)].upper()}"
            if isinstance(mode, Constant)
            else args[1],
            str(is_constant(saturate, 1)) if isinstance(saturate, Constant) else args[2],
        ]
        name = externs.use(f"og_cast_{source}_to_{node.dtype}", result, [types[0], "int", "bint"])
    elif isinstance(node, Decode):
        name = externs.use(f"og_decode_{source}", result, types)
    elif isinstance(node, Bitcast):
        return _bitcast(args[0], source, node.dtype, externs)
    else:
        assert isinstance(node, HelperCall)
        name = externs.helper(qualified(node.owner, node.function), result, types)
    return f"{name}({', '.join(args)})"


def _shows(text: str, name: str) -> bool:
    """Whether a variable or a slot already tells a reader the spec's name for its value."""
    return not name or f"_{name}" in text


def assignments(
    targets: Sequence[tuple[str, Node]],
    known: Mapping[Node, str],
    variables: Locals,
    externs: Externs,
) -> list[str]:
    """Statements that give each target its node's value, starting from the values `known`.

    All values are found before the first target that holds a fold's state is changed.
    """
    targets = [(to, node) for to, node in targets if to != known.get(node)]
    roots = [node for _, node in targets]
    nodes = reachable(roots, lambda node: () if node in known else node.args)
    uses = Counter(roots + [arg for node in nodes if node not in known for arg in node.args])
    must_wait = sum(node.is_carried for node in roots) > 1
    stands_alone = {n for to, n in targets if must_wait or not _shows(to, n.name)}
    results = set(roots)
    texts: dict[Node, str] = {}
    lines = []
    for node in nodes:
        if isinstance(node, Constant):
            texts[node] = constant(node)
            continue
        if node in known:
            texts[node] = text = known[node]
            is_nameless = isinstance(node, Final) and not _shows(text, node.name)
            if not (is_nameless or (must_wait and node.is_carried and node in stands_alone)):
                continue
        else:
            text = expression(node, [texts[arg] for arg in node.args], externs)
        is_short = len(text) <= _LONGEST_INLINED and not node.name
        if uses[node] == 1 and (node not in stands_alone if node in results else is_short):
            texts[node] = text
        else:
            texts[node] = variables.new("v", node, c_type(node.dtype))
            lines.append(f"{texts[node]} = {text}")
    return lines + [f"{to} = {texts[node]}" for to, node in targets]
