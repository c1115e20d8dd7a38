"""One asyncio loop for all cells, which goes on between them, as in Jupyter's own kernel."""
from __future__ import annotations

import asyncio
import contextlib
import functools
from typing import Any, Callable, Iterator

from .channel import Channel, Message


class EventLoop:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._loop = asyncio.new_event_loop()
        self._idle = False
        channel.on_request = self._wake
        # ipykernel refuses these, since its loop really is running. Scripts are full of them.
        for owner, name in ((asyncio, "run"), (getattr(asyncio, "Runner", None), "run"),
                            (asyncio.BaseEventLoop, "run_forever"),
                            (asyncio.BaseEventLoop, "run_until_complete")):
            if owner:
                setattr(owner, name, self._stepping_aside(getattr(owner, name)))

    def _open(self) -> asyncio.AbstractEventLoop:
        if self._loop.is_closed():
            self._loop = asyncio.new_event_loop()
        return self._loop

    def next_request(self) -> Message | None:
        """Runs the tasks that cells have left, until the session wants something."""
        loop = self._open()
        self._idle = True
        while self._channel.requests.empty():
            with contextlib.suppress(SystemExit, KeyboardInterrupt):  # Raised by a task.
                loop.run_forever()
        self._idle = False
        return self._channel.requests.get()

    def _wake(self) -> None:
        with contextlib.suppress(RuntimeError):  # A cell has closed it, so it is not idle.
            self._loop.call_soon_threadsafe(lambda: self._idle and self._loop.stop())

    @contextlib.contextmanager
    def around_cell(self) -> Iterator[None]:
        """Lets the cell create tasks, which start once it awaits something or has ended."""
        asyncio._set_running_loop(self._open())
        try:
            yield
        finally:
            asyncio._set_running_loop(None)

    def run_cell(self, cell: Any) -> Any:
        """IPython's runner for a cell with await in it. An interrupt must end that cell."""
        task = self._loop.create_task(cell)
        while True:
            try:
                return self._loop.run_until_complete(task)
            except KeyboardInterrupt:
                if not task.cancel():
                    raise

    def _stepping_aside(self, run: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(run)
        def run_within_cell(*values: Any, **named: Any) -> Any:
            loop = asyncio._get_running_loop()
            if loop is not self._loop or loop.is_running():
                return run(*values, **named)
            asyncio._set_running_loop(None)
            try:
                return run(*values, **named)
            finally:
                asyncio._set_running_loop(loop)

        return run_within_cell
