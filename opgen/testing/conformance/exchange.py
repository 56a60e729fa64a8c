"""The round trip for a device that Python cannot call: cases out as files, and results back in."""

import dataclasses
import json
import os
import shlex
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opgen.dtypes import Array, DType
from opgen.errors import ConformanceError
from opgen.testing.case import Case
from opgen.testing.conformance import manifest
from opgen.testing.conformance.manifest import EXPECTED, INPUTS, NAME, ExportedCase
from opgen.testing.conformance.options import Options, option_words
from opgen.testing.conformance.report import Report
from opgen.testing.conformance.runs import Observer, Progress, note_errors, record
from opgen.testing.conformance.selection import Selection, row_of
from opgen.testing.definition import Definition
from opgen.testing.layouts import Reply
from opgen.testing.oracle import explain
from opgen.testing.oracle.explain import Failure, Finding
from opgen.testing.oracle.reference import Expected, canonical, expect
from opgen.version import __version__

_HEADER_KEYS = {"format", "version", "opgen", "op", "arch", "seed", "cases"}
_CASE_KEYS = {"id", "inputs", "attrs", "outputs"}


def _write_array(folder: Path, number: int, name: str, array: Array, dtype: DType) -> object:
    data, file = manifest.to_bytes(array), f"{number:05}.{name}.bin"
    (folder / file).write_bytes(data)
    sizes = {"shape": array.shape, "bytes": len(data)}
    return {"name": name, "dtype": dtype.name, **sizes, "file": file, "crc32": zlib.crc32(data)}


def _write_case(folder: Path, number: int, case: Case, definition: Definition) -> dict[str, Any]:
    call = case.call
    inputs = [
        _write_array(folder / INPUTS, number, name, case.arguments[name], info.operand.dtype)
        for name, info in call.inputs.items()
        if info.operand.dtype
    ]
    outputs = [
        _write_array(folder / EXPECTED, number, one.name, one.array, one.stored)
        for one in expect(definition, case)
    ]
    attrs = {a.name: manifest.attr_to_json(call.scope[a.name]) for a in call.signature.attrs}
    return {"inputs": inputs, "attrs": attrs, "outputs": outputs}


def _chosen(selection: Selection, progress: Progress) -> Iterator[tuple[str, Case]]:
    batches = selection.batches()
    for done, batch in enumerate(batches):
        progress(batch.name, done, len(batches))
        yield from selection.cases(batch)


def _write_all(folder: Path, selection: Selection, progress: Progress) -> int:
    header = {
        "format": manifest.FORMAT,
        "version": manifest.VERSION,
        "opgen": __version__,
        "op": selection.definition.name,
        "arch": selection.arch,
        "seed": selection.options.seed,
    }
    (folder / INPUTS).mkdir()
    (folder / EXPECTED).mkdir()
    count = 0
    with (folder / NAME).open("w", encoding="ascii") as file:
        file.write(json.dumps(header)[:-1] + ', "cases": [')
        for count, (case_id, case) in enumerate(_chosen(selection, progress), 1):
            entry = {"id": case_id, **_write_case(folder, count, case, selection.definition)}
            file.write(f"{',' * (count > 1)}\n{json.dumps(entry, allow_nan=False)}")
        file.write("\n]}\n")
    return count


def _listed_files(folder: Path) -> dict[Path, manifest.Stored] | None:
    """What the manifest lists, unless it is not one of ours or somebody has added to it."""
    try:
        entries = manifest.read_manifest(folder).entries
    except ConformanceError:
        return None
    document = json.loads((folder / NAME).read_bytes())
    is_plain = all(case.keys() == _CASE_KEYS for case in document["cases"])
    if not is_plain or document.keys() != _HEADER_KEYS or (folder / NAME).is_symlink():
        return None
    listed = {folder / INPUTS / s.file: s for entry in entries for s in entry.inputs.values()}
    return listed | {folder / EXPECTED / s.file: s for e in entries for s in e.outputs.values()}


def _is_as_written(path: Path, stored: manifest.Stored | None) -> bool:
    if stored is None or path.is_symlink() or not path.is_file():
        return False
    return path.stat().st_size == stored.bytes and zlib.crc32(path.read_bytes()) == stored.crc32


def _earlier_files(folder: Path) -> list[Path]:
    """The arrays of an earlier export. Raises ConformanceError if anything else is in the way."""
    present = [folder / n for n in (NAME, INPUTS, EXPECTED) if os.path.lexists(folder / n)]
    listed = _listed_files(folder)
    files = []
    for path in present if listed is None else present[1:]:
        is_folder = listed is not None and path.is_dir() and not path.is_symlink()
        files += sorted(path.iterdir()) if is_folder else [path]
    for path in files:
        if not _is_as_written(path, (listed or {}).get(path)):
            raise ConformanceError(
                f"`opgen cases` did not write {path}, or it has changed since; "
                "move it away, or choose another folder"
            )
    return files


def export(definition: Definition, folder: Path, options: Options, progress: Progress) -> int:
    """Writes the cases and returns their number. With none, or on an error, nothing changes."""
    selection = Selection(definition, options)
    if folder.exists() and not folder.is_dir():
        raise ConformanceError(f"{folder} is not a folder")
    _earlier_files(folder)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
            count = _write_all(Path(scratch), selection, progress)
            if count:
                for path in _earlier_files(folder):
                    path.unlink()
                for name in (INPUTS, EXPECTED, NAME):
                    Path(scratch, name).rename(folder / name)
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
    return count


def _read_results(entry: ExportedCase, expected: tuple[Expected, ...], outputs: Path) -> Reply:
    results, faults = [], []
    for one in expected:
        stored = entry.outputs[one.name]
        if stored.shape != one.array.shape:
            raise ConformanceError(
                f"case {entry.id}: the manifest gives {one.name} the shape {stored.shape}, and the "
                f"spec {one.array.shape}; export the cases again"
            )
        try:
            results.append(manifest.read_array(outputs / stored.file, one.stored, stored.shape))
        except ValueError as error:
            faults.append(error.args)
    return Reply((), tuple(faults)) if faults else Reply(tuple(results))


def _smallest(case: Case, findings: list[Finding]) -> str:
    """With no device to ask again, the best to offer is the worst element's inputs."""
    worst = next((finding.worst[0] for finding in findings if finding.worst), None)
    inputs = ", ".join(f"{name} = {text}" for name, text in worst.inputs.items()) if worst else ""
    signature = case.call.signature
    is_elementwise = signature.axis == "all" and not any(o.per_row for o in signature.outputs)
    return f"{inputs} (not rerun alone)" if inputs and is_elementwise and case.size > 1 else ""


def judge_files(
    definition: Definition,
    word: str,
    folders: tuple[Path, Path],
    options: Options,
    progress: Progress,
    observer: Observer | None = None,
) -> Report:
    """Judges the files that a device wrote. The reference is run again on the exported inputs."""
    cases, outputs = folders
    exported = manifest.read_manifest(cases)
    if exported.op != definition.name:
        raise ConformanceError(f"{cases} holds cases of {exported.op}, not of {definition.name}")
    if not outputs.is_dir():
        raise ConformanceError(f"there is no folder {outputs}")
    words = ["opgen", "conform", word, "--cases", str(cases), "--outputs", str(outputs)]
    words += option_words(Options(looseness=options.looseness))
    options = dataclasses.replace(options, arch=exported.arch, seed=exported.seed)
    selection, report = Selection(definition, options), Report(str(outputs), [exported.op], options)
    deadline = time.monotonic() + (options.time_limit or float("inf"))
    for done, entry in enumerate(exported.entries):
        group = entry.id.partition("/")[0]
        if options.case not in ("", entry.id, group):
            continue
        if time.monotonic() > deadline:
            where = f"at case {done + 1} of {len(exported.entries)}"
            text = f"the time limit came {where}, so the run is incomplete"
            report.unfinished[exported.op] = text
            break
        progress(group, done, len(exported.entries))
        case = manifest.load_case(exported, entry, definition.signature)
        if not selection.accepts(case):
            continue
        expected = expect(definition, case)
        read = _read_results(entry, expected, outputs)
        outcome = canonical(definition, case, expected, read)
        tallies = report.tallies(definition.name, row_of(case), group)
        note_errors(tallies[0], case, expected, outcome, observer)
        findings = explain.judge(case, expected, outcome, options.looseness)
        failure = Failure(
            entry.id,
            case.summary(),
            tuple(findings),
            smallest=_smallest(case, findings),
            replay=shlex.join([*words, "--case", entry.id]),
            hint=explain.zero_hint(findings),
        )
        record(tallies, failure if findings else None)
        report.notes += [message for _, message in read.faults]
    return report
