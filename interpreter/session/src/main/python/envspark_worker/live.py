"""Follows the session's environment as packages change."""
from __future__ import annotations

import ast
import contextlib
import importlib
import os
import re
import shlex
import site
import sys
from typing import Callable

from .channel import EnvsparkError, Message
from .project import ProjectCode
from .shell import Shell

TOOLS = ("pip", "conda", "mamba", "micromamba")
CHANGES = ("install", "uninstall", "remove")
IN_SHELL = re.compile(
    rf"\s*(?:\S+\s+-m\s+)?({'|'.join(TOOLS)})3?\s+((?:{'|'.join(CHANGES)})\s.*)", re.S)


class Live:
    def __init__(self, shell: Shell, environment: Message, code: ProjectCode) -> None:
        self._shell = shell
        self._environment = environment
        self._code = code
        code.follow(environment["code"])
        open_neutral_path(environment["prefix"])
        for tool in TOOLS:
            shell.register_magic_function(self._magic_for(tool), "line", tool)
        shell.ast_transformers.append(InstallsAsMagics())

    def follow(self, new: Message) -> None:
        old, self._environment = self._environment, new
        if new["prefix"] != old["prefix"]:
            self._move(old, new)
        self._code.follow(new["code"])

    def _move(self, old: Message, new: Message) -> None:
        """What has been loaded is the same in the new prefix, so it can stay."""
        def moved(text: str) -> str:
            return text.replace(old["prefix"], new["prefix"])

        open_neutral_path(new["prefix"])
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

    def _magic_for(self, tool: str) -> Callable[[str], None]:
        def magic(line: str) -> None:
            """Changes this notebook's packages, on the driver and on executors."""
            verb, *words = shlex.split(line, comments=True) or [""]
            if verb in CHANGES:
                self.follow(self._shell.channel.ask(
                    "Install", tool=tool, remove=verb != "install", words=words))
            elif verb in ("list", "show", "freeze", "search", "info", "check"):
                self._shell.system(" ".join([self._command(tool, verb), *line.split(None, 1)[1:]]))
            else:
                raise EnvsparkError(f"%{tool} can install, uninstall and list. For other changes, "
                                    "edit the environment's list of packages.")
        return magic

    def _command(self, tool: str, verb: str) -> str:
        if tool == "pip":
            return shlex.join([sys.executable, "-m", "pip", verb])
        # Whichever conda tool the machine has, which is seldom on this PATH.
        own = ["--prefix", self._environment["prefix"]] if verb == "list" else []
        return shlex.join([self._shell.channel.ask("NeedTool", name="conda"), verb, *own])


class InstallsAsMagics(ast.NodeTransformer):
    """An install by ! would change a cached environment, and on the driver alone. It is looked for
    in the parsed cell, where the same words in a string or a cell magic are only text."""

    def visit_Call(self, call: ast.Call) -> ast.AST:
        self.generic_visit(call)
        method, command = call.func, call.args[0] if len(call.args) == 1 else None
        if (isinstance(method, ast.Attribute) and method.attr in ("system", "getoutput")
                and ast.unparse(method.value) == "get_ipython()"
                and isinstance(command, ast.Constant)):
            install = IN_SHELL.match(str(command.value))
            if install:
                method.attr = "run_line_magic"
                call.args = [ast.Constant(part) for part in install.groups()]
        return call


def open_neutral_path(prefix: str) -> None:
    """A path that a task has read in a packed data file then leads to the same file here."""
    folder = os.open(prefix, os.O_RDONLY)
    with contextlib.suppress(OSError):  # The limit on open files may be lower.
        os.dup2(folder, 871)
    os.close(folder)
