"""Compile C against the runtime's headers and load it with ctypes."""

import ctypes
import functools
import os
import platform
import shlex
import subprocess
import tempfile
from pathlib import Path

NATIVE = Path(__file__).resolve().parents[2] / "opgen" / "native"
INCLUDES = [f"-I{NATIVE / folder}" for folder in ("include", "maths", "driver", "sorting")]

FLAGS = (
    "-std=gnu11",
    "-O3",
    "-fwrapv",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-fPIC",
)
ISA_FLAGS = {
    "baseline": ("-march=x86-64",),
    "x86-64-v3": ("-march=x86-64-v3",),
    "x86-64-v4": ("-march=x86-64-v4",),
    "aarch64": (),
}
_NEEDED_MACROS = {
    "baseline": (),
    "x86-64-v3": ("AVX2", "FMA", "F16C", "BMI", "BMI2", "LZCNT", "MOVBE"),
    "x86-64-v4": ("AVX512F", "AVX512BW", "AVX512CD", "AVX512DQ", "AVX512VL"),
}


def _run_compiler(*arguments):
    command = [*shlex.split(os.environ.get("CC") or "cc"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{shlex.join(command)} failed:\n{done.stderr}")
    return done.stdout


@functools.cache
def host_isas():
    """The ISAs that this machine can run, plainest first."""
    if platform.machine().lower() in ("aarch64", "arm64"):
        return ("aarch64",)
    macros = _run_compiler("-march=native", "-dM", "-E", "-x", "c", os.devnull).split()
    return tuple(
        isa for isa, names in _NEEDED_MACROS.items() if all(f"__{n}__" in macros for n in names)
    )


def isa_suffix(isa):
    """What OG_PER_ISA appends to a name, after an underscore."""
    return isa.replace("-", "_")


def compile_library(source_text_or_paths, isa, extra_flags=()):
    """Build and load a shared library from C text (a str), a Path, or a list of either.

    The flags are the product's, except that every function that is not static is exported.
    """
    sources = source_text_or_paths
    if isinstance(sources, (str, Path)):
        sources = [sources]
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for number, source in enumerate(sources):
            if isinstance(source, str) and not source.endswith(".c"):
                paths.append(Path(folder, f"source{number}.c"))
                paths[-1].write_text(source)
            else:
                paths.append(source)
        library = Path(folder, "library.so")
        _run_compiler(
            *FLAGS,
            *ISA_FLAGS[isa.replace("_", "-")],
            f"-DOG_ISA={isa_suffix(isa)}",
            *INCLUDES,
            "-shared",
            *paths,
            *extra_flags,
            "-o",
            library,
        )
        return ctypes.CDLL(str(library))
