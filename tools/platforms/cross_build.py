"""`python -m tools.platforms.cross_build PREFIX SITE ARGUMENT...`: `opgen build` for aarch64.

opgen builds only for the Python that runs it, and a build under an emulator takes an hour. So this
gives the build the answers that the aarch64 Python in PREFIX, with its NumPy in SITE, would give.
"""

import importlib.machinery
import platform
import sys
import sysconfig
from unittest.mock import patch

import numpy


def main(prefix: str, site: str, *arguments: str) -> int:
    variables = sysconfig.get_config_vars()
    variables["EXT_SUFFIX"] = variables["EXT_SUFFIX"].replace("x86_64", "aarch64")
    importlib.machinery.EXTENSION_SUFFIXES.insert(0, variables["EXT_SUFFIX"])
    headers = f"{prefix}/include/python{sysconfig.get_python_version()}"
    with (
        patch.object(platform, "machine", lambda: "aarch64"),
        patch.object(numpy, "get_include", lambda: f"{site}/numpy/_core/include"),
        patch("opgen.toolchain.python_includes", lambda: [headers]),
        patch.object(sys, "argv", ["opgen", "build", *arguments]),
    ):
        from opgen import cli

        return cli.main()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
