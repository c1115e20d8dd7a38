"""The sitecustomize of a program under ``envspark exec``. It waits for the import of pyspark.

Every start of Python pays for this file, so it imports next to nothing.
"""
from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class PysparkFinder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "pyspark" else None
        if spec:
            spec.loader = PysparkLoader(self, spec.loader)  # type: ignore[assignment]
        return spec


class PysparkLoader:
    """Tools also look for pyspark without importing it, so the finder stays until it is loaded."""

    def __init__(self, finder: PysparkFinder, own: Any) -> None:
        self._finder = finder
        self._own = own

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)

    def get_source(self, name: str) -> Any:
        """jedi looks for this one on the class."""
        return self._own.get_source(name)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        sys.meta_path.remove(self._finder)
        del sys.modules["pyspark"]
        try:
            __import__("pyspark")
        except BaseException:
            sys.meta_path.insert(0, self._finder)
            raise
        path = sys.path[:]
        sys.path.append(HERE)  # The program may have replaced its path by now.
        try:
            __import__("envspark_program").intercept(os.path.dirname(HERE))
        finally:
            sys.path[:] = path


def put_callers_path_last() -> None:
    """As in a notebook, it must not stand in for the packages that executors have."""
    mark = os.path.join(os.path.dirname(HERE), "callers")
    given = [os.path.abspath(folder) for folder in os.environ.get("PYTHONPATH", "").split(":")]
    if mark in given and mark in sys.path:
        sys.path.remove(mark)
        callers = set(given[given.index(mark):]).difference(given[:given.index(mark)])
        sys.path.sort(key=callers.__contains__)


def run_hidden_sitecustomize() -> None:
    """The environment, a debugger or the user may have one too."""
    folders = [os.path.abspath(folder) for folder in sys.path]
    later = folders[folders.index(HERE) + 1:]
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in later if folder != HERE])
    if spec and spec.loader:
        from importlib.util import module_from_spec
        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


HERE = os.path.dirname(os.path.abspath(__file__))
# An editor goes on with the Python that it is told of here, so that must be the one it was given.
sys.executable = os.environ.pop("ENVSPARK_EXECUTABLE", sys.executable)
# One exec may run inside another, whose hooks then come later on the path.
if not any(type(finder).__name__ == "PysparkFinder" for finder in sys.meta_path):
    sys.meta_path.insert(0, PysparkFinder())
put_callers_path_last()
run_hidden_sitecustomize()
