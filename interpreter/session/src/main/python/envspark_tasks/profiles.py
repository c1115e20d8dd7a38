"""Measures a task for profile=true. The driver's Profiles adds the tasks up."""
from __future__ import annotations

import contextlib
import cProfile
import operator
import os
import re
import sys
import time
from types import CodeType
from typing import Any, Callable, Iterable, Iterator

from . import functions

PLUMBING = re.compile(r"/(pyspark|py4j|envspark_tasks)/|/envspark_compat\.py")
MOST_LINES = 500


class Profile:
    def __init__(self, stages: list[Any], write: Callable[[bytes], None]) -> None:
        self._given = set().union(*map(functions.codes, stages))
        self._write = write
        self._profiler: Any = cProfile.Profile()

    def __enter__(self) -> None:
        with contextlib.suppress(ValueError):  # Another profiler is at work in this process.
            self._profiler.enable()

    def __exit__(self, *_: Any) -> None:
        self._profiler.disable()
        self._save()

    def saving_between(self, results: Iterable[Any]) -> Iterator[Any]:
        """After a limit, as in show(), the JVM ends the task as soon as it has enough results."""
        due = 0.0
        for result in results:
            if (start := time.monotonic()) >= due:
                self._save()
                due = start + max(0.05, 20 * (time.monotonic() - start))
            yield result

    def _is_users(self, code: CodeType | str) -> bool:
        return isinstance(code, CodeType) and not is_plumbing(code) and (
            code in self._given or not code.co_filename.startswith(
                (sys.prefix + "/", sys.base_prefix + "/", "<frozen", "<string>"))
            and code.co_filename.startswith(("/", "<ipython-input")))

    def _save(self) -> None:
        """Libraries count only where the user's code leads to them, and not Spark's conversions."""
        entries: dict[Any, Any] = {entry.code: entry for entry in self._profiler.getstats()}
        waiting = list(filter(self._is_users, entries))
        parts = {code: [entries[code]] for code in waiting}
        users = set(waiting)
        while waiting:
            for part in entries[waiting.pop()].calls or ():
                if part.code not in users and not is_plumbing(part.code):
                    if part.code not in parts:
                        waiting.append(part.code)
                    parts.setdefault(part.code, []).append(part)
        costs = [(sum(part.inlinetime for part in some),
                  # In a recursion, one caller's share lies within another's.
                  min(entries[code].totaltime, sum(part.totaltime for part in some)),
                  sum(part.callcount for part in some), code) for code, some in parts.items()]
        costs.sort(key=operator.itemgetter(0), reverse=True)
        self._write("".join(f"{own:.6f}\t{total:.6f}\t{count}\t{label(code)}\n"
                            for own, total, count, code in costs[:MOST_LINES] if count
                            ).encode(errors="replace"))


def is_plumbing(code: CodeType | str) -> bool:
    return isinstance(code, CodeType) and bool(PLUMBING.search(code.co_filename))


def label(code: CodeType | str) -> str:
    """The same on every executor, wherever its files are."""
    if isinstance(code, str):
        name = re.sub(r"<method '(\w+)' of '([\w.]+)' objects>", r"\2.\1", code)
        return re.sub(r"<built-in method (?:builtins\.)?([\w.]+).*", r"\1", name) + " (built in)"
    file = code.co_filename
    folders = [folder for folder in sys.path if folder and file.startswith(folder + "/")]
    if cell := re.match(r"<ipython-input-(\d+)-", file):
        file = f"In[{cell[1]}]"
    else:
        file = os.path.relpath(file, max(folders, key=len)) if folders else os.path.basename(file)
    return f"{getattr(code, 'co_qualname', code.co_name)} ({file}:{code.co_firstlineno})"
