"""Makes functions of a spec's `test.peers`, and moves arrays to and from those libraries."""

import ast
import builtins
import functools
import importlib
import math
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from opgen.dtypes import DTYPES, HIFLOAT8, Array, DType
from opgen.interop.reading import resolve_call
from opgen.signature.attrs import dtype_argument
from opgen.signature.call import Call
from opgen.signature.model import Signature
from opgen.signature.resolve import Resolver
from opgen.testing.formats import dtype_of, native
from opgen.testing.layouts import Caller
from opgen.testing.oracle.reference import quietly

LIBRARIES = ("numpy", "torch", "jax")

_MODULES = {
    "numpy": {},
    "torch": {"torch": "torch", "F": "torch.nn.functional"},
    "jax": {"jax": "jax", "jnp": "jax.numpy"},
}
# How the libraries say that they lack a dtype, when not with NotImplementedError.
_LACKS = (
    "not implemented for",
    "is not supported",
    "not supported for the input types",
    "did not contain a loop",
    "could not be promoted",
)


@functools.cache
def modules(library: str) -> dict[str, Any]:
    """The modules that a peer may use, by the names it knows them by."""
    found = {name: importlib.import_module(module) for name, module in _MODULES[library].items()}
    if library == "jax":
        found["jax"].config.update("jax_enable_x64", True)
    return {"np": np, "math": math, **found}


def library_dtype(dtype: DType, library: str) -> Any:
    """Raises NotImplementedError if the library lacks the dtype."""
    if library == "torch":
        # torch's 4-bit names are placeholders, or hold two elements in a byte.
        found = getattr(modules(library)["torch"], dtype.name, None) if dtype.bits > 4 else None
    else:
        found = None if dtype is HIFLOAT8 else dtype.numpy
    if found is None:
        raise NotImplementedError(f"{library} has no {dtype}")
    return found


def torch_can_view(array: Array) -> bool:
    whole_steps = all(stride >= 0 and stride % array.itemsize == 0 for stride in array.strides)
    return whole_steps and array.flags.aligned and array.flags.writeable and array.dtype.isnative


def to_library(array: Any, library: str) -> Any:
    """An array as the library's own, sharing its memory if it can. Other values pass through."""
    if not isinstance(array, np.ndarray) or library == "numpy":
        return array
    dtype = library_dtype(dtype_of(array), library)
    if library == "jax":
        return modules(library)["jnp"].asarray(native(array))
    array = array if torch_can_view(array) else native(array)
    from_numpy = modules(library)["torch"].from_numpy
    if array.dtype.type.__module__ == "numpy":
        return from_numpy(array)
    return from_numpy(array.view(f"i{array.itemsize}")).view(dtype)


def to_numpy(value: Any) -> Any:
    """A library's array, or a tuple of them, as NumPy's."""
    if isinstance(value, tuple | list):
        return tuple(map(to_numpy, value))
    if not type(value).__module__.startswith("torch"):
        return np.asarray(value)
    dtype = DTYPES.get(str(value.dtype).removeprefix("torch."))
    if dtype is None or dtype.numpy.type.__module__ == "numpy":
        return value.numpy(force=True)
    integer = getattr(modules("torch")["torch"], f"int{8 * dtype.itemsize}")
    return value.detach().cpu().view(integer).numpy().view(dtype.numpy)


def written_back(
    signature: Signature, arguments: dict[str, Any], result: Any, outs: list[Array]
) -> tuple[Any, ...]:
    """The results, with the updated inputs changed in place where the library had only a copy."""
    results = result if isinstance(result, tuple) else (result,)
    updated = [arguments[name] for name in signature.updates]
    for array, new in zip(updated, results, strict=False):
        if not np.may_share_memory(array, new):
            array[...] = new
    return (*updated, *(outs or results[len(updated) :]))


@functools.cache
def _tree(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError:
        return ast.parse(f"(\n{source}\n)")


def _names(source: str, context: type[ast.expr_context]) -> set[str]:
    nodes = ast.walk(_tree(source))
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def takes_out(source: str) -> bool:
    return "out" in _names(source, ast.Load)


@functools.cache
def _code(
    source: str, inputs: tuple[str, ...], rebound: tuple[str, ...], outputs: tuple[str, ...]
) -> types.CodeType:
    body = list(_tree(source).body)
    if len(body) == 1 and isinstance(body[0], ast.Expr):
        body = [ast.Return(body[0].value)]
    else:
        body += ast.parse(f"return {', '.join(outputs)}").body
    parameters = [*inputs, "out", *["*"] * bool(rebound), *rebound]
    module = ast.parse(f"def peer({', '.join(parameters)}): pass")
    module.body[0].body = body  # type: ignore[attr-defined]
    code = compile(ast.fix_missing_locations(module), "test.peers", "exec")
    return next(constant for constant in code.co_consts if isinstance(constant, types.CodeType))


def bind(source: str, library: str, call: Call) -> Callable[..., Any]:
    """A peer as a plain function `(*inputs, out=None)` of the library's arrays.

    The attrs and dtype variables are those of `call`. Nothing wraps the function, so it can be
    timed, or given to torch.compile or jax.jit.
    """
    signature, read = call.signature, _names(source, ast.Load)
    largest = {}
    bound: dict[str, Any] = {"arch": call.arch}
    for name in (*signature.variables, *signature.derived, *(a.name for a in signature.attrs)):
        value = call.scope[name]
        if name in read and isinstance(value, DType):
            bound[name] = library_dtype(value, library)
            largest[bound[name]] = value.largest
        elif name in read:
            bound[name] = value
    rebound = tuple(sorted(_names(source, ast.Store) & bound.keys()))
    inputs = tuple(declared.name for declared in signature.inputs)
    code = _code(source, inputs, rebound, tuple(output.name for output in signature.outputs))
    helpers = {"largest": lambda dtype: largest.get(dtype) or dtype_argument(dtype).largest}
    variables = {"__builtins__": vars(builtins), **modules(library), **helpers, **bound}
    # A fresh code object, because torch.compile keeps its cache on it.
    function = types.FunctionType(code.replace(), variables, signature.name, (None,))
    function.__kwdefaults__ = {name: bound[name] for name in rebound}
    return function


def _vjp(function: Callable[..., Any], library: str, call: Call) -> Callable[..., Any]:
    """The backward op, from the library's own differentiation of the forward peer."""
    assert call.forward is not None
    forward, count = call.forward.signature, len(call.signature.grad_outputs)
    wanted = [name for name in forward.grad if name in call.inputs]

    def backward(*given: Any) -> Any:
        inputs = dict(zip([own.name for own in forward.inputs], given[count:-1], strict=True))

        def floats(*primals: Any) -> tuple[Any, ...]:
            result = function(*(inputs | dict(zip(wanted, primals, strict=True))).values())
            results = zip(forward.outputs, result if forward.outputs[1:] else [result], strict=True)
            return tuple(one for o, one in results if o.name in call.signature.grad_outputs)

        if any(
            call.inputs[name].operand.dtype is not call.inputs[name].promoted for name in wanted
        ):
            raise NotImplementedError(f"the {library} peer takes inputs of one dtype")
        own = modules(library)[library]
        vjp = own.func.vjp if library == "torch" else own.vjp
        pull = vjp(floats, *(inputs[name] for name in wanted))[1]
        found = dict(zip(wanted, pull(tuple(given[:count])), strict=True))
        return tuple(map(found.get, forward.grad))

    return backward


def caller(signature: Signature, source: str, library: str, device: str = "") -> Caller:
    """The peer with the op's own interface. It raises NotImplementedError for what it lacks."""
    resolver = Resolver(signature)
    modules(library)

    def call(arguments: dict[str, Any], out: Any, arch: str) -> Any:
        resolved = resolve_call(resolver, list(arguments.values()), out, arch)
        outs = [] if out is None else list(out) if isinstance(out, tuple) else [out]
        usable = library == "numpy" or (library == "torch" and all(map(torch_can_view, outs)))
        if outs and (signature.forward or not (usable and takes_out(source))):
            raise NotImplementedError(f"the {library} peer cannot take this `out`")
        for info in resolved.inputs.values():
            library_dtype(info.promoted, library)
        inputs = [to_library(arguments[declared.name], library) for declared in signature.inputs]
        if library == "torch" and device not in ("", "cpu"):
            if outs:
                raise NotImplementedError(f"the torch peer takes no `out` on {device}")
            inputs = [one.to(device) if hasattr(one, "to") else one for one in inputs]
        targets = tuple(to_library(array, library) for array in outs)
        try:
            with quietly():
                function = bind(source, library, resolved.forward or resolved)
                function = _vjp(function, library, resolved) if resolved.forward else function
                result = function(*inputs, targets[0] if len(outs) == 1 else targets or None)
        except (TypeError, RuntimeError) as error:
            if any(words in str(error) for words in _LACKS):
                raise NotImplementedError(str(error)) from error
            raise
        if signature.updates:
            return written_back(signature, arguments, to_numpy(result), outs)
        return to_numpy(result) if out is None else out

    return call
