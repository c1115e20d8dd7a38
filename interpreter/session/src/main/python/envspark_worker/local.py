"""envspark_local, which the translated cells of a sparkmagic notebook call.

Such a notebook was written for two Pythons, and often has one name for a Spark frame in the remote
one and for a pandas frame in the local one. Here the name holds the Spark frame, and the pandas
frame takes its place while a local cell runs.
"""
from __future__ import annotations

import contextlib
import json
import warnings
from typing import Any, Callable

import envspark_compat as compat
from pyspark.sql import DataFrame

from .channel import EnvsparkError, say
from .shell import Shell
from .spark import Attachment


class Local:
    def __init__(self, shell: Shell, spark: Attachment) -> None:
        self._shell = shell
        self._spark = spark
        self._names = shell.user_ns
        # What local cells see under these names, even where the name holds a Spark frame.
        self._locals: dict[str, Any] = {}

    def begin(self) -> None:
        """Makes the rest of this cell a local one."""
        frames = {name: value for name, value in self._names.items()
                  if issubclass(type(value), DataFrame)}
        self._names.update({name: self._locals[name] for name in frames if name in self._locals})
        before = dict(self._names)

        def end() -> None:
            for name in {*frames, *self._locals}:
                value = self._names.get(name)
                if name in self._names and value is not before.get(name):
                    self._locals[name] = value
            self._names.update(frames)
        self._after_cell(end)

    def show_as_tables(self) -> None:
        """For the rest of this cell, a Spark frame's show() gives a table."""
        def show(frame: Any, n: int = 20, truncate: Any = True, vertical: bool = False) -> None:
            self._shell.display(frame, limit=max(n, 1))

        if compat.ADDED_METHODS.available:
            self._after_cell(compat.ADDED_METHODS.replace_show(show))
        else:
            say(compat.ADDED_METHODS.excuse())

    def _after_cell(self, action: Callable[[], None]) -> None:
        def once() -> None:
            self._shell.events.unregister("post_execute", once)
            action()
        self._shell.events.register("post_execute", once)

    def fetch(self, frame: Any, name: str = "", coerce: bool = True) -> Any:
        """A Spark frame's rows as a pandas frame, which local cells then have under ``name``."""
        if not isinstance(frame, DataFrame):
            raise EnvsparkError(f"-o needs a Spark DataFrame, and {name} is a "
                                f"{type(frame).__name__}.")
        try:
            import pandas
        except ImportError:
            raise EnvsparkError("This cell makes a pandas frame. Add pandas to the environment."
                                ) from None
        # Through JSON, since that decides the types that such notebooks expect. Spark 4.1's own
        # toJSON loses the column of spark.range().
        texts = frame.selectExpr("to_json(struct(*))").collect() if frame.columns else []
        rows = pandas.DataFrame([json.loads(text) for text, in texts],
                                columns=list(dict.fromkeys(frame.columns)))
        if coerce:
            for column in rows:
                rows[column] = coerced(rows[column], pandas)
        if name:
            self._locals[name] = rows
            if not isinstance(self._names.get(name), DataFrame):
                self._names[name] = rows
        return rows

    def text(self, name: str) -> str:
        """The local variable, which must be text."""
        value = self._local(name)
        if not isinstance(value, str):
            raise EnvsparkError(f"{name} is a {type(value).__name__}, and not a str. "
                                "For a pandas frame, add -t df.")
        return value

    def spark_frame(self, name: str, rows: int) -> Any:
        """The first rows of a local pandas frame, as a Spark frame."""
        value = self._local(name)
        if not type(value).__module__.startswith("pandas") or value.ndim != 2:
            raise EnvsparkError(f"-t df needs a pandas frame, and {name} is a "
                                f"{type(value).__name__}.")
        self._locals[name] = value
        if len(value) > rows >= 0:
            say(f"sent the first {rows} of the {len(value)} rows of {name}. For more, pass -m.")
        session = self._spark.attach()["spark"]
        records = json.loads(value.head(rows).to_json(orient="records"))
        return session.read.json(session.sparkContext.parallelize(list(map(json.dumps, records))))

    def _local(self, name: str) -> Any:
        if name not in self._names:
            raise EnvsparkError(f"There is no variable {name}. Run the cell that sets it first.")
        value = self._names[name]
        return self._locals.get(name, value) if isinstance(value, DataFrame) else value


def coerced(column: Any, pandas: Any) -> Any:
    """A column of text as times, or else as numbers, if all of it can be read so."""
    if pandas.api.types.infer_dtype(column) == "string":
        with contextlib.suppress(ValueError, TypeError, OverflowError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            times = pandas.to_datetime(column)
            # pandas 3 would take '007' or 'May' for a time in the year 1. Earlier ones refuse that.
            if times.dropna().dt.year.between(1678, 2261).all():
                if column.dropna().str.isdigit().all():
                    say(f"the digits in {column.name} are read as dates, as in sparkmagic. "
                        "To keep them as text, pass -c False.")
                return times
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            return pandas.to_numeric(column)
    return column
