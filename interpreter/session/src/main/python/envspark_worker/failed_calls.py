"""z.failedInput() and %debug for a function that has failed on an executor.

The report is that of envspark_tasks/failures.py. The debugger gets stand-ins for the executor's
frames, with the same names, lines and variables. None of the function's code runs for that.
"""
from __future__ import annotations

import functools
import linecache
import os
import pickle
import sys
from types import FrameType, TracebackType
from typing import Any, Callable

import envspark_compat as compat

from . import errors
from .channel import EnvsparkError, Message
from .shell import Shell


class Arguments(tuple):  # type: ignore[type-arg]
    """Of a call that also had arguments which only go by name."""

    keywords: Message


class Missing:
    """Stands for a variable that could not be brought here."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __repr__(self) -> str:
        return f"<{self._reason}>"


def fetch(shell: Shell) -> Any:
    path = shell.channel.ask("Z", method="failedInput", arguments=["Python"])
    try:
        with open(path, "rb") as file:
            file.readline()
            return pickle.load(file)
    finally:
        os.remove(path)


def arguments(shell: Shell) -> tuple[Any, ...]:
    report = fetch(shell)
    if "refusal" in report:
        raise EnvsparkError(report["refusal"])
    values, keywords = pickle.loads(report["input"])
    given = tuple(iter(value) if at in report["iterators"] else value
                  for at, value in enumerate(values))
    if keywords:
        given = Arguments(given)
        given.keywords = keywords
    return given


def is_from_task(error: BaseException | None) -> bool:
    return "Traceback (most recent call last):" in errors.jvm_trace(error)


def extend_debugger(shell: Shell) -> None:
    def debugger(own: Callable[[bool], None], force: bool = False) -> None:
        last = getattr(sys, "last_value", None)
        # With no error in Python so far, a UDF can still have failed in a SQL cell.
        if not (force or shell.call_pdb) or (last and not is_from_task(last)):
            return own(force)
        try:
            report = fetch(shell)
        except EnvsparkError as refusal:
            report = {"frames": []}
            if last:
                print(f"{refusal} These are the driver's frames.")
        if not report["frames"]:
            return own(force)
        print(f"The executor's frames at {report['error'].partition(':')[0]}, with copies of their "
              "variables.")
        pdb = shell.InteractiveTB.debugger_cls()
        trace = stand_ins(report["frames"], shell.user_ns)
        pdb.reset()
        pdb.botframe = trace and trace.tb_frame
        pdb.interaction(None, trace)

    def after_cell(result: Any) -> None:
        """The shell shows Spark's errors itself, and so IPython does not follow %pdb for them."""
        if shell.call_pdb and result and is_from_task(result.error_in_exec):
            shell.debugger(force=True)

    compat.wrap(shell, "debugger", debugger)
    shell.events.register("post_run_cell", after_cell)


def stand_ins(frames: list[Message], notebook: Message) -> TracebackType | None:
    @functools.cache  # A value that two frames share is one object here too.
    def load(_: int, saved: bytes | str) -> Any:
        try:
            return Missing(saved) if isinstance(saved, str) else pickle.loads(saved)
        except Exception as error:  # Loading runs the code of the value's class.
            return Missing(f"not loaded: {type(error).__name__}")

    def loaded(variables: Message) -> Message:
        return {name: load(id(saved), saved) for name, saved in variables.items()}

    add_sources(frames)
    trace = None
    for saved in reversed(frames):
        module = sys.modules.get(saved["module"])
        scope = notebook if saved["module"] == "__main__" else vars(module) if module else {}
        frame = stand_in(saved, {**scope, **loaded(saved["globals"])}, loaded(saved["locals"]))
        trace = TracebackType(trace, frame, frame.f_lasti, saved["line"])
    return trace


def add_sources(frames: list[Message]) -> None:
    files: dict[str, dict[int, str]] = {}
    for saved in frames:
        files.setdefault(saved["file"], {}).update(saved["source"])
    for file, source in files.items():
        if source and not os.path.exists(file):
            lines = [source.get(at, "\n") for at in range(1, max(source) + 1)]
            linecache.cache[file] = (0, None, lines, file)  # With no time, it is never checked.


def stand_in(saved: Message, scope: Message, variables: Message) -> FrameType:
    """The frame of a function that only takes these variables, and then fails on the same line."""
    parameters = [name for name in saved["parameters"] if name in variables]
    others = "".join(f"{name} = __variables__[{name!r}]; " for name in variables
                     if name not in parameters)
    gap = "\n" * (saved["line"] - saved["first"])
    made: Message = {}
    exec(f"def stand_in({', '.join(parameters)}):{gap} {others}1 / 0", scope, made)
    function = made["stand_in"]
    names = {"co_qualname": saved["name"]} if sys.version_info >= (3, 11) else {}
    function.__code__ = function.__code__.replace(
        co_filename=saved["file"], co_name=saved["name"], co_firstlineno=saved["first"], **names)
    scope["__variables__"] = variables
    try:
        function(*map(variables.get, parameters))
    except ZeroDivisionError as error:
        trace = error.__traceback__
    del scope["__variables__"]
    assert trace and trace.tb_next
    return trace.tb_next.tb_frame
