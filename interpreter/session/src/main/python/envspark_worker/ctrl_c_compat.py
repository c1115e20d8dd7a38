"""Ctrl-C in a program under ``envspark exec``: it cancels Spark's jobs, and waits for its call.

pyspark's handler uses the connection that waits for the job, and so fails. It also leaves the call
running in the JVM, where a write that has no job yet would go on beside the program's next one.
"""
from __future__ import annotations

import contextlib
import signal
import threading
import time
from typing import Any

import envspark_compat as compat

from .channel import say

# These calls start no work, and no cancel ends them.
ONLY_WAITS = ("await", "processAllAvailable")
PAUSE_SECONDS = 0.05
TELL_AFTER_SECONDS = 2
# For a JVM that does not answer.
GIVE_UP_SECONDS = 5


class CtrlC:
    def __init__(self) -> None:
        self._context: Any = None
        # What the main thread has sent to the JVM and has no answer to, or else empty.
        self._command = ""
        # It is there from a Ctrl-C until that command has its answer.
        self._canceller: threading.Thread | None = None
        if compat.THREAD_CALLS.available:
            compat.wrap(compat.find("py4j.java_gateway:GatewayClient"), "send_command", self._send)

    def handle_for(self, context: Any) -> None:
        """Takes the place of the handler that a new context has just set."""
        handler = signal.getsignal(signal.SIGINT)
        if (getattr(handler, "__module__", None) == compat.find("pyspark:SparkContext").__module__
                and threading.current_thread() is threading.main_thread()):
            self._context = context
            signal.signal(signal.SIGINT, self._on_signal)

    def _send(self, send: Any, client: Any, command: str, *values: Any, **named: Any) -> Any:
        if self._command or threading.current_thread() is not threading.main_thread():
            return send(client, command, *values, **named)
        try:
            self._command = command
            return send(client, command, *values, **named)
        finally:
            self._command = ""
            canceller, self._canceller = self._canceller, None
            if canceller:
                canceller.join(GIVE_UP_SECONDS)  # Or it could cancel the program's clean-up.
                raise KeyboardInterrupt from None

    def _on_signal(self, *_: Any) -> None:
        if self._canceller or compat.ATTACH.is_stopped(self._context):
            raise KeyboardInterrupt
        # A call's lines are its kind, the object, the method, and then the arguments.
        method = "".join(self._command.split("\n", 3)[2:3])
        waits = bool(self._command) and not method.startswith(ONLY_WAITS)
        canceller = threading.Thread(target=self._cancel_jobs, args=[waits], daemon=True)
        canceller.start()
        if waits:
            self._canceller = canceller
        else:
            canceller.join(GIVE_UP_SECONDS)
            raise KeyboardInterrupt

    def _cancel_jobs(self, until_answer: bool) -> None:
        tell_at = time.monotonic() + TELL_AFTER_SECONDS
        with contextlib.suppress(Exception):  # Spark is stopping, or its JVM is gone.
            self._context.cancelAllJobs()
            while until_answer and self._command:
                if time.monotonic() > tell_at:
                    tell_at = float("inf")
                    say("waiting for Spark to stop. Press Ctrl-C again to leave it running.")
                time.sleep(PAUSE_SECONDS)
                if self._command:
                    self._context.cancelAllJobs()
