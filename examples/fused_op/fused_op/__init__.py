"""Tensor ops compiled by opgen: `from fused_op import ops`."""

from importlib.util import find_spec
from pathlib import Path

if find_spec("opgen") is None:
    raise ModuleNotFoundError(
        "fused_op runs on opgen, which is not installed. Install it from its repository or "
        "from a wheel; it is not on PyPI.",
        name="opgen",
    )

# A wheel has ops/ inside this package. The project has it in generated/.
_folder = Path(__file__).resolve().parent
if not (_folder / "ops").is_dir():
    __path__.append(str(_folder.parent / "generated"))


def __getattr__(name: str) -> object:
    if name == "ops" and find_spec(f"{__name__}.ops") is None:
        raise ImportError(f"the ops are not built; run `opgen build` in {_folder.parent}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
