"""Does for a whole column what pyspark does for each value, on the way to and from pandas.

pandas_compat.py calls this, and imports it only once pandas is needed.
"""
from __future__ import annotations

import datetime
import decimal
import itertools
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

# For each of Spark's types, the number that the driver's ColumnBlocks has for a value.
NUMBERS = {"boolean": "?", "byte": "i1", "short": "<i2", "integer": "<i4", "long": "<i8",
           "float": "<f4", "double": "<f8", "date": "<i4", "timestamp": "<i8",
           "timestamp_ntz": "<i8", "string": "<i4", "decimal": "<i4"}
TEXTS = ("string", "decimal")
# Dates that Python has, and times that pandas has in nanoseconds whatever the zone.
NANOSECOND_YEARS = np.array(["1678", "2262"], "datetime64[us]").astype("int64")
USUAL = {"date": np.array(["0001-01-01", "9999-12-31"], "datetime64[D]").astype("int64"),
         "timestamp": NANOSECOND_YEARS, "timestamp_ntz": NANOSECOND_YEARS}
MICROSECOND = datetime.timedelta(microseconds=1)
DAY = datetime.timedelta(days=1) // MICROSECOND
EPOCH = datetime.datetime(1970, 1, 1)


def require(condition: bool) -> None:
    if not condition:
        raise NotImplementedError("This frame is left to pyspark.")


def has_arrow_strings() -> bool:
    """pandas has options that make it keep text in other ways."""
    return getattr(pd.Index([""]).dtype, "storage", None) == "pyarrow"


def receive(stream: Any, kinds: list[str]) -> list[tuple[Any, Any, bytearray]]:
    """Each column's nulls, numbers and texts, from the blocks that ColumnBlocks describes."""
    def take(size: int) -> bytes:
        data: bytes = stream.read(size)
        if len(data) != size:
            raise EOFError("The Spark driver stopped sending the result.")
        return data

    types = [np.dtype(NUMBERS[kind]) for kind in kinds]
    columns = [(bytearray(), bytearray(), bytearray()) for _ in kinds]
    while rows := int.from_bytes(take(4), "little"):
        for kind, dtype, (nulls, numbers, texts) in zip(kinds, types, columns):
            nulls += take(rows)
            numbers += (part := take(rows * dtype.itemsize))
            if kind in TEXTS:
                texts += take(int(np.frombuffer(part, dtype).sum(dtype="int64")))
    return [(np.frombuffer(nulls, "?"), np.frombuffer(numbers, dtype), texts)
            for dtype, (nulls, numbers, texts) in zip(types, columns)]


def read(stream: Any, fields: list[Any]) -> list[Any]:
    """The columns that DataFrame.from_records would make of the rows, but for numbers' widths."""
    received = receive(stream, [field.dataType.typeName() for field in fields])
    count = len(received[0][0])
    if not count:
        return [series for _, series in pd.DataFrame(columns=[f.name for f in fields]).items()]
    columns, far = {}, {}
    for at, (field, (nulls, numbers, data)) in enumerate(zip(fields, received)):
        kind = field.dataType.typeName()
        if nulls.all():
            columns[at] = np.full(count, None)
        elif kind in TEXTS:
            texts = arrow_texts(numbers, data, nulls)
            columns[at] = (pd.array(texts, dtype="str") if kind == "string" else np.fromiter(
                (text and decimal.Decimal(text) for text in texts.to_pylist()), object, count))
        elif kind not in USUAL:
            columns[at] = with_nulls(numbers, nulls)
        elif USUAL[kind][0] <= numbers.min() and numbers.max() <= USUAL[kind][1]:
            columns[at] = times(field.dataType, numbers, nulls)
        else:
            far[at] = map(field.dataType.fromInternal, np.where(nulls, None, numbers))
    if far:
        # These go row by row, so that the error is about the same value as pyspark's.
        rows = pd.DataFrame.from_records(list(zip(*far.values())), columns=list(far))
        columns.update((at, series.to_numpy()) for at, series in rows.items())
    return [pd.Series(columns[at], dtype=columns[at].dtype, name=field.name, copy=False)
            for at, field in enumerate(fields)]


def arrow_texts(lengths: Any, data: Any, nulls: Any) -> Any:
    offsets = np.zeros(len(lengths) + 1, "int64")
    np.cumsum(lengths, dtype="int64", out=offsets[1:])
    present = np.packbits(~nulls, bitorder="little")
    buffers = map(pa.py_buffer, (offsets, data, present))
    return pa.LargeStringArray.from_buffers(len(nulls), *buffers)


def with_nulls(numbers: Any, nulls: Any) -> Any:
    if not nulls.any():
        return numbers
    return np.where(nulls, None if numbers.dtype == bool else np.float64("nan"), numbers)


def times(kind: Any, numbers: Any, nulls: Any) -> Any:
    if kind.typeName() == "timestamp":
        numbers += local_offsets(kind, numbers)
    is_date = kind.typeName() == "date"
    values = numbers.astype("datetime64[D]" if is_date else "datetime64[us]")
    values[nulls] = np.datetime64("NaT")
    return values.astype(object) if is_date else values


def local_offsets(kind: Any, instants: Any) -> Any:
    """What pyspark adds to each. No zone changes its offset and changes it back within a day."""
    def ask(some: Any) -> Any:
        return np.array([(kind.fromInternal(one) - EPOCH) // MICROSECOND - one
                         for one in some.tolist()], "int64")

    day_of, days = pd.factorize(instants // DAY)
    if 2 * len(days) > len(instants):
        return ask(instants)
    at_start = ask(days * DAY)
    changes = (at_start != ask((days + 1) * DAY - 1))[day_of]
    offsets = at_start[day_of]
    offsets[changes] = ask(instants[changes])
    return offsets


def move_times(series: Any, source: str, target: str) -> Any:
    """From one zone's clock to another's, or None where pyspark has to do it for each value.

    Outside these years, pandas may apply a zone's rules differently to a column and to one value.
    """
    if (source == target or len(series) < 20 or not pd.api.types.is_datetime64_dtype(series.dtype)
            or not 1902 <= series.min().year <= series.max().year <= 2036):
        return None
    try:
        there = series.dt.tz_localize(source, ambiguous=False)
        return there.dt.tz_convert(target).dt.tz_localize(None)
    except Exception:  # For a time that a clock skips, or an unknown zone, the error is pyspark's.
        return None


class Values:
    """A column as the Python values that pyspark would see. Raises if they are not simple."""

    def __init__(self, series: Any) -> None:
        array = np.asarray(series)
        require(array.dtype.kind in "biufMO")
        if array.dtype == "datetime64[ns]":
            array = array.astype("datetime64[us]")
        self.all: list[Any] = array.tolist()
        found = self.all if array.dtype.kind in "MO" else self.all[:1]
        one_of_each = dict(zip(map(type, found), found))
        kinds = one_of_each.keys() - {type(None)}
        # An object may be a datetime with a zone, which can change the type that is inferred.
        simple: set[type] = ({datetime.datetime} if array.dtype.kind == "M"
                             else {bool, int, float, str, bytes, datetime.date})
        # pandas has NaN for a missing text.
        require(kinds <= simple and len(kinds) <= 1 or kinds == {str, float})
        self.is_text = kinds <= {str}
        extremes = set()
        if one_of_each.pop(int, None) is not None:
            whole = array[np.not_equal(array, None)] if array.dtype == object else array
            extremes = {int(whole.min()), int(whole.max())}
        # pyspark infers the same type from these as from all, and finds a fault in both or neither.
        self.examples = [*one_of_each.values(), *extremes]


def example_rows(columns: list[Values]) -> list[tuple[Any, ...]]:
    count = max(len(column.examples) for column in columns)
    rows = zip(*(itertools.cycle(column.examples) for column in columns))
    return list(itertools.islice(rows, count))
