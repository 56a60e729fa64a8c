"""Whatever was released must keep working. public_surface.txt lists it, one fact a line.

    name(a, b=1)    may gain defaults, and parameters that have defaults after those it has
    title: a b c    may gain words
    anything else   must stay as it is

`python tests/trust/test_public_surface.py` pins additions. It never drops or changes a fact.
"""

import argparse
import ast
import dataclasses
import importlib
import inspect
import re
import sys
import tempfile
import zlib
from pathlib import Path

import pytest

import opgen
from opgen import archs, cli, dtypes, errors, ops
from opgen.frontend import builtins
from opgen.frontend.built_in import PUBLIC_PRELUDE, built_in_spec
from opgen.frontend.program import Program
from opgen.project import read_project
from opgen.runtime.op import op_of, signature_of
from opgen.runtime.two_phase import Plan, PlannedOutput
from opgen.signature.functions import FUNCTIONS
from opgen.signature.model import PROMOTION_RULES
from opgen.signature.scope import ATTRIBUTES
from opgen.spec import keys, limits
from opgen.testing.conformance import peers, report
from opgen.testing.conformance.options import Settings
from opgen.testing.oracle import explain, names

HERE = Path(__file__).parent
PINNED = HERE / "public_surface.txt"
PACKAGE = Path(opgen.__file__).parent
MODULES = (
    "opgen",
    "opgen.backend",
    "opgen.conformance",
    "opgen.ops",
    "opgen.testing",
    "opgen.torch",
)
# Classes that no module exports, and whose instances users are given.
RETURNED = (Plan, PlannedOutput, errors.Problem, errors.Place, report.Tally, explain.Failure)
# Of these classes, only what the docs name is public.
DOCUMENTED = {
    "Report": "ok passed failed rows failures to_json to_junit",
    "Tally": "op name passed failed unsupported skipped max_ulps",
    "Failure": "case call kinds replay",
}
CYTHON = "parallel cancelled sort_rows sort_workspace distinct distinct_workspace"


def call(name, signature):
    own = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return f"{name}{inspect.Signature(own)}"


def listing(title, words):
    return " ".join([f"{title}:", *sorted(set(map(str, words)))])


def class_facts(name, kind):
    own = {*vars(kind), *vars(kind).get("__annotations__", ())}
    members = {word for word in own if word[0] != "_"}
    if kind.__name__ in DOCUMENTED:
        members &= set(DOCUMENTED[kind.__name__].split())
    yield listing(f"{name} has", members)
    if bases := [base.__name__ for base in kind.__mro__[:-1] if base.__module__ == "builtins"]:
        yield listing(f"{name} is", bases)
    if hasattr(kind, "_fields"):
        yield f"{name} unpacks to {' '.join(kind._fields)}"
    is_made_by_us = kind in RETURNED or dataclasses.is_dataclass(kind)
    for member in sorted(members if is_made_by_us else {*members, "__init__"}):
        if inspect.isfunction(method := vars(kind).get(member)):
            yield call(f"{name}.{member}", inspect.signature(method))


def python_facts():
    for home in MODULES:
        module = importlib.import_module(home)
        yield listing(f"{home} has", module.__all__)
        for name in sorted(module.__all__):
            value = getattr(module, name)
            if inspect.isclass(value):
                yield from class_facts(f"{home}.{name}", value)
            elif inspect.isfunction(value):
                yield call(f"{home}.{name}", inspect.signature(value))
    for kind in RETURNED:
        yield from class_facts(kind.__name__, kind)
    yield listing("keywords of conform", Settings.__annotations__)
    yield f"statuses are {errors.STATUS_MISSING} {errors.STATUS_REFUSED}"


def op_facts(name):
    op = getattr(ops, name)
    signature = signature_of(op)
    if result := op_of(op).result_type:
        yield f"{name} unpacks to {' '.join(result._fields)}"
    for parameter in signature.parameters:
        if choices := getattr(parameter, "choices", ()):
            yield listing(f"{name} takes as {parameter.name}", choices)
        if aliases := getattr(parameter, "aliases", {}):
            pairs = (f"{alias!r}={member}" for alias, member in aliases.items())
            yield listing(f"{name} has aliases for {parameter.name}", pairs)
        kind = getattr(parameter, "dtype", "") or getattr(parameter, "variable", "")
        for arch, lists in signature.dtypes.items() if kind else ():
            yield listing(f"{name} on {arch} takes as {parameter.name}", lists.get(kind, [kind]))


def command_facts():
    yield listing("commands", cli.COMMANDS)
    for name in cli.COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        importlib.import_module(f"opgen.cli.{name}").add_arguments(parser)
        actions = parser._actions
        positional = [
            f"{a.metavar or a.dest}{a.nargs or ''}" for a in actions if not a.option_strings
        ]
        needed = [a.option_strings[-1] for a in actions if a.option_strings and a.required]
        yield f"opgen {name} needs {' '.join(positional + needed) or 'nothing'}"
        flags = [f"{flag}{'=' * (a.nargs != 0)}" for a in actions for flag in a.option_strings]
        flags += [f"{a.option_strings[-1]}={word}" for a in actions for word in a.choices or ()]
        yield listing(f"opgen {name} takes", flags)


def project_keys(table):
    """They are read from the message that lists them."""
    with tempfile.TemporaryDirectory() as folder:
        text = f"[tool.opgen]\npackage = 'p'\n{table}\nzzz = 0\n"
        Path(folder, "pyproject.toml").write_text(text)
        with pytest.raises(opgen.BuildError) as caught:
            read_project(Path(folder))
    return str(caught.value).partition("the keys are ")[2].split(", ")


def setting_facts():
    sources = "".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.py"))
    yield listing("environment", re.findall(r'"((?:OPGEN|OMP|XDG)_[A-Z_]+|CC|CFLAGS)"', sources))
    yield listing("keys of tool.opgen", project_keys(""))
    yield listing("keys of tool.opgen.archs", project_keys("[tool.opgen.archs.a]"))
    for arch in archs.ARCHS:
        yield listing(f"arch {arch.name} in {arch.family or 'no family'}", arch.aliases)


def language_facts():
    for table in ("SPEC", "RULE", "SPECIAL", "TEST", "TOLERANCE", "PEERS"):
        own = getattr(keys, table)
        yield listing(f"{table.lower()} keys", own)
        yield listing(f"{table.lower()} keys to leave out", (k for k in own if not own[k].required))
    yield listing("attr types", keys.ATTR_KINDS)
    yield listing("out rules", keys.OUT_SHAPES)
    yield listing("promotion rules", PROMOTION_RULES)
    yield listing("rounding modes", dtypes.ROUNDING_MODES)
    for name in dtypes.DTYPES:
        yield listing(f"dtype {name}", dtypes.SPELLINGS.get(name, ()))
    yield from (f"group {name} is {' '.join(members)}" for name, members in dtypes.GROUPS.items())
    yield listing("signature functions", list(FUNCTIONS))
    yield listing("signature attributes", ATTRIBUTES)
    yield from (call(f"body.{name}", own) for name, own in builtins.SIGNATURES.items())
    find = Program(built_in_spec("abs"), {}).find
    yield from (f"body.{name}({ast.unparse(find(name).tree.args)})" for name in PUBLIC_PRELUDE)
    yield from (f"{name} >= {value}" for name, value in vars(limits).items() if name[:4] == "MAX_")
    declarations = (PACKAGE / "runtime" / "kernel.pxd").read_text()
    for name in CYTHON.split():
        result, parameters = re.search(rf'(\w+) {name} ".*"\(([^)]*)\)', declarations).groups()
        yield f"cython {name} gives {result} for {' '.join(parameters.split()).rstrip(',')}"


def block_facts():
    helpers = names.namespace()
    yield listing("names in tests", helpers)
    for name, value in helpers.items():
        if inspect.isfunction(value):
            yield call(f"test.{name}", inspect.signature(value))
    for library, modules in peers._MODULES.items():
        yield listing(f"modules of a {library} peer", modules)


def frozen_file_facts():
    for folder in (HERE / "kept", HERE.parent / "testing" / "exported_v1"):
        for path in sorted(p for p in folder.rglob("*") if p.suffix in (".yaml", ".toml", ".json")):
            checksum = zlib.crc32(path.read_text("utf-8").encode())
            yield f"{path.relative_to(folder.parent).as_posix()} has the CRC {checksum:08x}"


def surface():
    parts = [python_facts(), *map(op_facts, ops.__all__), command_facts(), setting_facts()]
    parts += [language_facts(), block_facts(), frozen_file_facts()]
    return [fact for part in parts for fact in part]


def subject(fact):
    return re.match(r"[\w.]+\(|[^:]*:|\w+ >=|.*", fact)[0]


def parameters(fact):
    """Each parameter's kind, name and default."""
    given = ast.parse(f"def f{fact[fact.index('(') :]}: pass").body[0].args
    positional = [("only", a.arg) for a in given.posonlyargs] + [("", a.arg) for a in given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
    named = [("named", a.arg) for a in given.kwonlyargs]
    pairs = zip(positional + named, defaults + given.kw_defaults, strict=True)
    rest = [(kind, "", "()") for kind in ("vararg", "kwarg") if getattr(given, kind)]
    return [(*own, default and ast.unparse(default)) for own, default in pairs] + rest


def keeps(new, old):
    """Whether what relied on the old fact still works."""
    head = subject(old)
    if new == old or subject(new) != head:
        return new == old
    if head.endswith(":"):
        return set(old.split()) <= set(new.split())
    if head.endswith(">="):
        return int(new.split()[-1]) >= int(old.split()[-1])
    before = parameters(old)
    after = [(*own[:2], None) if (*own[:2], None) in before else own for own in parameters(new)]
    ordered = [own for own in before if own[0] in ("only", "")]
    are_optional = all(own[2] for own in after if own not in before)
    return after[: len(ordered)] == ordered and set(before) <= set(after) and are_optional


def broken(facts):
    current = {subject(fact): fact for fact in facts}
    pinned = PINNED.read_text().splitlines()
    return [old for old in pinned if not keeps(current.get(subject(old), ""), old)]


@pytest.fixture(scope="module")
def facts():
    return surface()


def test_nothing_was_removed_or_changed(facts):
    assert broken(facts) == []


def test_every_addition_is_pinned(facts):
    added = set(facts) - set(PINNED.read_text().splitlines())
    assert not added, f"if these are meant to last, run `python {__file__}`"


@pytest.mark.parametrize(
    ("old", "kept", "lost"),
    [
        ("f(a, b=1)", "f(a, b=1, c=2, *, d=0)", ["f(a, b=2)", "f(a, c=0, b=1)", "f(z, b=1)"]),
        ("f(a, *, k=1)", "f(a, b=0, *, j=0, k=1)", ["f(a, b, *, k=1)", "f(a, /, *, k=1)", "f(a)"]),
        ("f(a, b, c=1)", "f(a, b=0, c=1)", ["f(a, b, c)", "f(a, c=1)"]),
        ("f(**named)", "f(*, a=1, **others)", ["f()", "f(*, a, **named)", "g(**named)"]),
        ("keys: a b", "keys: a b c", ["keys: a c", "words: a b", ""]),
        ("f unpacks to a b", "f unpacks to a b", ["f unpacks to a b c", "f unpacks to b a"]),
        ("MAX_A >= 16", "MAX_A >= 100", ["MAX_A >= 9"]),
    ],
)
def test_what_counts_as_kept(old, kept, lost):
    assert keeps(kept, old)
    assert not any(keeps(new, old) for new in lost)


if __name__ == "__main__":
    found = surface()
    if lost := broken(found):
        sys.exit("\n".join(["Nothing was written, since these no longer hold:", *lost]))
    PINNED.write_text("".join(f"{fact}\n" for fact in found))
