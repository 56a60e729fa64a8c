"""The graph: what each value varies with, and its printer, checker and rewriter."""

import pytest

from opgen import compiler
from opgen.dtypes import FLOAT32, FLOAT64, INT64
from opgen.frontend.rows import Rows
from opgen.graph import nodes, printer
from opgen.graph.check import MalformedGraph, check
from opgen.graph.graph import Graph
from opgen.graph.operations import OPERATIONS
from opgen.graph.rewrite import fingerprint, rewrite
from opgen.spec.reader import parse_spec


def printed(text):
    head = "inputs: {x: float32}\ntest: {reference: pass, examples: [True]}\naxis: -1\n"
    (version,) = compiler.analyse(parse_spec((head + text).encode(), "op", "op.yaml"), {}).versions
    return printer.lines(version.formula.stores)


def test_a_split_is_arithmetic_on_a_subscript():
    assert printed("outputs: {y: float32}\nsplit: {x: [a, b, c]}\nbody: y = a * b + c") == [
        "for i in range(length())",
        "y[row, i] = (x[row, i] * x[row, i + length()]) + x[row, i + (2 * length())]",
    ]


def test_a_block_is_a_third_index():
    assert printed("outputs: {top: float32}\nblock: 4\nbody: top = reduce_max(x)") == [
        "for b in range(((length() - 1) // 4) + 1)",
        "value1: int64 = 4 * b",
        "for i in range(min(4, length() - value1))",
        "position: int64 = value1 + i",
        "top[row, b] = reduce_max(x[row, position] for i)",
    ]


def test_an_index_is_told_apart_from_an_attr_of_its_name():
    assert printed("outputs: {y: float32}\nattrs: {i: float}\nbody: y = scan_sum(x) * i")[0] == (
        "for i' in range(length())"
    )


def test_a_fold_is_printed_with_its_step():
    *_, fold, _ = printed("outputs: {y: float32}\nbody: y = scan(max, x, 0)")
    assert "scan(state=[state], initial=[0.0], step=[max(state, x[row, i])] for i)" in fold


@pytest.fixture
def row():
    graph = Graph()
    rows = Rows(graph, 0)
    return graph, rows, graph.add(nodes.Load(FLOAT32, rows.subscripts(), "x", FLOAT32))


def test_each_value_knows_its_indices(row):
    graph, rows, x = row
    top = graph.add(nodes.Reduce(FLOAT32, (x,), rows.element, "max"))
    assert rows.count.varies == set()
    assert top.varies == {rows.row}
    assert graph.apply("subtract", x, top).varies == {rows.row, rows.element}


def test_equal_expressions_are_one_node_but_the_zeros_are_two(row):
    graph, _, x = row
    assert graph.apply("add", x, 0.0) is graph.apply("add", x, 0)
    assert graph.apply("add", x, 0.0) is not graph.apply("add", x, -0.0)


def test_the_checker_finds_what_does_not_fit(row):
    graph, rows, x = row
    check([rows.store("y", x, is_per_row=False)])
    with pytest.raises(MalformedGraph, match="an index that its subscripts lack"):
        check([rows.store("y", x, is_per_row=True)])
    for args, name in [((x, graph.cast(x, FLOAT64)), "add"), ((x, x), "bit_or"), ((x,), "add")]:
        with pytest.raises(MalformedGraph, match="types that do not fit"):
            check([graph.add(nodes.Primitive(args[-1].dtype, args, OPERATIONS[name]))])
    with pytest.raises(MalformedGraph, match="from outside the fold"):
        check([graph.add(nodes.Reduce(INT64, (graph.state(INT64),), rows.element, "sum"))])


def test_a_rewrite_reaches_into_folds(row):
    graph, rows, x = row

    def total(name):
        start = [graph.constant(0, FLOAT32)]
        fold = graph.fold("f", rows.element, start, lambda s: [graph.apply(name, s[0], x)])
        return graph.apply("exp", graph.add(nodes.Final(FLOAT32, (), fold, 0)))

    def rule(_, node):
        return graph.apply("min", *node.args) if nodes.is_primitive(node, "max") else None

    before = total("max")
    assert fingerprint(rewrite(graph, [before], rule)) == fingerprint([total("min")])
    assert fingerprint([before]) != fingerprint([total("min")])
    assert rewrite(graph, [before], lambda *_: None) == [before]
