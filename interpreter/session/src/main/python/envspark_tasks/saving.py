"""Pickles a failed call's input, and then as many of its frames' variables as the limit allows."""
from __future__ import annotations

import dis
import inspect
import io
import linecache
import warnings
from types import FrameType
from typing import Any

from envspark_compat import WATCH_CALLS

from .calls import MOST_BYTES

LIMIT = f"{MOST_BYTES >> 20} MB"
MOST_FRAMES = 60


class TooLarge(Exception):
    pass


class Buffer(io.BytesIO):
    """Stops the pickler at the limit, so that a huge value costs neither time nor memory."""

    room = 0

    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > self.room:
            raise TooLarge
        return super().write(data.raw() if hasattr(data, "raw") else data)


class Saver:
    def __init__(self) -> None:
        self._room = MOST_BYTES
        self._saved: dict[int, tuple[Any, bytes | str]] = {}

    def save(self, value: Any) -> bytes:
        buffer = Buffer()
        buffer.room = self._room
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            WATCH_CALLS.pickler(buffer).dump(value)
        self._room -= buffer.tell()
        return buffer.getvalue()

    def frames(self, steps: list[tuple[FrameType, int]]) -> list[dict[str, Any]]:
        """The outer frames are the user's own, and so have the first claim on the room."""
        if len(steps) > MOST_FRAMES:
            steps = steps[:MOST_FRAMES // 2] + steps[-MOST_FRAMES // 2:]
        return [self._frame(frame, line) for frame, line in steps]

    def _frame(self, frame: FrameType, line: int) -> dict[str, Any]:
        code = frame.f_code
        first = code.co_firstlineno
        last = max([first, *(at or 0 for _, at in dis.findlinestarts(code))])
        # The notebook has the cells' source, but not the files of the executor's folders.
        source = {at: linecache.getline(code.co_filename, at, frame.f_globals)
                  for at in range(max(1, first - 5), last + 6)}
        variables = {name: self._variable(value) for name, value in frame.f_locals.items()
                     if isinstance(name, str) and name.isidentifier()}
        used = {name: frame.f_globals[name] for name in code.co_names if name in frame.f_globals}
        return {"file": code.co_filename, "name": code.co_name, "first": first,
                "line": max(first, line or first), "module": frame.f_globals.get("__name__"),
                "source": {at: text for at, text in source.items() if text},
                "parameters": inspect.getargs(code).args, "locals": variables,
                "globals": {name: self._variable(value) for name, value in used.items()
                            if not callable(value)}}

    def _variable(self, value: Any) -> bytes | str:
        """Its pickle, or else why there is none."""
        if id(value) not in self._saved:
            try:
                saved: bytes | str = self.save(value)
            except TooLarge:
                saved = f"{type(value).__name__}, not kept: over the limit of {LIMIT}"
            except Exception:  # Pickling runs the code of the value's class.
                saved = f"{type(value).__name__}, not kept: it cannot be pickled"
            self._saved[id(value)] = value, saved
        return self._saved[id(value)][1]
