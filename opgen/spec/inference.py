"""Works out the kind of each part of a signature expression, and reports what cannot work."""

import ast
from typing import Any, cast

from opgen import dtypes
from opgen.signature.functions import BINARY, FUNCTIONS, KIND_TESTS, NUMERIC, UNARY, WHOLE
from opgen.signature.scope import ATTRIBUTES
from opgen.spec import kinds, words
from opgen.spec.kinds import ANY, BOOL, Kind
from opgen.spec.model import Text
from opgen.spec.names import Names
from opgen.spec.source import place_of
from opgen.spec.words import Mistake

_ELEMENTS_HINT = "only its .shape, .ndim, .size, .dtype and `is None` can be read, not its elements"
_OPERATOR_HINTS = {
    ast.BitAnd: "write `and`",
    ast.BitOr: "write `or`",
    ast.Invert: "write `not`",
    ast.BitXor: "a power is written **",
    ast.LShift: "multiply by a power of 2",
    ast.RShift: "divide by a power of 2, with //",
}


def shown(node: ast.AST) -> str:
    source = ast.unparse(node)
    return f"`{source}`" if len(source) <= 60 else f"`{source[:57]}...`"


class Inference:
    def __init__(self, names: Names, text: Text) -> None:
        self.names, self.draft, self.text = names, names.draft, text
        self.plainer: dict[ast.AST, ast.expr] = {}  # what to write in place of a node
        self.bounded: list[ast.expr] = []  # the nodes at which at_most may stand

    def fault(self, node: ast.AST, cause: str, hint: str = "") -> None:
        self.draft.fault(place_of(self.text, node), cause, hint)

    def infer(self, node: ast.expr, expected: Kind = ANY) -> Kind:
        """`expected` only guides how bare and quoted words are read."""
        try:
            if not (method := getattr(self, f"_{type(node).__name__}", None)):
                raise Mistake(f"{shown(node)} cannot be used in a signature expression")
            return cast(Kind, method(node, expected))
        except Mistake as mistake:
            self.fault(node, *mistake.args)
            return ANY

    def demand(self, node: ast.expr, accepted: tuple[str, ...], expected: Kind = ANY) -> Kind:
        """Infers a node that must be of an accepted kind, and among the `expected` options."""
        if isinstance(node, ast.IfExp):
            self.condition(node.test)
            arms = node.body, node.orelse
            return kinds.join(self.demand(arm, accepted, expected) for arm in arms)
        guide = kinds.DTYPE if expected == ANY and "dtype" in accepted else expected
        kind = self.infer(node, guide)
        if not self._check_kind(node, kind, accepted):
            return ANY
        if not kind.may_equal(expected) and expected.options:
            self.fault(node, f"{shown(node)} is not accepted here", _options_hint("it", expected))
        return kind

    def _check_kind(self, node: ast.expr, kind: Kind, accepted: tuple[str, ...]) -> bool:
        if kind.fits(accepted):
            return True
        hint = _ELEMENTS_HINT if kind == kinds.ARRAY else ""
        if kind == kinds.FLOAT and "int" in accepted:
            hint = "use //, floor() or ceil()"
        self.fault(node, f"expected {kinds.describe(accepted)}, but {shown(node)} is {kind}", hint)
        return False

    def condition(self, node: ast.expr) -> Kind:
        kind = self.infer(node)
        if not kind.fits((*NUMERIC, "list")) or (kind.item and kind.item.options):
            hint = "compare it with something, using ==, `in` or `is None`"
            self.fault(node, f"expected a condition, but {shown(node)} is {kind}", hint)
        return BOOL

    def _Constant(self, node: ast.Constant, expected: Kind) -> Kind:
        value = node.value
        if isinstance(value, str) and expected.name in ("dtype", "arch"):
            meant = self.names.spelled(value, expected)
            if meant is None:
                raise self.names.unknown_option(value, expected)
            kind, self.plainer[node] = meant
            return kind
        if isinstance(value, str):
            return kinds.one_of("enum", [value])
        if value is None or isinstance(value, int | float):
            return kinds.NONE if value is None else Kind(type(value).__name__)
        hint = "... can only be the first entry of a shape" if value is ... else ""
        raise Mistake(f"{shown(node)} cannot be used in a signature expression", hint)

    def _Name(self, node: ast.Name, expected: Kind) -> Kind:
        kind, plainer = self.names.resolve(node.id, expected)
        if plainer is not None:
            self.plainer[node] = plainer
        return kind

    def _Attribute(self, node: ast.Attribute, expected: Kind) -> Kind:
        if isinstance(node.value, ast.Name) and node.value.id not in self.draft.roles:
            dotted = f"{node.value.id}.{node.attr}"
            if dtypes.from_spelling(f"{node.value.id}.int8"):
                if meant := self.names.spelled(dotted, kinds.DTYPE):
                    kind, self.plainer[node] = meant
                    return kind
                if node.attr in ("inf", "nan", "pi"):
                    raise Mistake(f"{dotted} cannot be used here", f"write {node.attr}")
                raise self.names.unknown_option(dotted, kinds.DTYPE)
        owner = self.infer(node.value)
        if not owner.fits(["array"]):
            raise Mistake(f"{shown(node.value)} is {owner}, and only arrays have .{node.attr}")
        if node.attr not in ATTRIBUTES:
            raise words.unknown("attribute", node.attr, ATTRIBUTES)
        return kinds.ATTRIBUTES.get(node.attr, ANY)

    def _UnaryOp(self, node: ast.UnaryOp, expected: Kind) -> Kind:
        _check_operator(node, UNARY)
        if isinstance(node.op, ast.Not):
            return self.condition(node.operand)
        return self.demand(node.operand, NUMERIC)

    def _BinOp(self, node: ast.BinOp, expected: Kind) -> Kind:
        _check_operator(node, BINARY)
        accepted = (*NUMERIC, "list") if isinstance(node.op, ast.Add) else NUMERIC
        sides = [self.demand(side, accepted) for side in (node.left, node.right)]
        if ANY in sides:
            return ANY
        if (sides[0].name == "list") != (sides[1].name == "list"):
            raise Mistake(f"{sides[0]} and {sides[1]} cannot be added")
        if isinstance(node.op, ast.Div) or kinds.FLOAT in sides:
            return kinds.FLOAT
        return kinds.join(sides if sides[0].name == "list" else [*sides, kinds.INT])

    def _BoolOp(self, node: ast.BoolOp, expected: Kind) -> Kind:
        for value in node.values:
            self.condition(value)
        return BOOL

    def _IfExp(self, node: ast.IfExp, expected: Kind) -> Kind:
        self.condition(node.test)
        return kinds.join([self.infer(node.body, expected), self.infer(node.orelse, expected)])

    def _List(self, node: ast.List | ast.Tuple, expected: Kind) -> Kind:
        items = []
        for element in node.elts:
            if isinstance(element, ast.Starred):
                items.append(self.demand(element.value, ("list",)).item or ANY)
                continue
            kind = self.infer(element, expected)
            if kind.item and kind.item.options and not isinstance(element, ast.List | ast.Tuple):
                # [ints, float32] means what it does under `dtypes`.
                self.plainer[element] = ast.Starred(self.plainer.get(element, element))
                kind = kind.item
            if expected.name == "enum" and kind.name == "enum" and not kind.may_equal(expected):
                mistake = self.names.unknown_option(min(kind.options or [""]), expected)
                self.fault(element, *mistake.args)
                kind = ANY
            items.append(kind)
        return kinds.list_of(kinds.join(items))

    _Tuple = _List

    def _Subscript(self, node: ast.Subscript, expected: Kind) -> Kind:
        whole = self.demand(node.value, ("list",))
        if not isinstance(node.slice, ast.Slice):
            self.demand(node.slice, WHOLE)
            return whole.item or ANY
        for bound in filter(None, (node.slice.lower, node.slice.upper, node.slice.step)):
            self.demand(bound, WHOLE)
        return whole

    def _Compare(self, node: ast.Compare, expected: Kind) -> Kind:
        if any(isinstance(op, ast.Is | ast.IsNot) for op in node.ops):
            return self.none_test(node)
        sides = [node.left, *node.comparators]
        if all(isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in node.ops):
            for side in sides:
                kind = self.infer(side)
                if kind.name == "dtype":
                    raise Mistake("dtypes have no order", "compare their bits()")
                self._check_kind(side, kind, NUMERIC)
            return BOOL
        # What is declared tells how to read the words beside it, so it goes first.
        first = next((side for side in sides if self._is_declared(side)), node.left)
        guide = self.infer(first)
        if guide == ANY and self.draft.problems and isinstance(first, ast.Name):
            return BOOL  # the words beside a name that is at fault may well be its members
        beside = guide.item or guide
        found = [guide if side is first else self.infer(side, beside) for side in sides]
        for position, op in enumerate(node.ops):
            pair = slice(position, position + 2)
            self._check_pair(op, *zip(sides[pair], found[pair], strict=True))
        return BOOL

    def _is_declared(self, node: ast.expr) -> bool:
        declared = {*self.draft.roles, "arch", "out"}
        return any(isinstance(n, ast.Name) and n.id in declared for n in ast.walk(node))

    def _check_pair(
        self, op: ast.cmpop, left: tuple[ast.expr, Kind], right: tuple[ast.expr, Kind]
    ) -> None:
        is_member_test = isinstance(op, ast.In | ast.NotIn)
        is_ordering = not is_member_test and not isinstance(op, ast.Eq | ast.NotEq)
        if is_member_test:
            right = right[0], right[1].item or right[1]
        if not self._is_declared(left[0]) and self._is_declared(right[0]):
            left, right = right, left
        (subject, kind), (other, other_kind) = left, right
        if kinds.NONE in (kind, other_kind):
            self.fault(other, "None is tested with `is`", "write `is None` or `is not None`")
        elif kind == kinds.ARRAY:
            self.fault(subject, f"{shown(subject)} is an array", _ELEMENTS_HINT)
        elif is_ordering and not (kind.fits(NUMERIC) and other_kind.fits(NUMERIC)):
            self.fault(subject, f"{kind} and {other_kind} have no order")
        elif not kind.may_equal(other_kind):
            verb = "be in" if is_member_test and other is not subject else "equal"
            cause = f"{shown(subject)} can never {verb} {shown(other)}"
            self.fault(other, cause, _unequal_hint(subject, kind, other, other_kind))

    def none_test(self, node: ast.Compare) -> Kind:
        right = node.comparators[0]
        is_none = isinstance(right, ast.Constant) and right.value is None
        is_spelt = isinstance(right, ast.Name) and right.id.lower() in words.NULLS
        if len(node.ops) > 1 or not (is_none or is_spelt):
            raise Mistake("`is` can only test for None", "write `x is None`, or compare with ==")
        self.plainer[right] = ast.Constant(None)
        name = node.left.id if isinstance(node.left, ast.Name) else ""
        is_argument = name in self.draft.inputs or name in self.draft.attrs
        if not is_argument or name in self.draft.attrs_of("dtype"):
            self.infer(node.left)
        return BOOL

    def _Call(self, node: ast.Call, expected: Kind) -> Kind:
        if not isinstance(node.func, ast.Name):
            hint = "call a function by its bare name; .shape, .ndim, .size and .dtype need no ()"
            raise Mistake(f"{shown(node.func)} cannot be called in a signature expression", hint)
        name, known = node.func.id, list(FUNCTIONS)
        if name not in known:
            mistake = words.unknown("function", name, known, f"expected {words.either(known)}")
            self.fault(node.func, *mistake.args)
            return ANY
        if node.keywords or any(isinstance(argument, ast.Starred) for argument in node.args):
            raise Mistake(f"{name}() takes plain arguments, with no keyword and no *")
        if name == "accepted":
            return self._accepted(node)
        _, parameters, result = FUNCTIONS[name]
        if parameters is None:
            return self._extreme(name, node)
        if len(node.args) != len(parameters):
            wanted = f"{len(parameters)} argument{'s' * (len(parameters) != 1)}"
            raise Mistake(f"{name}() takes {wanted}, got {len(node.args)}")
        self._check_use(name, node)
        if not (name in KIND_TESTS and self._is_numeric_attr(node.args[0])):
            for argument, accepted in zip(node.args, parameters, strict=True):
                self.demand(argument, accepted)
        return Kind(result)

    def _is_numeric_attr(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id in self.draft.attrs_of(*NUMERIC)

    def _check_use(self, name: str, node: ast.Call) -> None:
        if name == "count":
            self.names.need("count()")
            if "an input" not in self.draft.roles.values():
                raise Mistake("count() is not known here: the op has no inputs")
        elif name == "at_most" and not self.draft.has_kernel:
            raise Mistake("at_most() is only for an op with `kernel`, which can set the true size")
        elif name == "at_most" and node not in self.bounded:
            raise Mistake("at_most() can only be the single size of an output's shape")

    def _accepted(self, node: ast.Call) -> Kind:
        if len(node.args) != 1 or not isinstance(variable := node.args[0], ast.Name):
            raise Mistake("accepted() takes the name of one dtype variable")
        self.names.need("accepted()", "default")
        place, listed = place_of(self.text, variable), list(self.draft.listed)
        if not self.draft.refer(variable.id, place, "a dtype variable with a list", listed):
            return ANY
        return kinds.list_of(self.names.variable_kind(variable.id))

    def _extreme(self, name: str, node: ast.Call) -> Kind:
        if not node.args:
            raise Mistake(f"{name}() takes a list, or two or more numbers")
        if len(node.args) > 1:
            return kinds.join([self.demand(argument, NUMERIC) for argument in node.args])
        item = self.demand(node.args[0], ("list",)).item or ANY
        if not item.fits(NUMERIC):
            raise Mistake(f"{name}() needs numbers, but this list holds {item}")
        return item


def _check_operator(node: ast.UnaryOp | ast.BinOp, table: dict[Any, Any]) -> None:
    if type(node.op) not in table:
        cause = f"the operator in {shown(node)} cannot be used in a signature expression"
        raise Mistake(cause, _OPERATOR_HINTS.get(type(node.op), ""))


def _options_hint(subject: str, kind: Kind) -> str:
    return f"{subject} can be {words.either(sorted(kind.options or ()))}"


def _unequal_hint(subject: ast.expr, kind: Kind, other: ast.expr, other_kind: Kind) -> str:
    if other_kind.item and kind.may_equal(other_kind.item) and kind.options:
        return f"{shown(other)} stands for several; write `in`"
    if isinstance(other, ast.Name) and kind.name == "enum" and other.id in (kind.options or ()):
        return f"{other.id} is also an argument; quote the member: '{other.id}'"
    if kind.options:
        return _options_hint(shown(subject), kind)
    return f"one is {kind}, and the other {other_kind}"
