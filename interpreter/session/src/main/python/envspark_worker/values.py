"""Python's reader and writer of the typed form that envspark.launch.protocol.value describes."""
from __future__ import annotations

import enum
import io
import itertools
import struct
import sys
import uuid
from array import array
from typing import IO, Any, Callable

from . import frames
from .columns import CODES, Column, Refusal, Type, column_of, items_of, plain

MOST_BYTES = 1 << 30
DEEPEST = 100
TOO_LARGE = ("it is larger than 1 GiB, the most that can cross. Pass fewer rows or columns, or a "
             "Spark DataFrame.")

Kind = enum.IntEnum("Kind", "NULL SCALAR VECTOR LIST MAP NAMED TUPLE SET ARRAY FRAME SPARK_FRAME",
                    start=0)


class AsRead:
    """A list, dict or str that was more in R, such as a factor. Unchanged, it goes back as that."""
    original: bytes
    as_plain: bytes

    def __reduce_ex__(self, protocol: Any) -> Any:
        base = type(self).__bases__[1]  # Executors lack this module.
        return base, (base(self),)


AS_READ: dict[type, type] = {
    base: type(base.__name__, (AsRead, base), {}) for base in (list, dict, str)}


def is_a(value: Any, module: str, *names: str) -> bool:
    """Without importing the module, which the environment may lack."""
    kinds = tuple(getattr(sys.modules.get(module), name, ()) for name in names)
    return issubclass(type(value), kinds)


class Writer:
    def __init__(self, out: IO[bytes]) -> None:
        self._out = out
        self._depth = 0

    def value(self, value: Any) -> None:
        self._depth += 1
        if self._depth > DEEPEST:
            raise Refusal(f"it holds itself, or is nested more than {DEEPEST} deep.")
        if isinstance(value, AsRead):
            as_plain = encoded(type(value).__bases__[1](value))
            self._write(value.original if as_plain == value.as_plain else as_plain)
        else:
            self._plain_value(plain(value))
        self._depth -= 1

    def _plain_value(self, value: Any) -> None:
        if value is None:
            self._parts(Kind.NULL)
        elif isinstance(value, (tuple, set, frozenset)):
            if hasattr(value, "_fields") or hasattr(value, "__fields__"):
                raise Refusal(f"a {type(value).__name__} would lose its names. Make it a dict.")
            self._parts(Kind.TUPLE if isinstance(value, tuple) else Kind.SET)
            self.value(list(value))
        elif isinstance(value, (list, range)):
            self._check_size(len(value))
            column = column_of(value)
            self._parts(Kind.LIST if column.type is Type.ANY else Kind.VECTOR, column)
        elif isinstance(value, dict):
            self._parts(Kind.MAP, column_of(list(value)),
                        Column(Type.ANY, len(value), b"", list(value.values())))
        elif is_a(value, "pandas", "DataFrame"):
            self._frame(value)
        elif is_a(value, "pandas", "Series", "Index", "Categorical"):
            self._series(sys.modules["pandas"].Series(value))
        elif is_a(value, "numpy", "ndarray") and not is_a(value, "numpy.ma", "MaskedArray"):
            self._check_size(value.nbytes)
            self._parts(Kind.ARRAY, column_of(value.shape or [1]),
                        frames.column_of_array(value.ravel("F")))
        elif is_a(value, "pyspark.sql", "DataFrame"):
            name = "envspark_" + uuid.uuid4().hex
            value.createGlobalTempView(name)
            self._parts(Kind.SPARK_FRAME)
            self._text(name)
        elif (column := column_of([value])).type is not Type.ANY:
            self._parts(Kind.SCALAR, column)
        else:
            raise Refusal(f"it has an object of type {type(value).__name__}. Convert that to "
                          "numbers, text, dates, lists, dicts or a DataFrame.")

    def _series(self, series: Any) -> None:
        self._check_size(series.memory_usage(index=False))
        labels, index = frames.split_index(series)
        if index:
            raise Refusal("a vector cannot keep this Series' index. Use .reset_index(), or "
                          ".tolist().")
        column = frames.column_of_series(series)
        if labels:
            self._parts(Kind.MAP if column.type is Type.ANY else Kind.NAMED, labels, column)
        else:
            self._parts(Kind.LIST if column.type is Type.ANY else Kind.VECTOR, column)

    def _frame(self, frame: Any) -> None:
        self._check_size(frame.memory_usage().sum())
        if frame.columns.nlevels > 1:
            raise Refusal("its columns have several levels. Give each column one name.")
        labels, index = frames.split_index(frame)
        named = [*index, *frame.items()]
        self._parts(Kind.FRAME)
        self._write(struct.pack("<ii", len(frame), len(index)))
        self._parts(*((Kind.VECTOR, labels) if labels else (Kind.NULL,)))
        self._column(column_of([name for name, _ in named]))
        for at, (name, series) in enumerate(named):
            with frames.in_column(name):
                column = frames.column_of_series(series, at in frame.attrs.get(frames.NO_DATES, ()))
                self._column(column if at < len(index)
                             else frames.with_nan_as_missing(column, series))

    def _parts(self, kind: Any, *columns: Any) -> None:
        self._write(bytes([kind]))
        for column in columns:
            self._column(column)

    def _column(self, column: Column) -> None:
        self._write(struct.pack("<bi?", column.type, column.count, bool(column.missing)))
        self._write(column.missing)
        if column.type is Type.TIME:
            self._text(column.zone)
        elif column.levels:
            self._write(bytes([column.ordered]))
            self._column(column.levels)
        if column.type is Type.ANY:
            for item in column.data:
                self.value(item)
        elif column.type in CODES:
            self._write(column.data)
        else:
            self._check_size(sum(map(len, column.data)))
            self._write(array("i", map(len, column.data)))
            self._write(b"".join(column.data))

    def _text(self, text: str) -> None:
        self._write(struct.pack("<i", len(text.encode())) + text.encode())

    def _write(self, data: Any) -> None:
        self._check_size(memoryview(data).nbytes)
        self._out.write(data)

    def _check_size(self, more: int) -> None:
        if self._out.tell() + more > MOST_BYTES:
            raise Refusal(TOO_LARGE)


class Reader:
    def __init__(self, data: bytes, spark_frame: Callable[[str], Any]) -> None:
        self._data = memoryview(data)
        self._at = 0
        self._spark_frame = spark_frame
        self.has_frames = False

    def value(self) -> Any:
        kind = Kind(self._take(1)[0])
        if kind is Kind.NULL:
            return None
        if kind in (Kind.SCALAR, Kind.VECTOR, Kind.LIST):
            items = items_of(self._column())
            return items[0] if kind is Kind.SCALAR else items
        if kind in (Kind.MAP, Kind.NAMED):
            return self._dict()
        if kind in (Kind.TUPLE, Kind.SET):
            items = self.value()
            return tuple(items) if kind is Kind.TUPLE else set(items)
        self.has_frames = True
        if kind is Kind.SPARK_FRAME:
            return self._spark_frame(self._text())
        try:
            return self._frame() if kind is Kind.FRAME else self._array()
        except ModuleNotFoundError as error:
            raise Refusal(f"Python needs {error.name} for it. Run %conda install {error.name}."
                          ) from None

    def _dict(self) -> dict[Any, Any]:
        keys, items = items_of(self._column()), items_of(self._column())
        if any(isinstance(key, (list, dict)) for key in keys) or len(set(keys)) < len(keys):
            raise Refusal("its names or keys are missing or, to Python, repeated, so it cannot be "
                          "a dict. Give each item its own or, in R, use unname().")
        return dict(zip(keys, items))

    def _array(self) -> Any:
        shape = items_of(self._column())
        return frames.array_of(self._column()).reshape(shape, order="F")

    def _frame(self) -> Any:
        rows, in_index = struct.unpack("<ii", self._take(8))
        labels, names = self.value(), items_of(self._column())
        return frames.frame_of(rows, in_index, labels, names, [self._column() for _ in names])

    def _column(self) -> Column:
        number, count, has_missing = struct.unpack("<bi?", self._take(6))
        column = Column(Type(number), count, bytes(self._take(count * has_missing)), None)
        if column.type is Type.TIME:
            column.zone = self._text()
        elif column.type is Type.FACTOR:
            column.ordered, column.levels = bool(self._take(1)[0]), self._column()
        if column.type is Type.ANY:
            column.data = [self.value() for _ in range(count)]
        elif column.type in CODES:
            column.data = self._take(count * struct.calcsize(CODES[column.type]))
        else:
            ends = [0, *itertools.accumulate(self._take(4 * count).cast("i"))]
            whole = bytes(self._take(ends[-1]))
            column.data = [whole[start:end] for start, end in zip(ends, ends[1:])]
        return column

    def _text(self) -> str:
        return str(self._take(struct.unpack("<i", self._take(4))[0]), "utf-8")

    def _take(self, count: int) -> memoryview:
        self._at += count
        return self._data[self._at - count:self._at]


def encoded(value: Any) -> bytes:
    out = io.BytesIO()
    Writer(out).value(value)
    return out.getvalue()


def write(value: Any, file: str) -> None:
    """Raises a Refusal for what the form cannot hold."""
    with open(file, "wb") as out:
        Writer(out).value(value)


def read(file: str, spark_frame: Callable[[str], Any]) -> Any:
    """``spark_frame`` gives the DataFrame of a global temporary view."""
    with open(file, "rb") as source:
        data = source.read()
    reader = Reader(data, spark_frame)
    value = reader.value()
    if type(value) in AS_READ and not reader.has_frames and (as_plain := encoded(value)) != data:
        value = AS_READ[type(value)](value)
        value.original, value.as_plain = data, as_plain
    return value
