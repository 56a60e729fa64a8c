from opgen.spec import parse_spec_partly


def test_a_fault_on_an_unindented_folded_line_is_placed_on_that_line():
    _, problems = parse_spec_partly("dtypes: {T: [float\n\u00a032]}\n".encode(), "op", "op.yaml")
    (problem,) = [problem for problem in problems if "no-break space" in problem.cause]
    assert (problem.place.line, problem.place.column) == (2, 1)
