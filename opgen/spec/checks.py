"""Reads the `test:` block. Its Python is parsed here, and never run."""

from __future__ import annotations

import math

from opgen.errors import Place
from opgen.spec import expressions, keys
from opgen.spec.comparisons import check_comparisons
from opgen.spec.draft import Draft
from opgen.spec.fields import nodes_of
from opgen.spec.model import Checks, Text, WrittenTolerance
from opgen.spec.yaml.document import List, Scalar, YamlNode


def read_checks(draft: Draft, node: YamlNode | None, path: str) -> Checks:
    entries = {} if node is None else draft.keyed(node, keys.TEST, "`test`")
    draft.places.update({f"test.{name}": entry.place for name, entry in entries.items()})
    nodes = nodes_of(entries)
    examples = nodes.get("examples")
    if isinstance(examples, List) and not examples.items:
        draft.fault(examples.place, "`examples` needs at least one example")
    peers = draft.keyed(nodes["peers"], keys.PEERS, "`peers`") if "peers" in nodes else {}
    checks = Checks(
        reference=draft.python(nodes.get("reference"), "exec") or Text("", (Place(path),)),
        examples=_expressions(draft, examples),
        domain=_read_domain(draft, nodes.get("domain")),
        tolerances=_read_tolerances(draft, nodes.get("tolerance")),
        conform_tolerances=_read_tolerances(draft, nodes.get("conform_tolerance")),
        cases=_expressions(draft, nodes.get("cases")),
        peers={name: code for name, _, n in peers.values() if (code := draft.python(n, "exec"))},
        canonical=draft.python(nodes.get("canonical"), "exec"),
    )
    tolerances = checks.tolerances + checks.conform_tolerances
    measures = [text for entry in tolerances for text in (entry.scale, entry.plus) if text]
    check_comparisons(draft, checks.reference, measures)
    for code in filter(None, [checks.canonical, *checks.peers.values()]):
        check_comparisons(draft, code)
    return checks


def _expressions(draft: Draft, node: YamlNode | None) -> tuple[Text, ...]:
    return tuple(text for item in draft.items(node) if (text := draft.python(item, "expression")))


def _read_domain(draft: Draft, node: YamlNode | None) -> dict[str, tuple[int | float, int | float]]:
    domain = {}
    known = [*draft.inputs, *draft.attrs_of("int", "float", "number", "axes", "shape")]
    for name, place, value in draft.entries(node, "names to [low, high]"):
        is_known = draft.refer(name, place, "an input or a numeric attr", known)
        if not isinstance(value, List) or len(value.items) != 2:
            draft.fault(value.place, "a domain is two numbers", "write it as [low, high]")
            continue
        low, high = map(draft.number, value.items)
        if low is None or high is None:
            continue
        if not low <= high:
            draft.fault(value.place, f"this domain is empty: {low} is not at most {high}")
        elif is_known:
            domain[name] = low, high
    return domain


def _read_tolerances(draft: Draft, node: YamlNode | None) -> tuple[WrittenTolerance, ...]:
    return tuple(_read_tolerance(draft, item) for item in draft.items(node))


def _read_tolerance(draft: Draft, node: YamlNode) -> WrittenTolerance:
    if isinstance(node, Scalar):
        draft.fault(node.place, "a tolerance is a mapping", "write it as {ulp: 4}")
        return WrittenTolerance()
    nodes = nodes_of(draft.keyed(node, keys.TOLERANCE, "a tolerance"))
    ulp = draft.number(nodes.get("ulp")) or 0
    if not 0 <= ulp < math.inf:
        draft.fault(nodes["ulp"].place, f"ulp must be finite and not negative, got {ulp}")
    when = expressions.condition(draft, draft.expression(nodes.get("when")))
    outputs = draft.words(nodes.get("outputs"), "the name of an output")
    known = list(draft.outputs)
    return WrittenTolerance(
        when=when or "True",
        ulp=ulp,
        scale=draft.python(nodes.get("scale"), "expression"),
        plus=draft.python(nodes.get("plus"), "expression"),
        outputs=tuple(w.value for w in outputs if known and draft.refer(*w, "an output", known)),
    )
