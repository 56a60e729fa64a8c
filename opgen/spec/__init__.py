"""Reads specs: YAML in, frozen dataclasses that carry their places out."""
