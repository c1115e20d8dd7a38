"""IPython's shell, with its results sent to the session."""
from __future__ import annotations

import base64
import contextlib
import sys
from typing import Any, Iterator

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from .channel import Channel, Message


def bundle(data: Message, metadata: Message | None) -> Message:
    encoded = {kind: base64.b64encode(value).decode() if isinstance(value, bytes) else value
               for kind, value in data.items()}
    return {"data": encoded, "metadata": metadata or {}}


class LastValue(DisplayHook):  # type: ignore[misc]
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Message, md_dict: Message | None = None) -> None:
        self.shell.channel.send("execute_result", bundle(format_dict, md_dict))

    def finish_displayhook(self) -> None:
        self._is_active = False


class Displays(DisplayPublisher):  # type: ignore[misc]
    def publish(self, data: Message, metadata: Message | None = None, source: Any = None, *,
                transient: Message | None = None, update: bool = False, **_: Any) -> None:
        self.shell.channel.send("update_display_data" if update else "display_data",
                                {**bundle(data, metadata), "transient": transient or {}})

    def clear_output(self, wait: bool = False) -> None:
        self.shell.channel.send("clear_output", {"wait": wait})


class Shell(InteractiveShell):  # type: ignore[misc]
    channel: Channel

    @classmethod
    def create(cls, channel: Channel, setup: Message) -> Shell:
        cls.channel = channel
        config = Config()
        config.HistoryManager.hist_file = ":memory:"
        if setup["host"] != "JUPYTER":
            config.InteractiveShell.colors = "nocolor"
            config.InteractiveShell.xmode = "Plain"
        shell: Shell = cls.instance(config=config, ipython_dir=setup["folder"],
                                    displayhook_class=LastValue, display_pub_class=Displays)
        # As in Jupyter: the notebook's folder comes after the standard library.
        sys.path.pop(0)
        first_site = next(i for i, path in enumerate(sys.path) if path.endswith("site-packages"))
        sys.path.insert(first_site, "")
        return shell

    def _showtraceback(self, etype: type, evalue: BaseException, stb: list[str]) -> None:
        self.channel.send("error", {"ename": etype.__name__, "evalue": str(evalue),
                                    "traceback": [line.rstrip("\n") for line in stb]})

    @contextlib.contextmanager
    def _tee(self, channel: str) -> Iterator[None]:
        """IPython 9 would keep a copy of all that cells print."""
        yield

    def init_virtualenv(self) -> None:
        """IPython would add the packages of the host's VIRTUAL_ENV."""

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no window system, and inline plots need no event loop."""

    def ask_exit(self) -> None:
        print("exit() does nothing in a notebook. Use the session's 'restart' or 'stop'.")
