"""Every check of a call, in order, from shapes and dtypes alone: no element is read.

The order is: None, arch, dtypes, promotion, cast to `out`, attr values, rank, shapes.
Sizes and numbers may be traced, here and in all later planning; tape.py says what that asks.
"""

from __future__ import annotations

import functools
import reprlib
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from opgen.archs import DEFAULT_ARCH, find_arch
from opgen.dtypes import BOOL, DTYPES, FLOAT32, FLOAT64, HIFLOAT8, UINT8, DType, holds_codes
from opgen.errors import STATUS_MISSING, STATUS_REFUSED, OpError, OpTypeError, OpValueError
from opgen.signature import integers, promotion, shapes
from opgen.signature.binding import Binding, listed
from opgen.signature.call import Call, InputInfo, OutputInfo, Unusable
from opgen.signature.domain import Domain, Shape
from opgen.signature.expression import ExpressionError, evaluate
from opgen.signature.model import Input, Output, Signature, grad_name
from opgen.signature.rules import (
    as_dtype,
    compute_dtype,
    is_legal_combination,
    new_scope,
    rule_stage,
)
from opgen.signature.scope import Operand, fill
from opgen.signature.shapes import ShapeError
from opgen.signature.statics import is_exact


class Resolver:
    """Checks calls against one signature."""

    def __init__(self, signature: Signature) -> None:
        self.signature = signature
        self.stages = [rule_stage(signature, rule.check) for rule in signature.rules]
        forward = signature.forward
        self.forward = Resolver(forward._replace(name=signature.name)) if forward else None

    def resolve(self, values: Sequence[Any], outs: Sequence[Any], arch: Any) -> Call:
        """Accepts or refuses a call.

        `values` are the arguments in order, each input as an Operand, an Unusable or None.
        `outs` has one of those for each output, and None for each that is an updated input.
        """
        if self.forward:
            own, grads = self.forward.signature, len(self.signature.grad_outputs)
            call = self.forward.resolve(values[grads:], [None] * len(own.outputs), arch)
            return _BackwardChecks(self, values, outs, arch).after(call)
        checks = _Checks(self, values, outs, arch)
        try:
            return checks.run()
        except (ShapeError, ExpressionError) as error:
            checks.refuse(OpValueError, str(error))


class _Checks(Binding):
    def __init__(
        self, resolver: Resolver, values: Sequence[Any], outs: Sequence[Any], arch: Any
    ) -> None:
        self.signature = signature = resolver.signature
        self.stages = resolver.stages
        self.known_arch = find_arch(arch, signature.known_archs) if isinstance(arch, str) else None
        self.arch: str = self.known_arch.name if self.known_arch else repr(arch)
        self.outs = list(outs)
        self.numpy_dtypes: dict[str, np.dtype[Any]] = {}
        self.scope = scope = new_scope(signature)
        scope.update(zip([p.name for p in signature.parameters], values, strict=True))
        scope["arch"], scope["start()"] = self.arch, 0
        outs = outs[len(signature.updates) :]
        scope["out"] = outs[0] if len(outs) == 1 else tuple(outs) if any(outs) else None

    def run(self) -> Call:
        signature, scope = self.signature, self.scope
        self.take_over()
        self.require("none")
        self.check_given()
        self.check_arch()
        self.read_attrs()
        self.check_dtypes()
        self.bind_variables()
        self.check_combination()
        self.fill_defaults()
        self.derive()
        self.require("dtype")
        self.check_updates()
        self.check_casts()
        self.check_members()
        self.require("value")
        self.require("rank")
        spanned = shapes.spanned_shape(signature, scope)
        if signature.inputs:
            scope["count()"] = shapes.with_rows(signature, scope, spanned).count
        self.require("shape")
        special = self.choose_special()
        scope[integers.EXACT] = integers.needs_exact(signature, scope)
        declared = signature.outputs_of(special)
        if not (signature.whole_kernel or signature.indexed):
            spanned = shapes.generated_shape(declared, scope, spanned)
        domain = shapes.with_rows(signature, scope, spanned)
        outputs = tuple(map(functools.partial(self.describe_output, domain), declared, self.outs))
        inputs = {i.name: self.describe_input(i, outputs) for i in self.given_inputs()}
        return Call(signature, self.arch, scope, inputs, outputs, special, domain)

    def refuse(self, kind: type[OpError], text: str, status: int = STATUS_REFUSED) -> NoReturn:
        raise kind(f"{self.signature.name}: {text} (arch {self.arch})", status) from None

    def require(self, stage: str) -> None:
        for rule, own in zip(self.signature.rules, self.stages, strict=True):
            if own == stage and not evaluate(rule.check, self.scope):
                kind = OpTypeError if stage in ("none", "dtype") else OpValueError
                usual = STATUS_MISSING if stage == "none" else STATUS_REFUSED
                self.refuse(kind, fill(rule.error, self.scope), rule.status or usual)

    def take_over(self) -> None:
        for attr in self.signature.attrs:
            if attr.takes_over and self.scope[attr.name] is None:
                if self.scope[attr.fallback] is None:
                    self.refuse(OpTypeError, f"{attr.name} is required, got None", STATUS_MISSING)
                self.scope.update({attr.name: self.scope[attr.fallback], attr.fallback: None})

    def check_arch(self) -> None:
        signature = self.signature
        if self.known_arch is None:
            known = listed(arch.name for arch in signature.known_archs)
            self.refuse(OpValueError, f"unknown arch; the archs are {known}")
        if self.arch not in signature.dtypes:
            self.refuse(OpValueError, f"this arch lacks the op; {listed(signature.dtypes)} have it")
        self.accept(signature.dtypes[self.arch], signature.promote.get(self.arch, "same"))

    def read_attrs(self) -> None:
        given = [(a, self.scope[a.name]) for a in self.signature.attrs if a.kind == "dtype"]
        super().read_attrs()
        for attr, value in given:
            if self.scope[attr.name] is HIFLOAT8 and isinstance(value, type | np.dtype):
                self.numpy_dtypes[attr.variable] = np.dtype(value)

    def check_dtypes(self) -> None:
        scope = self.scope
        named = {a.variable: scope[a.name] for a in self.signature.attrs if a.kind == "dtype"}
        for declared in self.given_inputs():
            name, operand = declared.name, scope[declared.name]
            names = self.lists.get(declared.dtype)
            accepted = promotion.input_dtypes(self.rule, names) if names else (declared.dtype,)
            coded = HIFLOAT8 if accepted == ("hifloat8",) else named.get(declared.dtype)
            if isinstance(operand, Unusable):
                got = operand.what
            elif operand.dtype is None:
                kind = promotion.scalar_dtype(operand.scalar)
                if any(promotion.can_store(kind, DTYPES[dtype]) for dtype in accepted):
                    continue
                got = f"is a Python {type(operand.scalar).__name__}"
            elif (
                coded is not None
                and holds_codes(operand.dtype, coded)
                # With an optional input, such as a zero point, the attr is the result's dtype.
                and (coded is HIFLOAT8 or not declared.optional)
            ):
                scope[name] = operand._replace(dtype=coded)
                continue
            elif operand.dtype.name in accepted:
                if operand.dtype is HIFLOAT8:
                    self.numpy_dtypes.setdefault(declared.dtype, operand.numpy)
                continue
            else:
                got = f"has dtype {operand.dtype}"
                if operand.dtype.is_narrow and operand.dtype.itemsize == 1:
                    got += " (cast it for its values, or view it as uint8 for its codes)"
            self.refuse(OpTypeError, f"{name} {got}; accepted are arrays of {listed(accepted)}")
        for out in self.outs:
            if isinstance(out, Unusable):
                several = len(self.signature.fresh_outputs) > 1
                wanted = "a tuple of writable arrays" if several else "a writable array"
                self.refuse(OpTypeError, f"out {out.what}; accepted is {wanted}")

    def check_combination(self) -> None:
        signature, scope = self.signature, self.scope
        if not is_legal_combination(signature, scope):
            got = listed(f"{v}={scope[v]}" for v in self.lists if scope[v] is not None)
            legal = "; ".join(
                " with ".join(f"{v}={'/'.join(names)}" for v, names in combination.items())
                for combination in signature.combinations
            )
            self.refuse(OpTypeError, f"the dtypes {got} do not go together; accepted are {legal}")

    def promoted(self, variable: str) -> DType | None:
        named = {i.name: self.scope[i.name] for i in self.given_inputs() if i.dtype == variable}
        if not named:
            return None
        accepted = self.scope[f"accepted({variable})"]
        dtype = self.common_dtype(variable, list(named.values()), accepted)
        if dtype not in accepted:
            got = " and ".join(
                f"{name} ({operand.dtype or 'Python ' + type(operand.scalar).__name__})"
                for name, operand in named.items()
            )
            if dtype is not None:
                cause = f"promote to {dtype}; accepted are {listed(accepted)}"
            elif self.rule == "same":
                cause = "must have the same dtype"
            else:
                cause = f"have no common dtype under the rule {self.rule}"
            self.refuse(OpTypeError, f"{got} {cause}")
        return dtype

    def common_dtype(
        self, variable: str, operands: Sequence[Operand], accepted: Sequence[DType]
    ) -> DType | None:
        """The rule's dtype; on `cpu`, one that loses less, if no array's result depends on it."""
        if self.arch != DEFAULT_ARCH:
            return promotion.promote(self.rule, operands, accepted)
        is_test = all(output.dtype == "bool" for output in self.signature.outputs)
        is_free = is_test or not any(self.scope[i.name].dtype for i in self.given_inputs())
        dtype = promotion.promote(self.rule, operands, accepted, FLOAT64 if is_free else FLOAT32)
        kinds = [own.dtype or promotion.scalar_dtype(own.scalar) for own in operands]
        if not is_test or any(kind.is_float for kind in kinds) or (dtype and dtype.is_float):
            return dtype
        scalars = [own.scalar for own in operands if own.scalar is not None]
        if dtype and all(dtype.lowest <= scalar <= dtype.largest for scalar in scalars):
            return dtype
        wider = integers.comparable(operands, accepted) if dtype or self.rule != "same" else None
        is_lossy = wider is FLOAT64 and variable not in self.signature.exact
        return dtype if wider is None or is_lossy else wider

    def result_dtype(self, output: Output) -> DType:
        dtype: DType | None = self.scope[output.dtype]
        if dtype is None:
            self.refuse(OpTypeError, f"no argument gives {output.name} a dtype", STATUS_MISSING)
        return dtype

    def check_updates(self) -> None:
        for output in self.signature.outputs[: len(self.signature.updates)]:
            result, dtype = self.result_dtype(output), self.scope[output.name].dtype
            if dtype is not result:
                got = f"has dtype {dtype}" if dtype else "is a Python number"
                cause = f"{output.name} is updated in place, so it must be an array of {result}"
                self.refuse(OpTypeError, f"{cause}; it {got}")

    def check_casts(self) -> None:
        for position, output in enumerate(self.signature.outputs):
            result, out = self.result_dtype(output), self.outs[position]
            if out is None:
                continue
            if result is HIFLOAT8 and out.dtype is UINT8:
                self.outs[position] = out._replace(dtype=HIFLOAT8)
            elif not promotion.can_store(result, out.dtype):
                wanted = "a float dtype" if result.is_float else "an integer or float dtype"
                self.refuse(
                    OpTypeError,
                    f"out has dtype {out.dtype}, but {output.name} is {result} and needs {wanted}",
                )

    def choose_special(self) -> int | None:
        scope = self.scope
        for position, special in enumerate(self.signature.specials):
            if evaluate(special.when, scope):
                for variable, source in special.dtypes.items():
                    scope[variable] = dtype = as_dtype(source, scope)
                    if dtype.name not in self.lists[variable]:
                        accepted = listed(self.lists[variable])
                        self.refuse(OpTypeError, f"{source} is {dtype}; accepted are {accepted}")
                    self.derive()
                self.check_updates()
                return position
        return None

    def describe_output(self, domain: Domain, output: Output, out: Operand | None) -> OutputInfo:
        signature, result = self.signature, self.result_dtype(output)
        if output.updated:
            shape = shapes.updated_shape(signature, output.name, domain, self.scope)
            held = self.scope[output.name].numpy
            held = result.numpy if held is None else held
            return OutputInfo(output.name, shape, held, result, result, per_row=False)
        shape = shapes.output_shape(output, domain, self.scope, signature.whole_kernel)
        return self.destination(output, shape, result, out)

    def destination(
        self, output: Output, shape: Shape, result: DType, out: Operand | None
    ) -> OutputInfo:
        signature = self.signature
        if out is None:
            dtype = result.numpy
            if result is HIFLOAT8:
                dtype = self.numpy_dtypes.get(output.dtype, result.codes)
            return OutputInfo(output.name, shape, dtype, result, result, output.per_row)
        size = Operand(shape, result).size
        if signature.out_shape == "size" and out.size != size:
            raise ShapeError(f"out has {out.size} elements, and must have {size}")
        if signature.out_shape == "exact" and out.shape != shape:
            raise ShapeError(f"out has shape {out.shape}, but {output.name} has shape {shape}")
        assert out.dtype is not None
        dtype = out.dtype.numpy if out.numpy is None else out.numpy
        return OutputInfo(output.name, out.shape, dtype, result, out.dtype, output.per_row)

    def describe_input(self, declared: Input, outputs: Sequence[OutputInfo]) -> InputInfo:
        signature, scope = self.signature, self.scope
        operand, promoted = scope[declared.name], scope[declared.dtype]
        compute = compute_dtype(signature, declared.dtype, scope)
        overridden = declared.dtype in signature.compute
        is_comparison = not overridden and all(output.result is BOOL for output in outputs)
        is_int4 = promoted.is_integer and promoted.compute is compute
        via = promoted if operand.dtype or is_comparison or is_int4 else compute
        sharing = integers.sharing(signature, scope, declared.dtype)
        info, number = InputInfo(operand, promoted, via, compute), operand.scalar
        is_whole = self.arch == DEFAULT_ARCH and isinstance(number, int)
        has_array = any(own.dtype for own in sharing)
        holder = compute if overridden else promoted
        if is_whole and holder.is_float and not integers.is_keepable(operand, sharing):
            self.refuse_number(declared, FLOAT64, "to round it, pass a float")
        if is_exact(signature, declared, scope):
            via = FLOAT64 if integers.is_loose(operand, sharing) else via
            return InputInfo(operand, promoted, via, FLOAT64, is_exact=True)
        if (
            number is not None
            and holder.is_integer
            and not holder.lowest <= number <= holder.largest
        ):
            side = "lower" if number < holder.lowest else "upper"
            if is_whole and has_array and signature.bounds.get(declared.name) == side:
                return info._replace(is_clamped=True)
            accepted = f"accepted are {holder.lowest} to {holder.largest}"
            self.refuse_number(declared, holder, accepted)
        if is_whole and compute.is_float:
            is_held = integers.holds(compute, number)
            if not is_held and signature.integers != "rounded":
                self.refuse_number(declared, compute, "to round it, pass a float")
            return info._replace(via=compute if is_held else promoted)
        return info

    def refuse_number(self, declared: Input, dtype: DType, advice: str) -> NoReturn:
        number = reprlib.repr(self.scope[declared.name].scalar)
        self.refuse(
            OpValueError, f"{declared.name} is {number}, which {dtype} cannot hold; {advice}"
        )


class _BackwardChecks(_Checks):
    """What is left to check once the forward op has accepted its own arguments."""

    def after(self, forward: Call) -> Call:
        signature, scope = self.signature, self.scope
        scope.update(forward.scope)
        results = {info.name: info for info in forward.outputs}
        inputs = {grad_name(name): self.gradient(results[name]) for name in signature.grad_outputs}
        try:
            outputs = tuple(map(self.result, signature.outputs, forward.signature.grad, self.outs))
        except ShapeError as error:
            self.refuse(OpValueError, str(error))
        inputs.update(forward.inputs)
        return Call(
            signature, self.arch, scope, inputs, outputs, forward.special, forward.domain, forward
        )

    def gradient(self, output: OutputInfo) -> InputInfo:
        name, dtype = grad_name(output.name), output.result
        given, like = self.scope[name], f"it must be like {output.name}, which"
        if given is None:
            self.refuse(OpTypeError, f"{name} is required, got None", STATUS_MISSING)
        if isinstance(given, Unusable):
            self.refuse(OpTypeError, f"{name} {given.what}; {like} is an array of {dtype}")
        if dtype is HIFLOAT8 and given.dtype is UINT8:
            given = given._replace(dtype=dtype)
        if given.dtype not in (None, dtype):
            self.refuse(OpTypeError, f"{name} has dtype {given.dtype}; {like} is {dtype}")
        if given.shape != output.shape:
            self.refuse(OpValueError, f"{name} has shape {given.shape}; {like} has {output.shape}")
        return InputInfo(given, dtype, dtype, dtype.compute)

    def result(self, output: Output, name: str, out: Operand | Unusable | None) -> OutputInfo:
        """It has its input's dtype, or the promoted one if that is no float array."""
        given = self.scope[name]
        if isinstance(out, Unusable):
            self.refuse(OpTypeError, f"out {out.what}; accepted is a writable array for each")
        if given is None:
            if out is not None:
                self.refuse(OpValueError, f"{name} is None, so out must have None for it")
            return OutputInfo(output.name, (), FLOAT32.numpy, FLOAT32, FLOAT32, False, True)
        dtype = given.dtype if given.dtype and given.dtype.is_float else self.scope[output.dtype]
        if out is not None and dtype is HIFLOAT8 and out.dtype is UINT8:
            out = out._replace(dtype=dtype)
        if out is not None and not (out.dtype and out.dtype.is_float):
            self.refuse(OpTypeError, f"out has dtype {out.dtype}, but {output.name} is {dtype}")
        return self.destination(output, given.shape, dtype, out)
