"""Makes one package importable from its project. An editable install holds a copy of this file."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


class _Finder:
    def __init__(self, package: str, folder: str) -> None:
        self._package = package
        self._parent = os.path.dirname(folder)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self._package:
            return None
        # A real package on the path wins, as it would over site-packages. A folder that merely has
        # the name, such as the project's root seen from its parent, does not.
        found = PathFinder.find_spec(name)
        return found if found and found.origin else PathFinder.find_spec(name, [self._parent])


def install(package: str, folder: str) -> None:
    sys.meta_path.insert(0, _Finder(package, folder))
