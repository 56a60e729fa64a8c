"""`opgen build` redoes what has changed, and never leaves a project worse than it found it."""

import os
import pty
import shutil
import signal
import subprocess
import sys

import pytest
from workspace import edit, logging_compiler, snapshot

from opgen.build import files

HELPER = """\
cython: |
  cdef float32 helper(float32 a) noexcept nogil:
      cdef float32 b = a
      return {}
"""


def test_a_build_with_no_change_writes_nothing_and_imports_no_compiler(built):
    before = snapshot(built.root)
    code = "import sys, opgen.cli; opgen.cli.main(['build']); print(*sys.modules)"
    output = built.python("-c", code)
    assert "1 op up to date" in output
    assert not {"jinja2", "yaml", "rich", "Cython.Compiler", "opgen.compiler"} & set(output.split())
    assert snapshot(built.root) == before
    assert built.call() == 6


def test_an_edit_with_an_old_time_stamp_rebuilds_that_op_alone(built, cli):
    built.add_spec("thrice", "x * 3")
    assert cli("build").startswith("built thrice (")
    assert built.call() == 6
    edit(built.root / "specs/twice.yaml", "x * 2", "x * 5")
    assert cli("build").startswith("built twice (")
    assert built.call() == 15
    assert len(list(built.generated.glob("ops/_compiled/twice.*"))) == 1


def test_an_edit_to_a_callee_rebuilds_its_caller(built, cli):
    built.add_spec("outer", "twice(x) + 1")
    cli("build")
    edit(built.root / "specs/twice.yaml", "x * 2", "x * 5")
    cli("build", "outer")
    assert built.call("outer") == 16


def test_a_body_calls_a_built_in_op_until_the_project_has_one_of_that_name(built, cli):
    built.add_spec("outer", "minimum(x, x + 1)")
    cli("build")
    assert built.call("outer") == 3
    own = built.add_spec("minimum", "x + other")
    edit(own, "{x: T}", "{x: T, other: T}")
    edit(own, "(float32([1]))", "(float32([1]), float32([1]))")
    cli("build", "outer")
    assert built.call("outer") == 7


def test_edited_and_deleted_files_are_restored(built, cli):
    before = {name: data for name, (data, _) in snapshot(built.generated).items()}
    edit(built.generated / "kernels/twice.pyx", "cdivision=True", "cdivision=False")
    (built.generated / "ops/_tables/twice.py").unlink()
    next(built.generated.glob("ops/_compiled/twice.*")).write_bytes(b"damaged")
    cli("build")
    assert {name: data for name, (data, _) in snapshot(built.generated).items()} == before


def test_only_stale_files_that_the_build_wrote_are_removed(built, cli):
    kept = ["tests/test_mine.py", "tests/test_copy.py", "ops/_compiled/mine.so", "notes.md"]
    for name in kept:
        (built.generated / name).write_text("mine")
    shutil.copy(built.generated / "tests/test_twice.py", built.generated / "tests/test_copy.py")
    (built.generated / "ops/_compiled/.record.json").unlink()  # A fresh clone has none.
    (built.root / "specs/twice.yaml").unlink()
    assert "removed generated/kernels/twice.pyx" in cli("build")
    left = snapshot(built.generated)
    assert not [name for name in left if "twice" in name]
    assert set(kept) <= set(left)


def test_check_lists_what_is_out_of_date_and_changes_nothing(built, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("CC", "no-such-compiler")
    monkeypatch.setenv("OPGEN_CACHE_DIR", str(tmp_path / "empty"))
    assert "up to date" in cli("build", "--check")
    edit(built.root / "specs/twice.yaml", "x * 2", "x * 5")
    before = snapshot(tmp_path)
    assert "generated/kernels/twice.pyx: differs" in cli("build", "--check", status=1)
    assert snapshot(tmp_path) == before
    (built.root / "specs/twice.yaml").unlink()
    built.add_spec("thrice", "x * 3")
    output = cli("build", "--check", status=1)
    assert "generated/ops/_twice.py: stale" in output
    assert "generated/ops/_thrice.py: missing" in output


def test_a_bad_spec_leaves_the_last_good_build(built, cli):
    before = snapshot(built.generated)
    edit(built.root / "specs/twice.yaml", "[float32]", "[flaot32]")
    built.add_spec("thrice", "z * 3")
    output = cli("build", status=1)
    assert "specs/twice.yaml:3:14: error: unknown dtype 'flaot32'" in output
    assert "specs/thrice.yaml:4:11: error:" in output
    assert snapshot(built.generated) == before


def test_one_op_builds_while_others_are_broken_or_unbuilt(workspace, cli):
    workspace.add_spec("broken", "z")
    workspace.add_spec("thrice", "x * 3")
    listed = "from myops import ops; print(*ops.__all__)"
    cli("build", "twice")
    assert workspace.python("-c", listed) == "twice\n"
    cli("build", "specs/thrice.yaml")
    assert workspace.python("-c", listed) == "thrice twice\n"
    assert "did you mean 'twice'?" in cli("build", "twise", status=2)


def test_a_cython_error_points_at_the_spec(built, cli):
    before = snapshot(built.generated)
    built.add_spec("twice", "helper(x)", HELPER.format("b + nonesuch"))
    output = cli("build", status=1)
    assert "specs/twice.yaml:7:18: error: undeclared name not builtin: nonesuch" in output
    assert snapshot(built.generated) == before


@pytest.mark.parametrize(
    ("declaration", "place", "cause"),
    [("*", "9:7", "nonesuch"), ('"nonesuch.h"', "5:3", "nonesuch.h")],
)
def test_a_c_error_points_at_the_spec(built, cli, declaration, place, cause):
    before = snapshot(built.generated)
    extern = f"|\n  cdef extern from {declaration}:\n      float nonesuch(float) nogil\n"
    built.add_spec("twice", "helper(x)", HELPER.format("nonesuch(b)").replace("|\n", extern))
    first_line = cli("build", status=1).splitlines()[0]
    assert first_line.startswith(f"specs/twice.yaml:{place}: error:")
    assert cause in first_line
    assert snapshot(built.generated) == before


def test_a_changed_flag_or_compiler_rebuilds_and_an_emptied_cache_does_not(built, tmp_path):
    compiler = tmp_path / "cc"
    take_commands = logging_compiler(compiler, f"# {tmp_path}")
    built.opgen("build", CC=compiler)
    assert len(take_commands()) == 2
    built.opgen("build", CC=compiler, OPGEN_CACHE_DIR=tmp_path / "empty")
    assert take_commands() == []
    built.opgen("build", CC=compiler, CFLAGS="-DSOMETHING -Ofast", LDFLAGS="-ffast-math")
    compiling, linking = take_commands()
    assert "-DSOMETHING" in compiling
    assert not {"-Ofast", "-ffast-math"} & {*compiling, *linking}


def test_a_flag_that_the_compiler_refuses_is_reported(built):
    output = built.opgen("build", CFLAGS="--no-such-flag", status=1)
    assert "the C compiler failed on kernels/twice.pyx" in output
    assert "--no-such-flag" in output


def test_two_builds_at_once_compile_once(workspace, tmp_path):
    take_commands = logging_compiler(tmp_path / "cc", f"# {tmp_path}")
    builds = [workspace.start("-m", "opgen", "build", CC=tmp_path / "cc") for _ in range(2)]
    outputs = [build.communicate()[0] for build in builds]
    assert [build.returncode for build in builds] == [0, 0], outputs
    assert len(take_commands()) == 2
    assert workspace.call() == 6


def test_a_build_killed_while_compiling_leaves_the_last_one_usable(built, cli, tmp_path):
    logging_compiler(tmp_path / "cc", '[ "$1" = --version ] || { kill -KILL $PPID; exit 1; }')
    edit(built.root / "specs/twice.yaml", "x * 2", "x * 5")
    built.opgen("build", CC=tmp_path / "cc", TMPDIR=tmp_path, status=-signal.SIGKILL)
    assert built.call() == 6
    cli("build")
    assert built.call() == 15


def test_a_build_stopped_at_any_write_leaves_a_working_op(built, cli, monkeypatch):
    write, allowed = files.write, 0

    def limited_write(path, data):
        nonlocal allowed
        if path.is_relative_to(built.generated):
            if not allowed:
                raise KeyboardInterrupt
            allowed -= 1
        write(path, data)

    monkeypatch.setattr(files, "write", limited_write)
    edit(built.root / "specs/twice.yaml", "x * 2", "x * 5")
    leftover = built.generated / "ops" / files.unfinished_name("0")
    leftover.touch()
    results = []
    for _ in range(3):
        allowed = 1
        cli("build", status=130)
        results.append(built.call())
    assert results == [6, 15, 15]
    allowed = 10
    cli("build")
    assert not leftover.exists()


def test_the_progress_bar_is_for_terminals(workspace, tmp_path):
    leader, follower = pty.openpty()
    environment = workspace.environment | {"TERM": "xterm", "CFLAGS": f"-I{tmp_path}"}
    command = [sys.executable, "-m", "opgen", "build"]
    with subprocess.Popen(command, env=environment, stderr=follower) as process:
        os.close(follower)
        shown = b""
        with pytest.raises(OSError), open(leader, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
    assert process.returncode == 0
    assert b"Compiling" in shown
    assert "Compiling" not in workspace.opgen("build", CFLAGS=f"-I{tmp_path}/other")


def test_importing_before_a_build_says_what_to_do(workspace):
    assert "run `opgen build`" in workspace.python("-c", "from myops import ops", status=1)


def test_a_runtime_that_does_not_match_is_refused_at_import(built):
    code = "from opgen.runtime import isa; isa.ABI_VERSION += 1; from myops import ops"
    assert "myops.ops was built for version" in built.python("-c", code, status=1)


def test_a_projects_own_arch(workspace, cli):
    with (workspace.root / "pyproject.toml").open("a") as file:
        file.write('[tool.opgen.archs.mychip]\naliases = ["chip1"]\n')
    workspace.add_spec(extra="archs: [mychip]\n")
    cli("build")
    assert workspace.call(OPGEN_ARCH="chip1") == 6
    assert "| twice | x |  | float32 |" in cli(
        "support", "--diff", "cpu", "chip1", "--format=markdown"
    )
