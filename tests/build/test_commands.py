"""The commands other than `build`."""

import json
import tomllib

import jsonschema
import numpy as np
import pytest
import yaml
from workspace import edit, snapshot

import opgen
from opgen.cli import COMMANDS
from opgen.project import BUILT_IN_SPECS, PACKAGE_FOLDER, spec_files
from opgen.spec.reader import read_spec


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("command", COMMANDS)
def test_help(cli, command):
    assert cli(command, "--help").startswith(f"usage: opgen {command}")


def test_version_and_wrong_usage(cli, elsewhere):
    assert cli("--version") == f"opgen {opgen.__version__}\n"
    assert "usage:" in cli(status=2)
    assert "usage:" in cli("bild", status=2)
    assert "did you mean 'minimum'?" in cli("show", "minimun", status=2)
    assert "no file" in cli("check", "absent.yaml", status=2)
    assert "unknown arch 'gpu'" in cli("support", "minimum", "--diff", "cpu", "gpu", status=2)
    assert "opgen init" in cli("build", status=1)


def test_options_cannot_be_abbreviated(cli):
    assert "usage:" in cli("--vers", status=2)
    assert "usage:" in cli("support", "minimum", "--form", "json", status=2)


def test_a_path_that_will_not_do_is_named(cli, elsewhere):
    (elsewhere / "file").touch()
    assert "'file' is not a folder" in cli("init", "file", status=2)
    assert "'' is not a folder" in cli("init", "", status=2)
    assert "will not overwrite file with a folder" in cli("init", "file/myops", status=1)
    assert "no specs in ." in cli("check", ".", status=2)
    assert [path.name for path in elsewhere.iterdir()] == ["file"]


def test_init_overwrites_nothing(cli, elsewhere):
    (elsewhere / "README.md").write_text("mine")
    cli("init", ".", "--package", "mine")
    assert (elsewhere / "README.md").read_text() == "mine"
    (elsewhere / "specs/scale_shift.yaml").unlink()
    before = snapshot(elsewhere)
    assert "will not overwrite pyproject.toml" in cli("init", ".", "--package", "mine", status=1)
    assert snapshot(elsewhere) == before


@pytest.mark.parametrize("name", ["2fast", "class", "json", "opgen", "specs", 'a"b', "größe"])
def test_init_refuses_a_name_that_would_not_import(cli, elsewhere, name):
    assert "--package" in cli("init", name, status=2)
    assert not list(elsewhere.iterdir())


def test_init_never_asks_for_opgen_by_name(cli, elsewhere):
    cli("init", "My-Ops")
    settings = tomllib.loads((elsewhere / "My-Ops/pyproject.toml").read_text())
    assert settings["build-system"]["requires"] == [f"opgen @ {PACKAGE_FOLDER.parent.as_uri()}"]
    assert settings["project"]["dependencies"] == []
    assert settings["tool"]["opgen"] == {"package": "my_ops"}


@pytest.mark.parametrize(
    ("origin", "requires"),
    [
        (
            {"url": "file:///", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            ["opgen @ git+file://localhost/@abc"],
        ),
        ({"url": "file:///", "dir_info": {}}, ["opgen @ file:///"]),
        ({"url": "file:///since/deleted.whl", "archive_info": {}}, []),
        (None, []),
    ],
)
def test_init_names_where_an_installed_opgen_came_from(
    cli, elsewhere, monkeypatch, origin, requires
):
    for folder in ("opgen/ops", "opgen-0.1.0.dist-info"):
        (elsewhere / folder).mkdir(parents=True)
    if origin:
        (elsewhere / "opgen-0.1.0.dist-info/direct_url.json").write_text(json.dumps(origin))
    monkeypatch.setattr("opgen.build.origin.PACKAGE_FOLDER", elsewhere / "opgen")
    cli("init", "myops")
    settings = tomllib.loads((elsewhere / "myops/pyproject.toml").read_text())
    assert settings["build-system"]["requires"] == requires


def test_new_specs_build_and_pass_as_they_stand(workspace, cli, monkeypatch):
    monkeypatch.delenv("OPGEN_BUILD_ISAS")
    del workspace.environment["OPGEN_ISA"]
    (workspace.root / "specs/twice.yaml").unlink()
    cli("new", "fresh")
    cli("new", "both", "--like", "logical_and")
    cli("build")
    output = workspace.python("-P", "-m", "pytest", "-q", "-p", "no:cacheprovider")
    assert " passed" in output


def test_a_new_spec_fits_the_schema_that_it_names(workspace, cli):
    cli("new", "fresh")
    text = (workspace.root / "specs/fresh.yaml").read_text()
    schema = workspace.root / "specs" / text.splitlines()[0].partition("$schema=")[2]
    assert schema.read_text() == cli("schema")
    jsonschema.validate(yaml.safe_load(text), json.loads(schema.read_text()))


@pytest.mark.parametrize("path", spec_files(BUILT_IN_SPECS), ids=lambda path: path.stem)
def test_new_like_renames_the_calls_and_nothing_else(workspace, cli, path):
    cli("new", "my_copy", "--like", path.stem)
    copy, original = read_spec(workspace.root / "specs/my_copy.yaml"), read_spec(path)
    assert copy.signature == original.signature._replace(name="my_copy")
    assert copy.checks.reference == original.checks.reference
    assert (copy.body and copy.body.value) == (original.body and original.body.value)
    assert all("my_copy(" in call for call in copy.checks.examples + copy.checks.cases)


def test_new_refuses_bad_and_taken_names(workspace, cli):
    (workspace.root / "specs/twice.yaml").rename(workspace.root / "specs/twice.yml")
    before = snapshot(workspace.root.parent)
    assert "will not overwrite specs/twice.yml" in cli("new", "twice", status=1)
    for name in ("../up", "my-op", "lambda", "_hidden"):
        assert "cannot name an op" in cli("new", name, status=2)
    assert "unknown op" in cli("new", "fresh", "--like", "nonesuch", status=2)
    assert snapshot(workspace.root.parent) == before


def test_check_reports_every_error_and_runs_nothing(workspace, cli, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    edit(workspace.root / "specs/twice.yaml", "y = x + x", "y = open('ran', 'w')")
    assert cli("check") == "no errors in 1 spec\n"
    workspace.add_spec("first", "z * 2", extra="dok: text\n")
    edit(workspace.add_spec("second"), "[float32]", "[flaot32]")
    workspace.add_spec("third").with_suffix(".yml").write_text("")
    output = cli("check", status=1)
    for place in ("first.yaml:4:1", "first.yaml:5:11", "second.yaml:3:14"):
        assert f"specs/{place}: error" in output
    assert "specs/third.yaml defines 'third' too" in output
    assert "first.yaml" not in cli("check", "specs/second.yaml", "twice", status=1)
    assert not (workspace.root / "ran").exists()


def test_show_finds_built_in_ops_the_projects_and_files(workspace, cli):
    assert "twice" in cli("show", "twice")
    assert cli("show", "specs/twice.yaml") == cli("show", "twice")
    assert "minimum" in cli("show", "minimum")


def test_check_finds_built_in_ops(cli, elsewhere):
    assert cli("check", "sqrt") == "no errors in 1 spec\n"


def test_support(cli, elsewhere):
    table = json.loads(cli("support", "minimum", "frexp", "--format", "json"))
    assert "bfloat16" in table["minimum"]["ascend910b"]["x, other"]
    assert "bfloat16" not in table["minimum"]["ascend910"]["x, other"]
    assert list(table["frexp"]) == ["cpu"]
    assert "int8" in table["frexp"]["cpu"]["x"]
    assert "none of these ops" in cli("support", "frexp", "--arch", "ascend910")
    columns = ("minimum", "--arch", "ascend910", "--arch", "cpu")
    markdown = cli("support", *columns, "--format", "markdown")
    assert "| minimum | x, other | bfloat16 | - | yes |" in markdown
    assert "minimum x, other bfloat16 - yes" in " ".join(cli("support", *columns).split())


def test_the_difference_of_two_archs(cli, elsewhere):
    output = cli("support", "minimum", "--diff", "DAV_1001", "ascend950", "--format", "json")
    assert json.loads(output) == {
        "minimum": {
            "x, other": {"ascend910": [], "ascend950": ["bfloat16"]},
            "promotion rule": {"ascend910": ["by_kind"], "ascend950": ["by_kind_and_rank"]},
        }
    }
    assert "the same dtypes" in cli("support", "minimum", "--diff", "ascend910", "ascend310p")


def test_info_works_without_a_compiler(cli, elsewhere, monkeypatch, shared_cache):
    monkeypatch.setenv("CC", "no-such-compiler")
    output = cli("info")
    for part in (opgen.__version__, np.__version__, opgen.current_isa(), shared_cache, "apt"):
        assert str(part) in output
