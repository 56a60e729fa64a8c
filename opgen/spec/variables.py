"""Reads the dtype variables and what goes with them: archs, combinations, promote and compute."""

import functools
from collections.abc import Callable
from typing import TypeVar

from opgen import dtypes
from opgen.archs import NAMED_LISTS, family_members, find_arch, named_list
from opgen.errors import Place
from opgen.signature.model import BOUNDS, PROMOTION_RULES, Rule
from opgen.spec import expressions, keys, limits, words
from opgen.spec.arguments import listed_dtype
from opgen.spec.draft import Draft
from opgen.spec.fields import Item, Word, is_absent, split_words
from opgen.spec.model import Text
from opgen.spec.words import quoted
from opgen.spec.yaml.document import Collection, Map, Scalar, YamlNode

T = TypeVar("T")
Lists = dict[str, tuple[str, ...]]

# A named list is written out later, once its arch is known.
_LISTS = {**dtypes.GROUPS, **{name: (name,) for name in NAMED_LISTS}}


def declare_variables(draft: Draft, node: YamlNode | None) -> list[Item]:
    entries = draft.entries(node, "variables to dtypes")
    entries = draft.at_most(entries, limits.MAX_VARIABLES, "dtype variables")
    for name, place, _ in entries:
        draft.declare(name, place, "a dtype variable")
        is_taken = dtypes.from_spelling(name) or name in (*dtypes.GROUPS, *keys.ATTR_KINDS, "enum")
        if is_taken and name not in dtypes.DTYPES:
            cause = f"{quoted(name)} cannot name a dtype variable: it is a type already"
            draft.fault(place, cause, "choose another name, such as T")
        draft.variables.append(name)
        draft.places[f"dtypes.{name}"] = place
    return entries


def _archs_named(draft: Draft, word: Word, others: tuple[str, ...] = ()) -> tuple[str, ...]:
    if arch := find_arch(word.value, draft.archs):
        return (arch.name,)
    if members := family_members(word.value, draft.archs):
        return members
    draft.fault(word.place, *words.unknown("arch", word.value, [*draft.arch_words, *others]).args)
    return ()


def _by_arch(draft: Draft, node: YamlNode, read: Callable[[YamlNode], T]) -> dict[str, T]:
    """A value for each arch that has one. An arch beats its family, which beats `default`."""
    if not isinstance(node, Map):
        return dict.fromkeys(draft.op_archs, read(node))
    defaults: dict[str, T] = {}
    families: dict[str, T] = {}
    singles: dict[str, T] = {}
    for key, place, item in draft.entries(node, "archs"):
        if is_absent(item) and node.flow:
            hint = 'inside braces, quote a key that lists several archs: {"a, b": ...}'
            draft.fault(place, f"{quoted(key)} has no value", hint)
            continue
        value = read(item)
        for word in split_words(Text(key, (place,))):
            if word.value.lower() == "default":
                level, named = defaults, draft.op_archs
            else:
                level = singles if find_arch(word.value, draft.archs) else families
                named = _archs_named(draft, word, ("default",))
            if named and set(named).isdisjoint(draft.op_archs):
                hint = f"the op's archs are {', '.join(draft.op_archs)}"
                with draft.harmless():
                    draft.fault(word.place, f"{word.value} does not have this op", hint)
            elif not level.keys().isdisjoint(named):
                draft.fault(word.place, f"{word.value} is given twice")
            level.update(dict.fromkeys(named, value))
    merged = defaults | families | singles
    return {arch: merged[arch] for arch in draft.op_archs if arch in merged}


def _dtype_list(draft: Draft, variable: str, node: YamlNode) -> tuple[str, ...]:
    found: list[str] = []
    before = len(draft.problems)
    with draft.harmless():
        for word, place in draft.words(node, "a dtype"):
            with draft.at(place):
                found += _LISTS.get(word.lower()) or [words.dtype(word, _LISTS)]
    if len(draft.problems) > before:
        draft.broken.add(variable)
        draft.usable &= bool(found)
    elif not found:
        draft.broken.add(variable)
        draft.fault(node.place, "this list has no dtype", "an arch that lacks the op is left out")
    return tuple(dict.fromkeys(found))


def _read_archs(draft: Draft, node: YamlNode | None) -> None:
    before = len(draft.problems)
    named = {name for word in draft.words(node, "an arch") for name in _archs_named(draft, word)}
    if len(draft.problems) > before:
        draft.broken.add("arch")
    elif node is not None and not named:
        draft.fault(node.place, "this list has no arch", "leave `archs` out to mean all")
    everywhere = not named or "arch" in draft.broken
    draft.op_archs = tuple(arch.name for arch in draft.archs if everywhere or arch.name in named)


def _is_list(node: YamlNode, is_used: bool) -> bool:
    if not isinstance(node, Scalar):
        return True
    return is_used and not any(mark in node.value for mark in (" if ", "("))


def read_lists(draft: Draft, entries: list[Item], archs: YamlNode | None) -> dict[str, Lists]:
    """Each listed variable's dtypes, by arch. This also settles which archs have the op."""
    _read_archs(draft, archs)
    used = {i.dtype for i in draft.inputs.values()} | {a.variable for a in draft.attrs.values()}
    was_sound = draft.usable
    by_variable: dict[str, Lists] = {}
    for name, place, node in entries:
        if _is_list(node, name in used) and getattr(node, "value", None) not in draft.variables:
            before = len(draft.problems)
            lists = _by_arch(draft, node, functools.partial(_dtype_list, draft, name))
            for arch, listed in lists.items():
                written = (dtype for word in listed for dtype in named_list(word, arch))
                lists[arch] = tuple(dict.fromkeys(written))
            if len(draft.problems) > before:
                draft.broken.update((name, "arch") if isinstance(node, Map) else (name,))
            by_variable[name] = lists
            draft.listed[name] = frozenset().union(*lists.values())
            if name not in used and was_sound:
                hint = "use it for one, or derive it with an expression such as `R: float32`"
                draft.fault(place, f"no input or attr has the type {name}", hint)
        elif name in used:
            cause = f"{name} is derived, so an input or attr cannot have it as its type"
            draft.fault(place, cause, "give it a list of dtypes")
            draft.broken.add(name)
    _settle_archs(draft, by_variable, is_written=archs is not None)
    table = {a: {v: lists.get(a, ()) for v, lists in by_variable.items()} for a in draft.op_archs}
    for name in by_variable:
        draft.listed[name] = frozenset().union(*(lists[name] for lists in table.values()))
    return table


def _settle_archs(draft: Draft, by_variable: dict[str, Lists], is_written: bool) -> None:
    for name, lists in by_variable.items():
        place = draft.places[f"dtypes.{name}"]
        having = tuple(arch for arch in draft.op_archs if arch in lists)
        if having and (not is_written or having == draft.op_archs):
            draft.op_archs = having
            continue
        lacking = ", ".join(arch for arch in draft.op_archs if arch not in lists)
        if "arch" not in draft.broken:
            draft.fault(place, f"{name} has no list for {lacking}", "add one, or a `default`")
        draft.usable = False
        draft.broken.add(name)


def read_derived(draft: Draft, entries: list[Item]) -> None:
    for name, _, node in entries:
        if name in draft.listed or name in draft.broken:
            continue
        source, kind = expressions.dtype(draft, draft.expression(node), "build")
        draft.derived[name], draft.derived_options[name] = source, kind.options
        draft.places[f"dtypes.{name}"] = _place(node)


def _place(node: YamlNode) -> Place:
    return node.text().place if isinstance(node, Scalar) else node.place


def read_combinations(draft: Draft, node: YamlNode | None) -> tuple[Lists, ...]:
    combinations = []
    for item in draft.items(node):
        combination: Lists = {}
        if is_absent(item) or (isinstance(item, Collection) and not item.items):
            draft.fault(item.place, "this combination is empty, so it would allow everything")
        for name, place, value in draft.entries(item, "variables to dtypes"):
            if draft.refer(name, place, "a dtype variable with a list", list(draft.listed)):
                combination[name] = _combined(draft, name, value)
        combinations.append(combination)
    return tuple(combinations)


def _combined(draft: Draft, variable: str, node: YamlNode) -> tuple[str, ...]:
    found: list[str] = []
    before = len(draft.problems)
    for word, place in draft.words(node, "a dtype"):
        with draft.at(place):
            if members := dtypes.GROUPS.get(word.lower()):
                found += [member for member in members if member in draft.listed[variable]]
            else:
                found.append(listed_dtype(draft, variable, word))
    if not found and len(draft.problems) == before and variable not in draft.broken:
        draft.fault(node.place, f"nothing here is on the list of {variable}")
    return tuple(dict.fromkeys(found))


def read_promote(draft: Draft, node: YamlNode | None) -> dict[str, str]:
    if node is None:
        return {}
    return _by_arch(draft, node, lambda n: draft.choice(n, "promotion rule", PROMOTION_RULES) or "")


def _rank(draft: Draft, node: YamlNode) -> int:
    rank = draft.converted(node, "an integer", words.integer) or 0
    if rank < 0:
        draft.fault(node.place, f"a rank cannot be negative, got {rank}")
    return rank


def read_max_rank(draft: Draft, node: YamlNode | None) -> list[Rule]:
    """The conditions that hold each input to its arch's highest rank."""
    if node is None:
        return []
    if not draft.inputs and draft.usable:
        draft.fault(node.place, "`max_rank` has no effect: the op has no inputs")
    ranks, rules = _by_arch(draft, node, functools.partial(_rank, draft)), []
    for rank in dict.fromkeys(ranks.values()):
        others = tuple(arch for arch in draft.op_archs if ranks.get(arch) != rank)
        for name, declared in draft.inputs.items():
            excuses = [f"arch == {arch!r}" for arch in others]
            excuses += [f"{name} is None"] * declared.optional
            error = f"{name} has rank {{{name}.ndim}}; at most {rank} is accepted"
            rules.append(Rule(" or ".join([*excuses, f"{name}.ndim <= {rank}"]), error))
    return rules


def read_bounds(draft: Draft, node: YamlNode | None) -> dict[str, str]:
    return {
        name: draft.choice(value, "kind of bound", BOUNDS) or ""
        for name, place, value in draft.entries(node, "inputs to `lower` or `upper`")
        if draft.refer(name, place, "an input", list(draft.inputs))
    }


def _compute_type(draft: Draft, node: YamlNode) -> str:
    return expressions.dtype(draft, draft.expression(node), "build")[0]


def read_compute(draft: Draft, node: YamlNode | None) -> dict[str, str]:
    if node is None:
        return {}
    used = [v for v in draft.listed if any(i.dtype == v for i in draft.inputs.values())]
    if isinstance(node, Map):
        nodes = {
            name: value
            for name, place, value in draft.entries(node, "variables to expressions")
            if draft.refer(name, place, "the dtype variable of an input", used)
        }
        compute = {name: _compute_type(draft, n) for name, n in nodes.items()}
    else:
        if not used and draft.usable:
            draft.fault(node.place, "`compute` has no effect: no input has a dtype variable")
        nodes = dict.fromkeys(used, node)
        compute = dict.fromkeys(used, _compute_type(draft, node))
    draft.places.update({f"compute.{name}": _place(value) for name, value in nodes.items()})
    return compute
