"""Reads the declarations of inputs and attrs, and the keys that add to attrs."""

import dataclasses
import re
from typing import Any, cast

from opgen import dtypes
from opgen.signature.functions import to_float
from opgen.signature.model import Attr, AttrKind, Input
from opgen.signature.shapes import MAX_RANK
from opgen.spec import expressions, keys, limits, words
from opgen.spec.draft import Draft
from opgen.spec.fields import Item, Word, split_words
from opgen.spec.model import Text
from opgen.spec.words import Mistake, quoted
from opgen.spec.yaml.document import Scalar, YamlNode

_INPUT = re.compile(r"\s*+([\w.]+)\s*+(?:\[([^][]*)\]\s*+)?(?:=\s*+(.*))?", re.DOTALL)
_ATTR = re.compile(r"\s*+([\w.]+)\s*+(?:\(([^()]*)\)\s*+)?(?:=\s*+(.*))?", re.DOTALL)
_OPERATION = re.compile(r"[*/%(]|.[-+]|\sif\s", re.DOTALL)
_KIND_HINTS = {
    **dict.fromkeys(("str", "string"), "list the strings that it takes: enum(a, b)"),
    **dict.fromkeys(("dtype", "type"), "name a variable, and list its dtypes under `dtypes`"),
    **dict.fromkeys(("list", "tuple", "ints"), "a tuple of integers is `axes` or `shape`"),
}


def group(text: Text, match: re.Match[str], number: int) -> Word:
    value = match[number].strip()
    return Word(value, text.at_index(match.start(number), len(value)))


def array_dtype(draft: Draft, word: Word) -> str:
    """The variable or dtype that an input or output is declared with; "" if neither."""
    if word.value in draft.variables:
        return word.value
    with draft.at(word.place):
        if word.value.lower() in dtypes.GROUPS:
            hint = f"declare it as T, and add `dtypes: {{T: [{word.value}]}}`"
            raise Mistake(f"{quoted(word.value)} is a group of dtypes, not one", hint)
        if word.value not in draft.broken:
            return words.dtype(word.value, draft.variables)
    return ""


def read_arguments(draft: Draft, inputs: YamlNode | None, attrs: YamlNode | None) -> None:
    input_entries = _declared(draft, inputs, "inputs", "an input", limits.MAX_INPUTS)
    for entry in _declared(draft, attrs, "attrs", "an attr", limits.MAX_ATTRS):
        if attr := _read_attr(draft, entry):
            draft.attrs[entry.name] = attr
        else:
            draft.broken.add(entry.name)
    for entry in input_entries:
        if declared := _read_input(draft, entry):
            draft.inputs[entry.name] = declared
        if not (declared and declared.dtype):
            draft.broken.add(entry.name)
    if "keepdims" in draft.attrs and draft.attrs["keepdims"].kind != "bool":
        hint = "an attr of this name says whether per-row outputs keep their axes"
        draft.fault(draft.places["attrs.keepdims"], "keepdims must be a bool", hint)


def _declared(draft: Draft, node: YamlNode | None, key: str, role: str, limit: int) -> list[Item]:
    entries = draft.at_most(draft.entries(node, "names to types"), limit, key)
    draft.places.update({f"{key}.{entry.name}": entry.place for entry in entries})
    return [entry for entry in entries if draft.declare(entry.name, entry.place, role)]


def read_packed(draft: Draft, node: YamlNode | None) -> tuple[str, ...]:
    known = [name for name, declared in draft.inputs.items() if declared.dtype == "uint8"]
    words = draft.words(node, "the name of an input")
    return tuple(name for name, place in words if draft.refer(name, place, "a uint8 input", known))


def read_order(draft: Draft, node: YamlNode | None) -> tuple[str, ...]:
    known, order = [*draft.inputs, *draft.attrs], []
    for name, place in draft.words(node, "the name of an argument"):
        if name in order:
            draft.fault(place, f"{quoted(name)} is repeated")
        elif draft.refer(name, place, "an input or an attr", known):
            order.append(name)
    missing = [name for name in known if name not in order]
    if node is not None and missing:
        cause = f"`order` must list every argument, and lacks {', '.join(missing)}"
        draft.fault(draft.places["order"], cause)
    else:
        _check_order(draft, order or known)
    return tuple(order)


def _check_order(draft: Draft, names: list[str]) -> None:
    optional = ""
    for name in names:
        key = "inputs" if name in draft.inputs else "attrs"
        required = draft.attrs[name].required if key == "attrs" else not draft.inputs[name].optional
        if required and optional:
            hint = f"give {name} a default, or move it before {optional}"
            if key == "attrs" and optional in draft.inputs:
                hint = "inputs come before attrs, unless `order` lists the arguments another way"
            cause = f"{name} has no default, but follows {optional}, which has"
            with draft.harmless():
                draft.fault(draft.places[f"{key}.{name}"], cause, hint)
        elif not required:
            optional = name


def _read_input(draft: Draft, entry: Item) -> Input | None:
    text = draft.phrase(entry.node, "a type")
    if text is None:
        return None
    match = _INPUT.fullmatch(text.value)
    if match is None or match[1] == "Optional":
        hint = "write it as T, T = None, float32[1] or T[..., n]"
        draft.fault(text.place, f"{quoted(text.value)} is not the type of an input", hint)
        return None
    if match[3] is not None and match[3].strip().lower() not in words.NULLS:
        cause = f"an input's default can only be None, got {quoted(match[3].strip())}"
        draft.fault(group(text, match, 3).place, cause, "for a number, declare an attr")
    shape = None if match[2] is None else _read_shape(draft, entry.name, text, *match.span(2))
    return Input(entry.name, array_dtype(draft, group(text, match, 1)), match[3] is not None, shape)


def only(text: Text, start: int, end: int) -> Text:
    """A stretch of the text. Blanking what comes before it keeps its columns."""
    blanks = re.sub(r"[^\n]", " ", text.value[:start])
    return dataclasses.replace(text, value=blanks + text.value[start:end])


def _axis_texts(text: Text, start: int, end: int) -> list[Text]:
    """The parts between the commas that no parentheses enclose; a last comma is allowed."""
    parts, depth = [], 0
    for index, character in enumerate(text.value[start:end], start):
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            parts.append(only(text, start, index))
            start = index + 1
    return [*parts, only(text, start, end)] if text.value[start:end].strip() else parts


def _as_word(text: Text) -> Word:
    word = text.value.strip()
    return Word(word, text.at_index(len(text.value) - len(text.value.lstrip()), len(word)))


def _read_shape(draft: Draft, name: str, text: Text, start: int, end: int) -> tuple[int | str, ...]:
    shape: list[int | str] = []
    texts = _axis_texts(text, start, end)
    sizes = list(map(_as_word, texts))
    if len(sizes) > MAX_RANK:
        draft.fault(sizes[MAX_RANK].place, words.over(MAX_RANK, "axes"))
    for position, (size, place) in enumerate(sizes[:MAX_RANK]):
        with draft.at(place):
            if size == "..." and position:
                raise Mistake("... can only be the first entry of a shape")
            if _OPERATION.search(size):
                draft.derived_axes[name, len(shape)] = texts[position]
                shape.append(size)
                continue
            if words.is_numeric(size):
                if words.integer(size) < 0:
                    raise Mistake("a size cannot be negative", "give a free size a name, such as n")
                shape.append(words.integer(size))
                continue
            is_new = size not in {"...", *draft.sizes, *draft.broken}
            if size in draft.attrs:
                if draft.attrs[size].kind != "int" or draft.attrs[size].optional:
                    raise Mistake(f"{size} cannot be a size: it is not an int that is never None")
            elif is_new and draft.declare(size, place, "a size"):
                draft.sizes.add(size)
            shape.append(size)
    return tuple(shape)


def read_derived_axes(draft: Draft) -> None:
    """The inputs' axes that are expressions, once all that they may read is declared."""
    for (name, position), text in draft.derived_axes.items():
        shape = list(draft.inputs[name].shape or ())
        source = expressions.size(draft, text) or "0"
        shape[position] = int(source) if source.isdigit() else source
        draft.inputs[name] = draft.inputs[name]._replace(shape=tuple(shape))


def _read_attr(draft: Draft, entry: Item) -> Attr | None:
    text = draft.phrase(entry.node, "a type")
    if text is None:
        return None
    match = _ATTR.fullmatch(text.value)
    is_enum = match is not None and match[1].lower() == "enum"
    if match is None or is_enum != (match[2] is not None) or words.is_numeric(match[1]):
        hint = "write it as int, float = 1e-5, enum(a, b) = a or D = float32"
        draft.fault(text.place, f"{quoted(text.value)} is not the type of an attr", hint)
        return None
    attr = None
    with draft.at(group(text, match, 1).place):
        if is_enum:
            attr = Attr(entry.name, "enum", choices=_members(draft, text, *match.span(2)))
        else:
            attr = _plain_attr(draft, entry.name, match[1])
    if attr is None or match[3] is None:
        return attr
    default = group(text, match, 3)
    draft.places[f"attrs.{entry.name}.default"] = default.place
    with draft.at(default.place):
        return attr._replace(required=False, default=_default(attr, default.value))
    return attr._replace(required=False)


def _plain_attr(draft: Draft, name: str, kind: str) -> Attr | None:
    if kind in draft.variables:
        return Attr(name, "dtype", variable=kind)
    if kind.lower() in keys.ATTR_KINDS:
        return Attr(name, cast(AttrKind, kind.lower()))
    if kind in draft.broken:
        return None
    hint = _KIND_HINTS.get(kind.lower())
    if dtype := dtypes.from_spelling(kind):
        plain = "float" if dtype.is_float else "int" if dtype.is_integer else "bool"
        hint = f"an attr has no dtype; write {plain}"
    mistake = words.unknown("attr type", kind, [*keys.ATTR_KINDS, "enum", *draft.variables])
    raise Mistake(mistake.args[0], hint) if hint else mistake


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word


def _members(draft: Draft, text: Text, start: int, end: int) -> tuple[str, ...]:
    members: list[str] = []
    written = split_words(text, start, end)
    if not written:
        raise Mistake("an enum needs at least one member")
    if len(written) > limits.MAX_MEMBERS:
        raise Mistake(words.over(limits.MAX_MEMBERS, "members"))
    for word, place in written:
        member = _unquoted(word)
        if not re.fullmatch(r"[\w.+-]+" if member == word else r"[\w.+ -]+", member):
            hint = "use letters, digits and _ . + -, with commas between members"
            draft.fault(place, f"{quoted(word)} cannot be a member of an enum", hint)
        elif member in members:
            draft.fault(place, f"the member {quoted(member)} is repeated")
        else:
            members.append(member)
    return tuple(members)


def _default(attr: Attr, word: str) -> Any:
    if not word:
        raise Mistake("expected a default after =")
    if _unquoted(word) in attr.choices:
        return _unquoted(word)
    if word.lower() in words.NULLS:
        return None
    if attr.kind == "enum":
        raise words.unknown("member", _unquoted(word), attr.choices)
    if attr.kind == "dtype":
        return words.dtype(_unquoted(word))
    if attr.kind == "bool":
        truth = {**words.TRUTH, "0": False, "1": True}
        if word.lower() not in truth:
            raise Mistake(f"expected True or False, got {quoted(word)}")
        return truth[word.lower()]
    if attr.kind in ("axes", "shape"):
        return _integers(attr, word)
    if attr.kind == "int":
        return words.integer(word)
    return to_float(words.number(word)) if attr.kind == "float" else words.number(word)


def _integers(attr: Attr, word: str) -> tuple[int, ...]:
    inside = (word[1:-1] if word[0] + word[-1] in ("()", "[]") else word).strip()
    parts = inside.removesuffix(",").split(",") if inside else []
    values = tuple(words.integer(part.strip()) for part in parts)
    if attr.kind == "shape" and any(value < 0 for value in values):
        raise Mistake("a size cannot be negative")
    if attr.kind == "axes" and len(set(values)) < len(values):
        raise Mistake(f"{word} names an axis twice")
    return values


def check_dtype_defaults(draft: Draft) -> None:
    for attr in draft.attrs.values():
        if attr.kind == "dtype" and attr.default is not None:
            with draft.at(draft.places[f"attrs.{attr.name}.default"]):
                listed_dtype(draft, attr.variable, attr.default)


def listed_dtype(draft: Draft, variable: str, word: str) -> str:
    """The dtype that `word` spells, which must be on the variable's list for some arch."""
    name = words.dtype(word)
    if variable not in draft.broken and name not in draft.listed[variable]:
        listed = [dtype for dtype in dtypes.DTYPES if dtype in draft.listed[variable]]
        hint = f"expected {words.either(listed)}"
        raise Mistake(f"{name} is not on the list of {variable}", hint)
    return name


def read_dynamic(draft: Draft, node: YamlNode | None) -> None:
    for name, place in draft.words(node, "the name of an enum attr"):
        if draft.refer(name, place, "an enum attr", draft.attrs_of("enum")):
            draft.attrs[name] = draft.attrs[name]._replace(dynamic=True)


def read_takes_over(draft: Draft, node: YamlNode | None) -> None:
    numeric = draft.attrs_of("int", "float", "number")
    optional = [name for name in numeric if draft.attrs[name].optional]
    free = [name for name in optional if not draft.attrs[name].fallback]
    for name, place, value in draft.entries(node, "attrs to earlier attrs"):
        if draft.inputs:
            draft.fault(place, "`takes_over` is only for ops without inputs")
        elif draft.refer(name, place, "a numeric attr with `= None` and no default", free):
            attr, word = draft.attrs[name], draft.word(value, "the name of an attr")
            before = optional[: optional.index(name)]
            earlier = [other for other in before if draft.attrs[other].kind == attr.kind]
            if word and draft.refer(*word, f"an earlier {attr.kind} attr with `= None`", earlier):
                draft.attrs[name] = attr._replace(fallback=word.value, takes_over=True)


def read_aliases(draft: Draft, node: YamlNode | None) -> None:
    known = draft.attrs_of("enum", "dtype")
    for name, place, members in draft.entries(node, "attrs to their aliases"):
        if not draft.refer(name, place, "an enum or dtype attr", known):
            continue
        attr = draft.attrs[name]
        aliases: dict[int | str, str] = {}
        for member, member_place, others in draft.entries(members, "members to their aliases"):
            with draft.at(member_place):
                if attr.kind == "dtype":
                    member = listed_dtype(draft, attr.variable, member)
                elif member not in attr.choices:
                    raise words.unknown("member", member, attr.choices)
                for item in draft.items(others):
                    _add_alias(draft, attr, aliases, member, item)
        draft.attrs[name] = attr._replace(aliases=aliases)


def _add_alias(
    draft: Draft, attr: Attr, aliases: dict[int | str, str], member: str, node: YamlNode
) -> None:
    word = draft.word(node, "an integer or a string")
    if word is None:
        return
    with draft.at(word.place):
        is_number = isinstance(node, Scalar) and not node.style and words.is_numeric(word.value)
        alias = words.integer(word.value) if is_number else word.value
        is_member = alias in (attr.choices or dtypes.DTYPES)
        meaning = alias if is_member else aliases.setdefault(alias, member)
        if meaning != member:
            raise Mistake(f"{alias!r} already stands for {meaning}")
