"""Settings, flags, the cache and its keys, none of which needs anything to be compiled."""

import os
import shutil

import pytest

from opgen import BuildError, toolchain
from opgen.archs import Arch
from opgen.build import files, recipes, translate, workers
from opgen.build.cache import Cache, cache_folder
from opgen.project import PACKAGE_FOLDER, find_project, read_project
from opgen.runtime.isa import ARCHITECTURE_ISAS

VALID = '[tool.opgen]\npackage = "p"\n'


def test_settings_are_found_from_a_folder_below(tmp_path):
    archs = '[tool.opgen.archs.a]\naliases = ["b"]\nproduct = "Chip"\nfamily = "ascend"\n'
    (tmp_path / "pyproject.toml").write_text(VALID + 'specs = "in/specs"\n' + archs)
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/pyproject.toml").write_text("[project]\nname = 'other'\n")
    project = find_project(tmp_path / "inner")
    assert (project.package, project.specs) == ("p", tmp_path / "in/specs")
    assert project.archs == (Arch("a", ("b",), "Chip", "ascend"),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tool.opgen]", "package must name a Python package.*missing"),
        ("[tool.opgen\n", "line 1"),
        ('[tool.opgen]\npackage = "my-ops"', "got 'my-ops'"),
        (VALID + 'spec = "s"', "unknown key 'spec'.*did you mean 'specs'"),
        (VALID + "specs = 1", "specs must be a string"),
        (VALID + 'generated = "../out"', "inside the project"),
        (VALID + 'generated = "."', "inside the project"),
        (VALID + 'generated = "specs"', "apart from"),
        (VALID + 'archs = ["a"]', "archs must be a table"),
        (VALID + "archs.MyChip = {}", "'MyChip' cannot name an arch"),
        (VALID + "archs.cpu = {}", "'cpu' is already a name of cpu"),
        (VALID + "archs.ascend = {}", "'ascend' is already a family"),
        (VALID + 'archs.a.aliases = "b"', "must be a list of strings"),
        (VALID + 'archs.a.aliases = ["dav_1001"]', "already a name of ascend910"),
        (VALID + 'archs.a.family = "cpu"', "already a name of cpu"),
    ],
)
def test_bad_settings(tmp_path, text, message):
    (tmp_path / "pyproject.toml").write_text(text)
    with pytest.raises(BuildError, match=f"pyproject.toml: .*{message}"):
        read_project(tmp_path)


@pytest.mark.parametrize("variables", [{"CC": "no-such-compiler"}, {"CC": "", "PATH": "/none"}])
def test_a_missing_compiler_says_what_to_install(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(BuildError, match="apt install gcc"):
        toolchain.find_toolchain()


def test_the_isas_to_build(monkeypatch):
    assert list(toolchain.ISAS) == [isa for isas in ARCHITECTURE_ISAS.values() for isa in isas]
    monkeypatch.setattr(toolchain.platform, "machine", lambda: "x86_64")
    monkeypatch.setenv("OPGEN_BUILD_ISAS", "x86-64-v4")
    assert toolchain.build_isas() == ("baseline", "x86-64-v4")
    monkeypatch.setenv("OPGEN_BUILD_ISAS", "all")
    assert toolchain.build_isas() == ARCHITECTURE_ISAS["x86_64"]
    monkeypatch.setenv("OPGEN_BUILD_ISAS", "avx2")
    with pytest.raises(BuildError, match="'avx2'; accepted: baseline"):
        toolchain.build_isas()


def test_the_cache_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("OPGEN_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "opgen"


def test_a_damaged_or_unwritable_cache_only_misses(monkeypatch, tmp_path):
    monkeypatch.setenv("OPGEN_CACHE_DIR", str(tmp_path))
    cache = Cache()
    cache.put("key", b"data")
    assert cache.get("key") == b"data"
    (cache.results / "key").write_bytes((cache.results / "key").read_bytes()[:-1])
    assert cache.get("key") is None
    monkeypatch.setenv("OPGEN_CACHE_DIR", str(cache.results / "key"))
    Cache().put("key", b"data")
    assert Cache().get("key") is None


def test_the_cache_drops_what_was_used_least_recently(monkeypatch, tmp_path):
    monkeypatch.setenv("OPGEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("OPGEN_CACHE_MB", "1")
    cache = Cache()
    a, b, c = (letter * 32 for letter in "abc")
    for age, key in enumerate([a, b, c]):
        cache.put(key, bytes(400_000))
        os.utime(cache.results / key, (age, age))
    cache.get(a)
    cache.trim()
    assert sorted(path.name for path in cache.results.iterdir()) == [a, c]


def test_keys_follow_what_a_file_includes_and_not_the_checkouts_path(monkeypatch, tmp_path):
    tools = toolchain.find_toolchain()
    isas = toolchain.build_isas()[:1]
    text = b"from opgen.runtime.kernel cimport *"

    def keys():
        made = recipes.Recipes(tools)
        objects = [*made.runtime(isas).objects, *made.kernel("a", text, isas[0]).objects]
        return {part.source.path.rpartition("/")[2]: part.key for part in objects}

    def changed_by(name):
        before = keys()
        with (tmp_path / "opgen" / name).open("a") as file:
            file.write("\n")
        return {name for name, key in keys().items() if key != before[name]}

    original = keys()
    ignore = shutil.ignore_patterns("*.so", "__pycache__")
    for folder in ("native", "runtime"):
        shutil.copytree(PACKAGE_FOLDER / folder, tmp_path / "opgen" / folder, ignore=ignore)
    monkeypatch.setattr(recipes, "PACKAGE_FOLDER", tmp_path / "opgen")
    assert keys() == original
    assert changed_by("native/include/og_base.h") == set(original) - {"dlpack.pyx"}
    assert changed_by("native/driver/pool.c") == {"pool.c"}
    assert "a.pyx" in changed_by("runtime/kernel.pxd")
    assert changed_by("runtime/extension/replay.pxd") == {"replay.pyx", "dispatch.pyx"}
    by_maths = changed_by("native/maths/og_maths_polynomials.h")
    assert "a.pyx" in by_maths
    assert "pool.c" not in by_maths


def test_many_modules_are_translated_by_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_INPUTS_PER_WORKER", 1)
    monkeypatch.setattr(translate, "_IN_USE", None)  # Translating in this process would fail.
    jobs = [translate.Translation(tmp_path, f"{name}.pyx", name) for name in ("good", "bad")]
    files.write(tmp_path / "good.pyx", b"cdef int a = 1\n")
    files.write(tmp_path / "bad.pyx", b"cdef nonesuch a\n")
    said = dict(workers.run_all(translate.translate, jobs, cpus=2))
    assert said[jobs[0]] is None
    assert "PyInit_good" in jobs[0].output.read_text()
    assert "bad.pyx:1:5: 'nonesuch' is not a type identifier" in said[jobs[1]]
