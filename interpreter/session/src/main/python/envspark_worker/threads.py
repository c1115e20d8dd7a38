"""Makes each thread work for the cell that started it.

The driver then leaves its jobs alone when another cell is cancelled, and once its own cell is
cancelled it can give Spark no more work.
"""
from __future__ import annotations

import contextlib
import functools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from typing import Any, Callable, Iterator, NamedTuple

from .channel import Channel, EnvsparkError

# The attribute of a thread that holds its Owner.
OWNER = "_envspark_owner"
# The methods by which pools take work. The first argument of each is the function.
SUBMITS = [(ThreadPoolExecutor, "submit"), (ThreadPool, "apply_async"), (ThreadPool, "_map_async"),
           (ThreadPool, "imap"), (ThreadPool, "imap_unordered")]
# The JVM's methods that pyspark calls for a repr, for a frame's columns, and for attributes such
# as spark.read, whose methods a user completes. None of them runs a job.
DESCRIBING = {"schema", "json", "columns", "toString", "sessionState", "conf", "apply", "col",
              "isReplEagerEvalEnabled", "read", "readStream", "write", "writeStream", "catalog",
              "streams", "version"}

# The purpose of the hidden request that the main thread is running, or else empty.
_hidden = ""
# Why calls of that request's were refused.
_refusals: set[str] = set()


class Owner(NamedTuple):
    cell: int
    cancelled: threading.Event
    hidden: str


class OnlyLooking(EnvsparkError, AttributeError, TypeError):
    """A variable view passes over these two errors when it tries a value's shape and length."""


@contextlib.contextmanager
def hidden(purpose: str) -> Iterator[set[str]]:
    """The main thread, and the threads that it starts meanwhile, work for a hidden request.

    The set receives the reasons for which the main thread's calls into Spark are refused.
    """
    global _hidden, _refusals
    _hidden, _refusals = purpose, set()
    try:
        yield _refusals
    finally:
        _hidden = ""


def hidden_purpose() -> str:
    """As envspark.session.api.Hidden names it. Empty if this thread works for a user's cell."""
    thread = threading.current_thread()
    owner = getattr(thread, OWNER, None)
    return str(owner.hidden) if owner else _hidden if thread is threading.main_thread() else ""


def only_looks() -> bool:
    return hidden_purpose() == "LOOK"


def follow_cells(channel: Channel) -> None:
    """From here on, a thread or a pool's job belongs to the cell that began it."""
    start = threading.Thread.start

    def owner() -> Owner | None:
        thread = threading.current_thread()
        if thread is threading.main_thread():
            return Owner(channel.cell, channel.cancelled, _hidden)
        return getattr(thread, OWNER, None)

    @functools.wraps(start)
    def owned_start(thread: threading.Thread) -> None:
        # py4j's own serve streaming queries, which outlive their cell.
        if "/py4j/" not in sys._getframe(1).f_code.co_filename:
            setattr(thread, OWNER, owner())
        start(thread)

    def owned(work: Callable[..., Any]) -> Callable[..., Any]:
        submitter = owner()

        def job(*values: Any, **named: Any) -> Any:
            setattr(threading.current_thread(), OWNER, submitter)
            return work(*values, **named)
        return job

    def owning(submit: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(submit)
        def owned_submit(pool: Any, /, *values: Any, **named: Any) -> Any:
            if values:
                return submit(pool, owned(values[0]), *values[1:], **named)
            return submit(pool, **{**named, "func": owned(named["func"])})
        return owned_submit

    setattr(threading.Thread, "start", owned_start)
    for kind, name in SUBMITS:
        setattr(kind, name, owning(getattr(kind, name)))


def refuse_if_cancelled() -> None:
    owner = getattr(threading.current_thread(), OWNER, None)
    if owner is not None and owner.cancelled.is_set():
        raise EnvsparkError("This thread was started by a cell that was cancelled, so it can no "
                            "longer use Spark. Start a new thread or pool.")


def cell_of_call(method: str) -> int | None:
    """The cell that this thread's call into Spark belongs to. None stands for the running one."""
    owner = getattr(threading.current_thread(), OWNER, None)
    if owner is None and not _hidden:  # This is nearly every call, and a cell may make thousands.
        return None
    refuse_if_cancelled()
    if only_looks() and method not in DESCRIBING:
        reason = ("An editor's view runs no Spark jobs. Fetch some rows in a cell, as with "
                  "rows = df.limit(1000).toPandas(), and look at those.")
        if threading.current_thread() is threading.main_thread():
            _refusals.add(reason)
        raise OnlyLooking(reason)
    return None if owner is None else int(owner.cell)
