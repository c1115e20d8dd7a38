"""Keeps the modules of the project's own code as they are on executors."""
from __future__ import annotations

import importlib
import linecache
import os
import sys
import traceback
from importlib.machinery import PathFinder
from types import FunctionType, ModuleType
from typing import Any, Iterator

import envspark_compat as compat

from .references import CACHED, Successors

PLAIN_DATA = (type(None), bool, int, float, str, bytes, tuple, list, dict, set)


class ReloadError(Exception):
    """Its text is the report for the user."""


class Reload:
    """The project's modules before and after they were imported anew."""

    def __init__(self, old: dict[str, ModuleType]) -> None:
        self.old = old
        self.new = {name: sys.modules[name] for name in old if name in sys.modules}
        self.successors = Successors()
        for name, module in self.new.items():
            self.successors.add(old[name], module)
        for module_name, name, value, new in self.variables():
            # An alias, or a name that was imported, may now stand for something else altogether.
            if self._is_own(value) and callable(new) and (
                    value.__module__ == module_name and getattr(value, "__name__", "") == name
                    or "<" in getattr(value, "__qualname__", "")):
                self._pair(value, new)

    def variables(self) -> Iterator[tuple[str, str, Any, Any]]:
        """Each as its module, its name, and its old and new value, which is None if it is gone."""
        for module_name, module in self.old.items():
            now = vars(self.new[module_name]) if module_name in self.new else {}
            for name, value in list(vars(module).items()):
                if not name.startswith("__"):
                    yield module_name, name, value, now.get(name)

    def _is_own(self, value: Any) -> bool:
        if type(value) is FunctionType and value.__globals__.get("__name__") in self.old:
            return True
        return is_code(value) and value.__module__ in self.old

    def _pair(self, old: Any, new: Any) -> None:
        if isinstance(old, type) != isinstance(new, type) or not self.successors.add(old, new):
            return
        # A class's members, or what a decorator has wrapped.
        for name, member in list(vars(old).items()):
            other = getattr(new, "__dict__", {}).get(name)
            member, other = (getattr(one, "__func__", one) for one in (member, other))
            if type(member) is old and type(other) is new:  # As in an enum.
                self.successors.add(member, other)
            elif self._is_own(member) and callable(other) and (
                    name == "__wrapped__" or member.__qualname__ == f"{old.__qualname__}.{name}"):
                self._pair(member, other)

    def without_successor(self) -> set[str]:
        """The names whose old function or class, where something holds it, stays the old one."""
        return {name for _, name, value, new in self.variables()
                if is_code(value) and self.successors.of(value) is not new}

    def sent_by_value(self) -> set[str]:
        """The names whose old value a pickled function may hold, in place of just the name."""
        return {name for _, name, value, _ in self.variables()
                if not is_code(value) or compat.is_udf(value) or value.__qualname__ != name}

    def reset(self, edited: set[str]) -> list[str]:
        """The variables that running code had changed, as in ``lib.LIMIT``."""
        return [f"{module}.{name}" for module, name, value, new in self.variables()
                if name not in edited and module in self.new and not is_as_imported(value, new)]


def is_code(value: Any) -> bool:
    return issubclass(type(value), (FunctionType, type, CACHED))


def is_as_imported(old: Any, new: Any) -> bool:
    if is_code(old):
        return bool(old.__module__ != "__main__")
    if type(old) not in PLAIN_DATA:
        return True
    # Not by ==, since the functions in a registry are new objects.
    return type(old) is type(new) and outline(old) == outline(new)


def outline(value: Any, depth: int = 4) -> Any:
    kind = type(value)
    if kind not in PLAIN_DATA or depth == 0:
        return kind.__name__
    if kind in (tuple, list, dict, set):
        items = value.items() if kind is dict else value
        return len(value) if kind is set else [outline(item, depth - 1) for item in items]
    return repr(value) if kind is float else value


class ProjectCode:
    def __init__(self, own_folder: str, folder: str) -> None:
        # Modules know their files by this link, which follows each edit.
        self._link = os.path.join(own_folder, "code")
        sys.path.insert(0, self._link)
        # For the Pythons that a cell starts, as on executors.
        os.environ["PYTHONPATH"] = ":".join(filter(None, [self._link, os.getenv("PYTHONPATH")]))
        # The worker has imported these for itself, and cannot let the project's replace them.
        self._needed = set(sys.modules)
        self.point_to(folder)

    def point_to(self, folder: str) -> None:
        os.symlink(folder, self._link + ".new")
        os.replace(self._link + ".new", self._link)
        self.top_names = {name.partition(".")[0] for name in os.listdir(folder)} - {"__pycache__"}
        sys.path_importer_cache.pop(self._link, None)
        importlib.invalidate_caches()
        # A data file or a folder without __init__.py hides no other module of its name.
        specs = (PathFinder.find_spec(name, [self._link]) for name in self.top_names
                 if not name.startswith("__"))
        self._top_modules = {spec.name for spec in specs if spec and spec.origin}

    def unreachable(self) -> list[str]:
        """The project's modules that this process cannot import, since it needs their namesakes."""
        return sorted(self._top_modules & self._needed)

    def namesakes(self) -> dict[str, ModuleType]:
        """The loaded modules for which a new process would import the project's."""
        tops = {name for name in self._top_modules - self._needed
                if not self.has(sys.modules.get(name))}
        return {name: module for name, module in list(sys.modules.items())
                if name.partition(".")[0] in tops
                and getattr(module, "__dict__", {}).get("__name__") == name}

    def has(self, value: Any) -> bool:
        """Whether it is a module of the project's."""
        if not issubclass(type(value), ModuleType):
            return False
        # Not by getattr: some modules import more when asked for an attribute that they lack.
        place = vars(value).get("__file__") or "".join(
            getattr(vars(value).get("__path__"), "_path", [])[:1])
        return isinstance(place, str) and place.startswith(self._link + "/")

    def loaded(self) -> dict[str, ModuleType]:
        return {name: module for name, module in list(sys.modules.items()) if self.has(module)}

    def reload(self) -> Reload:
        """Imports every loaded module as a new process would. If one fails, none changes."""
        loaded = {**self.loaded(), **self.namesakes()}
        # Python cannot load a compiled module again.
        old = {name: module for name, module in loaded.items()
               if (vars(module).get("__file__") or ".py").endswith(".py")}
        linecache.checkcache()
        for name in old:
            del sys.modules[name]
        try:
            for name in old:
                self._import(name)
        except BaseException:
            for name in self.loaded():
                del sys.modules[name]
            sys.modules.update(loaded)
            raise
        for name in loaded.keys() - old.keys():
            parent, _, child = name.rpartition(".")
            if parent in sys.modules:
                vars(sys.modules[parent]).setdefault(child, loaded[name])
        return Reload(old)

    def _import(self, name: str) -> None:
        try:
            importlib.import_module(name)
        except (Exception, SystemExit) as error:
            missing = error.name if isinstance(error, ModuleNotFoundError) else None
            if not f"{name}.".startswith(f"{missing}."):  # Otherwise it has been deleted.
                own = [frame for frame in traceback.extract_tb(error.__traceback__)
                       if frame.filename.startswith(self._link)]
                report = traceback.format_list(own) + traceback.format_exception_only(
                    type(error), error)
                raise ReloadError(f"{name} could not be reloaded, so the driver has the old code, "
                                  "and executors the new:\n" + "".join(report).rstrip()) from None
