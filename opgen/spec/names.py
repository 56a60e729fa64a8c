"""What each name in a signature expression stands for, and at which stage it is known."""

import ast
from collections.abc import Sequence
from typing import Literal

from opgen import dtypes
from opgen.archs import family_members, find_arch
from opgen.signature.functions import FUNCTIONS
from opgen.signature.model import Attr
from opgen.spec import kinds, words
from opgen.spec.draft import Draft
from opgen.spec.kinds import ANY, Kind, list_of, one_of
from opgen.spec.words import Mistake, quoted

# build: derived dtypes and compute. none: a check that a required argument is not None.
# default: an entry of `defaults`. axis: a size of an input. call: everything else.
Stage = Literal["build", "none", "default", "axis", "call"]

_LITERALS = {**words.TRUTH, "none": None, "null": None}
_TOO_EARLY = {
    "build": (
        "is not known when the op is built",
        "a dtype can depend on dtype variables, arch, enums that are not dynamic, "
        "`x is None` and is_integer(a number attr)",
    ),
    "none": (
        "is not known yet: a check that tests a required argument for None runs first",
        "make that test a check of its own",
    ),
    "axis": (
        "is not known yet when the inputs' shapes are checked",
        "an input's axis can read attrs, and the sizes that stand alone on other axes",
    ),
    "default": (
        "is not known yet when this default is worked out",
        "a default can read the arguments, arch, and the dtype variables that those before it set",
    ),
}


class Names:
    def __init__(self, draft: Draft, stage: Stage, defaulted: Attr | None = None) -> None:
        self.draft, self.stage, self.defaulted = draft, stage, defaulted
        self.members = {member for attr in draft.attrs.values() for member in attr.choices}

    def need(self, shown: str, *stages: Stage) -> None:
        """Refuses what is known only at the call, and at `stages`."""
        if self.stage not in ("call", *stages):
            cause, hint = _TOO_EARLY[self.stage]
            raise Mistake(f"{shown} {cause}", hint)

    def attr_kind(self, attr: Attr) -> Kind:
        if attr.kind == "enum":
            return one_of("enum", attr.choices)
        if attr.kind == "dtype":
            return self.variable_kind(attr.variable)
        return kinds.INTS if attr.kind in ("axes", "shape") else Kind(attr.kind)

    def variable_kind(self, name: str) -> Kind:
        if name in self.draft.broken:
            return kinds.DTYPE
        return Kind("dtype", self.draft.listed.get(name) or self.draft.derived_options.get(name))

    def resolve(self, name: str, expected: Kind) -> tuple[Kind, ast.expr | None]:
        """A name's kind, and what to write in its place if it has a plainer spelling."""
        draft = self.draft
        if name in draft.variables:
            return self._variable(name), None
        if name in draft.attrs:
            return self._attr(draft.attrs[name])
        if name in draft.inputs or name in draft.sizes:
            self.need(name, "axis", *(("none", "default") if name in draft.inputs else ()))
            return kinds.ARRAY if name in draft.inputs else kinds.INT, None
        if name == "arch":
            return Kind("arch") if name in draft.broken else one_of("arch", draft.op_archs), None
        if name == "out":
            self.need(name, "none", "default")
            count = list(draft.roles.values()).count("an output")
            return (ANY, kinds.ARRAY, list_of(kinds.ARRAY))[min(count, 2)], None
        if name in draft.broken:
            return ANY, None
        return self._constant(name, expected)

    def _variable(self, name: str) -> Kind:
        draft = self.draft
        is_listed = name in draft.listed or name in draft.broken
        is_set = is_listed and self._is_set(name)
        self.need(name, "build", "axis", *(("default",) if is_set else ()))
        if not is_listed and name not in draft.derived:
            raise Mistake(f"{name} is not derived yet", "a variable can read those above it")
        return self.variable_kind(name)

    def _is_set(self, variable: str) -> bool:
        """Dtype attrs get their defaults in order, before any other attr does."""
        if self.defaulted is None or self.defaulted.kind != "dtype":
            return True
        attrs = list(self.draft.attrs.values())
        earlier = attrs[: list(self.draft.attrs).index(self.defaulted.name)]
        setters = [i.dtype for i in self.draft.inputs.values()] + [a.variable for a in earlier]
        return variable in setters

    def _attr(self, attr: Attr) -> tuple[Kind, ast.expr | None]:
        if self.defaulted is not None and attr.name == self.defaulted.name:
            raise Mistake(f"the default of {attr.name} cannot read {attr.name}")
        if self.stage == "build" and attr.kind == "dtype":
            return self.attr_kind(attr), ast.Name(attr.variable)
        if attr.kind != "enum" or attr.dynamic:
            self.need(attr.name, "none", "default", "axis")
        return self.attr_kind(attr), None

    def _constant(self, name: str, expected: Kind) -> tuple[Kind, ast.expr | None]:
        meant = self.spelled(name, expected)
        if name in self.members and not (meant and expected.name in ("dtype", "arch")):
            return one_of("enum", [name]), ast.Constant(name) if meant else None
        if name in ("inf", "nan", "pi"):
            return kinds.FLOAT, None
        if meant:
            return meant
        if name.lower() in _LITERALS and expected.name != "enum":
            value = _LITERALS[name.lower()]
            return kinds.NONE if value is None else kinds.BOOL, ast.Constant(value)
        raise self._unknown(name, expected)

    def spelled(self, word: str, expected: Kind) -> tuple[Kind, ast.expr] | None:
        """The dtype, group, arch or family that a word spells, bare or quoted."""
        if expected.name != "arch":
            if members := dtypes.GROUPS.get(word.lower()):
                return list_of(one_of("dtype", members)), self._unshadowed(word.lower(), members)
            if dtype := dtypes.from_spelling(word):
                return one_of("dtype", [dtype.name]), self._dtype_node(dtype.name)
        if arch := find_arch(word, self.draft.archs):
            node = ast.Name(arch.name) if self._is_free(arch.name) else ast.Constant(arch.name)
            return one_of("arch", [arch.name]), node
        if members := family_members(word, self.draft.archs):
            return list_of(one_of("arch", members)), self._unshadowed(word.lower(), members)
        return None

    def _is_free(self, name: str) -> bool:
        return name.isidentifier() and name not in self.members and name not in self.draft.roles

    def _dtype_node(self, name: str) -> ast.expr:
        # An enum member hides the dtype of the same name, but not its other spellings.
        return ast.Name(name if self._is_free(name) else f"dt_{name}")

    def _unshadowed(self, name: str, members: tuple[str, ...]) -> ast.expr:
        if self._is_free(name):
            return ast.Name(name)
        spell = self._dtype_node if name in dtypes.GROUPS else ast.Constant
        return ast.Tuple([spell(member) for member in members])

    def _unknown(self, name: str, expected: Kind) -> Mistake:
        draft = self.draft
        if name in draft.roles:
            return Mistake(f"{quoted(name)} is {draft.roles[name]}, which only a body can read")
        if name in FUNCTIONS and expected.name != "enum":
            return Mistake(f"{name} is a function", f"call it: {name}(...)")
        if mistake := words.ambiguity(name):
            return mistake
        if self.stage == "axis":
            hint = f"give it an axis of its own in some input, as in T[{name}], or make it an attr"
            return Mistake(f"no axis gives {quoted(name)} its size", hint)
        arguments = [*draft.inputs, *draft.attrs, *draft.sizes, *draft.variables, "out", "arch"]
        if expected.name in ("enum", "dtype", "arch"):
            return self.unknown_option(name, expected, draft.variables)
        constants = [*self.members, *dtypes.DTYPES, *dtypes.GROUPS, *draft.arch_words]
        hint = f"an expression can read {words.either(arguments[-25:])}"
        return words.unknown("name", name, [*arguments, *constants, "inf", "nan", "pi"], hint)

    def unknown_option(self, word: str, expected: Kind, variables: Sequence[str] = ()) -> Mistake:
        if expected.name == "enum":
            return words.unknown("member", word, sorted(expected.options or self.members))
        if expected.name == "arch":
            return words.unknown("arch", word, self.draft.arch_words)
        known = [*dtypes.DTYPES, *dtypes.GROUPS, *variables]
        return words.ambiguity(word) or words.unknown("dtype", word, known)
