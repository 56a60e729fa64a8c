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
        self._folder = os.path.join(folder, "_compiled")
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
        wanted = _core.get_isa()
        if wanted not in self._modules:
            with _loading:
                self._modules[wanted] = self._modules.get(wanted) or self._load(wanted)
        number, module = self._modules[wanted]
        return Code(self.table.kernels[choice.kernels[key]], number, module.FUNCTIONS)

    def load_all(self) -> None:
        """Open the kernels of every ISA, after which no call needs their files."""
        with _loading:
            for number in filter(_core.has_isa, range(len(settings.ISAS))):
                self._modules[number] = self._modules.get(number) or self._load(number)

    def _load(self, wanted: int) -> tuple[int, ModuleType]:
        """A package that was built on an older CPU has only plainer ISAs, which serve as well."""
        op = self.signature.name
        for number in reversed(range(wanted + 1)):
            file = isa.kernel_file(op, self.table.digest, settings.ISAS[number])
            if _core.has_isa(number) and os.path.exists(path := os.path.join(self._folder, file)):
                return number, _load_extension(f"_opgen_kernel_{op}", path)
        raise ImportError(
            f"{op} has no compiled kernel for this Python in {self._folder}; run `opgen build`, "
            "and restart Python if the op was rebuilt since it was imported"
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
