"""Wheels and editable installs, with no network. `nox -s install` tries pip's isolated builds."""

import base64
import csv
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import time
import zipfile

import pytest
from packaging.utils import parse_wheel_filename
from workspace import edit, snapshot

from opgen import BuildError
from opgen.build import wheels
from opgen.project import PACKAGE_FOLDER

CHECKOUT = PACKAGE_FOLDER.parent


def run_hook(workspace, hook, folder, status=0):
    code = f"import sys, opgen.backend; opgen.backend.{hook}(sys.argv[1])"
    return workspace.python("-P", "-c", code, folder, status=status)


def test_the_tutorial(tmp_path):
    script = ["set -e"]
    text = (CHECKOUT / "docs/tutorial.md").read_text()
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "yaml":
            script.append(f"cat > {block.split()[1]} <<'END'\n{block}END")
        elif language == "pycon":
            script.append(f'cat > "$SESSION" <<\'END\'\n{block}END\npython -m doctest "$SESSION"')
        else:
            assert language == "sh"
            script.append(block)
    (tmp_path / "empty").mkdir()
    environment = os.environ | {
        "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"],
        "PIP_NO_INDEX": "1",
        "PIP_TARGET": str(tmp_path / "site"),
        "PYTHONPATH": str(tmp_path / "site"),
        "SESSION": str(tmp_path / "session.txt"),
    }
    command = ["bash", "-c", "\n".join(script)]
    done = subprocess.run(
        command, cwd=tmp_path / "empty", env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "site/myops/ops/_huber.py").exists()


def test_a_wheel_from_the_sdist_holds_the_package_and_nothing_else(workspace, tmp_path):
    (workspace.root / "myops/extra.py").write_text("")
    run_hook(workspace, "build_sdist", tmp_path)
    with tarfile.open(tmp_path / "myops-0.1.0.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    workspace.root = tmp_path / "myops-0.1.0"
    before = snapshot(workspace.root)
    run_hook(workspace, "build_wheel", tmp_path)
    assert snapshot(workspace.root) == before
    (wheel,) = tmp_path.glob("myops-0.1.0-cp*-linux_*.whl")
    with zipfile.ZipFile(wheel) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert {name.split("/")[0] for name in members} == {"myops", "myops-0.1.0.dist-info"}
    assert {"myops/extra.py", "myops/py.typed", "myops/ops/_twice.py"} <= set(members)
    assert b"Requires-Dist" not in members["myops-0.1.0.dist-info/METADATA"]
    *rows, _ = csv.reader(members.pop("myops-0.1.0.dist-info/RECORD").decode().splitlines())
    assert {name: base64.urlsafe_b64decode(digest[7:] + "=") for name, digest, _ in rows} == {
        name: hashlib.sha256(data).digest() for name, data in members.items()
    }


def test_without_opgen_a_wheels_import_gives_the_command(workspace, tmp_path):
    run_hook(workspace, "build_wheel", tmp_path)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    command = [sys.executable, "-S", "-E", "-c", "from myops import ops"]
    done = subprocess.run(command, cwd=tmp_path / "site", capture_output=True, text=True)
    (line,) = [line for line in done.stderr.splitlines() if line.startswith("  pip install '")]
    assert shlex.split(line) == ["pip", "install", f"opgen @ {CHECKOUT.as_uri()}"]


def test_a_wheel_is_the_same_each_time_and_replaces_only_its_like(tmp_path, monkeypatch):
    members = {"a/__init__.py": b"", "a-1.dist-info/METADATA": b"Name: a\nVersion: 1\n"}
    path = tmp_path / wheels.write_wheel(tmp_path, members)
    first = path.read_bytes()
    monkeypatch.setattr(time, "time", lambda: 2e9)
    wheels.write_wheel(tmp_path, members)
    assert path.read_bytes() == first
    (tag,) = parse_wheel_filename(path.name)[3]
    assert tag.platform == sysconfig.get_platform().replace("-", "_")
    path.write_text("mine")
    with pytest.raises(BuildError, match="will not overwrite"):
        wheels.write_wheel(tmp_path, members)
    assert path.read_text() == "mine"


def test_an_sdist_spares_a_folder_with_its_name(workspace, tmp_path):
    mine = workspace.root / "myops-0.1.0/notes.txt"
    mine.parent.mkdir()
    mine.write_text("mine")
    assert "will not overwrite myops-0.1.0;" in run_hook(workspace, "build_sdist", tmp_path, 1)
    assert mine.read_text() == "mine"


def test_opgens_wheel_takes_every_source_file_and_no_binary(workspace):
    workspace.root = CHECKOUT
    code = "import opgen.backend; print('FILES', *opgen.backend._hand_written(None))"
    packed = workspace.python("-c", code).rpartition("FILES")[2].split()
    assert {name for name in packed if ".dist-info/" not in name} == {
        str(path.relative_to(CHECKOUT))
        for path in PACKAGE_FOLDER.rglob("[!.]*")
        if path.is_file() and path.suffix != ".so" and "__pycache__" not in path.parts
    }


def test_a_bad_spec_stops_a_wheel_without_a_traceback(workspace, tmp_path):
    edit(workspace.root / "specs/twice.yaml", "x * 2", "z * 2")
    assert run_hook(workspace, "build_wheel", tmp_path, 1).startswith("specs/twice.yaml:4:11: ")


def test_an_editable_install_exposes_only_the_package(workspace, tmp_path):
    run_hook(workspace, "build_editable", tmp_path)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    # From here, the project's root looks like a namespace package with the same name.
    workspace.root = workspace.root.parent
    code = (
        "import site, sys, numpy; site.addsitedir(sys.argv[1]); from myops import ops;"
        "print(ops.twice(numpy.float32([3])), *sys.path, sep='\\n')"
    )
    result, *folders = workspace.python("-c", code, tmp_path / "site").splitlines()
    assert result == "[6.]"
    assert not {str(workspace.root / "myops"), str(workspace.generated)} & set(folders)


@pytest.fixture
def unbuilt_checkout(workspace, tmp_path):
    workspace.root = tmp_path / "checkout"
    ignore = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(PACKAGE_FOLDER, workspace.root / "opgen", ignore=ignore)
    shutil.copy(CHECKOUT / "pyproject.toml", workspace.root)
    (workspace.root / "specs").mkdir()
    return workspace


def test_an_unbuilt_checkout_says_what_to_do(unbuilt_checkout):
    output = unbuilt_checkout.python("-c", "from opgen import ops", status=1)
    assert "Run `python -m opgen build` there" in output


@pytest.mark.parametrize("code", ["import opgen.ops", "from opgen.ops import minimum"])
def test_so_does_one_with_generated_text_but_no_binaries(unbuilt_checkout, code):
    ignore = shutil.ignore_patterns("_compiled", "__pycache__")
    wrappers = unbuilt_checkout.root / "generated" / "ops"
    shutil.copytree(CHECKOUT / "generated" / "ops", wrappers, ignore=ignore)
    output = unbuilt_checkout.python("-c", code, status=1)
    assert "Run `python -m opgen build` there" in output.splitlines()[-1]


def test_a_checkout_is_built_by_its_own_compiler(unbuilt_checkout):
    edit(unbuilt_checkout.root / "opgen/cli/build.py", "out of date; run", "behind; run")
    output = unbuilt_checkout.python("-P", "-m", "opgen", "build", "--check", status=1)
    assert "behind; run" in output


def test_importing_the_ops_imports_none_of_the_builds_tools(workspace):
    modules = workspace.python("-c", "import sys; from opgen import ops; print(*sys.modules)")
    heavy = {"Cython", "jinja2", "rich", "yaml", "pytest", "opgen.build", "opgen.spec"}
    assert not heavy & set(modules.split())
