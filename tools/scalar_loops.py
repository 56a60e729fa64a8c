"""Lists the passes that the C compiler left scalar, from the x86-64-v3 kernels' assembly.

A compiler's own report calls a loop vectorised even when its sum is added one lane at a time, so
this reads the instructions. It needs objdump. Scans are expected here: they are scalar along a row.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

COMPILED = Path(__file__).resolve().parent.parent / "generated" / "ops" / "_compiled"

_FUNCTION = re.compile(r"^[0-9a-f]+ <\w*?_((?:re)?run\w*)>:\n(.*?)\n\n", re.MULTILINE | re.DOTALL)
_SCALAR = re.compile(
    r"\t(v(?:add|sub|mul|div|sqrt|min|max|u?comi|round|fn?m(?:add|sub)\d+)s[sd]"
    r"|vcvtt?s[sd]2\w+|i?div|set\w+|cmov\w+|call)\b"
)


def scalar_passes(library: Path) -> Iterator[tuple[str, int, int]]:
    """Each suspect function, with its counts of scalar and of vector instructions."""
    command = ["objdump", "-d", "--no-show-raw-insn", str(library)]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for name, code in _FUNCTION.findall(listing):
        scalar, vector = len(_SCALAR.findall(code)), code.count("%ymm")
        if scalar > 1 or (not vector and code.count("\n") > 8):
            yield name, scalar, vector


def main(ops: list[str]) -> None:
    libraries = sorted(COMPILED.glob("*.x86-64-v3.*"))
    built = {path.name.partition(".")[0] for path in COMPILED.glob("*.so")}
    if not libraries or len(libraries) < len(built):
        raise SystemExit("kernels are missing; run `OPGEN_BUILD_ISAS=x86-64-v3 opgen build`")
    for library in libraries:
        op = library.name.partition(".")[0]
        for name, scalar, vector in scalar_passes(library) if op in ops or not ops else ():
            print(f"{op}: {name}: {scalar} scalar, {vector} vector")


if __name__ == "__main__":
    main(sys.argv[1:])
