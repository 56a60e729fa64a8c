"""Makes an ONNX model by running a peer's code from onnx.yaml on values that record their uses."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from benchmarks.inputs import Array, Operand
from opgen.dtypes import DTYPES

_OPSETS = {"": 23, "com.microsoft": 1}
_IR_VERSION = 11


def type_code(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


class Value:
    """A tensor in the graph. An input also has its `array`."""

    def __init__(self, graph: Graph, name: str, array: Any = None) -> None:
        self.graph, self.name, self.array = graph, name, array

    @property
    def shape(self) -> Any:
        return self.array.shape

    @property
    def fixed(self) -> Value:
        """The input as a constant, as a model's weights are. A runtime may pack it beforehand."""
        return self.graph.widened(self.graph.constant(self.array))

    def __add__(self, other: Any) -> Any:
        return self.graph.node("Add", self, other)

    def __sub__(self, other: Any) -> Any:
        return self.graph.node("Sub", self, other)

    def __mul__(self, other: Any) -> Any:
        return self.graph.node("Mul", self, other)

    def __truediv__(self, other: Any) -> Any:
        return self.graph.node("Div", self, other)


class _Operators:
    def __init__(self, graph: Graph, domain: str) -> None:
        self._graph, self._domain = graph, domain

    def __getattr__(self, name: str) -> Any:
        return partial(self._graph.node, name, domain=self._domain)


class Graph:
    """If it `widens`, 16-bit floats become float32 on the way in, and the results are cast back."""

    def __init__(self, dtype: str, widens: bool) -> None:
        self.feeds: dict[str, Array] = {}
        self.names: dict[str, Any] = {"cast": self.cast, "given": self.given}
        self.names |= {"op": _Operators(self, ""), "ms": _Operators(self, "com.microsoft")}
        self._widens, self._numbers = widens, itertools.count()
        self._float = np.dtype(np.float32) if widens else DTYPES[dtype].numpy
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def _name(self) -> str:
        return f"v{next(self._numbers)}"

    def constant(self, value: Any) -> Value:
        """A Python float takes the dtype that the case is computed in."""
        array = np.asarray(value, self._float if type(value) is float else None, order="C")
        self._constants.append(numpy_helper.from_array(array, name := self._name()))
        return Value(self, name, array)

    def given(self, value: Any, dtype: Any) -> Value:
        self.feeds[name := self._name()] = np.asarray(value, dtype)
        return Value(self, name, self.feeds[name])

    def node(
        self, kind: str, *inputs: Any, outputs: int = 1, domain: str = "", **attrs: Any
    ) -> Any:
        names = [
            "" if one is None else (one if isinstance(one, Value) else self.constant(one)).name
            for one in inputs
        ]
        while names and not names[-1]:
            names.pop()
        made = [self._name() for _ in range(outputs)]
        self._nodes.append(helper.make_node(kind, names, made, domain=domain, **attrs))
        values = tuple(Value(self, name) for name in made)
        return values[0] if outputs == 1 else values

    def cast(self, value: Value, dtype: Any) -> Any:
        return self.node("Cast", value, to=type_code(dtype))

    def widened(self, value: Value) -> Value:
        if self._widens and value.array.dtype.name in ("float16", "bfloat16"):
            return Value(self, self.cast(value, np.float32).name, value.array)
        return value

    def _input(self, operand: Operand | None, array: Any) -> Value | None:
        if operand is None:
            return None
        if operand.form == "scalar":
            return self.constant(float(array))
        # The runtimes have no strides, so they transpose in the graph.
        flips = operand.form == "transposed"
        value = self.given(array.T if flips else array, array.dtype)
        value = self.node("Transpose", value) if flips else value
        return self.widened(Value(self, value.name, array))

    def model(
        self,
        function: Callable[..., Any],
        inputs: Sequence[tuple[Operand | None, Any]],
        outputs: Sequence[Operand],
    ) -> bytes:
        found = function(*(self._input(operand, array) for operand, array in inputs))
        results = []
        for value, output in zip(
            found if isinstance(found, tuple) else [found], outputs, strict=True
        ):
            dtype = DTYPES[output.dtype].numpy
            if self._widens and output.dtype in ("float16", "bfloat16"):
                value = self.cast(value, dtype)
            results.append(helper.make_tensor_value_info(value.name, type_code(dtype), None))
        used = {name for node in self._nodes for name in node.input}
        self.feeds = {name: array for name, array in self.feeds.items() if name in used}
        parameters = [
            helper.make_tensor_value_info(name, type_code(array.dtype), array.shape)
            for name, array in self.feeds.items()
        ]
        graph = helper.make_graph(self._nodes, "peer", parameters, results, self._constants)
        opsets = list(itertools.starmap(helper.make_opsetid, _OPSETS.items()))
        model: onnx.ModelProto = helper.make_model(
            graph, opset_imports=opsets, ir_version=_IR_VERSION
        )
        return bytes(model.SerializeToString())
