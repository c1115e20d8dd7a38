"""The z object of Zeppelin's own Python interpreters."""
from __future__ import annotations

import csv
import io
from typing import Any, Iterable

from . import plots
from .channel import EnvsparkError
from .sharing import Sharing
from .shell import Shell


class ZeppelinContext:
    def __init__(self, shell: Shell, sharing: Sharing) -> None:
        self._shell = shell
        self._ask = shell.channel.ask
        self._sharing = sharing

    @property
    def z(self) -> ZeppelinContext:
        """Notes call z.z for what only the JVM's z had in older Zeppelins, such as angularBind."""
        return self

    def show(self, value: Any, limit: int | None = None, show_index: bool | None = None,
             **options: Any) -> None:
        """Shows a pandas or Spark frame as a table, pyplot's figures, or any other object."""
        if getattr(value, "__name__", None) == "matplotlib.pyplot":
            given: dict[str, Any] = {"limit": limit, "show_index": show_index, **options}
            plots.show(**{name: word for name, word in given.items() if word is not None})
        else:
            plots.refuse_unknown("z.show", options, "limit and show_index")
            self._shell.display(value, limit=limit, index=show_index)

    show_dataframe = show_matplotlib = show
    configure_mpl = staticmethod(plots.configure)

    def textbox(self, name: str, defaultValue: Any = "") -> Any:
        return self._form("textbox", name, str(defaultValue))

    input = textbox

    def password(self, name: str) -> Any:
        return self._form("password", name, "")

    def select(self, name: str, options: Iterable[Any], defaultValue: Any = "") -> Any:
        return self._select(name, options, defaultValue, note=False)

    def checkbox(self, name: str, options: Iterable[Any],
                 defaultChecked: Iterable[Any] = ()) -> list[Any]:
        return self._checkbox(name, options, defaultChecked, note=False)

    def noteTextbox(self, name: str, defaultValue: Any = "") -> Any:
        return self._form("textbox", name, str(defaultValue), note=True)

    def notePassword(self, name: str) -> Any:
        return self._form("password", name, "", note=True)

    def noteSelect(self, name: str, options: Iterable[Any], defaultValue: Any = "") -> Any:
        return self._select(name, options, defaultValue, note=True)

    def noteCheckbox(self, name: str, options: Iterable[Any],
                     defaultChecked: Iterable[Any] = ()) -> list[Any]:
        return self._checkbox(name, options, defaultChecked, note=True)

    def _select(self, name: str, options: Iterable[Any], default: Any, note: bool) -> Any:
        values, pairs = choices(options)
        first = str(default) if str(default) in values or not pairs else pairs[0][0]
        chosen = self._form("select", name, first, pairs, note)
        return values.get(str(chosen), values.get(first))

    def _checkbox(self, name: str, options: Iterable[Any], default: Iterable[Any],
                  note: bool) -> list[Any]:
        values, pairs = choices(options)
        chosen = self._form("checkbox", name, [str(value) for value in default], pairs, note)
        return [values[str(value)] for value in chosen if str(value) in values]

    def _form(self, kind: str, name: str, default: Any, options: Iterable[Any] = (),
              note: bool = False) -> Any:
        return self._ask("Form", form={"kind": kind, "name": name, "default": default,
                                       "options": options, "note": note})

    def put(self, key: str, value: Any) -> None:
        """Shares a value with R and SQL, and plain data also with Zeppelin's other interpreters."""
        self._sharing.put(key, value)

    def get(self, key: str) -> Any:
        return self._sharing.get(key)

    def getAsDataFrame(self, key: str) -> Any:
        """The table that a cell kept with saveAs, as a pandas frame."""
        saved = self._call("table", key)
        if saved:
            return self._sharing.read(key, saved)
        import pandas
        table = self.get(key)
        if isinstance(table, pandas.DataFrame):
            return table
        if not isinstance(table, str):
            raise EnvsparkError(f"No single, whole table is saved as {key}. Save a cell with "
                                "one result, and pass limit= if it left rows out.")
        # Other interpreters leave only text, in which a quote has no meaning.
        return pandas.read_csv(io.StringIO(table), sep="\t", quoting=csv.QUOTE_NONE
                               ).replace("'null'", "null")

    def failedInput(self) -> tuple[Any, ...]:
        """The arguments of the call that failed last on an executor: try f(*z.failedInput())."""
        from . import failed_calls  # It needs py4j.
        return failed_calls.arguments(self._shell)

    def remove(self, key: str) -> None:
        self._sharing.remove(key)

    def contains(self, key: str) -> bool:
        return bool(self._call("contains", key))

    add = __setitem__ = put
    __getitem__ = get
    __delitem__ = remove
    __contains__ = contains

    def angular(self, name: str) -> Any:
        return self._call("angular", name)

    def angularBind(self, name: str, value: Any) -> None:
        self._call("angularBind", name, value)

    def angularUnbind(self, name: str) -> None:
        self._call("angularUnbind", name)

    def run(self, *ids: str) -> None:
        """Queues a paragraph, given by its id or by a note's id and its own."""
        if len(ids) not in (1, 2):
            raise EnvsparkError("z.run takes a paragraph's id, or a note's id and a paragraph's.")
        self._call("run", *ids)

    def runNote(self, noteId: str = "") -> None:
        self._call("runNote", noteId)

    runAll = runNote

    def registerHook(self, event: str, cmd: str) -> None:
        """Runs code around each Python paragraph of this note: pre_exec or post_exec."""
        self._call("registerHook", event, cmd)

    def unregisterHook(self, event: str) -> None:
        self._call("unregisterHook", event)

    def getInterpreterContext(self) -> InterpreterContext:
        return InterpreterContext(self._call("getInterpreterContext"))

    def _call(self, method: str, *arguments: Any) -> Any:
        return self._ask("Z", method=method, arguments=arguments)


class InterpreterContext:
    """Tells which paragraph is running."""

    def __init__(self, facts: dict[str, str]) -> None:
        self._facts = facts

    def getNoteId(self) -> str:
        return self._facts["noteId"]

    def getNoteName(self) -> str:
        return self._facts["noteName"]

    def getParagraphId(self) -> str:
        return self._facts["paragraphId"]


def choices(options: Iterable[Any]) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """Forms hold text. Returns each option's value by its text, and pairs of text and label."""
    labelled = [option if isinstance(option, (tuple, list)) else (option, option)
                for option in options]
    return ({str(value): value for value, _ in labelled},
            [(str(value), str(label)) for value, label in labelled])
