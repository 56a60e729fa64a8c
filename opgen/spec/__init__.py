"""Reads specs: YAML in, frozen dataclasses that carry their places out."""

from opgen.spec.model import Spec
from opgen.spec.reader import parse_spec, parse_spec_partly, read_spec, read_spec_partly

__all__ = ["Spec", "parse_spec", "parse_spec_partly", "read_spec", "read_spec_partly"]
