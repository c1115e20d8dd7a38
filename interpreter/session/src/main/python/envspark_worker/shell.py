"""IPython's shell, with its results sent to the session."""
from __future__ import annotations

import contextlib
import signal
import subprocess
import sys
from typing import Any, Callable, Iterator

from IPython import display
from IPython.core import page, payloadpage
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from . import errors, tables, threads
from .channel import Channel, Message
from .charts import Charts
from .libraries import ImportHints


def bundle(data: Message, metadata: Message | None) -> Message:
    return {"data": data, "metadata": metadata or {}}


def shortened(text: str) -> str:
    """An error must get through, whatever its message holds."""
    half = 1 << 19
    return text if len(text) <= 2 * half else f"{text[:half]}\n[...]\n{text[-half:]}"


class LastValue(DisplayHook):  # type: ignore[misc]
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Message, md_dict: Message | None = None) -> None:
        self.shell.channel.send("execute_result", bundle(format_dict, md_dict))

    def compute_format_data(self, result: Any) -> Any:
        # A Spark frame stays lazy: only display() and z.show() run a job.
        is_pandas = type(result).__module__.startswith("pandas")
        rows = tables.table(result, self.shell.row_limit) if is_pandas else None
        if rows and self.shell.host == "ZEPPELIN":
            return {tables.MIME: rows, "text/plain": ""}, {}
        return super().compute_format_data(result)

    def update_user_ns(self, result: Any) -> None:
        if not threads.hidden_purpose():  # _ and Out are the user's.
            super().update_user_ns(result)

    def finish_displayhook(self) -> None:
        self._is_active = False


class Displays(DisplayPublisher):  # type: ignore[misc]
    def publish(self, data: Message, metadata: Message | None = None, source: Any = None, *,
                transient: Message | None = None, update: bool = False, **_: Any) -> None:
        if self.shell.host == "ZEPPELIN":
            data = self.shell.charts.with_html(data)
        self.shell.channel.send("update_display_data" if update else "display_data",
                                {**bundle(data, metadata), "transient": transient or {}})

    def clear_output(self, wait: bool = False) -> None:
        self.shell.charts.start_over()
        self.shell.channel.send("clear_output", {"wait": wait})


class Shell(InteractiveShell):  # type: ignore[misc]
    channel: Channel
    host: str
    row_limit = 1
    # The server sets this.
    on_script: Any = None
    charts = Charts()
    _providers: tuple[Callable[[], Message], ...] = ()

    @classmethod
    def create(cls, channel: Channel, setup: Message) -> Shell:
        cls.channel, cls.host = channel, setup["host"]
        config = Config()
        config.HistoryManager.hist_file = ":memory:"
        if cls.host == "JUPYTER":
            # How libraries tell that they are in a notebook.
            config.IPKernelApp.parent_appname = "envspark"
        else:
            config.InteractiveShell.display_page = True
            config.InteractiveShell.colors = "nocolor"
            config.InteractiveShell.xmode = "Plain"
        # Others tell it by this name.
        kind: Any = type("ZMQInteractiveShell", (cls,), {}) if cls.host == "JUPYTER" else cls
        shell: Shell = kind.instance(config=config, ipython_dir=setup["folder"],
                                     displayhook_class=LastValue, display_pub_class=Displays)
        # As in Jupyter: the notebook's folder comes after the standard library.
        sys.path.pop(0)
        first_site = next(i for i, path in enumerate(sys.path) if path.endswith("site-packages"))
        sys.path.insert(first_site, "")
        if cls.host == "JUPYTER":
            shell.set_hook("show_in_pager", page.as_hook(payloadpage.page), 99)
        hints: Any = ImportHints(cls.host)
        sys.meta_path.insert(0, hints)
        shell.events.register("post_run_cell", hints.forget)
        shell.events.register("pre_run_cell", shell.charts.start_over)
        shell.events.register("pre_run_cell", shell._hide_provided)
        # Bound once, since %who omits a name only while it holds the very same object.
        shell.provide({"display": shell.display}.copy)
        shell.register_magic_function(
            lambda _: print(errors.jvm_trace(getattr(sys, "last_value", None))),
            "line", "jvm_trace")
        return shell

    def safe_execfile(self, file: Any, *values: Any, **named: Any) -> None:
        self.on_script(str(file))
        super().safe_execfile(file, *values, **named)

    def provide(self, names: Callable[[], Message]) -> None:
        """Gives the notebook names that, like IPython's own, %who omits and %reset keeps."""
        self._providers += (names,)
        self.push(names(), interactive=False)

    def init_user_ns(self) -> None:
        super().init_user_ns()
        for names in self._providers:
            self.push(names(), interactive=False)

    def _hide_provided(self, *_: Any) -> None:
        for names in self._providers:
            self.user_ns_hidden.update(names())

    def display(self, *values: Any, limit: int | None = None, index: bool | None = None,
                **options: Any) -> Any:
        """IPython's display, which also shows pandas' and Spark's frames as tables."""
        handle = None
        for value in values:
            # Jupyter users expect pandas' own tables.
            is_own = self.host == "JUPYTER" and type(value).__module__.startswith("pandas")
            rows = None if is_own else tables.table(value, limit or self.row_limit, index)
            handle = (display.display({tables.MIME: rows}, raw=True, **options) if rows
                      else display.display(value, **options))
        return handle

    def showtraceback(self, exc_tuple: Any = None, *more: Any, **options: Any) -> None:
        kind, error, trace = exc_tuple or sys.exc_info()
        if isinstance(error, subprocess.CalledProcessError) and error.returncode is None:
            # An interrupted %%bash that is slow to end. The error could not even be printed.
            error.returncode = -signal.SIGINT
        report = errors.spark_error(error, trace)
        # A cancel can also surface as the cancelled job, or as the connection that py4j drops.
        if (report and self.channel.cancelled.is_set()) or (
                isinstance(error, KeyboardInterrupt) and errors.passes_layers(trace)):
            report = errors.interrupt(trace)
        if report is None:
            super().showtraceback(exc_tuple, *more, **options)
        else:
            # For %debug, whose versions differ in where they look.
            vars(sys).update(last_type=kind, last_value=error, last_exc=error, last_traceback=trace)
            self.InteractiveTB.tb = trace
            self.channel.send("error", report)

    def _showtraceback(self, etype: type, evalue: BaseException, stb: list[str]) -> None:
        lines = [line.rstrip("\n") for line in stb] + errors.advice(evalue)
        try:
            text = str(evalue)
        except Exception:  # It is the user's own __str__.
            text = "<exception str() failed>"
        self.channel.send("error", {"ename": etype.__name__, "evalue": shortened(text),
                                    "traceback": [shortened(line) for line in lines]})

    @contextlib.contextmanager
    def _tee(self, channel: str) -> Iterator[None]:
        """IPython 9 would keep a copy of all that cells print."""
        yield

    def set_next_input(self, text: str, replace: bool = False) -> None:
        self.payload_manager.write_payload(
            {"source": "set_next_input", "text": text, "replace": replace})

    def init_virtualenv(self) -> None:
        """IPython would add the packages of the host's VIRTUAL_ENV."""

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no window system, and inline plots need no event loop."""

    def ask_exit(self) -> None:
        print("exit() does nothing in a notebook. Use the session's 'restart' or 'stop'.")
