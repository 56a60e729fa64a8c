"""What the emulated machine runs: the fixed calls on one ISA, and a second look at any that differ.

Its arguments are the ISA, the compiled probe, and a folder. The folder has the calls, and their
checksums from real hardware.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from opgen.dtypes import Array
from opgen.runtime import settings
from opgen.testing import formats
from tools.platforms import calls, suspects

MARK = "opgen> "
CONTROL = "x86-64-v3"


def _say(**facts: Any) -> None:
    print(MARK + json.dumps(facts), flush=True)


def _results(call: calls.Call, isa: str) -> tuple[Array, ...]:
    with settings.using_isa(isa):
        return calls.results(call)


def _elements(execute: suspects.Processor, right: Array, found: Array) -> tuple[str | None, str]:
    """The instruction to blame for a result, and how it differs."""
    if (right.shape, right.dtype) != (found.shape, found.dtype):
        return None, f"{found.dtype}{found.shape}, not {right.dtype}{right.shape}"
    differs = formats.codes(right) != formats.codes(found)
    if formats.dtype_of(right).is_float:
        with np.errstate(invalid="ignore"):
            differs &= ~(np.isnan(right) & np.isnan(found))
    due, got = formats.codes(right)[differs], formats.codes(found)[differs]
    text = f"{due.size} of {right.size} {right.dtype}, the first {got[0]:#x} and not {due[0]:#x}"
    return suspects.blame(execute, right.dtype.name, due, got), text


def _examine(call: calls.Call, found: tuple[Array, ...], probe: str) -> None:
    right = _results(call, "baseline")
    execute, request = suspects.processor(probe), call.request
    arguments = {
        name: suspects.as_converted(execute, value) if isinstance(value, np.ndarray) else value
        for name, value in request.arguments.items()
    }
    converted = call._replace(request=request._replace(arguments=arguments))
    findings = [
        _elements(execute, due, got)
        for due, got in zip(right, found, strict=True)
        if calls.checksum([due]) != calls.checksum([got])
    ]
    _say(
        differs=call.label,
        found=calls.checksum(found),
        baseline=calls.checksum(right),
        control=calls.checksum(_results(call, CONTROL)),
        converted=calls.checksum(_results(converted, "baseline")),
        instructions=[name for name, _ in findings],
        elements=[text for _, text in findings],
    )


def main(isa: str, probe: str, folder: str) -> None:
    if isa != "baseline":
        _say(probe=list(suspects.probe(suspects.processor(probe))))
    expected = json.loads(Path(folder, "expected.json").read_text())
    for path in sorted(Path(folder).glob("*.pickle")):
        own = calls.load(path)
        for call in own:
            found = _results(call, isa)
            if calls.checksum(found) != expected[call.label]:
                _examine(call, found, probe)
        _say(op=path.stem, calls=len(own))


if __name__ == "__main__":
    main(*sys.argv[1:])
