"""`x86-64-v4` on a machine that need not have AVX-512."""

from __future__ import annotations

import json
import os
import sys
import sysconfig
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import opgen
from tools.platforms import bochs, calls, guest
from tools.platforms.builds import require_x86_64, usual_gcc
from tools.platforms.place import WORK, CheckError, Place, requirements, run

ISA = "x86-64-v4"
_COSTLY_SIZE = 10_000

# `opgen.testing` is left empty, since its own imports would take the emulator a long time.
_START = """\
import importlib.util as util, sys
sys.modules["opgen.testing"] = util.module_from_spec(util.find_spec("opgen.testing"))
from tools.platforms import guest
guest.main(*sys.argv[1:4])
modules = [getattr(own, "__dict__", {}) for own in sys.modules.values()]
if sys.argv[1] == "baseline":
    print(*(own.get(key) for own in modules for key in ("__file__", "__cached__")), sep="\\n")
"""


def _features(call: calls.Call) -> set[object]:
    group = call.label.split()[1].partition("/")[0]
    family, request = group.rpartition("-")[2], call.request
    dtypes = [v.dtype for v in request.arguments.values() if isinstance(v, np.ndarray)]
    dtypes += [out[1] for out in request.outs or () if out]
    words = [group] if family == "specials" else [family, *group.split("-")[1:]]
    return {*words, *(f"array of {dtype.name}" for dtype in dtypes)}


def sample(own: Sequence[calls.Call]) -> list[calls.Call]:
    """One op's calls that show each variant's special values, and each family, dtype and option."""

    def rank(call: calls.Call) -> tuple[int, ...]:
        later = "-specials/" not in call.label, call.size > _COSTLY_SIZE
        return *later, -call.size, zlib.crc32(call.label.encode())

    chosen, seen = [], set[object]()
    for call in sorted(own, key=rank):
        if new := _features(call) - seen:
            chosen.append(call)
            seen |= new
    return chosen


def cause(report: Mapping[str, Any], right: int, control_on_hardware: int | None) -> str | None:
    """The evidence that a call differs through the emulator's fault, if there is any."""
    if report["baseline"] != right:
        return None
    if report["instructions"] and all(report["instructions"]):
        names = " and ".join(sorted(set(report["instructions"])))
        return f"{names}, run alone, gives each wrong element"
    if report["control"] == report["found"] and control_on_hardware == right:
        return f"{guest.CONTROL} gives the same bits there, and the right ones on hardware"
    if report["converted"] == report["found"]:
        return "baseline gives the same bits for the inputs as vcvtudq2ps, run alone, rounds them"
    return None


def _oldest_ml_dtypes() -> Path:
    """Importing version 0.7 takes most of a second on hardware, and so minutes in the emulator."""
    (oldest,) = [one for one in requirements(oldest=True) if one.startswith("ml_dtypes")]
    site = WORK / "environments" / f"{oldest}-{sysconfig.get_python_version()}"
    if not site.exists():
        run(sys.executable, "-m", "pip", "install", "-q", "--no-deps", f"--target={site}", oldest)
    return site


def _console(place: Place, folder: Path) -> str:
    probe, start = place.folder / "probe.so", place.folder / "start.py"
    source = Path(__file__).with_name("probe.c")
    run(usual_gcc(), "-O2", f"-march={ISA}", "-shared", "-fPIC", source, "-o", probe)
    start.write_text(_START)
    variables = {
        "PYTHONHOME": sys.base_prefix,
        "PYTHONPATH": f"{place.folder}:{_oldest_ml_dtypes()}:{Path(np.__file__).parents[1]}",
        "PYTHONPYCACHEPREFIX": str(place.folder / "bytecode"),
        "LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR"),
        "OPGEN_NUM_THREADS": "1",
        # NumPy's own vector code would meet the emulator's errors too.
        "NPY_ENABLE_CPU_FEATURES": np.show_config("dicts")["SIMD Extensions"]["baseline"][0],
    }
    # A rehearsal here shows which files are needed, and compiles their bytecode.
    rehearsal = ("-S", start, "baseline", probe, folder)
    said = place.run(*rehearsal, capture=True, PYTHONDONTWRITEBYTECODE="", **variables)
    files = [*filter(os.path.isfile, said.splitlines()), start, probe, *folder.iterdir()]
    files += [
        *place.folder.glob("generated/ops/_compiled/*"),
        place.folder / "opgen/testing/__init__.py",
    ]
    arguments = map(str, ("-S", start, ISA, probe, folder))
    print(f"bochs: its console is {place.folder / 'machine' / 'console.txt'}", flush=True)
    return bochs.emulate(arguments, map(str, files), variables, place.folder / "machine")


def _on_hardware(call: calls.Call) -> int | None:
    if guest.CONTROL not in opgen.available_isas():
        return None
    return calls.replay_on([call], guest.CONTROL, 1)[call.label]


def compare(files: Sequence[Path], expected: Mapping[str, int], every: bool, jobs: int) -> None:
    require_x86_64()
    bochs.require_programs()
    place = Place.fresh("bochs")
    place.build([path.stem for path in files], jobs, CC=usual_gcc(), OPGEN_BUILD_ISAS="all")
    (folder := place.folder / "calls").mkdir()
    due: dict[str, calls.Call] = {}
    for path in files:
        own = calls.load(path) if every else sample(calls.load(path))
        calls.save(own, folder / path.name)
        due |= {call.label: call for call in own}
    (folder / "expected.json").write_text(json.dumps({label: expected[label] for label in due}))
    judge(_console(place, folder), due, expected)


def judge(console: str, due: Mapping[str, calls.Call], expected: Mapping[str, int]) -> None:
    lines = [line for line in console.splitlines() if line.startswith(guest.MARK)]
    reports = [json.loads(line.removeprefix(guest.MARK)) for line in lines]
    if sum(own.get("calls", 0) for own in reports) != len(due):
        raise CheckError("the emulated machine did not make every call; see its console")
    for line in reports[0]["probe"]:
        print(f"bochs, the probe: {line}")
    causes: Counter[str | None] = Counter()
    for report in reports:
        if label := report.get("differs"):
            causes[found := cause(report, expected[label], _on_hardware(due[label]))] += 1
            if found is None:
                print(f"bochs differs: {label}: {'; '.join(report['elements'])}")
    print(f"bochs, {ISA}, threads=1: {len(due)} calls")
    for found in filter(None, causes):
        print(f"bochs is at fault in {causes[found]} of them: {found}")
    if causes[None]:
        raise CheckError(f"{causes[None]} results differ, with no evidence against the emulator")
