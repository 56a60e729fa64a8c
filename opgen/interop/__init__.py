"""What a wrapper imports: an op that takes other libraries' arrays too.

Nothing in this package imports such a library before the caller has.
"""

import os
from collections.abc import Sequence
from typing import Any

from opgen.runtime import _core
from opgen.runtime.op import Op
from opgen.version import __version__


class AnyArrayOp(Op):
    def normalised(self, arguments: Sequence[Any]) -> list[Any]:
        from opgen.interop import reading

        return reading.normalised(self.built.signature, arguments)

    def outs(self, out: Any) -> list[Any]:
        from opgen.interop import reading

        return reading.as_outs(out, self.built.signature)

    def route(self, arguments: Sequence[Any]) -> Any:
        from opgen.interop.meaning import is_lazy, is_tensor

        inputs, out = arguments[: len(self.built.signature.inputs)], arguments[-2]
        if any(map(is_lazy, inputs)):
            from opgen.interop import lazy

            return lazy.call(self, arguments)
        if not any(map(is_tensor, [*inputs, *(out if isinstance(out, tuple) else [out])])):
            return self.call_on_arrays(arguments)
        from opgen.interop import eager, operators, tensors

        arguments = tensors.with_packed_bytes(self.built.signature, arguments)
        return (eager.call if tensors.is_unseen(arguments) else operators.call)(self, arguments)


def _show_pool_to_threadpoolctl() -> None:
    try:
        import threadpoolctl
    except ImportError:
        return
    if not hasattr(threadpoolctl, "register"):  # before 3.2
        return

    class Controller(threadpoolctl.LibController):  # type: ignore[misc, unused-ignore]
        user_api = internal_api = "opgen"
        filename_prefixes = (os.path.basename(os.path.realpath(_core.__file__)).lower(),)
        # Other packages have extensions of the same name.
        check_symbols = ("opgen_get_num_threads",)

        def get_num_threads(self) -> int:
            return _core.get_threads()

        def set_num_threads(self, num_threads: int) -> None:
            _core.set_threads(min(num_threads, 2**31 - 1))

        def get_version(self) -> str:
            return __version__

    threadpoolctl.register(Controller)


_show_pool_to_threadpoolctl()
