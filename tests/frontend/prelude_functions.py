"""The functions that every body may call, wherever each is written."""

from opgen.frontend.built_in import PUBLIC_PRELUDE, built_in_spec
from opgen.frontend.program import Program

PUBLIC_FUNCTIONS = {name: Program(built_in_spec("abs"), {}).find(name) for name in PUBLIC_PRELUDE}
