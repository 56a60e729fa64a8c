"""Print the JSON Schema of specs, with which an editor can complete and check them."""

import argparse
import json

from opgen.spec.schema import json_schema


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(arguments: argparse.Namespace) -> int:
    print(schema_text(), end="")
    return 0


def schema_text() -> str:
    return json.dumps(json_schema(), indent=2) + "\n"
