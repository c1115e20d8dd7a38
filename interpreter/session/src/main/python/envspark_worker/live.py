"""Follows the session's environment as packages change."""
from __future__ import annotations

import contextlib
import importlib
import os
import site
import sys

from .channel import Message
from .fresh import Freshness


class Live:
    def __init__(self, environment: Message, freshness: Freshness) -> None:
        self._environment = environment
        self._freshness = freshness
        self._descriptor = int(os.environ.pop("ENVSPARK_PREFIX_DESCRIPTOR"))
        open_neutral_path(environment["prefix"], self._descriptor)

    def follow(self, new: Message) -> None:
        self.follow_prefix(new)
        self._freshness.follow(new)

    def follow_prefix(self, new: Message) -> None:
        """Makes imports find the new packages. What that means for old results is left open."""
        old, self._environment = self._environment, new
        if new["prefix"] != old["prefix"]:
            self._move(old, new)

    def _move(self, old: Message, new: Message) -> None:
        """What has been loaded is the same in the new prefix, so it can stay."""
        def moved(text: str) -> str:
            return text.replace(old["prefix"], new["prefix"])

        open_neutral_path(new["prefix"], self._descriptor)
        sys.path[:] = map(moved, sys.path)
        for name in ("prefix", "exec_prefix", "base_prefix", "base_exec_prefix", "executable"):
            setattr(sys, name, moved(getattr(sys, name)))
        for module in list(sys.modules.values()):
            # Some modules import more, or warn, when asked for an attribute that they lack.
            path = getattr(module, "__dict__", {}).get("__path__")
            if isinstance(path, list):
                path[:] = map(moved, path)
        os.environ.update({name: moved(value) for name, value in os.environ.items()})
        for name in old["variables"].keys() - new["variables"].keys():
            os.environ.pop(name, None)
        os.environ.update({name: value for name, value in new["variables"].items()
                           if value != moved(old["variables"].get(name, ""))})
        for folder in site.getsitepackages([new["prefix"]]):
            site.addsitedir(folder)
        importlib.invalidate_caches()


def open_neutral_path(prefix: str, descriptor: int) -> None:
    """A path that a task has read in a packed data file then leads to the same file here."""
    folder = os.open(prefix, os.O_RDONLY)
    with contextlib.suppress(OSError):  # The limit on open files may be lower.
        os.dup2(folder, descriptor)
    os.close(folder)
