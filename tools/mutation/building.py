"""Makes an op of a mutant, compiling only the kernels that differ, and only when a call needs them.

It uses the plainest ISA, without optimisation. Nothing is written outside the folder given.
"""

from __future__ import annotations

import dataclasses
import functools
import importlib.util
import re
import shutil
import sys
import types
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

from opgen.build.translate import Translation, translate
from opgen.cpu.module import KernelModule, render_module
from opgen.emit.wrapper import render_wrapper
from opgen.graph.versions import Analysis
from opgen.project import PACKAGE_FOLDER
from opgen.runtime import library, settings
from opgen.runtime.kernels import Code
from opgen.runtime.op import signature_of
from opgen.signature.call import Call
from opgen.signature.statics import variant_value
from opgen.toolchain import find_toolchain, python_includes
from tools.mutation.mutants import Fault

# Most mutants fall to their first kernel. After so many, kernels are compiled in batches.
_COMPILED_SINGLY = 3
_BATCH = 40
_PACKAGE = "mutant"


# Neither is an Exception, which a suite would take for the op's own failure.
class Unaffected(BaseException):
    """The call goes to a kernel that the mutant leaves as it was."""


class CannotBuild(BaseException):
    pass


class Kernels:
    """The source of any of an analysed op's kernels, apart from the others."""

    def __init__(self, analysis: Analysis) -> None:
        # Without the body, which is there only as a comment, equal kernels have equal text.
        spec = dataclasses.replace(analysis.spec, body=None, backward=None)
        self.analysis = dataclasses.replace(analysis, spec=spec)
        self.whole = self.module(range(len(analysis.versions)))
        self.text = functools.cache(lambda number: self.module([number]).text)

    def module(self, numbers: Sequence[int]) -> KernelModule:
        kernels = tuple(self.analysis.versions[number] for number in numbers)
        return render_module(dataclasses.replace(self.analysis, versions=kernels), _PACKAGE)

    def serving(self, call: Call) -> int:
        choice, signature = self.analysis.cases[call.special], self.analysis.signature
        signature = signature.forward or signature
        return choice.kernels[tuple(variant_value(signature, call.scope, n) for n in choice.names)]


def _planted(fault: Fault, text: str) -> str:
    patched, count = re.subn(fault.pattern, fault.replacement, text)
    if not count:
        raise CannotBuild(f"{fault.file} no longer has `{fault.pattern}`; update faults.yaml")
    return patched


class Builder:
    def __init__(
        self, original: Kernels, own: Kernels, fault: Fault | None, folder: Path, is_brief: bool
    ) -> None:
        """If `is_brief`, only the first few kernels that are called for get compiled."""
        self.original, self.own, self.fault, self.folder = original, own, fault, folder
        self.keeps_signature = own.analysis.signature == original.analysis.signature
        self.codes: dict[int, Code] = {}
        self._is_brief = is_brief
        self._modules: list[types.ModuleType] = []
        self._native = PACKAGE_FOLDER / "native"
        if fault and fault.file != "kernel":
            self._native = shutil.copytree(self._native, folder / "native")
            header = self._native / "maths" / fault.file
            header.write_text(_planted(fault, header.read_text()))
        (folder / "opgen").symlink_to(PACKAGE_FOLDER)

    def _has_fault(self, number: int) -> bool:
        titles = rf"^# ---- .*{self.fault.kernels}" if self.fault else ""
        return bool(titles and re.search(titles, self.own.text(number), re.MULTILINE))

    def affects(self, call: Call) -> bool:
        number = self.own.serving(call)
        if self._is_brief and len(self.codes) >= _COMPILED_SINGLY and number not in self.codes:
            return False
        if self.fault:
            return self._has_fault(number)
        return not self.keeps_signature or (
            self.own.text(number) != self.original.text(self.original.serving(call))
        )

    def code(self, call: Call) -> Code:
        if not self.affects(call):
            raise Unaffected
        number = self.own.serving(call)
        if number not in self.codes:
            self._compile([number, *self._likely_next(number)])
        return self.codes[number]

    def _likely_next(self, number: int) -> list[int]:
        if len(self.codes) < _COMPILED_SINGLY or self.fault:
            return []
        old = set(map(self.original.text, range(len(self.original.analysis.versions))))
        left = [n for n in range(len(self.own.analysis.versions)) if n not in (number, *self.codes)]
        return [n for n in left if not self.keeps_signature or self.own.text(n) not in old][:_BATCH]

    def _compile(self, numbers: list[int]) -> None:
        rendered, name = self.own.module(numbers), f"{_PACKAGE}_{len(self._modules)}"
        text = rendered.text
        if self.fault and self.fault.file == "kernel":
            text = _planted(self.fault, text)
        job, binary = Translation(self.folder, f"{name}.pyx", name), self.folder / f"{name}.so"
        (self.folder / job.path).write_text(text)
        toolchain = find_toolchain()
        flags = [*toolchain.compile_flags(settings.ISAS[0], "kernel"), "-O0", "-w"]
        includes = (self._native / "include", self._native / "maths", *python_includes())
        flags += [f"-I{folder}" for folder in includes]
        said = translate(job)
        command = [*flags, str(job.output), "-o", str(binary), *toolchain.link_flags()]
        if said := said or toolchain.run(command):
            raise CannotBuild(said)
        spec = importlib.util.spec_from_file_location(name, binary)
        assert spec and spec.loader
        self._modules.append(module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        for number, kernel in zip(numbers, rendered.table.kernels, strict=True):
            self.codes[number] = Code(kernel, 0, module.FUNCTIONS)

    def function(self) -> Callable[..., Any]:
        """The generated wrapper, on the real runtime, which gets its kernels from here."""
        analysis, name = self.own.analysis, self.own.analysis.signature.name
        variables: dict[str, Any] = {"__name__": f"{_PACKAGE}._{name}", "__file__": __file__}
        alone = analysis.signature._replace(grad=())  # a mutant has no backward op
        exec(render_wrapper(analysis.spec, alone, _PACKAGE), variables)
        tables = {f"{_PACKAGE}._tables.{name}": types.SimpleNamespace(TABLE=self.own.whole.table)}
        built = type("BuiltOp", (library.BuiltOp,), {"code": staticmethod(self.code)})
        sys.modules.update(tables)  # type: ignore[arg-type]
        with mock.patch.object(library, "BuiltOp", built):
            signature_of(variables[name])
        return variables[name]  # type: ignore[no-any-return]
