"""The magics that Jupyter's own kernel adds to IPython's, and help for the host's cell magics."""
from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Any, Callable

from IPython.core import page
from IPython.core.error import UsageError
from IPython.paths import get_ipython_dir

from . import failed_calls
from .shell import Shell

CELLS = {
    "envspark.env": "Names the notebook's environment: an environment.yml below it, or file=.",
    "envspark.session": "Holds Spark's settings, or status, logs, doctor, restart or stop.",
    "r": "Runs R, with SparkR attached.",
    "sparklyr": "Runs R, with sparklyr connected as sc.",
    "scala": "Runs Scala, with spark and sc.",
}


def register(shell: Shell) -> None:
    def clear(_: str) -> None:
        """Clears the terminal, where there is one."""
        print("\x1b[H\x1b[2J", end="")

    def less(line: str) -> None:
        """Shows a file in the pager."""
        if not line:
            raise UsageError("Missing filename.")
        text = Path(line).expanduser().read_text(errors="replace")
        page.page(shell.pycolorize(text) if line.endswith(".py") else text)

    def man(line: str) -> None:
        """Shows a program's manual in the pager."""
        page.page(shell.getoutput(f"man {shlex.quote(line)} | col -b", split=False))

    def connect_info(_: str) -> None:
        """Prints how to connect another client to this kernel."""
        file = os.environ.get("ENVSPARK_CONNECTION_FILE")
        if not file:
            raise UsageError("%connect_info works only in Jupyter.")
        print(f"{Path(file).read_text()}\n\nConnect with:\n    jupyter console --existing {file}")

    def store(line: str) -> Any:
        """Keeps variables for later sessions and other notebooks: %store x, and then %store -r."""
        try:
            from IPython.external.pickleshare import PickleShareDB
        except ImportError:  # Before IPython 9.
            from pickleshare import PickleShareDB
        # Where Jupyter's own kernel keeps them. This IPython's own folder goes with it.
        shell.db = PickleShareDB(os.path.join(get_ipython_dir(), "profile_default", "db"))
        shell.extension_manager.load_extension("IPython.extensions.storemagic")
        return shell.run_line_magic("store", line)

    for magic in (clear, less, man, connect_info, store):
        shell.register_magic_function(magic)
    shell.register_magic_function(less, "line", "more")
    failed_calls.extend_debugger(shell)
    if shell.host != "ZEPPELIN":
        for name, text in CELLS.items():
            shell.register_magic_function(misplaced(name, text), "line_cell", name)


def misplaced(name: str, text: str) -> Callable[..., None]:
    """The kernel runs such a cell itself, so Python meets the magic only further down."""
    def magic(*_: Any) -> None:
        raise UsageError(f"%%{name} must be the first line of a cell. Give it a cell of its own.")

    magic.__doc__ = text
    return magic
