from tools import peer_table

EXPLAINED = [{"ops": ["op"], "kinds": ["NaN lost"], "dtypes": ["float16"]}]
EXPLAINED[0] |= {"verdict": "convention", "why": "It skips NaN."}


def run(**kinds):
    rows = [{"dtype": d, "passed": 3, "failed": 1, "kinds": k} for d, k in kinds.items()]
    return {"op": "op", "library": "torch", "rows": rows}


def test_an_explanation_covers_only_what_it_names():
    lost = {"NaN lost": "op(nan)", "tail only": ""}
    found = run(float16=lost, float32=lost, float64={"rounding": ""})
    assert list(peer_table.findings(found, EXPLAINED)) == [
        ["op", "wrong", "float32", "NaN lost", "`op(nan)`", ""],
        ["op", "less accurate", "float64", "rounding", "", ""],
        ["op", "convention", "float16", "NaN lost", "`op(nan)`", "It skips NaN."],
    ]


def test_the_page_gives_its_source_and_keeps_its_columns():
    found = {"command": "the command", "machine": "x86_64", "versions": {"torch": "2.0"}}
    page = peer_table.render({**found, "runs": [run(int8={"dtype": "op(a |\n b)"})]}, [])
    assert "`the command` on x86_64, with torch 2.0" in page
    assert "| op | 3 of 4 | convention |" in page
    assert "`op(a \\| b)`" in page


def test_a_real_run(tmp_path):
    files = ["--output", str(tmp_path / "page.md"), "--findings", str(tmp_path / "found.json")]
    assert peer_table.main(["abs", "--library=numpy", "--max-size=8", "--jobs=1", *files]) == 0
    assert "| abs | " in (tmp_path / "page.md").read_text()
    assert "no case ran" not in (tmp_path / "page.md").read_text()
