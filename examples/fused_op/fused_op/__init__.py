"""Tensor ops compiled by opgen: `from fused_op import ops`."""

import shlex
from importlib.util import find_spec
from pathlib import Path

_folder = Path(__file__).resolve().parent

if find_spec("opgen") is None:
    # A wheel records where the opgen that built it came from.
    _record = _folder / "ops" / "opgen_url.txt"
    _url = _record.read_text("utf-8") if _record.is_file() else "URL_OF_ITS_REPOSITORY"
    raise ModuleNotFoundError(
        "fused_op runs on opgen, which is not installed and is not on PyPI. Run\n"
        f"  pip install {shlex.quote('opgen @ ' + _url)}\n"
        "or, if you were given a wheel of opgen too,\n"
        "  pip install ./opgen-*.whl",
        name="opgen",
    )

# A wheel has ops/ inside this package. The project has it in generated/.
if not (_folder / "ops").is_dir():
    __path__.append(str(_folder.parent / "generated"))


def __getattr__(name: str) -> object:
    if name == "ops" and find_spec(f"{__name__}.ops") is None:
        raise ImportError(f"the ops are not built; run `opgen build` in {_folder.parent}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
