"""Reads the `test:` block. Its Python is parsed here, and never run."""

import ast
import contextlib
import math
import re
from collections.abc import Iterator, Sequence

from opgen import dtypes
from opgen.signature.model import grad_name
from opgen.spec import expressions, keys, words
from opgen.spec.draft import Draft
from opgen.spec.fields import nodes_of
from opgen.spec.model import BackwardChecks, Bounds, Checks, Text, Tolerance
from opgen.spec.source import parse_python, place_of
from opgen.spec.words import Mistake
from opgen.spec.yaml.document import List, Scalar, YamlNode


def read_checks(draft: Draft, node: YamlNode | None) -> Checks:
    nodes = {} if node is None else nodes_of(draft.keyed(node, keys.TEST, "`test`"))
    examples = nodes.get("examples")
    if isinstance(examples, List) and not examples.items:
        draft.fault(examples.place, "`examples` needs at least one example")
    peers = draft.keyed(nodes["peers"], keys.PEERS, "`peers`") if "peers" in nodes else {}
    reference = draft.python(nodes.get("reference"), "exec")
    canonical = draft.python(nodes.get("canonical"), "exec")
    textbook = draft.python(nodes.get("textbook"), "exec")
    peer_code = {name: draft.python(peer, "exec") for name, _, peer in peers.values()}
    generate = draft.python(nodes.get("generate"), "exec")
    domain, ranges = _read_domain(draft, nodes.get("domain"))
    measures: list[Text] = []
    checks = Checks(
        reference=reference.value if reference else "",
        examples=_expressions(draft, examples),
        domain=domain,
        ranges=ranges,
        generate=generate.value if generate else "",
        tolerances=_read_tolerances(draft, nodes.get("tolerance"), measures),
        conform_tolerances=_read_tolerances(draft, nodes.get("conform_tolerance"), measures),
        cases=_expressions(draft, nodes.get("cases")),
        peers={name: code.value for name, code in peer_code.items() if code},
        canonical=canonical.value if canonical else "",
        textbook=textbook.value if textbook else "",
        backward=_read_backward(draft, nodes["backward"]) if "backward" in nodes else None,
    )
    _check_comparisons(draft, reference, measures)
    for code in [canonical, textbook, generate, *peer_code.values()]:
        _check_comparisons(draft, code)
    return checks


def _read_backward(draft: Draft, node: YamlNode) -> BackwardChecks:
    nodes = nodes_of(draft.keyed(node, keys.BACKWARD_TEST, "`test.backward`"))
    formula, reference, textbook = (
        draft.python(nodes.get(key), "exec") for key in ("formula", "reference", "textbook")
    )
    if formula and reference:
        draft.fault(nodes["formula"].place, "give `formula` or `reference`, not both")
    domain, ranges = _read_domain(draft, nodes.get("domain"))
    if ranges:
        draft.fault(nodes["domain"].place, "the ends of a domain must be numbers here")
    measures: list[Text] = []
    gradients = list(map(grad_name, draft.inputs))
    entries = draft.items(nodes.get("tolerance"))
    tolerances = tuple(_read_tolerance(draft, item, measures, gradients) for item in entries)
    _check_comparisons(draft, formula or reference, measures)
    return BackwardChecks(
        formula=formula.value if formula else "",
        reference=reference.value if reference else "",
        textbook=textbook.value if textbook else "",
        examples=_expressions(draft, nodes.get("examples")),
        domain=domain,
        tolerances=tolerances,
    )


def _expressions(draft: Draft, node: YamlNode | None) -> tuple[str, ...]:
    texts = (draft.python(item, "expression") for item in draft.items(node))
    return tuple(text.value.strip() for text in texts if text)


def _read_bound(draft: Draft, node: YamlNode) -> int | float | str | None:
    """A number, or an expression. None if it is at fault."""
    if isinstance(node, Scalar) and re.search(r"(?<![\w.])[^\W\d]|\*", node.value):
        with contextlib.suppress(Mistake):
            return words.number(node.value)  # such as inf
        return expressions.number(draft, draft.expression(node)) or None
    return draft.converted(node, "a number", words.number)


def _read_domain(
    draft: Draft, node: YamlNode | None
) -> tuple[dict[str, Bounds], dict[str, tuple[str, str]]]:
    """The fixed ends of every entry, and both ends of those that have an expression."""
    domain, ranges = {}, {}
    known = [*draft.inputs, *draft.attrs_of("int", "float", "number", "axes", "shape")]
    known += sorted(draft.sizes - set(known))
    for name, place, value in draft.entries(node, "names to [low, high]"):
        is_known = draft.refer(name, place, "an input, a size or a numeric attr", known)
        if isinstance(value, List) and value.items and not draft.items(value):
            continue  # YAML cut a call at its comma, which is reported
        if not isinstance(value, List) or len(value.items) != 2:
            draft.fault(value.place, "a domain is two numbers", "write it as [low, high]")
            continue
        first, last = (_read_bound(draft, item) for item in value.items)
        if first is None or last is None:
            continue
        low = -math.inf if isinstance(first, str) else first
        high = math.inf if isinstance(last, str) else last
        if not low <= high:
            draft.fault(value.place, f"this domain is empty: {low} is not at most {high}")
        elif is_known:
            domain[name] = low, high
            if isinstance(first, str) or isinstance(last, str):
                ranges[name] = str(first), str(last)
    return domain, ranges


def _read_tolerances(
    draft: Draft, node: YamlNode | None, measures: list[Text]
) -> tuple[Tolerance, ...]:
    known = list(draft.outputs)
    return tuple(_read_tolerance(draft, item, measures, known) for item in draft.items(node))


def _read_tolerance(
    draft: Draft, node: YamlNode, measures: list[Text], known: list[str]
) -> Tolerance:
    """Its Python is added to `measures`. `known` has the outputs that it may name."""
    if isinstance(node, Scalar):
        draft.fault(node.place, "a tolerance is a mapping", "write it as {ulp: 4}")
        return Tolerance()
    nodes = nodes_of(draft.keyed(node, keys.TOLERANCE, "a tolerance"))
    ulp = draft.converted(nodes.get("ulp"), "a number", words.number) or 0
    if not 0 <= ulp < math.inf:
        draft.fault(nodes["ulp"].place, f"ulp must be finite and not negative, got {ulp}")
    when = expressions.condition(draft, draft.expression(nodes.get("when")))
    outputs = draft.words(nodes.get("outputs"), "the name of an output")
    scale, plus = (draft.python(nodes.get(key), "expression") for key in ("scale", "plus"))
    measures += filter(None, (scale, plus))
    return Tolerance(
        when=when or "True",
        ulp=ulp,
        scale=scale.value.strip() if scale else "",
        plus=plus.value.strip() if plus else "",
        outputs=tuple(w.value for w in outputs if known and draft.refer(*w, "an output", known)),
    )


def _check_comparisons(
    draft: Draft, statements: Text | None, measures: Sequence[Text] = ()
) -> None:
    """Finds where an enum or the arch is compared with what it can never be.

    Python would take the other arm without a word, and the suite would blame the kernel.
    The `measures` see the names that `statements` bind.
    """
    trees = [(statements, parse_python(statements, "exec"))] if statements else []
    trees += [(text, parse_python(text, "expression")) for text in measures]
    bound = {name for _, tree in trees for name in _bound_names(tree)}
    options = {attr.name: attr.choices for attr in draft.attrs.values() if attr.choices}
    options["arch"] = tuple(arch.name for arch in draft.archs)
    for text, tree in trees:
        for subject, other in _compared(tree):
            if isinstance(subject, ast.Name) and subject.id in options.keys() - bound:
                with draft.at(place_of(text, other)):
                    _check_comparison(
                        subject.id, options[subject.id], other, {*bound, *draft.roles}
                    )


def _bound_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.alias(asname=str(name)):
                yield name
            case _ if isinstance(defined := getattr(node, "name", None), str):
                yield defined  # of a function, a class, an import, a handler or a pattern


def _compared(tree: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each pair of values that is tested for equality."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
                yield from ((left, right), (right, left))
            case ast.Compare(left, [ast.In() | ast.NotIn()], [items]):
                if isinstance(items, ast.Tuple | ast.List | ast.Set):
                    yield from ((left, item) for item in items.elts)
            case ast.Match(subject, cases):
                for pattern in (case.pattern for case in cases):
                    arms = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
                    yield from ((subject, a.value) for a in arms if isinstance(a, ast.MatchValue))


def _check_comparison(
    name: str, options: tuple[str, ...], other: ast.expr, variables: set[str]
) -> None:
    match other:
        case ast.Constant(str(word)) if word not in options:
            raise Mistake(f"{name} is never {words.quoted(word)}", words.nearest(word, options))
        case ast.Constant(int(number) | float(number)):
            hint = f"it arrives as a string: {words.either(map(repr, options[:25]))}"
            raise Mistake(f"{name} is never {number}", hint)
        # A dtype's name is a value here, and equals its own spelling.
        case ast.Name(word) if word in options and word not in {*variables, *dtypes.DTYPES}:
            raise Mistake(f"in `test`, {name} is a string", f"write {word!r} in quotes")
