"""A built op's table and compiled kernels, which are read at its first call."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType

from opgen import forks
from opgen.runtime import _core, isa, settings
from opgen.runtime.kernels import Code, Table
from opgen.signature.call import Call
from opgen.signature.resolve import Resolver
from opgen.signature.statics import variant_value

_loading = forks.lock()


class BuiltOp:
    def __init__(self, package: str, folder: str, name: str) -> None:
        self.table: Table = importlib.import_module(f"{package}._tables.{name}").TABLE
        self.signature = self.table.signature
        self.resolver = Resolver(self.signature)
        self._folder = folder
        self._modules: dict[int, tuple[int, ModuleType]] = {}

    def code(self, call: Call) -> Code:
        choice, signature = self.table.cases[call.special], (call.forward or call).signature
        key = tuple([variant_value(signature, call.scope, name) for name in choice.names])
        number, module = self.loaded()
        return Code(self.table.kernels[choice.kernels[key]], number, module.FUNCTIONS)

    def loaded(self) -> tuple[int, ModuleType]:
        """The kernels for the ISA in use, and their ISA's number. Once open, they need no file."""
        wanted = _core.get_isa()
        if wanted not in self._modules:
            with _loading:
                self._modules[wanted] = self._modules.get(wanted) or self._load(wanted)
        return self._modules[wanted]

    def compiled_isas(self) -> list[str]:
        return [name for name in settings.ISAS if os.path.exists(self._kernel_path(name))]

    def _kernel_path(self, isa_name: str) -> str:
        file = isa.kernel_file(self.signature.name, self.table.digest, isa_name)
        return os.path.join(self._folder, "_compiled", file)

    def _load(self, wanted: int) -> tuple[int, ModuleType]:
        op, name, compiled = self.signature.name, settings.ISAS[wanted], self.compiled_isas()
        # A package that was built on an older CPU has only plainer ISAs, which serve as well.
        serving = [own for own in settings.ISAS[: wanted + 1] if own in compiled]
        if compiled and name not in compiled:
            text = os.path.join(os.path.dirname(self._folder), "kernels", f"{op}.pyx")
            if os.path.exists(text) and (not serving or name != settings.available_isas()[-1]):
                _compile(op, name, text, self._kernel_path(name))
                serving = [name]
        if not serving:
            raise ImportError(
                f"{op} has no compiled kernel for this Python in {self._folder}/_compiled; run "
                "`opgen build`, and restart Python if the op was rebuilt since it was imported"
            )
        module = _load_extension(f"_opgen_kernel_{op}", self._kernel_path(serving[-1]))
        return settings.ISAS.index(serving[-1]), module


def _compile(op: str, isa_name: str, text_path: str, kernel_path: str) -> None:
    """A build in place has one ISA's kernels, and the text from which the others are made."""
    import subprocess

    command = [sys.executable, "-P", "-m", "opgen.build.on_demand", text_path, kernel_path]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ImportError(
            f"{op} has no {isa_name} kernel, and none could be compiled: {done.stderr.strip()}; "
            f"run `OPGEN_BUILD_ISAS={isa_name} opgen build` in its project"
        )


def _load_extension(name: str, path: str) -> ModuleType:
    loader = importlib.machinery.ExtensionFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    sys.modules.pop(name, None)  # Cython lists it, but other ISAs and builds have the same name
    isa.require_abi(module.ABI_VERSION, path)
    return module
