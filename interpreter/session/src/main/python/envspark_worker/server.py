"""Answers the session's requests, one at a time, on the main thread."""
from __future__ import annotations

import atexit
import faulthandler
import signal
from typing import Any

from .channel import Channel, Message


class Server:
    def __init__(self, channel: Channel, setup: Message) -> None:
        self._channel = channel
        self._running = False
        signal.signal(signal.SIGINT, self._on_interrupt)
        # Imported here, so that a failure is reported through the channel.
        from .shell import Shell
        from .spark import Attachment
        self._shell = Shell.create(channel, setup)
        self._spark = Attachment(channel, self._shell.user_ns, setup["code"])

    def _on_interrupt(self, *_: Any) -> None:
        if self._running:
            raise KeyboardInterrupt

    def execute_request(self, request: Message) -> Message:
        self._spark.follow(request["application"])
        self._spark.may_attach = True
        try:
            self._running = True
            succeeded = self._shell.run_cell(request["code"], store_history=True).success
            self._running = False
        except KeyboardInterrupt:
            self._running = succeeded = False
        self._channel.mark_end_of_stderr()
        return {"status": "ok" if succeeded else "error"}


def serve(setup: Message) -> None:
    channel = Channel()
    # Registered first, so it runs after the cells' own exit handlers.
    atexit.register(channel.kill_group)
    faulthandler.enable(all_threads=False)
    server = Server(channel, setup)
    for request in iter(channel.requests.get, None):
        assert request is not None
        reply = getattr(server, request["type"])(request["content"])
        channel.send("reply", reply, id=request.get("id"))
