"""Finds the implementation under test, and calls it as the op's wrapper would be called."""

import functools
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from opgen.signature.model import Signature
from opgen.testing.conformance import peers, tensors
from opgen.testing.definition import Definition
from opgen.testing.layouts import Caller

# "module:function", "module", "file.py:function", a peer's library, or a callable.
Implementation = str | Callable[..., Any]


def label(implementation: Implementation) -> str:
    if isinstance(implementation, str):
        return implementation
    name = getattr(implementation, "__qualname__", type(implementation).__name__)
    return f"{getattr(implementation, '__module__', '')}:{name}"


def _module(name: str) -> ModuleType:
    if not name.endswith(".py"):
        sys.path.insert(0, os.getcwd())
        return importlib.import_module(name)
    sys.path.insert(0, os.path.dirname(os.path.abspath(name)))
    spec = importlib.util.spec_from_file_location(os.path.basename(name)[:-3], name)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)
    spec.loader.exec_module(module)
    return module


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return [inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL)]


def _adapt(function: Callable[..., Any], signature: Signature) -> Caller:
    """Inputs go by position. Attrs go by name, unless the function has other names for them."""
    parameters = _parameters(function)
    kinds = [parameter.kind for parameter in parameters]
    named = {p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    places = sum(kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in kinds)
    has_room = places >= len(signature.parameters) or inspect.Parameter.VAR_POSITIONAL in kinds
    by_name = all(attr.name in named for attr in signature.attrs) or not has_room
    order = [p.name for p in (signature.through_inputs if by_name else signature.positional)]

    def call(arguments: dict[str, Any], out: Any, arch: str) -> Any:
        keywords = {name: value for name, value in arguments.items() if name not in order}
        keywords.update({} if out is None else {"out": out})
        keywords.update({"arch": arch} if "arch" in named else {})
        return function(*(arguments[name] for name in order), **keywords)

    return call


def _find(name: str, signature: Signature) -> Callable[..., Any]:
    module, _, path = name.partition(":")
    function: Any = functools.reduce(getattr, (path or signature.name).split("."), _module(module))
    if not callable(function):
        raise TypeError(f"it is a {type(function).__name__}, which cannot be called")
    return function  # type: ignore[no-any-return]


def load(implementation: Implementation, definition: Definition, device: str = "") -> Caller:
    """Imports the implementation, which runs its code. With a device, it is given tensors."""
    signature = definition.signature
    if isinstance(implementation, str):
        if implementation in peers.LIBRARIES:
            return peers.caller(signature, definition.peers[implementation], implementation, device)
        implementation = _find(implementation, signature)
    caller = _adapt(implementation, signature)
    return tensors.on_device(caller, signature, device) if device else caller
