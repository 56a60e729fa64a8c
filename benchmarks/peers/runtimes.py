"""ONNX Runtime and OpenVINO. Both read our arrays where they lie, and reuse their own results.

A call returns a function that fetches those results, so that fetching is not timed.
"""

from __future__ import annotations

import ctypes
import functools
import importlib
import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from benchmarks.cases import Case
from benchmarks.inputs import Array
from benchmarks.peers.graphs import Graph, type_code
from opgen.dtypes import DTYPES

Thunk = Callable[[], Any]


def _threads() -> int:
    return len(os.sched_getaffinity(0))


def _model(
    function: Any, case: Case, arrays: Sequence[Any], widens: bool
) -> tuple[bytes, Mapping[str, Array]]:
    graph = Graph(case.dtype, widens)
    function.__globals__.update(graph.names)
    model = graph.model(function, list(zip(case.inputs, arrays, strict=True)), case.outputs)
    return model, graph.feeds


def _copied(address: int, shape: Sequence[int], dtype: str) -> Array:
    data = ctypes.string_at(address, math.prod(shape) * DTYPES[dtype].itemsize)
    return np.frombuffer(data, DTYPES[dtype].numpy).reshape(shape)


def _has_halves(case: Case) -> bool:
    return any(one and one.dtype in ("float16", "bfloat16") for one in case.inputs)


def onnx_runtime(function: Any, case: Case, arrays: Sequence[Any]) -> Thunk:
    """It has few kernels for 16-bit floats, so where one is missing the graph converts them."""
    try:
        return _session(*_model(function, case, arrays, widens=False), case)
    except Exception:  # Its errors have no common base.
        if not _has_halves(case):
            raise
        return _session(*_model(function, case, arrays, widens=True), case)


def _session(model: bytes, feeds: Mapping[str, Array], case: Case) -> Thunk:
    runtime = importlib.import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = _threads(), 4
    session = runtime.InferenceSession(model, options, ["CPUExecutionProvider"])
    binding, run = session.io_binding(), session.run_with_iobinding
    for name, array in feeds.items():
        binding.bind_input(name, "cpu", 0, type_code(array.dtype), array.shape, array.ctypes.data)
    for output in session.get_outputs():
        binding.bind_output(output.name)

    def fetch(_kept_alive: object = feeds) -> tuple[Array, ...]:
        pairs = zip(binding.get_outputs(), case.outputs, strict=True)
        return tuple(_copied(value.data_ptr(), value.shape(), own.dtype) for value, own in pairs)

    return lambda: run(binding) or fetch


@functools.cache
def _core() -> Any:
    return importlib.import_module("openvino").Core()


def open_vino(function: Any, case: Case, arrays: Sequence[Any], is_onnx: bool) -> Thunk:
    if case.dtype in ("float64", "int64"):
        raise NotImplementedError(f"it would compute {case.dtype} in 32 bits")
    vino = importlib.import_module("openvino")
    if is_onnx:
        # It computes 16-bit floats in float32 anyway, and fuses these conversions.
        text, feeds = _model(function, case, arrays, widens=_has_halves(case))
        model = _core().read_model(text)
    else:
        model, feeds = _native_model(function, case, arrays)
    if any(out.element_type == vino.Type.f64 for op in model.get_ops() for out in op.outputs()):
        raise NotImplementedError("it would compute float64 in 32 bits")
    settings = {
        "INFERENCE_NUM_THREADS": _threads(),
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_HYPER_THREADING": True,
        # Left alone, it may compute float32 in bfloat16, and round a product's vector to 8 bits.
        "INFERENCE_PRECISION_HINT": "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
    }
    compiled = _core().compile_model(model, "CPU", settings)
    request = compiled.create_infer_request()
    for port in compiled.inputs:
        array = feeds[port.any_name]
        if array.dtype.type.__module__ != "numpy":
            array = array.view(f"u{array.itemsize}")
        request.set_tensor(port, vino.Tensor(array, vino.Shape(array.shape), port.element_type))

    def fetch(_kept_alive: object = feeds) -> tuple[Array, ...]:
        pairs = zip(request.output_tensors, case.outputs, strict=True)
        return tuple(_copied(one.data.ctypes.data, one.shape, own.dtype) for one, own in pairs)

    # The compiled class's method, without the Python wrapper that looks through the arguments.
    infer = super(vino.InferRequest, request).infer

    def call() -> Any:
        infer({}, True, False)
        return fetch

    return call


def _native_model(function: Any, case: Case, arrays: Sequence[Any]) -> tuple[Any, dict[str, Array]]:
    """From code in OpenVINO's own operators, for those that ONNX lacks."""
    vino, operators = map(importlib.import_module, ("openvino", "openvino.opset15"))
    if any(one is None or one.form != "contiguous" for one in case.inputs):
        raise NotImplementedError("its code takes only contiguous arrays")
    feeds, parameters = {f"v{place}": array for place, array in enumerate(arrays)}, []
    for name, array in feeds.items():
        kind = vino.Type.bf16 if array.dtype.name == "bfloat16" else vino.Type(array.dtype)
        parameters.append(operators.parameter(array.shape, kind))
        parameters[-1].output(0).set_names({name})
    function.__globals__["ov"] = operators
    return vino.Model([function(*parameters)], parameters), feeds
