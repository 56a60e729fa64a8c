"""Programs written against these names and signatures must keep working. Only add to the file."""

import inspect
from pathlib import Path

import opgen
import opgen.conformance
import opgen.testing
from opgen import ops

PINNED = Path(__file__).with_name("public_surface.txt")


def line(name, value):
    if not inspect.isfunction(value):
        return name
    parameters = inspect.signature(value).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return f"{name}{inspect.Signature(bare)}"


def surface():
    modules = [opgen, opgen.conformance, opgen.testing, ops]
    return [
        line(f"{module.__name__}.{name}", getattr(module, name))
        for module in modules
        for name in sorted(module.__all__)
    ]


def test_the_public_names_and_signatures_are_the_pinned_ones():
    assert surface() == PINNED.read_text().splitlines()
