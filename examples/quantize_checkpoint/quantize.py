"""Quantize a safetensors checkpoint to fp8, one tensor at a time, and report each one's error."""

from __future__ import annotations

import argparse
import json
import math
import os
import resource
import signal
import struct
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import ml_dtypes
import numpy as np
from rich.console import Console
from rich.progress import track
from safetensors import SafetensorError, safe_open

Array = np.ndarray[Any, Any]
# Gives the codes, the scales, and the error's root mean square over the tensor's.
Quantizer = Callable[[Array, str, bool], tuple[Array, Array, float]]

FLOATS = {"F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16}
FORMATS = {"float8_e4m3fn": "F8_E4M3", "float8_e5m2": "F8_E5M2"}
# The entry in a file's metadata by which we know that we wrote it.
MARK = "opgen_quantize_checkpoint"


class Entry(NamedTuple):
    name: str
    dtype: str
    shape: tuple[int, ...]
    size: int  # bytes
    start: int = 0

    @property
    def is_weight(self) -> bool:
        return self.dtype in FLOATS and len(self.shape) >= 2 and self.size > 0


def opgen_quantizer() -> Quantizer:
    from opgen import ops

    def quantize(x: Array, dtype: str, per_row: bool) -> tuple[Array, Array, float]:
        rows = x if per_row else x.reshape(1, -1)
        codes, scale = ops.dynamic_quant(rows, dtype)
        work = ops.dequantize_linear(codes, scale[..., None])
        ops.subtract(work, rows, out=work)
        noise = float(ops.sum(ops.multiply(work, work, out=work)))
        np.copyto(work, rows)  # a product in 16 bits would be rounded
        power = float(ops.sum(ops.multiply(work, work, out=work)))
        return codes, scale, math.sqrt(noise / power) if power else 0.0

    return quantize


def torch_quantizer() -> Quantizer:
    import torch

    def quantize(x: Array, dtype: str, per_row: bool) -> tuple[Array, Array, float]:
        tensor = torch.from_numpy(x.view(np.uint8)).view(getattr(torch, x.dtype.name))
        rows = tensor if per_row else tensor.reshape(1, -1)
        largest = torch.finfo(getattr(torch, dtype)).max
        amax = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True))
        scale = amax.float() / largest
        scale[scale == 0] = 1
        work = (rows / scale).clamp_(-largest, largest)
        codes = work.to(getattr(torch, dtype))
        noise = float(work.copy_(codes).mul_(scale).sub_(rows).square_().sum())
        power = float(work.copy_(rows).square_().sum())
        error = math.sqrt(noise / power) if power else 0.0
        return codes.view(torch.uint8).numpy(), scale.numpy(), error

    return quantize


def read_header(path: Path) -> tuple[list[Entry], dict[str, str]]:
    """The library checks the file, but can neither give offsets nor write it piece by piece."""
    with safe_open(path, "numpy"), path.open("rb") as file:
        (length,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(length))
    metadata = header.pop("__metadata__", None) or {}
    entries = []
    for name, own in header.items():
        start, end = own["data_offsets"]
        shape = tuple(own["shape"])
        entries.append(Entry(name, own["dtype"], shape, end - start, 8 + length + start))
    return entries, metadata


def quantized_entries(entries: list[Entry], dtype: str, per_row: bool) -> list[Entry]:
    made = []
    for entry in entries:
        if not entry.is_weight:
            made.append(entry)
            continue
        shape = (*entry.shape[:-1], 1) if per_row else ()
        # A loader that knows nothing of scales would take the codes for weights, or start a renamed
        # weight at random. It does stop at a shape that it does not expect.
        made.append(Entry(entry.name, FORMATS[dtype], (1, *entry.shape), math.prod(entry.shape)))
        made.append(Entry(f"{entry.name}_scale", "F32", shape, 4 * math.prod(shape)))
    if len({entry.name for entry in made}) < len(made):
        raise ValueError("it already has tensors with the names that the scales would take")
    return made


def write_header(file: BinaryIO, entries: list[Entry], metadata: dict[str, str]) -> dict[str, int]:
    """Returns where each tensor goes. Wider dtypes come first, which keeps all of them aligned."""
    header: dict[str, Any] = {"__metadata__": metadata}
    end = 0
    for entry in sorted(entries, key=lambda own: -own.size // max(1, math.prod(own.shape))):
        offsets = [end, end := end + entry.size]
        header[entry.name] = {"dtype": entry.dtype, "shape": entry.shape, "data_offsets": offsets}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    file.write(struct.pack("<Q", len(text)) + text)
    return {own.name: 8 + len(text) + header[own.name]["data_offsets"][0] for own in entries}


def convert(
    source: Path, target: BinaryIO, quantize: Quantizer, dtype: str, per_row: bool
) -> dict[Entry, float]:
    """Returns the error of each tensor that was quantized."""
    entries, metadata = read_header(source)
    if MARK in metadata:
        raise ValueError("it is quantized already")
    metadata[MARK] = "NAME[0] * NAME_scale"
    places = write_header(target, quantized_entries(entries, dtype, per_row), metadata)
    errors = {}

    def write(name: str, array: Array) -> None:
        target.seek(places[name])
        target.write(array.reshape(-1).view(np.uint8).data)

    def convert_one(entry: Entry) -> None:
        data = np.fromfile(source, np.uint8, entry.size, offset=entry.start)
        if entry.is_weight:
            x = data.view(FLOATS[entry.dtype]).reshape(entry.shape)
            data, scale, errors[entry] = quantize(x, dtype, per_row)
            if not math.isfinite(errors[entry]):
                raise ValueError(f"{entry.name!a} holds NaN, inf or values too large for a weight")
            write(f"{entry.name}_scale", scale)
        write(entry.name, data)

    for entry in track(entries, "Quantizing", console=Console(stderr=True)):
        convert_one(entry)
    return errors


def find_checkpoint(name: str) -> Path:
    if os.path.exists(name) or name.endswith(".safetensors"):
        return Path(name)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, "model.safetensors"))


def check_target(target: Path) -> None:
    """Only an earlier output may be replaced, and a source is never one."""
    if os.path.lexists(target):
        try:
            is_ours = target.is_file() and MARK in read_header(target)[1]
        except SafetensorError:
            is_ours = False
        if not is_ours:
            raise ValueError(f"{target} exists and is not this script's output; give another name")


def parse_arguments(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a .safetensors file, or a model on the Hugging Face Hub")
    parser.add_argument("target", type=Path, help="the .safetensors file to write")
    parser.add_argument("--per", choices=["tensor", "row"], default="row", help="what has a scale")
    parser.add_argument("--dtype", choices=list(FORMATS), default="float8_e4m3fn")
    parser.add_argument("--torch", action="store_true", help="do the same arithmetic in torch")
    return parser.parse_args(words)


def main(words: list[str] | None = None) -> int:
    options = parse_arguments(words)
    quantize = torch_quantizer() if options.torch else opgen_quantizer()
    try:
        check_target(options.target)
        source = find_checkpoint(options.source)
        start = time.perf_counter()
        with tempfile.TemporaryDirectory(".partial", dir=options.target.parent) as folder:
            partial = Path(folder, "part")
            with partial.open("wb") as file:
                errors = convert(source, file, quantize, options.dtype, options.per == "row")
            check_target(options.target)
            partial.replace(options.target)
    except (ImportError, OSError, SafetensorError, ValueError) as error:
        print(f"cannot quantize {options.source}: {error}", file=sys.stderr)
        return 1
    seconds = time.perf_counter() - start
    width = max((len(entry.name) for entry in errors), default=0)
    for entry, relative in errors.items():
        print(f"{ascii(entry.name)[1:-1]:<{width}}  {list(entry.shape)!s:<22} {relative:.3%}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(errors)} tensors quantized in {seconds:.2f} s; peak memory {peak:.0f} MiB")
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the part is removed
    sys.exit(main())
