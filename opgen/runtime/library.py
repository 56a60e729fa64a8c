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
from opgen.runtime.blueprint import Code
from opgen.runtime.kernels import Kernel, Table
from opgen.signature import expression
from opgen.signature.resolve import Call, Resolver
from opgen.signature.statics import variant_value

_loading = forks.lock()


class BuiltOp:
    def __init__(self, package: str, folder: str, name: str) -> None:
        self.table: Table = importlib.import_module(f"{package}._tables.{name}").TABLE
        self.signature = self.table.signature
        self.resolver = Resolver(self.signature)
        self._folder = folder
        self._modules: dict[int, tuple[int, ModuleType]] = {}

    def _expressions(self) -> list[str]:
        signature = self.signature
        specials = signature.specials
        outputs = [*signature.outputs, *(o for special in specials for o in special.outputs)]
        sources = [rule.check for rule in signature.rules] + [output.shape for output in outputs]
        sources += [
            text for special in specials for text in (special.when, *special.dtypes.values())
        ]
        sources += [attr.fallback for attr in signature.attrs]
        return [source for source in sources if source]

    def by_value(self) -> list[int]:
        """The attrs whose values decide a plan. Other numbers are read anew at each call."""
        signature = self.signature
        read = {name for source in self._expressions() for name in expression.values_read(source)}
        read |= {size for i in signature.inputs for size in i.shape or () if isinstance(size, str)}
        read |= {str(signature.axis), str(signature.block)}
        # A value that is clamped, or truncated to an integer dtype, is the planner's to look at.
        parameters = [p for kernel in self.table.kernels for p in kernel.parameters]
        read |= {p.name for p in parameters if p.policy == "clamp"}
        first = len(signature.inputs)
        return [
            position
            for position, attr in enumerate(signature.attrs, first)
            if attr.name in read or attr.kind not in ("int", "float", "number")
        ]

    def traced(self) -> list[int]:
        """Those of `by_value` in which the calls of one family may differ."""
        signature, numbers = self.signature, self.attrs_of("int", "float", "number", "shape")
        return [
            position
            for position in self.by_value()
            if position in numbers and signature.parameters[position].name != signature.axis
        ]

    def attrs_of(self, *kinds: str) -> list[int]:
        numbered = enumerate(self.signature.attrs, len(self.signature.inputs))
        return [position for position, attr in numbered if attr.kind in kinds]

    def takes_any_shape(self) -> bool:
        """Whether nothing but the rank of contiguous, equally shaped arrays matters to a plan."""
        signature, kernels = self.signature, self.table.kernels
        read = {name for source in self._expressions() for name in expression.mentions(source)}
        read |= {parameter.name for kernel in kernels for parameter in kernel.parameters}
        shaped = [*signature.inputs, *signature.outputs]
        shaped += [output for special in signature.specials for output in special.outputs]
        return (
            all(isinstance(kernel, Kernel) and kernel.is_map for kernel in kernels)
            and not read & {".shape", ".size", "count()"}
            and not any(own.shape not in (None, "") for own in shaped)
            and not (signature.split or signature.block)
        )

    def code(self, call: Call) -> Code:
        choice = self.table.cases[call.special]
        key = tuple([variant_value(self.signature, call.scope, name) for name in choice.names])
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
