"""Makes each thread work for the cell that started it.

The driver then leaves its jobs alone when another cell is cancelled, and once its own cell is
cancelled it can give Spark no more work.
"""
from __future__ import annotations

import functools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from typing import Any, Callable, NamedTuple

from .channel import Channel, EnvsparkError

# The attribute of a thread that holds its Owner.
OWNER = "_envspark_owner"
# The methods by which pools take work. The first argument of each is the function.
SUBMITS = [(ThreadPoolExecutor, "submit"), (ThreadPool, "apply_async"), (ThreadPool, "_map_async"),
           (ThreadPool, "imap"), (ThreadPool, "imap_unordered")]


class Owner(NamedTuple):
    cell: int
    cancelled: threading.Event


def follow_cells(channel: Channel) -> None:
    """From here on, a thread or a pool's job belongs to the cell that began it."""
    start = threading.Thread.start

    def owner() -> Owner | None:
        thread = threading.current_thread()
        if thread is threading.main_thread():
            return Owner(channel.cell, channel.cancelled)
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


def cell_of_call() -> int | None:
    """The cell that this thread's call into Spark belongs to. None stands for the running one."""
    refuse_if_cancelled()
    owner = getattr(threading.current_thread(), OWNER, None)
    return None if owner is None else int(owner.cell)
