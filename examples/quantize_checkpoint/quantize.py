"""Write a Hugging Face model in the compressed-tensors fp8 format, one tensor at a time."""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import resource
import shutil
import signal
import struct
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import ml_dtypes
import numpy as np
from rich.console import Console
from rich.progress import track
from safetensors import SafetensorError, safe_open

Array = np.ndarray[Any, Any]
# Gives a matrix's codes and scales. The string is what has a scale: a key of STRATEGIES.
Quantizer = Callable[[Array, str], tuple[Array, Array]]

CONFIG, SINGLE, INDEX = "config.json", "model.safetensors", "model.safetensors.index.json"
COPIED = ["*.json", "*.txt", "*.model", "*.tiktoken", "*.jinja", "*.py", "LICENSE*", "NOTICE*"]
FLOATS = {"F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16}
# The layers to quantize. The loader gets this same pattern, so it looks for scales in just these.
LAYERS = r"(model\.)?layers\.\d+\.(self_attn|mlp)\.(q|k|v|o|qkv|gate|up|down|gate_up)_proj"
BLOCK = 128
STRATEGIES: dict[str, dict[str, Any]] = {
    "row": {"strategy": "channel"},
    "block": {"strategy": "block", "block_structure": [BLOCK, BLOCK]},
    "tensor": {"strategy": "tensor"},
}


class Entry(NamedTuple):
    name: str
    dtype: str
    shape: tuple[int, ...]
    size: int  # bytes
    start: int = 0

    @property
    def is_weight(self) -> bool:
        return bool(re.fullmatch(rf"{LAYERS}\.weight", self.name))


def opgen_quantizer() -> Quantizer:
    from opgen import ops

    def quantize(x: Array, per: str) -> tuple[Array, Array]:
        if per == "block":
            return ops.block_quant(x, BLOCK)
        return ops.dynamic_quant(x if per == "row" else x.reshape(1, -1))

    return quantize


def torch_quantizer() -> Quantizer:
    import torch

    def quantize(x: Array, per: str) -> tuple[Array, Array]:
        matrix = torch.from_numpy(x.view(np.uint8)).view(getattr(torch, x.dtype.name))
        m, n = x.shape
        height, width = {"row": (1, n), "block": (BLOCK, BLOCK), "tensor": (m, n)}[per]
        if m % height or n % width:
            matrix = torch.nn.functional.pad(matrix, (0, -n % width, 0, -m % height))
        groups = matrix.reshape(-1, height, matrix.shape[1] // width, width)
        scale = groups.abs().amax((1, 3), keepdim=True).float() / 448
        scale[scale == 0] = 1
        codes = (groups / scale).clamp_(-448, 448).to(torch.float8_e4m3fn)
        return codes.view(torch.uint8).reshape(matrix.shape)[:m, :n].numpy(), scale.numpy()

    return quantize


def read_header(path: Path) -> tuple[list[Entry], dict[str, str]]:
    """The library checks the file, but can neither give offsets nor write it piece by piece."""
    try:
        with safe_open(path, "numpy"), path.open("rb") as file:
            (length,) = struct.unpack("<Q", file.read(8))
            header = json.loads(file.read(length))
    except SafetensorError as error:
        raise ValueError(f"{path.name} is damaged: {error}") from None
    metadata = header.pop("__metadata__", None) or {"format": "pt"}
    entries = []
    for name, own in header.items():
        start, end = own["data_offsets"]
        shape = tuple(own["shape"])
        entries.append(Entry(name, own["dtype"], shape, end - start, 8 + length + start))
    return entries, metadata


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


def quantized_entries(entries: list[Entry], per: str) -> Iterator[Entry]:
    for entry in entries:
        if entry.name.endswith(".weight_scale") or entry.dtype.startswith("F8"):
            raise ValueError(f"it is quantized already, as {entry.name!a} shows")
        if not entry.is_weight:
            yield entry
            continue
        if entry.dtype not in FLOATS or len(entry.shape) != 2 or not entry.size:
            found = f"{entry.dtype} {list(entry.shape)}"
            raise ValueError(f"{entry.name} is {found}, and not a matrix of {' or '.join(FLOATS)}")
        m, n = entry.shape
        shape = {"row": (m, 1), "block": (-(-m // BLOCK), -(-n // BLOCK)), "tensor": (1,)}[per]
        yield Entry(entry.name, "F8_E4M3", entry.shape, m * n)
        yield Entry(f"{entry.name}_scale", "F32", shape, 4 * math.prod(shape))


def convert_shard(source: Path, target: BinaryIO, quantize: Quantizer, per: str) -> list[Entry]:
    """Returns the tensors that it wrote."""
    entries, metadata = read_header(source)
    written = list(quantized_entries(entries, per))
    places = write_header(target, written, metadata)

    def write(name: str, array: Array) -> None:
        target.seek(places[name])
        target.write(array.ravel().view(np.uint8).data)

    def convert(entry: Entry) -> None:
        data = np.fromfile(source, np.uint8, entry.size, offset=entry.start)
        if entry.is_weight:
            data, scale = quantize(data.view(FLOATS[entry.dtype]).reshape(entry.shape), per)
            if not np.isfinite(scale).all():
                raise ValueError(f"{entry.name} holds NaN or inf")
            write(f"{entry.name}_scale", scale)
        write(entry.name, data)

    for entry in track(entries, "Quantizing", console=Console(stderr=True), transient=True):
        convert(entry)
    return written


def read_json(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path.name} is not JSON: {error}") from None
    if not isinstance(found, dict):
        raise ValueError(f"{path.name} does not hold a JSON object")
    return found


def find_shards(source: Path) -> list[str]:
    if (source / SINGLE).exists():
        return [SINGLE]
    if not (source / INDEX).exists():
        raise ValueError(f"it has neither {SINGLE} nor {INDEX}")
    files = read_json(source / INDEX).get("weight_map")
    if not isinstance(files, dict):
        raise ValueError(f"{INDEX} has no weight_map")
    shards, present = sorted(set(map(str, files.values()))), os.listdir(source)
    for name in shards:
        if name not in present:
            raise ValueError(f"{INDEX} names {name!a}, which is not a file of its folder")
    return shards


def quantization_config(per: str) -> dict[str, Any]:
    weights = {"type": "float", "num_bits": 8, "symmetric": True, "dynamic": False}
    group = {"targets": [f"re:{LAYERS}$"], "weights": weights | STRATEGIES[per]}
    return {
        "quant_method": "compressed-tensors",
        "format": "float-quantized",
        "quantization_status": "compressed",
        "config_groups": {"group_0": group | {"format": "float-quantized"}},
        "ignore": [],
    }


def convert_model(source: Path, target: Path, quantize: Quantizer, per: str) -> int:
    """Returns the number of matrices that were quantized."""
    config, shards = read_json(source / CONFIG), find_shards(source)
    if config.get("quantization_config"):
        raise ValueError("it is quantized already")
    count = sum(entry.is_weight for name in shards for entry in read_header(source / name)[0])
    if not count:
        raise ValueError("it has no layers named as Llama's are, such as layers.0.mlp.up_proj")
    files, size = {}, 0
    for name in shards:
        with (target / name).open("wb") as file:
            written = convert_shard(source / name, file, quantize, per)
        files |= {entry.name: name for entry in written}
        size += sum(entry.size for entry in written)
    for path in source.iterdir():
        is_rewritten = path.name in (CONFIG, *shards) or path.name.endswith(".index.json")
        if path.is_file() and any(map(path.match, COPIED)) and not is_rewritten:
            shutil.copyfile(path, target / path.name)
    if shards != [SINGLE]:
        index = {"metadata": {"total_size": size}, "weight_map": files}
        (target / INDEX).write_text(json.dumps(index, indent=2))
    # This comes last, so that what a killed run leaves is not a model.
    config["quantization_config"] = quantization_config(per)
    (target / CONFIG).write_text(json.dumps(config, indent=2))
    return count


def find_model(name: str) -> Path:
    if os.path.isdir(name):
        return Path(name)
    if os.path.exists(name) or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        raise ValueError("it is neither a model's folder nor a name on the Hub")
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(name, allow_patterns=[*COPIED, "model*.safetensors"]))


def parse_arguments(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a model's folder, or its name on the Hugging Face Hub")
    parser.add_argument("target", type=Path, help="the folder to write; it must be new or empty")
    parser.add_argument("--per", choices=list(STRATEGIES), default="row", help="what has a scale")
    parser.add_argument("--torch", action="store_true", help="do the same arithmetic in torch")
    return parser.parse_args(words)


def main(words: list[str] | None = None) -> int:
    options = parse_arguments(words)
    target = options.target.resolve()
    try:
        if target.exists() and (target.is_file() or any(target.iterdir())):
            raise ValueError(f"{options.target} exists and is not an empty folder")
        quantize = torch_quantizer() if options.torch else opgen_quantizer()
        source = find_model(options.source)
        start = time.perf_counter()
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".partial", f"{target.name}.", target.parent) as folder:
            (partial := Path(folder, "model")).mkdir()
            count = convert_model(source, partial, quantize, options.per)
            partial.rename(target)  # which fails if the target has gained a file
    except (ImportError, OSError, ValueError) as error:
        print(f"cannot quantize {options.source}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"stopped; {options.target} was not written", file=sys.stderr)
        return 130
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{count} matrices quantized in {seconds:.2f} s; peak memory {peak:.0f} MiB")
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the part is removed
    sys.exit(main())
