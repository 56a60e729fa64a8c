"""Where a report may be written: over nothing, or over an earlier report of its kind."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from opgen.errors import ConformanceError

CREATOR = "opgen conform"

_LARGEST = 2**27  # bytes; no report comes near it
_JSON_KEYS = {"version", "opgen", "implementation", "ok", "rows", "failed_groups"}
# Where Matplotlib puts the creator in a PNG, a PDF and an SVG.
_PLOT_MARKS = (
    rb"\x89PNG.{,200}tEXtSoftware\0%b",
    rb"%%PDF-.*/Creator \(%b\)",
    rb"<\?xml .{,1000}<dc:title>%b</dc:title>",
)
# An SVG that names no creator of ours is known by a panel's label and title.
_PANEL = re.compile(rb"<!-- error \(ULP\) -->.*<!-- \w+, \w+: \w+ -->", re.DOTALL)


def _is_json(data: bytes) -> bool:
    document = json.loads(data)
    return isinstance(document, dict) and document.keys() >= _JSON_KEYS


def _is_junit(data: bytes) -> bool:
    root = ElementTree.fromstring(data)
    return (root.tag, root.get("name")) == ("testsuites", CREATOR)


def _is_plot(data: bytes) -> bool:
    if any(re.match(mark % CREATOR.encode(), data, re.DOTALL) for mark in _PLOT_MARKS):
        return True
    return b"<dc:title>Matplotlib" in data[:1000] and bool(_PANEL.search(data))


def _is_page(data: bytes) -> bool:
    mark = f'<meta name="generator" content="{CREATOR}">'.encode()
    return data.startswith(b"<!DOCTYPE html>") and mark in data[:200]


_RECOGNISERS: dict[str, Callable[[bytes], bool]] = {
    "json": _is_json,
    "junit": _is_junit,
    "plot": _is_plot,
    "html": _is_page,
}


def is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _holds_only_a_report(option: str, path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > _LARGEST:
        return False
    data = path.read_bytes()
    try:
        return not data or _RECOGNISERS[option](data)
    except (ValueError, LookupError, RecursionError, ElementTree.ParseError):
        return False


def report_path(option: str, name: str) -> Path:
    """The file that `--option name` is to write, with links followed. An empty one may be there."""
    if is_stream(Path(name)):
        return Path(name)
    path = Path(os.path.realpath(name))
    if path.is_dir() or path.is_symlink() or not path.parent.is_dir():
        raise ConformanceError(f"--{option} must name a file in a folder that exists, got {name!r}")
    if path.exists() and not _holds_only_a_report(option, path):
        raise ConformanceError(
            f"--{option} would replace {name}, which is not a report that --{option} wrote; "
            "name another file, or remove this one"
        )
    if not all(os.access(one, os.W_OK) for one in (path.parent, path) if one.exists()):
        raise ConformanceError(f"--{option} cannot write {name}: permission denied")
    return path
