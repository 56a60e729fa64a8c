"""Every key of a spec, with the form of its value. The reader and the JSON Schema share these."""

from typing import NamedTuple


class Key(NamedTuple):
    form: str  # one of the definitions in schema.py
    description: str
    required: bool = False


ATTR_KINDS = ("int", "float", "bool", "number", "axes", "shape")
ROWS = ("together", "independent")
OUT_SHAPES = ("exact", "size")

SPEC = {
    "doc": Key("text", "What the op does. The first paragraph is its summary."),
    "archs": Key("archs", "The archs or families that have the op; by default, all."),
    "inputs": Key("inputs", "The array arguments: `T`, `T = None`, `float32[1]`, `T[..., n]`."),
    "attrs": Key(
        "attrs",
        "The other arguments: int, float, bool, number, axes, shape, enum(a, b) or a dtype "
        "variable. `= default` may follow.",
    ),
    "order": Key("names", "The arguments' positional order; by default, inputs and then attrs."),
    "outputs": Key("outputs", "The results: a dtype or a variable, then perhaps `[sizes]`."),
    "packed": Key("names", "uint8 inputs that hold two four-bit codes in each byte."),
    "updates": Key("names", "Inputs that the op changes in place. They are its first results."),
    "dtypes": Key(
        "variables",
        "For each dtype variable: a list, lists by arch, or an expression that derives it.",
    ),
    "combinations": Key("combinations", "The dtypes that go together; one entry must hold."),
    "promote": Key("promote", "How inputs that share a variable find a common dtype."),
    "max_rank": Key("ranks", "The most axes that an input may have: for all archs, or by arch."),
    "compute": Key("compute", "The type in which the body sees inputs: for all, or by variable."),
    "integers": Key("integers", "What becomes of integers that the promoted float cannot hold."),
    "bounds": Key("bounds", "Inputs that only limit the result, each as `lower` or `upper`."),
    "axis": Key("axis", "What a row is: a number, `all`, or the name of an int or axes attr."),
    "block": Key("block", "Cuts the axis into rows of this length: a number or an int attr."),
    "split": Key("split", "For an input, the names of its equal parts along the axis."),
    "aliases": Key("aliases", "By attr and member, other ints or strings that callers may pass."),
    "defaults": Key("expressions", "For an attr with `= None`, an expression for its value."),
    "takes_over": Key(
        "expressions", "For an attr with `= None`, an earlier one whose value it takes instead."
    ),
    "dynamic": Key("names", "Enum attrs that are passed at run time, not compiled in."),
    "out": Key(
        "out", "`size` lets a generator fill an `out` of any shape with that many elements."
    ),
    "require": Key("rules", "Conditions that a call must meet."),
    "define": Key("define", "Helper functions: a block of `def`s, or `f(a, b): expression`."),
    "cython": Key("code", "Scalar helpers in Cython, which the body can call."),
    "body": Key("code", "Assignments that compute each output."),
    "kernel": Key("code", "Cython for the whole op, in place of a body."),
    "broadcast": Key("truth", "`false` gives `kernel` each input in its own shape."),
    "workspace": Key("expression", "A Cython expression for the bytes of scratch `kernel` needs."),
    "rows": Key(
        "rows", "`independent` if `kernel` treats each row by itself, so Dask may part them."
    ),
    "special": Key("specials", "Special cases, in order; the first match wins."),
    "grad": Key("names", "The inputs that have gradients. This adds the op NAME_backward."),
    "backward": Key("code", "A body for the backward op, if it is not to be derived."),
    "test": Key("test", "What the generated tests hold the op to.", True),
}

RULE = {
    "check": Key("expression", "An expression that must hold.", True),
    "error": Key("text", "The message if it does not; {name} and {x.shape} are filled in.", True),
    "status": Key("status", "The error's status code, if not the usual one."),
}

SPECIAL = {
    "when": Key("expression", "An expression that selects this case.", True),
    "body": Key("code", "The body for this case."),
    "dtypes": Key("expressions", "A new value for listed dtype variables."),
    "outputs": Key("outputs", "A new type for some outputs."),
}

TEST = {
    "reference": Key("code", "NumPy code for each output, written apart from the body.", True),
    "examples": Key("examples", "Calls with literal results, or `raises(Error, call)`.", True),
    "domain": Key("domain", "The [low, high] of generated values, by input, attr or size."),
    "generate": Key("code", "NumPy code that makes related inputs, from the generator `rng`."),
    "tolerance": Key("tolerances", "The error allowed; results must be exact without it."),
    "conform_tolerance": Key("tolerances", "The error allowed to other implementations only."),
    "textbook": Key("code", "NumPy code for the usual formula, whose roundings a device may make."),
    "canonical": Key("code", "NumPy code that turns any valid result into the reference's."),
    "cases": Key("calls", "More calls of the op, judged by the reference."),
    "peers": Key("peers", "The same op in other libraries, for conformance and benchmarks."),
    "backward": Key("backward tests", "More for the suite of the backward op, which `grad` makes."),
}

BACKWARD_TEST = {
    "formula": Key("code", "NumPy code for the op, whose slopes as written are the right ones."),
    "reference": Key("code", "NumPy code for each gradient, in place of differentiation."),
    "textbook": Key("code", "NumPy code for the usual gradients, as a device may round them."),
    "examples": Key("calls", "Calls of the backward op, with literal results."),
    "domain": Key("domain", "The [low, high] of generated values, where it is not the op's."),
    "tolerance": Key("tolerances", "The error allowed on top of that which is derived."),
}

TOLERANCE = {
    "ulp": Key("ulp", "The error allowed, in units in the last place of the output's dtype."),
    "scale": Key("expression", "Python for the magnitude at which ULPs are measured, if larger."),
    "plus": Key("expression", "Python for an absolute error that is allowed on top."),
    "when": Key("expression", "An expression that selects this entry; the first match wins."),
    "outputs": Key("names", "The outputs that this entry is for; by default, all."),
}

PEERS = {
    "numpy": Key("code", "The op in NumPy."),
    "torch": Key("code", "The op in PyTorch."),
    "jax": Key("code", "The op in JAX."),
}
