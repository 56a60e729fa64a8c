"""Keeps the user's compiler flags from raising an ISA's level or changing a result.

Flags that are known to do so are dropped. What gets past that, say inside a script that CC names,
shows in the macros that the compiler defines, and is refused.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from opgen.errors import BuildError

# At link time, the first three also set flush-to-zero for the whole process.
_CHANGES_RESULTS = (
    r"-Ofast|-ffast-math|-funsafe-math-optimizations|-ffinite-math-only|-fassociative-math"
    r"|-freciprocal-math|-fno-signed-zeros|-fno-honor-\w+|-fapprox-func|--optimize=fast|-cl-.*"
    r"|-fsingle-precision-constant|-fshort-enums|-fpack-struct.*|-fsso-struct=.*"
    r"|-(ffp-(model|eval-method|contract)|fdenormal-fp-math[\w-]*|fexcess-precision)=.*"
)
# Each compiler release has new -m flags for new instructions, so it is the others that are listed.
_HARMLESS_MACHINE_FLAG = (
    r"64|(tune|prefer-vector-width|cmodel|tls-dialect|branch-protection|harden-sls|function-return"
    r"|indirect-branch|macosx?-version-min)=.*|retpoline|stackrealign|branches-within-32B-boundaries"
    r"|(no-)?(omit-leaf-frame-pointer|outline-atomics|red-zone|vzeroupper)|x86-used-note=.*"
)
_DROPPED = re.compile(
    rf"{_CHANGES_RESULTS}|-m(?!(?:{_HARMLESS_MACHINE_FLAG})$).+|--machine.+|-target-.+"
    r"|-Xclang=.*|-Wl,-z,x86-64-v\d"
)
# The word after one of these goes past the driver, and so past our own flags.
_DROPPED_WITH_VALUE = ("-Xclang", "-mllvm", "--machine")
_MOST_NESTED_FILES = 16

_X86_64_V3 = "SSE3 SSSE3 SSE4_1 SSE4_2 POPCNT AVX AVX2 BMI BMI2 F16C FMA LZCNT MOVBE"
_EXTENSIONS_ALLOWED = {
    "x86-64-v3": _X86_64_V3,
    "x86-64-v4": f"{_X86_64_V3} AVX512F AVX512BW AVX512CD AVX512DQ AVX512VL",
}
# Those that a compiler uses without being asked by an intrinsic.
_EXTENSION = re.compile(
    r"__(S?SSE3|SSE4\w+|POPCNT|AVX\w*|BMI2?|F16C|FMA4?|LZCNT|MOVBE|XOP|TBM|GFNI|3dNOW|APX_F)__"
    r"|__ARM_FEATURE_(SVE2?|ATOMICS|DOTPROD|FP16_\w+|BF16|SHA3|QRDMX|FRINT|COMPLEX|RCPC|CSSC|MOPS)"
)
_INEXACT = re.compile(
    r"__(FAST_MATH|ASSOCIATIVE_MATH|RECIPROCAL_MATH|NO_SIGNED_ZEROS|FINITE_MATH_ONLY)__ 1"
    r"|__FLT_EVAL_METHOD__ (-1|1|2)|__GCC_IEC_559 0"
)


def user_words(variable: str) -> list[str]:
    """The words of an environment variable, and of the @files in it, less those that we drop."""
    words, kept = _split(os.environ.get(variable, ""), variable, 0), []
    for word in words:
        if word in _DROPPED_WITH_VALUE:
            next(words, "")
        elif word in ("-Xpreprocessor", "-Xassembler", "-Xlinker"):
            value = next(words, "")
            kept += [word, value] if word == "-Xlinker" or not _is_dropped(value) else []
        elif word.startswith(("-Wp,", "-Wa,")):
            tool, *passed = word.split(",")
            passed = [part for part in passed if not _is_dropped(part)]
            kept += [",".join([tool, *passed])] if passed else []
        elif not _is_dropped(word):
            kept.append(word)
    return kept


def excesses(macros: str, isa: str) -> list[str]:
    """What the output of `cc -dM -E` shows that a build for `isa` must not have."""
    allowed = _EXTENSIONS_ALLOWED.get(isa, "").split()
    found = []
    for name, value in re.findall(r"^#define (\w+) (.*)$", macros, re.MULTILINE):
        extension = _EXTENSION.fullmatch(name)
        # Apple's compilers start from their own oldest aarch64 CPU, which is right there.
        if (
            extension
            and extension[1] not in allowed
            and not (extension[2] and "__APPLE__" in macros)
        ):
            found.append(name)
        elif _INEXACT.fullmatch(f"{name} {value}"):
            found.append(f"{name}={value}")
    return sorted(found)


def _is_dropped(word: str) -> bool:
    # gcc reads --name as -fname.
    return any(map(_DROPPED.fullmatch, (word, re.sub("^--", "-f", word))))


def _split(text: str, variable: str, depth: int) -> Iterator[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise BuildError(f"cannot split {variable} into words: {error}") from None
    for word in words:
        if not (word.startswith("@") and os.path.isfile(word[1:])):
            yield word
        elif depth == _MOST_NESTED_FILES:
            raise BuildError(f"{variable} has {word}, which names itself or is nested too deeply")
        else:
            yield from _split(os.fsdecode(Path(word[1:]).read_bytes()), variable, depth + 1)
