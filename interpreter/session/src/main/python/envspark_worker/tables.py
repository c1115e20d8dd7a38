"""pandas' and Spark's frames as the session's tables."""
from __future__ import annotations

import json
import sys
from typing import Any

import envspark_compat as compat
from pyspark.sql import DataFrame

from . import saving
from .channel import EnvsparkError, Message

MIME = "application/vnd.envspark.table+json"

# A binary value that is longer shows only its start and its size, as in the driver's tables.
MOST_BYTES = 256
FIRST_BYTES = 16


def table(value: Any, limit: int, index: bool | None = None) -> Message | None:
    """The first rows of a frame, or None for anything else."""
    if not isinstance(limit, int) or not 0 < limit < 1_000_000:
        raise EnvsparkError(f"limit={limit!r} is not understood. Give a number below a million.")
    value = saving.keep(value, limit)
    if isinstance(value, DataFrame):
        tables = compat.JAVA_FRAMES.driver(value.sparkSession, "Tables")
        rows: Message = json.loads(tables.json(compat.JAVA_FRAMES.to_java(value), limit))
        return rows
    # Never imported for our sake: the environment may lack it, and it is slow to load.
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(value, (pandas.DataFrame, pandas.Series)):
        return None
    frame = pandas.DataFrame(value.iloc[:limit])
    if index is None:
        # Plain row numbers would only get in the way of charts.
        index = (any(frame.index.names) or frame.index.dtype.kind != "i"
                 or not value.index.equals(pandas.RangeIndex(len(value))))
    labels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels * index)]
    columns = labels + [frame.iloc[:, number] for number in range(frame.shape[1])]
    texts = [[None if missing else text(cell) for cell, missing in zip(column.array, column.isna())]
             for column in columns]
    shortened = any(is_long_binary(cell) for column in columns if column.dtype.kind in "OS"
                    for cell in column.array)
    names = ["" if label.name is None else header(label.name) for label in labels]
    return {"columns": names + [header(name) for name in frame],
            "rows": [list(row) for row in zip(*texts)], "more": len(value) > limit,
            "shortened": shortened}


def header(name: Any) -> str:
    """A column of several levels has a tuple for its name, in which unused levels are empty."""
    if isinstance(name, tuple):
        return " / ".join(filter(None, map(text, name)))
    return text(name)


def is_long_binary(value: Any) -> bool:
    return isinstance(value, (bytes, bytearray)) and len(value) > MOST_BYTES


def text(value: Any) -> str:
    if is_long_binary(value):
        return f"{text(value[:FIRST_BYTES])}... ({len(value)} bytes)"
    return "0x" + value.hex().upper() if isinstance(value, (bytes, bytearray)) else str(value)
