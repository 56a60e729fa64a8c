"""The round trip for a device that Python cannot call: cases out as files, and results back in."""

import collections
import contextlib
import dataclasses
import json
import os
import shlex
import tempfile
import time
import zlib
from pathlib import Path
from typing import Any

from opgen.dtypes import Array, DType
from opgen.errors import ConformanceError
from opgen.testing.case import Case
from opgen.testing.conformance import manifest, ttk
from opgen.testing.conformance.coverage import Weights
from opgen.testing.conformance.judge import Judge
from opgen.testing.conformance.manifest import EXPECTED, INPUTS, NAME, UNSUPPORTED, ExportedCase
from opgen.testing.conformance.options import Options, option_words
from opgen.testing.conformance.report import Report
from opgen.testing.conformance.runs import Progress
from opgen.testing.conformance.selection import Selection, row_of
from opgen.testing.definition import Definition
from opgen.testing.devices.examiner import Examiner, Observer, rounded_results
from opgen.testing.devices.profile import STRICT_PROFILE, Profile
from opgen.testing.layouts import Reply
from opgen.testing.oracle import explain
from opgen.testing.oracle.explain import Failure, Finding
from opgen.version import __version__

_HEADER_KEYS = {"format", "version", "opgen", "op", "arch", "seed", "cases"}
_OPTIONAL_KEYS = {"profile", "left_out", "max_size", "table"}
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
        _write_array(folder / EXPECTED, number, output.name, array, output.stored)
        for output, array in zip(call.outputs, rounded_results(definition, case), strict=True)
    ]
    attrs = {a.name: manifest.attr_to_json(call.scope[a.name]) for a in call.signature.attrs}
    return {"inputs": inputs, "attrs": attrs, "outputs": outputs}


def _write_all(folder: Path, selection: Selection, progress: Progress, home: Path | None) -> int:
    """`home` is where the files will be, if a table for ops-test-kit is to name them."""
    options, batches = selection.options, selection.batches()
    (folder / INPUTS).mkdir()
    (folder / EXPECTED).mkdir()
    entries: list[dict[str, Any]] = []
    left_out: collections.Counter[str] = collections.Counter()
    for done, batch in enumerate(batches):
        progress(batch.name, done, len(batches))
        for case_id, case, is_taken in selection.offered(batch):
            if is_taken:
                written = _write_case(folder, len(entries) + 1, case, selection.definition)
                entries.append({"id": case_id, **written})
            else:
                left_out[batch.name] += 1
    header: dict[str, Any] = {
        "format": manifest.FORMAT,
        "version": manifest.VERSION,
        "opgen": __version__,
        "op": selection.definition.name,
        "arch": selection.arch,
        "seed": options.seed,
    }
    if options.profile != STRICT_PROFILE:
        header |= {"profile": options.profile.to_json(), "left_out": left_out}
        header |= {} if options.max_size is None else {"max_size": options.max_size}
    if home is not None:
        table = ttk.table(selection.signature, entries, home)
        (folder / ttk.NAME).write_bytes(table)
        header["table"] = {"file": ttk.NAME, "crc32": zlib.crc32(table)}
    lines = ",\n".join(json.dumps(entry, allow_nan=False) for entry in entries)
    text = f'{json.dumps(header)[:-1]}, "cases": [\n{lines}\n]}}\n'
    (folder / NAME).write_text(text, "ascii")
    return len(entries)


def _listed_files(folder: Path) -> dict[Path, manifest.Stored] | None:
    """What the manifest lists, unless it is not one of ours or somebody has added to it."""
    try:
        entries = manifest.read_manifest(folder).entries
    except ConformanceError:
        return None
    document = json.loads((folder / NAME).read_bytes())
    is_plain = all(case.keys() == _CASE_KEYS for case in document["cases"])
    if (
        not is_plain
        or document.keys() - _OPTIONAL_KEYS != _HEADER_KEYS
        or (folder / NAME).is_symlink()
    ):
        return None
    listed = {folder / INPUTS / s.file: s for entry in entries for s in entry.inputs.values()}
    return listed | {folder / EXPECTED / s.file: s for e in entries for s in e.outputs.values()}


def _is_as_written(path: Path, stored: manifest.Stored | None) -> bool:
    if stored is None or path.is_symlink() or not path.is_file():
        return False
    return path.stat().st_size == stored.bytes and zlib.crc32(path.read_bytes()) == stored.crc32


def _earlier_table(folder: Path, is_wanted: bool) -> list[Path]:
    """An earlier export's table would name files that are gone. Another's may stay if it can."""
    path = folder / ttk.NAME
    if not os.path.lexists(path):
        return []
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        written = json.loads((folder / NAME).read_bytes())["table"]["crc32"]
        if not path.is_symlink() and zlib.crc32(path.read_bytes()) == written:
            return [path]
        is_wanted = True
    if is_wanted:
        raise _in_the_way(path)
    return []


def _in_the_way(path: Path) -> ConformanceError:
    return ConformanceError(
        f"`opgen cases` did not write {path}, or it has changed since; "
        "move it away, or choose another folder"
    )


def _earlier_files(folder: Path, with_table: bool) -> list[Path]:
    """The arrays of an earlier export. Raises ConformanceError if anything else is in the way."""
    present = [folder / n for n in (NAME, INPUTS, EXPECTED) if os.path.lexists(folder / n)]
    listed = _listed_files(folder)
    files = []
    for path in present if listed is None else present[1:]:
        is_folder = listed is not None and path.is_dir() and not path.is_symlink()
        files += sorted(path.iterdir()) if is_folder else [path]
    for path in files:
        if not _is_as_written(path, (listed or {}).get(path)):
            raise _in_the_way(path)
    return files + _earlier_table(folder, with_table)


def export(
    definition: Definition,
    folder: Path,
    options: Options,
    progress: Progress,
    with_table: bool = False,
) -> int:
    """Writes the cases and returns their number. With none, or on an error, nothing changes."""
    selection = Selection(definition, options)
    if folder.exists() and not folder.is_dir():
        raise ConformanceError(f"{folder} is not a folder")
    _earlier_files(folder, with_table)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
            count = _write_all(Path(scratch), selection, progress, folder if with_table else None)
            if count:
                for path in _earlier_files(folder, with_table):
                    path.unlink()
                for name in (INPUTS, EXPECTED, *[ttk.NAME] * with_table, NAME):
                    Path(scratch, name).rename(folder / name)
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
    return count


def _read_results(entry: ExportedCase, examiner: Examiner, outputs: Path) -> Reply:
    results, faults = [], []
    for name, dtype, shape in examiner.forms:
        stored = entry.outputs[name]
        if stored.shape != shape:
            raise ConformanceError(
                f"case {entry.id}: the manifest gives {name} the shape {stored.shape}, and the "
                f"spec {shape}; export the cases again"
            )
        try:
            results.append(manifest.read_array(outputs / stored.file, dtype, stored.shape))
        except ValueError as error:
            faults.append(error.args)
    return Reply((), tuple(faults)) if faults else Reply(tuple(results))


def _is_declined(entry: ExportedCase, outputs: Path) -> bool:
    """A mark beside a whole set of results is left from an earlier run."""
    paths = [outputs / stored.file for stored in entry.outputs.values()]
    is_marked = any(os.path.exists(f"{path}{UNSUPPORTED}") for path in paths)
    return is_marked and not all(os.path.isfile(path) and path.stat().st_size for path in paths)


def _smallest(case: Case, findings: list[Finding]) -> str:
    """With no device to ask again, the best to offer is the worst element's inputs."""
    worst = next((finding.worst[0] for finding in findings if finding.worst), None)
    inputs = ", ".join(f"{name} = {text}" for name, text in worst.inputs.items()) if worst else ""
    signature = case.call.signature
    is_elementwise = signature.axis == "all" and not any(o.per_row for o in signature.outputs)
    return f"{inputs} (not rerun alone)" if inputs and is_elementwise and case.size > 1 else ""


def _failure(case_id: str, case: Case, findings: list[Finding], words: list[str]) -> Failure | None:
    if not findings:
        return None
    return Failure(
        case_id,
        case.summary(),
        tuple(findings),
        smallest=_smallest(case, findings),
        replay=shlex.join([*words, "--case", case_id]),
        hint=explain.zero_hint(findings),
    )


def judge_files(
    definition: Definition,
    word: str,
    folders: tuple[Path, Path],
    options: Options,
    progress: Progress,
    observer: Observer | None = None,
    profile: Profile | None = None,
) -> Report:
    """Judges the files that a device wrote, by `profile` or else by the one they were made for.

    The reference is run again on the exported inputs.
    """
    cases, outputs = folders
    exported = manifest.read_manifest(cases)
    if exported.op != definition.name:
        raise ConformanceError(f"{cases} holds cases of {exported.op}, not of {definition.name}")
    if not outputs.is_dir():
        raise ConformanceError(f"there is no folder {outputs}")
    words = ["opgen", "conform", word, "--cases", str(cases), "--outputs", str(outputs)]
    words += option_words(dataclasses.replace(options, shapes=(), attrs=()))
    is_refiltered = profile is not None and profile != exported.profile
    options = dataclasses.replace(
        options, arch=exported.arch, seed=exported.seed, profile=profile or exported.profile
    )
    if options.max_size is None:  # few cases are no fault of the profile's under such a limit
        options = dataclasses.replace(options, max_size=exported.max_size)
    selection, report = Selection(definition, options), Report(str(outputs), [exported.op], options)
    deadline, weights = time.monotonic() + (options.time_limit or float("inf")), Weights()
    with contextlib.closing(Judge(definition, options, True, observer)) as judge:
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
            if not (selection.accepts(case) and selection.is_asked_for(case)):
                continue
            if is_refiltered and not selection.would_take(case, group):
                report.leave_out(exported.op, group)
                continue
            tallies = report.tallies(exported.op, row_of(case), group)
            weights.note(case, is_judged=not (is_declined := _is_declined(entry, outputs)))
            if is_declined:
                for tally in tallies:
                    tally.unsupported += 1
                continue
            trial = judge.prepare(entry.id, case, tallies[0])
            read = _read_results(entry, trial.examiner, outputs)
            failure = _failure(entry.id, case, trial(read), words)
            for tally in tallies:
                tally.record(failure)
            report.notes += [message for _, message in read.faults]
    for group, count in exported.left_out.items() if not options.case else ():
        report.leave_out(exported.op, group, count)
    report.trivial[exported.op] = weights.triviality()
    return report
