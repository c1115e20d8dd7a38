"""Runs the code that a client sends beside the user's cells, such as an editor's variable view."""
from __future__ import annotations

import contextlib
import sys
from typing import Any, Iterator

from IPython.core.error import StdinNotImplementedError

from . import threads
from .channel import EnvsparkError

REFUSED = {"NeedSpark": "start Spark", "Install": "install packages", "RunSql": "run a SQL magic"}
# Where Python keeps the last error, which %debug and %jvm_trace read.
LAST_ERROR = ("last_type", "last_value", "last_exc", "last_traceback")


def check_question(question: str) -> None:
    """Refuses what hidden code may not ask of the session. The user's own threads still may."""
    if not threads.hidden_purpose():
        return
    if question == "Input":
        # At this error %reset, which Quarto sends, goes ahead without asking.
        raise StdinNotImplementedError("Nobody can answer input() in a hidden request.")
    if question in REFUSED:
        raise EnvsparkError(f"A hidden request cannot {REFUSED[question]}. Run this code as a "
                            "cell, or send it with store_history on.")


@contextlib.contextmanager
def running(shell: Any, purpose: str) -> Iterator[None]:
    """Marks this thread and those that it starts, and keeps the user's last error."""
    last = {name: vars(sys)[name] for name in LAST_ERROR if name in vars(sys)}
    trace = getattr(shell.InteractiveTB, "tb", None)
    try:
        with threads.hidden(purpose) as refusals:
            yield
        # VS Code's data viewer catches every error, and then reports its first output.
        for reason in refusals:
            shell.channel.send("stream", {"name": "stderr", "text": f"envspark: {reason}\n"})
    finally:
        for name in LAST_ERROR:
            vars(sys).pop(name, None)
        vars(sys).update(last)
        shell.InteractiveTB.tb = trace
