"""The worker's end of the protocol in envspark.launch.protocol: JSON lines in, frames out."""
from __future__ import annotations

import contextlib
import io
import itertools
import json
import os
import queue
import re
import signal
import sys
import threading
import time
from typing import Any, Callable

from .forks import Forks
from .messages import Cleaner, Unfit

Message = dict[str, Any]

# A frame stays under the 4096 bytes that a pipe takes in one piece.
PAYLOAD = 4000
EXIT_SECONDS = 1.5
# The requests that can be cancelled.
RUN_CODE = ("Execute", "Comm", "Follow", "Receive")


class EnvsparkError(Exception):
    """Names cause and remedy, so it is shown without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def say(text: str) -> None:
    print("envspark: " + text, file=sys.stderr)


class Channel:
    def __init__(self) -> None:
        # A group of its own, so that what cells start can be ended with the worker.
        os.setpgid(0, 0)
        self._pid = os.getpid()
        self._mark = "\x1e" + os.environ.pop("ENVSPARK_FRAME")
        # Private copies, since cells and their subprocesses may read or redirect the usual ones.
        self._input = os.fdopen(os.dup(0), "rb")
        self._output, self._errors = os.dup(1), os.dup(2)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._lock = threading.RLock()
        self._numbers = itertools.count()
        self._answers: dict[int, queue.SimpleQueue[Message]] = {}
        self.requests: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self.on_request: Callable[[], None] = lambda: None
        # It raises an error if the calling thread may not ask that question.
        self.check_question: Callable[[str], None] = lambda _: None
        # Whether what the calling thread writes to stderr is to be dropped.
        self.is_muted: Callable[[], bool] = lambda: False
        # Until the server has set it, there are no variables.
        self.export: Callable[[Message], Message] = lambda _: {}
        # The running cell's number, and the event that is set if it is cancelled.
        self.cell = 0
        self.cancelled = threading.Event()
        self._cell_began = 0.0
        self._forks = Forks(self._exchange)
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[attr-defined]
        sys.stderr = Stderr(self)
        threading.Thread(target=self._read, name="envspark-channel", daemon=True).start()

    def is_forked(self) -> bool:
        return os.getpid() != self._pid

    def send(self, kind: str, content: Message, **more: Any) -> None:
        try:
            message = Cleaner(for_screen=True).clean({"type": kind, "content": content, **more})
        except Exception as error:  # The user's objects may raise anything while they are read.
            reason = str(error) if isinstance(error, Unfit) else f"{type(error).__name__}: {error}"
            text = f"This output cannot be shown: {reason}"
            if kind != "Reply":
                raise EnvsparkError(text) from None
            # No cell is running that could fail, and the session waits for an answer.
            message = {"type": "Failure", "content": {"message": text, "trace": ""}, **more}
        self._exchange(message, False)

    def mark_end_of_stderr(self) -> None:
        self._write(self._errors, {"type": "Flushed", "content": {}})

    def ask(self, question: str, **details: Any) -> Any:
        """Asks the session something, and waits for its answer."""
        self.check_question(question)
        try:
            details = Cleaner(for_screen=False).clean(details)
        except Unfit as reason:
            raise EnvsparkError(f"This value cannot be passed on: {reason}") from None
        answer = self._exchange({"type": question, "content": details}, True)
        if answer["cancelled"]:
            raise KeyboardInterrupt
        if answer["failure"] is not None:
            raise EnvsparkError(answer["failure"])
        return answer["value"]

    def _exchange(self, message: Message, is_question: bool) -> Any:
        if self.is_forked():
            return self._forks.ask_parent(message, is_question)
        if not is_question:
            return self._write(self._output, message)
        number = next(self._numbers)
        # The number comes first, where the session finds it even if it cannot read the rest.
        message["content"] = {"number": number, **message["content"]}
        answers = self._answers[number] = queue.SimpleQueue()
        try:
            self._write(self._output, message)
            return answers.get()
        finally:
            del self._answers[number]

    def _write(self, descriptor: int, message: Message) -> None:
        text = json.dumps(message)
        with self._lock:
            for start in range(0, len(text), PAYLOAD):
                end = start + PAYLOAD
                flags = ("-" if start else "[") + ("-" if end < len(text) else "]")
                os.write(descriptor, f"{self._mark}{flags}{text[start:end]}\n".encode())

    def _read(self) -> None:
        for line in self._input:
            message = parse(line)
            if message["type"] == "Interrupt":
                # One that comes too late for its cell must not reach the next.
                if message["content"]["cell"] == self.cell:
                    self._cancel()
            elif message["type"] == "ListLoaded":
                self.send("Reply", {"files": loaded_files()}, id=message["id"])
            elif message["type"] == "Export":
                # Not on the main thread, which may be in a cell that waits for this, as in %sql.
                threading.Thread(target=self._export, args=[message], daemon=True).start()
            elif message["type"] == "Answer":
                waiting = self._answers.get(message["content"]["number"])
                if waiting is not None:
                    waiting.put(message["content"])
            else:
                if message["type"] in RUN_CODE:
                    self.cell, self.cancelled = message["content"]["cell"], threading.Event()
                    self._cell_began = time.clock_gettime(time.CLOCK_BOOTTIME)
                self.requests.put(message)
                self.on_request()
        # The session is gone. An idle worker exits in order; a busy one is killed.
        self.requests.put(None)
        self.on_request()
        self._interrupt()
        time.sleep(EXIT_SECONDS)
        self.kill_group()

    def _cancel(self) -> None:
        """The cell must be interrupted before it sees a thread or a process fail.

        It would otherwise be in its clean-up code by then, and the interrupt would end that.
        """
        children = children_since(self._cell_began)
        self.cancelled.set()
        self._interrupt()
        for child in children:  # As a terminal would.
            with contextlib.suppress(OSError):
                os.kill(child, signal.SIGINT)

    def _export(self, request: Message) -> None:
        self.send("Reply", {"values": self.export(request["content"])}, id=request["id"])

    def _interrupt(self) -> None:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def kill_group(self) -> None:
        if not self.is_forked():
            os.killpg(0, signal.SIGKILL)


def parse(line: bytes) -> Any:
    """An answer that Python cannot read, such as a very long integer, fails only its question."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        answer = re.match(rb'{"type":"Answer","content":{"number":(\d+)', line)
        if answer is None:
            raise
        return {"type": "Answer", "content": {"number": int(answer[1]), "cancelled": False,
                                              "failure": f"Python cannot read the value: {error}"}}


def children_since(start: float) -> list[int]:
    """The processes of this one's group, but for those that earlier cells have left running."""
    first_tick = int(start * os.sysconf("SC_CLK_TCK"))
    children = []
    for pid in {int(name) for name in os.listdir("/proc") if name.isdigit()} - {os.getpid()}:
        with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat:
            fields = stat.read().rpartition(b") ")[2].split()
            if fields and int(fields[2]) == os.getpid() and int(fields[19]) >= first_tick:
                children.append(pid)
    return children


def loaded_files() -> list[str]:
    # Not by getattr: some modules import more when asked for an attribute that they lack.
    files = {getattr(module, "__dict__", {}).get("__file__")
             for module in list(sys.modules.values())}
    with open("/proc/self/maps", errors="replace") as libraries:
        files.update(line[line.index("/"):-1] for line in libraries if "/" in line)
    return [file for file in files if isinstance(file, str)]


class Stderr(io.TextIOWrapper):
    """Sends Python's own stderr as messages, which keeps it in order with stdout."""

    def __init__(self, channel: Channel) -> None:
        super().__init__(open(2, "wb", buffering=0, closefd=False),
                         encoding="utf-8", errors="replace", write_through=True)
        self._channel = channel

    def write(self, text: str) -> int:
        if self._channel.is_forked() or not isinstance(text, str):
            return super().write(text)
        if self._channel.is_muted():
            return len(text)
        for start in range(0, len(text), 1 << 16):
            self._channel.send("stream", {"name": "stderr", "text": text[start:start + (1 << 16)]})
        return len(text)
