"""No flag raises an ISA's level or changes a result, and what flags lead to is tracked."""

import platform
import shlex

import pytest
from workspace import edit, logging_compiler

from opgen import BuildError, flags, toolchain

x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="these flags are x86's")
KEPT = "-O1 -g -m64 -mtune=generic -Wp,-D_FORTIFY_SOURCE=2 -Wl,-z,now -Xlinker -melf_x86_64"
DROPPED = (
    "-mavx2 -mfma -mno-sse2 -msse2avx -march=native -mcpu=neoverse-v1 -msve-vector-bits=256 "
    "--machine-avx2 --machine=avx2 --machine avx2 -Wp,-mavx2 -Xpreprocessor -mavx2 -Wa,-msse2avx "
    "-Xassembler -msse2avx -Xclang -target-feature -Xclang +avx2 -mllvm -enable-unsafe-fp-math "
    "-Wl,-z,x86-64-v3 -mfpmath=387 -mpc64 -mrecip -ffp-contract=fast -Wp,-ffast-math -Ofast "
    "--fast-math --optimize=fast -ffinite-math-only -fsingle-precision-constant -fshort-enums"
)


@pytest.mark.parametrize("variable", ["CC", "CFLAGS", "CPPFLAGS", "LDFLAGS"])
def test_flags_are_dropped_wherever_they_stand(monkeypatch, tmp_path, variable):
    (tmp_path / "inner").write_text(DROPPED.replace(" ", "\n"))
    (tmp_path / "outer").write_text(shlex.quote(f"@{tmp_path}/inner"))
    words = f"{DROPPED} {KEPT} {shlex.quote(f'@{tmp_path}/outer')}"
    monkeypatch.setenv(variable, f"cc {words}" if variable == "CC" else words)
    monkeypatch.setattr(toolchain, "_run", lambda _, run=toolchain._run: run(["cc", "--version"]))
    tools = toolchain.find_toolchain()
    assert [*tools.command[1:], *tools.user_flags, *tools.user_link_flags] == KEPT.split()


def test_a_file_of_flags_that_names_itself(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "again").write_text("@again")
    monkeypatch.setenv("CFLAGS", "@again")
    with pytest.raises(BuildError, match="CFLAGS has @again, which names itself"):
        toolchain.find_toolchain()


def test_users_flags_override_tuning(monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O1")
    words = toolchain.find_toolchain().compile_flags("x86-64-v3", "kernel")
    assert words.index("-O3") < words.index("-O1") < words.index("-ffp-contract=off")


@x86_64
@pytest.mark.parametrize("isa", ["baseline", "x86-64-v3", "x86-64-v4"])
def test_a_higher_default_is_overridden(monkeypatch, tmp_path, isa):
    logging_compiler(tmp_path / "cc", 'set -- -march=icelake-server -ffast-math "$@"')
    monkeypatch.setenv("CC", str(tmp_path / "cc"))
    toolchain.find_toolchain().require_faithful(isa)


@x86_64
@pytest.mark.parametrize(
    ("hidden", "shown"),
    [
        ('-mavx2 "$@"', "__AVX2__"),
        ('"$@" -march=x86-64-v2', "__SSE4_2__"),
        ('"$@" -ffinite-math-only', "__FINITE_MATH_ONLY__=1"),
        ('-Ofast "$@"', "crtfastmath.o"),
    ],
)
def test_what_a_script_adds_is_refused(workspace, cli, monkeypatch, tmp_path, hidden, shown):
    logging_compiler(tmp_path / "cc", f"set -- {hidden}")
    monkeypatch.setenv("CC", str(tmp_path / "cc"))
    assert shown in cli("build", status=1)
    assert not workspace.generated.exists()


@x86_64
def test_so_is_contraction(monkeypatch, tmp_path):
    logging_compiler(tmp_path / "cc", 'set -- "$@" -ffp-contract=fast')
    monkeypatch.setenv("CC", str(tmp_path / "cc"))
    with pytest.raises(BuildError, match="fused multiply-adds"):
        toolchain.find_toolchain().require_faithful("x86-64-v3")


def test_extensions_of_aarch64():
    macros = "#define __ARM_FEATURE_FMA 1\n#define __ARM_FEATURE_SVE 1\n"
    assert flags.excesses(macros, "aarch64") == ["__ARM_FEATURE_SVE"]


def test_an_edit_to_a_users_header_rebuilds(workspace, cli, monkeypatch):
    folder = workspace.root / "include"
    folder.mkdir()
    (folder / "mine.h").write_text('#include "deeper.h"\n#define mine(a) ((a) * FACTOR)\n')
    (folder / "deeper.h").write_text("#define FACTOR 2\n")
    helper = (
        'cython: |\n  cdef extern from "mine.h":\n      float mine(float) nogil\n'
        "  cdef float32 helper(float32 a) noexcept nogil:\n      return mine(a)\n"
    )
    workspace.add_spec("twice", "helper(x)", helper)
    monkeypatch.setenv("CFLAGS", shlex.quote(f"-I{folder}"))
    cli("build")
    assert "up to date" in cli("build")
    edit(folder / "deeper.h", "2", "5")
    cli("build")
    assert workspace.call() == 15


@pytest.mark.parametrize("words", ["-L. -lmine", "-L . -l mine", "libmine.a", "-Wl,-L.,-lmine"])
def test_so_does_a_new_static_library(monkeypatch, tmp_path, words):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LDFLAGS", words)
    (tmp_path / "libmine.a").write_text("old")
    before = toolchain.find_toolchain().identity
    (tmp_path / "libmine.a").write_text("new")
    assert toolchain.find_toolchain().identity != before
