"""Answers the session's requests, one at a time, on the main thread."""
from __future__ import annotations

import atexit
import builtins
import faulthandler
import getpass
import os
import signal
import sys
import traceback
from typing import Any, Callable, NoReturn

import envspark_compat as compat

from . import builders, findspark, hidden, interrupts, kernel_magics, magics, saving, threads
from . import vendors
from .channel import RUN_CODE, Channel, Message
from .fresh import Freshness
from .installs import Installs
from .jupyter import Kernel
from .libraries import Supplies
from .live import Live
from .local import Local
from .loop import EventLoop
from .parameters import parameter
from .predefined import predefined
from .sharing import Sharing
from .shell import Shell
from .spark import Attachment
from .udfs import Udfs
from .z import ZeppelinContext


def ignore(*_: Any) -> None:
    """Not SIG_IGN, which the processes of background threads would inherit."""


class Server:
    def __init__(self, channel: Channel, setup: Message) -> None:
        compat.probe_all()
        interrupts.repeat_discarded()
        self._channel = channel
        self._shell = Shell.create(channel, setup)
        threads.follow_cells(channel)
        channel.check_question = hidden.check_question
        # A variable view works in a thread, whose warnings would show under the user's last cell.
        channel.is_muted = threads.only_looks
        self.loop = EventLoop(channel)
        self._shell.loop_runner = self.loop.run_cell
        self._supplies = Supplies(channel)
        sys.meta_path.append(self._supplies)
        self._spark = Attachment(channel, self._shell.user_ns)
        self._shell.provide(self._spark.names)
        builders.intercept(self._spark)
        self._freshness = Freshness(channel, self._shell.user_ns, setup, Udfs(self._spark))
        self._shell.ast_transformers.append(self._freshness)
        self._shell.on_script = self._freshness.see_script
        self._live = Live(setup["environment"], self._freshness)
        Installs(self._shell, self._live.follow)
        self._sql = magics.Sql(self._shell, self._spark)
        magics.run_notebooks(self._shell)
        kernel_magics.register(self._shell)
        self._sharing = Sharing(channel, self._shell.user_ns, self._spark,
                                setup["host"] == "ZEPPELIN")
        channel.export = self._sharing.export
        z = ZeppelinContext(self._shell, self._sharing)
        self._shell.provide(predefined(self._spark).copy)
        local = Local(self._shell, self._spark)
        self._shell.provide(
            lambda: {"z": z, "envspark_parameter": parameter, "envspark_local": local})
        vendors.add_functions(self._shell)
        sys.modules["findspark"] = findspark
        self._kernel = Kernel(self._shell)
        if setup["host"] == "JUPYTER":
            self._shell.kernel = self._kernel
        setattr(builtins, "input", lambda prompt="": self._input(prompt, False))
        setattr(getpass, "getpass", lambda prompt="Password: ", **_: self._input(prompt, True))

    def _input(self, prompt: Any, password: bool) -> Any:
        if self._channel.cancelled.is_set():
            # A debugger asks again after an interrupt, and only the end of its input stops it.
            raise EOFError("The cell was cancelled, so it gets no more input.")
        return self._channel.ask("Input", prompt=str(prompt), password=password)

    def _execute(self, request: Message) -> Message:
        def run_users() -> bool:
            self._spark.begin_cell(request["application"], request["pool"], request["modules"])
            self._live.follow(request["environment"])
            self._freshness.begin_cell()
            self._sql.begin_cell(request["code"], bool(request["application"]))
            result = self._shell.run_cell(request["code"], silent=False, store_history=True)
            if result.success:
                self._spark.end_cell()
            return bool(result.success)

        def run_hidden() -> bool:
            # Reloading is left to the user's next cell, which then says what it has done.
            self._spark.leave_unless(request["application"])
            self._live.follow_prefix(request["environment"])
            silent = request["jupyter"].get("silent", False)
            return bool(
                self._shell.run_cell(request["code"], silent=silent, store_history=False).success)

        purpose = request["jupyter"].get("hidden")
        if purpose is None:
            return {**self._run(request, run_users), "followed": self._freshness.state()}
        with hidden.running(self._shell, purpose), self._kernel.keeping_parent():
            return self._run(request, run_hidden)

    def _run(self, request: Message, run: Callable[[], bool]) -> Message:
        jupyter = request["jupyter"]
        self._shell.row_limit = request["limit"]
        if "header" in jupyter:
            self._kernel.begin(jupyter)
        saving.file = request["saveTo"]
        reply = self._interruptibly(run)
        saving.file = ""
        self._freshness.end_cell(reply["status"] == "ok")
        reply["payload"] = self._shell.payload_manager.read_payload()
        self._shell.payload_manager.clear_payload()
        expressions = jupyter.get("user_expressions", {})
        reply["user_expressions"] = self._shell.user_expressions(expressions)
        return reply

    def _follow(self, request: Message) -> Message:
        def run() -> bool:
            self._spark.leave_unless(request["application"])
            self._live.follow(request["environment"])
            self._freshness.begin_cell()
            self._freshness.see_text(request["text"])
            return True

        return {**self._interruptibly(run), "followed": self._freshness.state()}

    def _receive(self, request: Message) -> Message:
        def run() -> bool:
            self._spark.leave_unless(request["application"])
            self._live.follow(request["environment"])
            self._sharing.receive(request)
            self._freshness.forget(request["values"])
            return True

        return self._interruptibly(run)

    def _comm(self, request: Message) -> Message:
        """A widget's callback is the user's code, like a cell."""
        return self._interruptibly(lambda: self._kernel.deliver(request["message"]))

    def _interruptibly(self, work: Callable[[], bool]) -> Message:
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self._supplies.in_cell = True
            # A cancel can come while the worker is still starting.
            if self._channel.cancelled.is_set():
                raise KeyboardInterrupt
            with self.loop.around_cell():
                succeeded = work()
            signal.signal(signal.SIGINT, ignore)
        # A fault in following a change must not cost the variables either.
        except (KeyboardInterrupt, Exception):
            signal.signal(signal.SIGINT, ignore)
            succeeded = False
            self._shell.showtraceback()
        self._supplies.in_cell = False
        self._channel.mark_end_of_stderr()
        return {"status": "ok" if succeeded else "error"}

    def _complete(self, request: Message) -> Message:
        """The cursor is at the end of the code."""
        code = request["code"]
        found = self._kernel.completions(code, len(code))
        start = found[0].start if found else len(code)
        # In UTF-16 units, as the session counts.
        return {"matches": [completion.text for completion in found],
                "types": [completion.type or "" for completion in found],
                "cursor_start": len(code[:start].encode("utf-16-le", "surrogatepass")) // 2}

    def _jupyter(self, request: Message) -> Message:
        handler: Callable[[Message], Message] = getattr(self._kernel, request["kind"])
        # Help shows a value's repr, which can run a job. VS Code asks for it for every variable.
        with threads.hidden("LOOK"):
            return handler(request["content"])

    def answer(self, request: Message) -> Message:
        handler = {"Execute": self._execute, "Comm": self._comm, "Complete": self._complete,
                   "Follow": self._follow, "Receive": self._receive,
                   "Jupyter": self._jupyter}[request["type"]]
        if request["type"] in RUN_CODE:
            return handler(request["content"])
        try:
            with self._spark.only_looking():
                return handler(request["content"])
        except Exception as error:
            # Completion and help look at the user's objects, which can raise anything.
            return {"status": "error", "evalue": str(error)}


def fail(channel: Channel, error: Exception) -> NoReturn:
    """Tells the first cell why Python could not start, as on a full disk, and ends."""
    for request in iter(channel.requests.get, None):
        assert request is not None
        channel.send("Failure", {"message": f"Python could not start: {error}",
                                 "trace": traceback.format_exc()}, id=request.get("id"))
        if request["type"] in RUN_CODE:
            break
    # Not by kill_group, which looks like the kernel's doing when memory runs out.
    os._exit(1)


def serve(channel: Channel, setup: Message) -> None:
    # Registered first, so it runs after the cells' own exit handlers.
    atexit.register(channel.kill_group)
    faulthandler.enable(all_threads=False)
    try:
        server = Server(channel, setup)
    except Exception as error:
        fail(channel, error)

    for request in iter(server.loop.next_request, None):
        assert request is not None
        channel.send("Reply", server.answer(request), id=request.get("id"))
