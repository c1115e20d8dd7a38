"""Has pyspark, in a program under ``envspark exec``, start Spark through envspark.

The Java package envspark.launch.program describes the other side.
"""
from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from typing import Any

import envspark_compat as compat
from envspark_worker import interrupts, lookups_compat, submit_args
from envspark_worker.channel import EnvsparkError
from envspark_worker.ctrl_c_compat import CtrlC
from envspark_worker.pandas_compat import PANDAS_COLUMNS

Settings = dict[str, str]

# These take effect with a new SparkContext, so they need no new JVM.
OF_ONE_CONTEXT = re.compile(r"spark\.(app\.name|sql\..*)")


class Launcher:
    """The ``envspark attach`` process. It ends, with its Spark, when this process does."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, settings: Settings, start: bool) -> dict[str, Any]:
        if not self._process or self._process.poll() is not None:
            # In a session of its own, since Ctrl-C is the program's to handle.
            self._process = subprocess.Popen([os.path.join(self._folder, "attach")], bufsize=0,
                                             stdin=subprocess.PIPE, start_new_session=True)
        with tempfile.TemporaryDirectory(prefix="envspark-") as private:
            file = os.path.join(private, "answer")
            try:
                self._send(json.dumps({
                    "client": "PYSPARK", "settings": settings, "start": start, "answer": file,
                    "name": program_name(), "pid": os.getpid(), "folder": os.getcwd()}))
                while not os.path.exists(file):
                    if self._process.poll() is not None:
                        raise EnvsparkError("Spark did not start. The cause is on stderr.")
                    time.sleep(0.01)
            except BaseException:
                self._send("")  # Gives the start up.
                self._process = None
                raise
            with open(file, encoding="utf-8") as text:
                answer: dict[str, Any] = json.load(text)
        if "failure" in answer:
            raise EnvsparkError(answer["failure"])
        return answer

    def _send(self, line: str) -> None:
        assert self._process and self._process.stdin
        try:
            self._process.stdin.write(line.encode() + b"\n")
        except BrokenPipeError:
            pass  # Whoever waits for the answer sees that it has ended.


class Contexts:
    """Makes the program's SparkContexts, one after another."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._begin_afresh()
        os.register_at_fork(after_in_child=self._begin_afresh)
        self.system_properties: Settings = {}

    def _begin_afresh(self) -> None:
        """A forked child that starts Spark gets a JVM of its own."""
        self._lock = threading.RLock()
        self._launcher = Launcher(self._folder)
        self._details: dict[str, Any] = {}
        self._gateway: Any = None
        # What the program gave, and what Spark then had, in the last context of this JVM.
        self._given: Settings | None = None
        self._derived: set[tuple[str, str]] = set()

    def gateway(self, given: Settings) -> Any:
        """For code that wants the JVM before it makes a context, as pyspark's shell does."""
        with self._lock:
            self._connect(self._settings(given), start=False)
            return self._gateway

    def java_context(self, given: Settings) -> Any:
        with self._lock:
            settings = self._settings(given)
            if self._may_keep_jvm(settings):
                context = compat.START_CONTEXTS.start(
                    self._gateway, {key: value for key, value in settings.items()
                                    if OF_ONE_CONTEXT.fullmatch(key)})
            else:
                self._connect(settings, start=True)
                context = compat.ATTACH.java_context(self._gateway)
                self._given = settings
            self._derived = set(compat.ATTACH.settings(self._gateway, context).getAll())
            self._derived -= set(settings.items())
            return context

    def _settings(self, given: Settings) -> Settings:
        """A SparkConf may have been copied from the last context, with all that envspark added."""
        return {**submit_args.settings(submit_args.text()),
                **{key: value for key, value in self.system_properties.items()
                   if key.startswith("spark.")},
                **{key: value for key, value in given.items() if (key, value) not in self._derived}}

    def _may_keep_jvm(self, settings: Settings) -> bool:
        """A test suite may start a local Spark for each test, and a new JVM takes seconds."""
        first = self._given
        return (first is not None and self._details["master"].startswith("local")
                and first.keys() <= settings.keys()
                and all(first.get(key) == value or OF_ONE_CONTEXT.fullmatch(key)
                        for key, value in settings.items())
                and compat.START_CONTEXTS.answers(self._gateway))

    def _connect(self, settings: Settings, start: bool) -> None:
        self._given = None
        try:
            details = self._launcher.ask(settings, start)
        except BaseException:
            self._leave()
            raise
        if details["application"] != self._details.get("application"):
            self._leave()
            self._gateway = compat.ATTACH.gateway(details["port"], details["secret"])
            if compat.THREAD_CALLS.available:
                lookups_compat.remember(self._gateway)
            compat.START_CONTEXTS.use(self._gateway)
            for key, value in self.system_properties.items():
                if not key.startswith("spark."):
                    self._gateway.jvm.java.lang.System.setProperty(key, value)
        self._details = details
        os.environ["PYSPARK_PYTHON"] = details["executorPython"]

    def _leave(self) -> None:
        if self._gateway:
            compat.START_CONTEXTS.leave(self._gateway)
        self._gateway, self._details = None, {}


def program_name() -> str:
    """For YARN's list of applications."""
    path = sys.argv[0] if sys.argv else ""
    folder, name = os.path.split(path)
    name = os.path.basename(folder) if name == "__main__.py" else name
    return name if name and not name.startswith("-") else "python"


def intercept(folder: str) -> None:
    """``folder`` has the script that starts the launcher."""
    compat.QUIET_LOGS.silence_py4j()
    interrupts.repeat_discarded()
    PANDAS_COLUMNS.intercept()
    contexts = Contexts(folder)
    compat.START_CONTEXTS.intercept(contexts.java_context, contexts.gateway,
                                    contexts.system_properties, CtrlC().handle_for)
