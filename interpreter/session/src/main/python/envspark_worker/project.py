"""Keeps the modules of the project's own code as they are on executors."""
from __future__ import annotations

import filecmp
import importlib
import linecache
import os
import sys
import traceback
from types import FunctionType, ModuleType
from typing import Any


class ProjectCode:
    def __init__(self, namespace: dict[str, Any], own_folder: str) -> None:
        self._namespace = namespace
        # Modules know their files by this link, which follows each edit.
        self._link = os.path.join(own_folder, "code")
        self._folder = ""
        # What stood for each function and class before, for IPython to bring up to date.
        self._earlier: dict[Any, Any] = {}
        sys.path.insert(0, self._link)

    def follow(self, folder: str) -> None:
        if folder == self._folder:
            return
        before, self._folder = self._folder, folder
        os.symlink(folder, self._link + ".new")
        os.replace(self._link + ".new", self._link)
        sys.path_importer_cache.pop(self._link, None)
        importlib.invalidate_caches()
        if os.path.basename(before) == os.path.basename(folder):
            return
        # A module stands in sys.modules after those that it imports.
        modules = {name: module for name, module in list(sys.modules.items())
                   if self._file_of(module)}
        tops = {self._file_of(module).split("/")[0] for module in modules.values()}
        # All or none, since any may have taken a value from another.
        if any(differs(os.path.join(before, top), os.path.join(folder, top)) for top in tops):
            self._reload(modules)

    def _file_of(self, module: Any) -> str:
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.startswith(self._link + "/"):
            return file[len(self._link) + 1:]
        return ""

    def _reload(self, modules: dict[str, ModuleType]) -> None:
        from IPython.extensions.autoreload import superreload
        linecache.checkcache()
        reloaded = []
        for name, module in modules.items():
            file = self._file_of(module)
            if not os.path.exists(os.path.join(self._link, file)):
                del sys.modules[name]
            elif file.endswith(".py"):
                try:
                    superreload(module, importlib.reload, self._earlier)
                    reloaded.append(name)
                except Exception as error:
                    own = [frame for frame in traceback.extract_tb(error.__traceback__)
                           if frame.filename.startswith(self._link)]
                    report = traceback.format_list(own) + traceback.format_exception_only(
                        type(error), error)
                    print(f"envspark: {name} could not be reloaded, so the driver has its old code:"
                          "\n" + "".join(report), end="", file=sys.stderr)
        self._rebind(reloaded)
        if reloaded:
            print("envspark: reloaded " + ", ".join(sorted(reloaded)), file=sys.stderr)

    def _rebind(self, reloaded: list[str]) -> None:
        for name in list(sys.modules):
            parent, _, child = name.rpartition(".")
            if parent in reloaded:
                vars(sys.modules[parent]).setdefault(child, sys.modules[name])
        # pickle takes only the very object that the module has under that name.
        for name, value in list(self._namespace.items()):
            if issubclass(type(value), (type, FunctionType)) and value.__module__ in reloaded:
                self._namespace[name] = getattr(
                    sys.modules[value.__module__], value.__qualname__, value)


def differs(one: str, other: str) -> bool:
    if not (os.path.isdir(one) and os.path.isdir(other)):
        return not (os.path.isfile(one) and os.path.isfile(other)
                    and filecmp.cmp(one, other, shallow=False))
    names = {*os.listdir(one), *os.listdir(other)} - {"__pycache__"}
    return any(differs(os.path.join(one, name), os.path.join(other, name)) for name in names)
