"""Lets pyspark's daemon outlast an edit of the project's code. See the executor's ForkedWorkers.

The daemon lists the modules that it holds in dPID.imports. An edit replaces it if the project has
or had one of them. Otherwise each worker takes the code as it is when the worker is forked.
"""
from __future__ import annotations

import contextlib
import functools
import os
import sys

# Python imports these as it starts, if they are there.
AT_START = ("sitecustomize", "usercustomize")


def outlast_edits(folder: str, code: str) -> None:
    """``code`` is where the link to the project's code led as Python started."""
    daemon = os.getpid()

    @functools.cache
    def list_imports() -> None:
        names = {*AT_START, *(name.partition(".")[0] for name in sys.modules)}
        file = os.path.join(folder, "envspark-output", f"d{daemon}.imports")
        with contextlib.suppress(OSError):  # Without the file, the daemon is replaced.
            with open(file + "~", "w", encoding="utf-8") as draft:
                draft.write("\n".join(names))
            os.replace(file + "~", file)

    @functools.cache  # A worker's own forks inherit that it has run, and keep its code.
    def follow_link() -> None:
        now = os.path.realpath(os.path.join(folder, "envspark-code"))
        if now != code:
            sys.path[1:] = put_first(now, code, sys.path[1:])
            os.environ["PYTHONPATH"] = ":".join(
                put_first(now, code, os.environ["PYTHONPATH"].split(":")))

    os.register_at_fork(before=list_imports, after_in_child=follow_link)


def put_first(new: str, old: str, path: list[str]) -> list[str]:
    return [new, *(entry for entry in path if entry != old)]
