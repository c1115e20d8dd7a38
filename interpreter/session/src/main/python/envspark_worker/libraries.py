"""Gives display libraries, as they are imported, what they expect of a notebook's kernel."""
from __future__ import annotations

import importlib.util
import os
import sys
import threading
import types
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from .channel import Channel, EnvsparkError

# What a Jupyter installation has, and an environment need not list.
SUPPLIED = ("nbformat", "pickleshare")


def importer() -> str:
    """For a finder: the module whose import statement has called it."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code.co_filename == "<frozen importlib._bootstrap>":
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


class ImportHints:
    """Tells libraries what they look for, and no longer than the cell that imports them. Left in
    the process's variables, the backend would break matplotlib in subprocesses."""

    def __init__(self, host: str) -> None:
        self._host = host
        self._kernel = types.ModuleType("ipykernel.zmqshell")
        self._set: dict[str, str] = {}
        self._lacks_ipykernel: bool | None = None

    def find_spec(self, name: str, *_: Any) -> None:
        if sys.modules.get(self._kernel.__name__) is self._kernel:
            del sys.modules[self._kernel.__name__]
        if name == "matplotlib":
            self._hint("MPLBACKEND", "module://matplotlib_inline.backend_inline")
        elif name == "tqdm.autonotebook" and self._host == "JUPYTER":
            sys.modules.setdefault(self._kernel.__name__, self._kernel)
        elif (name == "plotly.io._renderers" and self._host == "ZEPPELIN"
              and "PLOTLY_RENDERER" not in os.environ):
            self._hint("PLOTLY_RENDERER", "plotly_mimetype")
        elif name == "ipykernel" and importer().startswith("pyspark."):
            # pyspark 4 tries this import for each column expression, and a search of the whole
            # path that finds nothing takes half as long as the rest of the expression.
            if self._lacks_ipykernel is None:
                self._lacks_ipykernel = importlib.util.find_spec(name) is None
            if self._lacks_ipykernel:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    def _hint(self, variable: str, value: str) -> None:
        os.environ[variable] = self._set[variable] = value

    def forget(self, *_: Any) -> None:
        self._lacks_ipykernel = None
        while self._set:
            variable, value = self._set.popitem()
            if os.environ.get(variable) == value:
                del os.environ[variable]


class Supplies:
    """The last of Python's finders. It has the session fetch a package when one is first missed."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        # Completion imports modules too, and nobody would answer it.
        self.in_cell = False

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if (name not in SUPPLIED or not self.in_cell
                or threading.current_thread() is not threading.main_thread()):
            return None
        try:
            sys.path.append(self._channel.ask("NeedTool", name=name))
        except EnvsparkError as error:
            print(f"envspark: {error}", file=sys.stderr)
        return PathFinder.find_spec(name)
