"""IPython's shell, with its results sent to the session."""
from __future__ import annotations

import base64
import contextlib
import os
import sys
import types
from typing import Any, Iterator

from IPython import display
from IPython.core import page, payloadpage
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from . import errors, tables
from .channel import Channel, Message

INLINE_PLOTS = "module://matplotlib_inline.backend_inline"


def bundle(data: Message, metadata: Message | None) -> Message:
    encoded = {kind: base64.b64encode(value).decode() if isinstance(value, bytes) else value
               for kind, value in data.items()}
    return {"data": encoded, "metadata": metadata or {}}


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

    def finish_displayhook(self) -> None:
        self._is_active = False


class Displays(DisplayPublisher):  # type: ignore[misc]
    def publish(self, data: Message, metadata: Message | None = None, source: Any = None, *,
                transient: Message | None = None, update: bool = False, **_: Any) -> None:
        self.shell.channel.send("update_display_data" if update else "display_data",
                                {**bundle(data, metadata), "transient": transient or {}})

    def clear_output(self, wait: bool = False) -> None:
        self.shell.channel.send("clear_output", {"wait": wait})


class ImportHints:
    """Tells libraries what they look for as they are imported, and no longer than that. Left in
    the process's variables, the backend would break matplotlib in subprocesses."""

    def __init__(self, in_jupyter: bool) -> None:
        self._in_jupyter = in_jupyter
        self._kernel = types.ModuleType("ipykernel.zmqshell")

    def find_spec(self, name: str, *_: Any) -> None:
        if sys.modules.get(self._kernel.__name__) is self._kernel:
            del sys.modules[self._kernel.__name__]
        if name == "matplotlib":
            os.environ["MPLBACKEND"] = INLINE_PLOTS
        elif name == "tqdm.autonotebook" and self._in_jupyter:
            sys.modules.setdefault(self._kernel.__name__, self._kernel)

    def forget(self, *_: Any) -> None:
        if os.environ.get("MPLBACKEND") == INLINE_PLOTS:
            del os.environ["MPLBACKEND"]


class Shell(InteractiveShell):  # type: ignore[misc]
    channel: Channel
    host: str
    row_limit = 1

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
        shell: Shell = cls.instance(config=config, ipython_dir=setup["folder"],
                                    displayhook_class=LastValue, display_pub_class=Displays)
        # As in Jupyter: the notebook's folder comes after the standard library.
        sys.path.pop(0)
        first_site = next(i for i, path in enumerate(sys.path) if path.endswith("site-packages"))
        sys.path.insert(first_site, "")
        if cls.host == "JUPYTER":
            shell.set_hook("show_in_pager", page.as_hook(payloadpage.page), 99)
        hints: Any = ImportHints(cls.host == "JUPYTER")
        sys.meta_path.insert(0, hints)
        shell.events.register("post_run_cell", hints.forget)
        shell.user_ns["display"] = shell.display
        shell.register_magic_function(
            lambda _: print(errors.jvm_trace(getattr(sys, "last_value", None))),
            "line", "jvm_trace")
        return shell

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
        report = errors.spark_error(error, trace)
        # A cancel can also surface as the cancelled job, or as the connection that py4j drops.
        if isinstance(error, KeyboardInterrupt) or (report and self.channel.cancelled.is_set()):
            report = {"ename": "KeyboardInterrupt", "evalue": "",
                      "traceback": ["KeyboardInterrupt: cancelled. Your variables are kept."]}
        if report is None:
            super().showtraceback(exc_tuple, *more, **options)
        else:
            sys.last_type, sys.last_value, sys.last_traceback = kind, error, trace
            self.channel.send("error", report)

    def _showtraceback(self, etype: type, evalue: BaseException, stb: list[str]) -> None:
        self.channel.send("error", {"ename": etype.__name__, "evalue": str(evalue),
                                    "traceback": [line.rstrip("\n") for line in stb]})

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
