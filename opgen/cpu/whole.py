"""The frame round a whole kernel that the spec gives in inline Cython."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from opgen.cpu.expressions import Locals, c_type, member, qualified
from opgen.cpu.steps import StepFunction
from opgen.dtypes import BOOL, DTYPES, FLOAT64, INT32, INT64, DType
from opgen.errors import Place
from opgen.graph.versions import Version
from opgen.runtime.kernels import Parameter
from opgen.signature.model import Attr, Input, Signature
from opgen.signature.statics import Policy, loaded_dtype
from opgen.spec.model import Spec, Text

# Marks a line of inline Cython in the rendered text, until its line number has been noted.
MARK = "\0"

_FRAME = {
    "team": ("Team*", "job.team"),
    "threads": ("int", "job.threads"),
    "rows": ("int64", "job.rows"),
    "count": ("int64", "job.count"),
    "workspace": ("char*", "<char*>job.workspace"),
}
# Words that Cython or the frame has a use for, and that Python allows as names.
_RESERVED = frozenset(
    """cdef cpdef ctypedef cimport include print exec DEF IF ELIF ELSE NULL sizeof range
    const volatile signed unsigned short long int char float double complex void bint object
    struct union enum packed cppclass fused extern public api readonly inline static nogil
    boolean job Job Team""".split()  # noqa: SIM905
)
_ELEMENT_FUNCTIONS = ("load_float", "store_float")
_PROSE = re.compile(
    r"""(?s:'''.*?'''|\"\"\".*?\"\"\")|'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*"|#.*"""
)


class SpecLines:
    """Follows lines of inline Cython into the kernel, so that errors can be shown in the spec."""

    def __init__(self) -> None:
        self.places: list[Place] = []

    def marked(self, text: Text | None) -> list[str]:
        lines = []
        for number, line in enumerate(text.value.rstrip().split("\n") if text else (), 1):
            assert text is not None
            self.places.append(text.at(number, len(line) - len(line.lstrip()), len(line.strip())))
            lines.append(f"{line.replace(MARK, ' ')}{MARK}{len(self.places) - 1}")
        return lines

    def helpers(self, spec: Spec) -> list[str]:
        """Its `cython`, after the functions that it and `kernel` use without declaring them."""
        texts = [text.value for text in (spec.cython, spec.kernel) if text]
        code = _code(texts)
        used = [name for name in _ELEMENT_FUNCTIONS if re.search(rf"\b{name}\b", code)]
        own = _code([spec.cython.value] if spec.cython else [])
        wanted = [name for name in used if not _defines(own, name)]
        imports = [f"from opgen.runtime.elements cimport {name}" for name in wanted]
        return [*imports, *self.marked(spec.cython)]

    def resolve(self, rendered: str) -> tuple[str, dict[int, Place]]:
        parts = [line.partition(MARK) for line in rendered.split("\n")]
        found = {n: self.places[int(mark)] for n, (_, _, mark) in enumerate(parts, 1) if mark}
        return "\n".join(line.rstrip() for line, _, _ in parts), found


def _attr_dtype(attr: Attr, static: str | None) -> DType | None:
    if attr.kind in ("dtype", "axes", "shape"):
        return None
    if attr.kind == "enum":
        return INT32
    return BOOL if attr.kind == "bool" else FLOAT64 if "float" in (attr.kind, static) else INT64


def _code(lines: Sequence[str]) -> str:
    """The lines with their strings and comments blanked out."""
    return _PROSE.sub(lambda match: re.sub(r".", " ", match[0]), "\n".join(lines))


def as_called(spec: Spec, lines: Sequence[str]) -> list[str]:
    """Lines of a called op's Cython, with the functions and types of its `cython` renamed."""
    code = _code([spec.cython.value] if spec.cython else [])
    names = {*re.findall(r"(?m)^cdef (?!extern)[\w *]*?(\w+) *\(", code)}
    names.update(re.findall(r"(?m)^c(?:type)?def +(?:struct|union|enum|fused) +(\w+)", code))

    def renamed(word: re.Match[str]) -> str:
        return qualified(spec.name, word[0]) if word[0] in names else word[0]

    return [re.sub(r"\w+", renamed, line) for line in lines]


def _defines(code: str, function: str) -> bool:
    """Whether a line has types, and then this function's name."""
    return bool(re.search(rf"(?m)^ *(?!(?:return|if|elif|while) )(?:\w+[ *]+)+{function}\b", code))


def _declared_names(code: str) -> set[str]:
    """Those that the code declares or assigns."""
    nested = re.compile(r"\([^()]*\)|\[[^][]*\]")
    while nested.search(code):
        code = nested.sub("", code)
    names = set(re.findall(r"(?m)(?:^|[:;]) *(\w+) *=(?!=)", code))
    for targets in re.findall(r"(?m)\bfor ([\w, ]+) in\b|^ *(\w+(?: *, *\w+)+) *=(?!=)", code):
        names.update(re.findall(r"\w+", " ".join(targets)))
    typed = r"(?m)^ *(?!(?:return|if|elif|while|for|assert|with)\b)((?:\w+[ *]+)+\w+ *(?:[,=].*)?)$"
    for line in re.findall(typed, code):
        for part in line.split(","):
            names.update(re.findall(r"\w+", part.partition("=")[0])[-1:])
    return names


def _before_returns(lines: Sequence[str], statements: Sequence[str]) -> list[str]:
    """The lines, with `statements` run on every way out."""
    result = []
    for line, code in zip(lines, _code(lines).split("\n"), strict=True):
        if found := re.search(r"\breturn\b", code):
            head, tail = line[: found.start()], line[found.start() :]
            if head.strip():
                line = head + "; ".join([*statements, tail])
            else:
                result += [head + statement for statement in statements]
        result.append(line)
    return [*result, *statements]


class JobFrame:
    """The variables that inline Cython sees. Only those that it mentions are declared."""

    def __init__(self, signature: Signature, version: Version) -> None:
        self.signature, self.version = signature, version
        self.variables = dict(_FRAME)
        self.sizes: dict[str, int] = {}  # the outputs' size variables, with their places
        self.parameters: list[Parameter] = []
        declared = [*signature.variables, *signature.derived]
        declared += [item.name for item in (*signature.parameters, *signature.outputs)]
        self.declared = set(declared)
        scope = version.variant.scope
        for variable in (*signature.variables, *signature.derived):
            dtype = scope[variable]
            self.add(variable, "int", f"{-1 if dtype is None else dtype.code}  # {dtype}")
        # The dtype of each array, and the named sizes: those that the code may declare for itself.
        self.yielding: list[tuple[str, str, str, str]] = []
        for position, own in enumerate(signature.inputs):
            if own.name not in signature.updates:
                self.add_input(position, own)
        outputs = signature.outputs_of(version.variant.special)
        for position, output in enumerate(outputs, len(signature.inputs)):
            pointer = f"{c_type(scope[output.dtype])}*"
            self.add(output.name, pointer, f"<{pointer}>job.arrays[{position}]")
            self.sizes[self.add(output.name, "int64", f"job.sizes[{position}]", "_size")] = position
            self.add_dtype(output.name, scope[output.dtype])
        for attr in signature.attrs:
            self.add_attr(attr)
        for size in signature.size_names:
            self.add_size(size)
        self.yielded = {self.add(*own) for own in self.yielding}

    def add(self, name: str, kind: str, value: str, suffix: str = "") -> str:
        """A name that is taken gets underscores after it. The spec's own names come first."""
        free = name + suffix
        while (
            free in _RESERVED or free in self.variables or (free != name and free in self.declared)
        ):
            free += "_"
        self.variables[free] = kind, value
        return free

    def add_input(self, position: int, declared: Input) -> None:
        """One that is None is a null pointer of a type that it could have, so that uses compile."""
        signature, scope = self.signature, self.version.variant.scope
        given = self.version.statics[declared.name] is not None
        if scope[declared.dtype] is None:
            dtype = DTYPES[signature.dtypes[scope["arch"]][declared.dtype][0]]
        else:
            dtype = loaded_dtype(signature, declared, scope)
        pointer = f"const {c_type(dtype)}*"
        self.add(declared.name, pointer, f"<{pointer}>job.arrays[{position}]" if given else "NULL")
        self.add(declared.name, "int64", f"job.sizes[{position}]" if given else "0", "_size")
        self.add_dtype(declared.name, dtype)

    def add_dtype(self, array: str, dtype: DType) -> None:
        self.yielding.append((array, "int", f"{dtype.code}  # {dtype}", "_dtype"))

    def add_size(self, name: str) -> None:
        """It is 0 if every input that has it is None."""
        sized = [own.name for own in self.signature.inputs if name in own.axes.sizes]
        value = "0"
        if any(self.version.statics[own] is not None for own in sized):
            value = f"job.call[{len(self.parameters)}].{member(INT64)}"
            self.parameters.append(Parameter(name, INT64.name))
        self.yielding.append((name, "int64", value, ""))

    def add_attr(self, attr: Attr) -> None:
        static = self.version.statics.get(attr.name)
        dtype = _attr_dtype(attr, static)
        if dtype is None:
            return
        slot = f"job.call[{len(self.parameters)}].{member(dtype)}"
        self.add(attr.name, c_type(dtype), "0" if static is None else slot)
        if attr.optional:
            self.add(attr.name, "bint", str(static is not None), "_given")
        if static is not None:
            policy: Policy = "member" if attr.kind == "enum" else "refuse"
            self.parameters.append(Parameter(attr.name, dtype.name, policy))

    def mentioned(self, lines: Sequence[str]) -> list[str]:
        code = unicodedata.normalize("NFKC", _code([own.partition(MARK)[0] for own in lines]))
        words = set(re.findall(r"\w+", code)) - (self.yielded & _declared_names(code))
        return [name for name in self.variables if name in words]

    def declarations(self, names: Sequence[str]) -> Locals:
        declared = Locals({})
        declared.declarations += ["{1} {0} = {2}".format(n, *self.variables[n]) for n in names]
        return declared

    def workspace(self, name: str, lines: list[str]) -> StepFunction:
        return StepFunction("workspace", name, self.declarations(self.mentioned(lines)), lines)

    def job(self, name: str, lines: list[str]) -> StepFunction:
        used = self.mentioned(lines)
        writes = [f"job.sizes[{n}] = {size}" for size, n in self.sizes.items() if size in used]
        return StepFunction("job", name, self.declarations(used), _before_returns(lines, writes))
