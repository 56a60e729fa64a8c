"""Runs one step of a backward op on arrays, and keeps its launch for the next call like this."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from opgen.dtypes import DTYPES, DType, from_numpy
from opgen.runtime import _core
from opgen.runtime.kernels import Code, NestKernel, StepKernel
from opgen.runtime.planning.prepared import Prepared
from opgen.signature import attrs
from opgen.signature.call import Call, InputInfo, OutputInfo
from opgen.signature.domain import Domain, Shape
from opgen.signature.model import Signature, grad_name
from opgen.signature.scope import Operand
from opgen.signature.steps import step_signature


class Destination(NamedTuple):
    """Where a step writes an output: `array`, or else a fresh one of this shape and dtype."""

    shape: Shape
    dtype: DType
    array: Any = None


class _StepOp(NamedTuple):
    signature: Signature
    found: Code

    def code(self, call: Call) -> Code:
        return self.found


class Launcher:
    """For calls that are alike in all that a plan reads."""

    def __init__(self, call: Call, code: Code, parts: Mapping[str, str]) -> None:
        self.call, self.code, self.parts = call, code, parts
        self.read_anew = {
            a.name for a in call.signature.attrs if a.kind in ("int", "float", "number")
        }
        self.launches: dict[object, Any] = {}

    def _described(self, name: str, array: Any) -> InputInfo:
        info = self.call.inputs.get(self.parts.get(name, name))
        if info is None:
            dtype = from_numpy(array.dtype)
            assert dtype is not None
            return InputInfo(Operand(array.shape, dtype), dtype, dtype, dtype.compute)
        return info._replace(operand=info.operand._replace(shape=getattr(array, "shape", ())))

    def prepared(
        self,
        step: StepKernel,
        domain: Domain,
        arguments: Sequence[Any],
        destinations: Sequence[Destination],
        sizes: Mapping[str, int],
    ) -> Prepared:
        call, is_nest = self.call, isinstance(step.kernel, NestKernel)
        signature = step_signature(call.signature, step.inputs, step.outputs, is_nest)
        named = zip(step.inputs, arguments, strict=False)
        inputs = {own.name: self._described(own.name, array) for own, array in named}
        outputs = tuple(
            OutputInfo(own.name, shape, dtype.numpy, DTYPES[own.dtype], dtype, own.per_row)
            for own, (shape, dtype, _) in zip(step.outputs, destinations, strict=True)
        )
        scope = copy.copy(call.scope)
        scope.update(sizes)
        for attr, value in zip(signature.attrs, arguments[len(inputs) :], strict=True):
            if attr.name in self.read_anew and value is not None:
                scope[attr.name] = attrs.convert(attr, value)
        own = Call(signature, call.arch, scope, inputs, outputs, None, domain, call.forward)
        op: Any = _StepOp(signature, self.code._replace(kernel=step.kernel))
        return Prepared(op, arguments, [to.array for to in destinations], call.arch, own)

    def run(
        self,
        key: object,
        step: StepKernel,
        domain: Domain,
        arguments: Sequence[Any],
        destinations: Sequence[Destination],
        sizes: Mapping[str, int],
    ) -> Sequence[Any]:
        """`arguments` are the step's inputs, then the op's attrs."""
        if launch := self.launches.get(key):
            outs = tuple([to.array for to in destinations])
            result = launch(*arguments, outs, scratch=True)
            if result is not NotImplemented:
                return result if len(outs) > 1 else [result]
        prepared = self.prepared(step, domain, arguments, destinations, sizes)
        if key not in self.launches:
            recipe = prepared.recipe(any_shape=False)
            self.launches[key] = None if isinstance(recipe, list) else _core.Launch(recipe, tuple)
            return self.run(key, step, domain, arguments, destinations, sizes)
        pairs = zip(destinations, prepared.run(), strict=True)
        return [made if to.array is None else to.array for to, made in pairs]


class Repeat:
    """Runs launches that have run before, for a call whose arrays need only be reshaped."""

    def __init__(
        self,
        call: Call,
        steps: Sequence[StepKernel],
        launches: Sequence[Any],
        reshaped: Mapping[str, Shape],
        wanted: Mapping[str, Shape],
    ) -> None:
        """The mappings have the shapes in which inputs are read, and gradients returned."""
        assert call.forward is not None
        signature, self.launches = call.signature, []
        places = {own.name: n for n, own in enumerate(signature.parameters)}
        self.reshaped = [
            (places[name], shape) for name, shape in reshaped.items() if name in places
        ]
        count, attrs = len(places), [places[own.name] for own in signature.attrs]
        for step, launch in zip(steps, launches, strict=True):
            read = [places[own.name] for own in step.inputs] + attrs
            self.launches.append((launch, read, (None,) * len(step.outputs)))
            places |= {own.name.rstrip("'"): n for n, own in enumerate(step.outputs, count)}
            count += len(step.outputs)
        self.results = [
            (places[grad_name(name)], wanted[name]) if name in wanted else None
            for name in call.forward.signature.grad
        ]

    def __call__(self, arguments: Sequence[Any]) -> list[Any] | None:
        """None if a launch does not take these values."""
        values = list(arguments)
        for place, shape in self.reshaped:
            if hasattr(values[place], "reshape"):
                values[place] = values[place].reshape(shape)
        for launch, read, outs in self.launches:
            result = launch(*[values[place] for place in read], outs, scratch=True)
            if result is NotImplemented:
                return None
            values += result if len(outs) > 1 else [result]
        return [own and values[own[0]].reshape(own[1]) for own in self.results]
