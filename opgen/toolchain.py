"""The C compiler, its flags, and the ISAs to build for."""

from __future__ import annotations

import hashlib
import itertools
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from opgen.errors import BuildError
from opgen.flags import excesses, user_words
from opgen.runtime.isa import chosen_isa

# These go before CFLAGS, which may therefore override them. A row applies when all of its
# words do: the compiler's family, the ISA, and "kernel" or "runtime".
TUNING_FLAGS: dict[tuple[str, ...], str] = {
    (): "-O3 -g0 -DNDEBUG -Werror=implicit-function-declaration",
    ("gcc", "kernel"): (
        "-fno-unswitch-loops -fno-tree-loop-distribute-patterns -fno-split-loops "
        "-fno-loop-unroll-and-jam"
    ),
    ("x86-64-v4",): "-mprefer-vector-width=512",
}

# These go after CFLAGS, since results depend on them. -fno-fast-math resets others, so it leads.
REQUIRED_FLAGS = (
    "-std=gnu11 -fno-fast-math -fwrapv -fno-math-errno -fno-trapping-math -ffp-contract=off "
    "-fno-strict-aliasing -fPIC -fvisibility=hidden"
)

# The name of each file that the preprocessor enters, in its output.
_ENTERED_FILE = re.compile(r'^# \d+ "(.*)" 1', re.MULTILINE)
# Start-up code that sets the floating-point mode of the whole process.
_MODE_SETTER = re.compile(r"crt(?:fastmath|prec\d+)\.o")
# No macro shows whether the compiler would round this once or twice.
_MULTIPLY_ADD = "float f(float a, float b, float c) { return a * b + c; }"
_HEADER_PATHS = ("CPATH", "C_INCLUDE_PATH")


class Isa(NamedTuple):
    machine: str
    flag: str
    features: str = ""  # as /proc/cpuinfo names them, beyond those of the rows above


ISAS = {
    "baseline": Isa("x86_64", "-march=x86-64"),
    "x86-64-v3": Isa("x86_64", "-march=x86-64-v3", "avx avx2 bmi1 bmi2 f16c fma abm movbe xsave"),
    "x86-64-v4": Isa("x86_64", "-march=x86-64-v4", "avx512f avx512bw avx512cd avx512dq avx512vl"),
    "aarch64": Isa("aarch64", "-march=armv8-a"),
}

EXTENSION_SUFFIX: str = sysconfig.get_config_var("EXT_SUFFIX")

_HOW_TO_INSTALL = (
    "install gcc or clang (`apt install gcc` on Debian and Ubuntu, `dnf install gcc` on Fedora), "
    "or set CC to one that is installed"
)


class Toolchain(NamedTuple):
    command: tuple[str, ...]
    family: str  # "gcc" or "clang"
    version: str
    user_flags: tuple[str, ...]
    user_link_flags: tuple[str, ...]
    identity: str  # changes whenever the same source and flags could give another binary

    def compile_flags(self, isa: str, role: str) -> tuple[str, ...]:
        words = {self.family, isa, role}
        tuning = " ".join(flags for row, flags in TUNING_FLAGS.items() if words.issuperset(row))
        return (*tuning.split(), *self.user_flags, *REQUIRED_FLAGS.split(), ISAS[isa].flag)

    def link_flags(self) -> tuple[str, ...]:
        lookup = ("-undefined", "dynamic_lookup") if sys.platform == "darwin" else ()
        user = (*self.user_flags, *self.user_link_flags)
        return (*user, "-fno-fast-math", "-shared", *lookup, "-pthread", "-lm")

    def require_faithful(self, isa: str) -> None:
        """Raise BuildError if a flag that we cannot see raises the ISA or changes results."""
        flags = self.compile_flags(isa, "kernel")
        macros = self._preprocess("", [*flags, "-dM"])
        linking = _run([*self.command, "-###", os.devnull, *self.link_flags()]).stdout
        to_assembly = [*flags, "-fno-lto", "-S", "-o", "-", "-x", "c", "-"]
        assembly = _run([*self.command, *to_assembly], _MULTIPLY_ADD).stdout
        fused = ["fused multiply-adds"] if re.search(r"\sv?fmadd", assembly) else []
        if found := excesses(macros, isa) + _MODE_SETTER.findall(linking) + fused:
            raise BuildError(
                f"{shlex.join(self.command)} would build the {isa} kernels with "
                f"{', '.join(found)}, so they could crash on a plainer CPU or give other results; "
                "take the flag that does this out of CC, or out of the script or file that adds it"
            )

    def outside_headers(self, includes: Sequence[str], isa: str, own: Sequence[Path]) -> list[str]:
        """A hash of each header that the flags or these operands of #include lead to.

        It is empty if there is no way to any but the system's, Python's and those in `own`.
        """
        paths = any(map(os.environ.get, _HEADER_PATHS))
        if not (includes or paths or self.user_flags or self.command[1:]):
            return []
        text = "".join(
            f"#if __has_include({name})\n#include {name}\n#endif\n"
            for name in ("<Python.h>", *includes)
        )
        folders = [f"-I{folder}" for folder in (*own, *python_includes())]
        output = self._preprocess(text, [*folders, *self.compile_flags(isa, "kernel")])
        # The names are C strings, in which clang spells each byte past ASCII in octal.
        names = (
            name.encode().decode("unicode_escape").encode("latin-1")
            for name in dict.fromkeys(_ENTERED_FILE.findall(output))
        )
        return [_hash_of(Path(os.fsdecode(name))) for name in names if os.path.isfile(name)]

    def _preprocess(self, text: str, flags: Sequence[str]) -> str:
        return _run([*self.command, *flags, "-E", "-x", "c", "-"], text).stdout

    def run(self, arguments: Sequence[str]) -> str | None:
        """Run the compiler, and return what it said if it failed."""
        done = _run([*self.command, *arguments])
        if done.returncode == 0:
            return None
        return done.stdout.strip() or f"{self.command[0]} ended with status {done.returncode}"


def find_toolchain() -> Toolchain:
    """The compiler that CC names, or else the first of cc, gcc and clang."""
    name, *options = user_words("CC") or [next(filter(shutil.which, ("cc", "gcc", "clang")), "")]
    program = shutil.which(name)
    if program is None:
        cause = f"CC names {name!r}, which was not found" if name else "no C compiler was found"
        raise BuildError(f"{cause}; {_HOW_TO_INSTALL}")
    command = (os.path.abspath(program), *options)
    done = _run([*command, "--version"])
    if done.returncode or not done.stdout.strip():
        raise BuildError(f"{shlex.join(command)} is not a working C compiler; {_HOW_TO_INSTALL}")
    flags, link_flags = (*user_words("CPPFLAGS"), *user_words("CFLAGS")), user_words("LDFLAGS")
    facts = [
        done.stdout,
        *options,
        *(os.environ.get(variable, "") for variable in (*_HEADER_PATHS, "LIBRARY_PATH")),
        *(sys.version, EXTENSION_SUFFIX, _libc_version()),
        *map(_hash_of, _files_named([*options, *flags, *link_flags])),
    ]
    return Toolchain(
        command,
        "clang" if "clang" in done.stdout.lower() else "gcc",
        done.stdout.splitlines()[0],
        flags,
        tuple(link_flags),
        hashlib.sha256(repr(facts).encode() + Path(program).read_bytes()).hexdigest(),
    )


def python_includes() -> list[str]:
    folders = list(dict.fromkeys(map(sysconfig.get_path, ("include", "platinclude"))))
    if not any(Path(folder, "Python.h").exists() for folder in folders):
        raise BuildError(
            f"Python.h is not in {folders[0]}; install Python's headers (`apt install "
            "python3-dev` on Debian and Ubuntu, `dnf install python3-devel` on Fedora)"
        )
    return folders


def build_isas(*, in_place: bool = False) -> tuple[str, ...]:
    """The plainest ISA, and those that OPGEN_BUILD_ISAS lists or else that this CPU has.

    If it is unset, kernels that stay in place need only the best, and any that OPGEN_ISA names.
    """
    machine = platform.machine().lower()
    machine = {"amd64": "x86_64", "arm64": "aarch64"}.get(machine, machine)
    known = [name for name, isa in ISAS.items() if isa.machine == machine]
    if not known:
        raise BuildError(f"opgen builds for x86-64 and aarch64, and this machine is {machine}")
    asked = os.environ.get("OPGEN_BUILD_ISAS", "").lower().replace(",", " ").split()
    for name in asked:
        if name not in (*known, "all"):
            raise BuildError(f"OPGEN_BUILD_ISAS has {name!r}; accepted: {', '.join(known)}, all")
    if in_place and not asked:
        *plainer, best = _supported(known)
        return (*(name for name in plainer if name == chosen_isa()), best)
    wanted = known if "all" in asked else asked or _supported(known)
    return tuple(name for name in known if name == known[0] or name in wanted)


def _supported(names: list[str]) -> list[str]:
    try:
        with open("/proc/cpuinfo", encoding="ascii", errors="replace") as lines:
            features = next((line.split() for line in lines if line.startswith("flags")), [])
    except OSError:
        return names  # An extra ISA only costs time: the runtime asks the CPU before it loads one.
    for count, name in enumerate(names):
        if not set(ISAS[name].features.split()).issubset(features):
            return names[:count]
    return names


def _libc_version() -> str:
    try:
        return os.confstr("CS_GNU_LIBC_VERSION") or ""
    except (ValueError, OSError):
        return ""


def _files_named(words: Sequence[str]) -> list[Path]:
    """The files that flags name, such as objects and scripts, and the static libraries of -l."""
    line = [piece for word in words for piece in re.split("[,=]", word)]
    pairs = itertools.pairwise([*line, ""])
    joined = [word + following if word in ("-L", "-l") else word for word, following in pairs]
    folders = [word[2:] for word in joined if word.startswith("-L")]
    folders += filter(None, os.environ.get("LIBRARY_PATH", "").split(os.pathsep))
    names = [w[3:] if w[2:3] == ":" else f"lib{w[2:]}.a" for w in joined if w.startswith("-l")]
    libraries = [os.path.join(folder, name) for folder in folders for name in names]
    return [Path(path) for path in (*words, *line, *libraries) if os.path.isfile(path)]


def _hash_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _run(command: Sequence[str], text: str = "") -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            input=text,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "LC_ALL": "C"},  # Its messages are parsed.
            check=False,
        )
    except OSError as error:
        raise BuildError(f"cannot run {command[0]}: {error.strerror}; {_HOW_TO_INSTALL}") from None
