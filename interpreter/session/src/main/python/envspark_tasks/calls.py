"""Follows the calls of the user's functions in one task, at almost no cost to a task that succeeds.

A function that is called for each row is not wrapped, because after a failure the traceback's
frames still have its arguments. One that is called for a batch, a group or a partition is wrapped.
WatchCalls in envspark_compat.py connects this to pyspark, and failures.py reads what it has noted.
"""
from __future__ import annotations

import collections
import contextlib
import functools
import inspect
import itertools
import json
import sys
import time
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any, Callable, Iterable

from envspark_compat import WATCH_CALLS
from pyspark import TaskContext

from . import functions, reports

MOST_BYTES = 50 << 20
SLOW_SECONDS = 1.0


class Call:
    def __init__(self, function: Any, kind: str, arguments: tuple[Any, ...] = (),
                 keywords: dict[str, Any] | None = None) -> None:
        self.function = function
        self.kind = kind
        self.arguments = arguments
        self.keywords = keywords or {}


class Copy:
    """Stands for a pandas object as it was before the call. A large one is not worth the memory."""

    def __init__(self, value: Any) -> None:
        # A lazy copy would let the function write into Arrow's read-only data, unlike in a job.
        self.value = value.copy() if value.size * 8 <= MOST_BYTES else None


class InHand:
    """Stands for an iterator, by the last item that was taken from it."""

    def __init__(self, unit: str) -> None:
        self.unit = unit
        self.items: collections.deque[Any] = collections.deque(maxlen=1)

    def note_batch(self, batch: Any) -> Any:
        self.items.append(tuple(map(before_call, batch)) if isinstance(batch, tuple)
                          else before_call(batch))
        return batch


def is_pandas(value: Any) -> bool:
    return type(value).__name__ in ("DataFrame", "Series") and hasattr(value, "iloc")


def before_call(value: Any) -> Any:
    return Copy(value) if is_pandas(value) else value


def rows_in(values: Iterable[Any], kind: str) -> list[int]:
    """The size of each table of a cogroup, or else the one size of the group or the batch."""
    sized = [value for value in values if hasattr(value, "iloc") or hasattr(value, "nbytes")]
    are_tables = kind == "group" and all(hasattr(value, "columns") for value in sized)
    return [len(value) for value in (sized if are_tables else sized[:1])]


def key_text(frames: Iterable[FrameType]) -> str:
    """Empty where Python is not told the key, as in an aggregation."""
    def plain(value: Any) -> Any:
        return next((getattr(value, name)() for name in ("as_py", "item") if hasattr(value, name)),
                    value)

    key = WATCH_CALLS.group_key(frames)
    text = "" if key is None else repr(tuple(map(plain, key)))
    return text if len(text) <= 200 else text[:200] + "..."


class Calls:
    def __init__(self, folder: str) -> None:
        task = TaskContext.get()
        self.report = functools.partial(reports.write, folder, task)
        self.may_profile = task.getLocalProperty("envspark.profile") == "true"
        # The task's UDFs, or else the functions of its RDDs from first to last.
        self.stages: list[Any] = []
        # The latest call of each function whose result may be a generator, which fails later.
        self.latest: dict[object, Call] = {}
        # The latest batch of rows, and a way to load it again as it came.
        self.batch: tuple[Any, Callable[[], Any]] | None = None
        self.has_large_batch = False
        self._profile: Any = None
        self._groups = 0
        self._slowest: dict[str, Any] = {"seconds": SLOW_SECONDS}

    def note_batch(self, loads: Callable[[bytes], Any], data: bytes) -> Any:
        self.batch, self.has_large_batch = None, len(data) > MOST_BYTES
        rows = loads(data)
        if not self.has_large_batch:
            self.batch = rows, functools.partial(loads, data)
        return rows

    def udf(self, function: Any, kind: str) -> Any:
        """What Spark is to call in its place. ``kind`` tells what each call gets."""
        self.stages.append(function)
        if kind in ("batch", "group"):
            return self._for_batches(function, kind)
        # pyspark's own frames do not keep a row that has come through Arrow.
        if kind == "arrow row" and not functions.is_plain(function):
            f = function

            def wrapper(*args: Any, **kwargs: Any) -> Any:
                return f(*args, **kwargs)
            return wrapper
        return function

    def _for_batches(self, function: Any, kind: str) -> Any:
        def watched(*values: Any, **named: Any) -> Any:
            noted, given = [], []
            for value in values:
                if isinstance(value, Iterator):
                    noted.append(InHand("batch"))
                    given.append(map(noted[-1].note_batch, value))
                else:
                    noted.append(before_call(value))
                    given.append(value)
            call = self.latest[watched] = Call(
                function, kind, tuple(noted), {name: before_call(named[name]) for name in named})
            if kind != "group":
                return call.function(*given, **named)
            rows, start = rows_in(values, kind), time.perf_counter()
            result = call.function(*given, **named)
            self._end_group(time.perf_counter() - start, sum(rows))
            return result

        # Spark counts the parameters, to tell whether the function wants the group's key.
        with contextlib.suppress(TypeError):
            setattr(watched, "__signature__", inspect.Signature([
                inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD)
                for name in inspect.getfullargspec(function).args]))
        return watched

    def _end_group(self, seconds: float, rows: int) -> None:
        self._groups += 1
        if seconds >= self._slowest["seconds"]:
            frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
            self._slowest = {"seconds": seconds, "rows": rows, "key": key_text(frames)}
            self._report_slowest()  # After a limit, the task may end before this worker does.

    def _report_slowest(self) -> None:
        if "rows" in self._slowest:
            self.report("slowest", json.dumps({**self._slowest, "groups": self._groups}).encode())

    def partitions(self, function: Any, reads_batches: bool) -> Any:
        """For a function that takes an iterator of rows. If it ``reads_batches``, those suffice."""
        def watched(*values: Any) -> Any:
            *index, rows = noted = values
            if isinstance(rows, Iterator):
                in_hand = InHand("pickled batch" if reads_batches else "row")
                noted = (*index, in_hand)
                if not reads_batches:  # append gives None, so each row passes, with no Python call.
                    rows = itertools.filterfalse(in_hand.items.append, rows)
            call = self.latest[watched] = Call(function, "partition", noted)
            return call.function(*index, rows)
        return watched

    def flat_map(self, function: Any) -> Call:
        """The caller keeps its arguments up to date."""
        call = self.latest[object()] = Call(function, "row")
        return call

    def producer(self, function: Any) -> Any:
        """What is to make the task's results, in place of ``function``."""
        if not self.may_profile:
            return function
        from .profiles import Profile
        self._profile = Profile(self.stages, functools.partial(self.report, "profile"))
        return lambda *values: self._profile.saving_between(function(*values))

    def run(self, process: Callable[[], None]) -> None:
        try:
            with self._profile or contextlib.nullcontext():
                process()
            self._report_slowest()
        except Exception as error:
            # Whatever goes wrong here, such as a lack of memory, Spark must get the user's error.
            with contextlib.suppress(Exception):
                from . import failures
                failures.report(self, error)
            raise
        finally:
            self.latest.clear()
            self.stages.clear()
            self.batch = None
