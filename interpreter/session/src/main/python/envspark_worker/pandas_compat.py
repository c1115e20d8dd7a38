"""Makes toPandas and createDataFrame work by column, with the results of pyspark's own.

This has the private uses of pyspark, and pandas_columns.py the work on the columns. Neither uses
Spark's Arrow path, which changes values, plans and errors. Whatever is not known to give an equal
result is left to pyspark, before any job has run.
"""
from __future__ import annotations

import contextlib
import functools
import importlib.util
import sys
from types import SimpleNamespace
from typing import Any, Callable

import envspark_compat as compat
from envspark_compat import find, mentions

# The releases on which pandas_frames.py has compared the two ways.
PYSPARKS = ("3.5.", "4.0.", "4.1.")
PANDAS = ("3.0.",)

CONVERSION = "pyspark.sql.pandas.conversion:"
PANDAS_TYPES = "pyspark.sql.pandas.types:"
TYPES = "pyspark.sql.types:"


class PandasColumns(compat.Capability):
    """Its probe imports pandas, so it runs at the first conversion and not at the start."""

    name = "convert to and from pandas by column"
    without = ("toPandas() and createDataFrame() are as slow as in plain pyspark. The faster way "
               "needs Spark 3.5 to 4.1, pandas 3.0 and pyarrow.")

    def probe(self) -> None:
        compat.JAVA_FRAMES.require()
        if not (compat.version().startswith(PYSPARKS) and importlib.util.find_spec("pyarrow")
                and importlib.import_module("pandas").__version__.startswith(PANDAS)):
            raise LookupError("These versions have not been compared.")
        mentions(find(CONVERSION + "PandasConversionMixin.toPandas"), "collect", "from_records",
                 "_create_converter_to_pandas", "_jconf", "sessionLocalTimeZone")
        mentions(compat.frame_class().collect, "collectToPython", "_load_from_socket", "_sc")
        mentions(find(CONVERSION + "SparkConversionMixin._convert_from_pandas"), "to_records",
                 "_check_series_convert_timestamps_tz_local", "is_timestamp_ntz_preferred")
        mentions(find(PANDAS_TYPES + "_check_series_convert_timestamps_localize"),
                 "_get_local_timezone")
        mentions(find("pyspark.sql:SparkSession._create_dataframe"), "_make_type_verifier",
                 "toJavaArray", "applySchemaToPythonRDD", "_schema")
        mentions(find("pyspark.sql:SparkSession._createFromLocal"), "_inferSchemaFromList",
                 "_create_converter", "toInternal", "parallelize")
        mentions(find("pyspark:RDD._to_java_object_rdd"), "pythonToJava", "_jrdd")
        mentions(find("pyspark:SparkContext.parallelize"), "_unbatched_serializer")

    def intercept(self) -> None:
        if not compat.version().startswith(PYSPARKS):
            return
        try:
            frames = find(CONVERSION + "PandasConversionMixin")
            sessions = find(CONVERSION + "SparkConversionMixin")
            plain, sync = frames.toPandas, find("pyspark.traceback_utils:SCCallSiteSync")
            mentions(sync.__init__, "_call_site")
            mentions(sessions.createDataFrame, "data", "schema", "samplingRatio", "verifySchema")
        except Exception:  # A vendor's build can differ in any way.
            return

        @functools.wraps(plain)
        def toPandas(frame: Any) -> Any:
            call_site = sync(frame._sc)
            # Before Spark 4 no method of pyspark's comes first, and jobs would be named after this.
            is_misnamed = __file__ in call_site._call_site
            if is_misnamed:
                caller = sys._getframe(1)
                call_site._call_site = f"toPandas at {caller.f_code.co_filename}:{caller.f_lineno}"
            result = self._to_pandas(frame, call_site)
            if result is not None:
                return result
            with call_site if is_misnamed else contextlib.nullcontext():
                return plain(frame)

        frames.toPandas = toPandas
        compat.wrap(sessions, "createDataFrame", self._create_frame)

    def _applies(self, session: Any) -> bool:
        # pandas may yet be installed, and the probe's answer would be kept.
        return bool(importlib.util.find_spec("pandas") and self.available and session.conf.get(
            "spark.sql.execution.arrow.pyspark.enabled", None) is None)

    def _to_pandas(self, frame: Any, call_site: Any) -> Any:
        """None if pyspark has to do it."""
        session, kind = frame.sparkSession, compat.frame_class()
        if type(frame) is not kind or not self._applies(session):
            return None
        import pandas as pd

        from . import pandas_columns as columns
        fields = frame.schema.fields
        if not fields or not columns.has_arrow_strings() or not all(map(self._is_simple, fields)):
            return None
        driver = compat.JAVA_FRAMES.driver(session, "PandasColumns")
        if not isinstance(driver, find("py4j.java_gateway:JavaClass")):
            return None  # The program has brought a JVM of its own.
        with call_site:
            address = driver.collectToPython(
                frame._jdf, ",".join(field.dataType.typeName() for field in fields))
        if address is None:
            return None
        load = sys.modules[kind.__module__]._load_from_socket
        found = load(address, SimpleNamespace(
            load_stream=lambda stream: columns.read(stream, fields)))

        zone = session._jconf.sessionLocalTimeZone()
        local = find(PANDAS_TYPES + "_get_local_timezone")()
        converter = find(PANDAS_TYPES + "_create_converter_to_pandas")

        def finish(field: Any, series: Any) -> Any:
            # Given the local zone, pyspark only sets the dtype. It would move each time by itself.
            series = converter(field.dataType, field.nullable, timezone=local)(series)
            is_time = field.dataType.typeName() == "timestamp"
            return self._move_times(series, local, zone) if is_time else series
        return pd.concat(list(map(finish, fields, found)), axis="columns")

    def _is_simple(self, field: Any) -> bool:
        from .pandas_columns import NUMBERS
        kind = type(field.dataType)
        return kind.__module__ == "pyspark.sql.types" and kind.typeName() in NUMBERS

    def _move_times(self, series: Any, source: str, target: str) -> Any:
        from .pandas_columns import move_times
        moved = move_times(series, source, target)
        if moved is not None:
            return moved
        return find(PANDAS_TYPES + "_check_series_convert_timestamps_localize")(
            series, source, target)

    def _create_frame(self, plain: Callable[..., Any], session: Any, data: Any, schema: Any = None,
                      samplingRatio: Any = None, verifySchema: bool = True) -> Any:
        rows = None
        if self._applies(session):
            # pyspark then meets the same fault, and reports it in its own words.
            with contextlib.suppress(Exception):
                rows, struct = self._rows(session, data, schema, verifySchema)
        if rows is None:
            return plain(session, data, schema, samplingRatio, verifySchema)
        # pyspark has a Python worker batch the pickles anew in each job, which changes no row.
        pickles = session.sparkContext.parallelize(rows)._jrdd
        serde = session._jvm.SerDeUtil
        arrays = serde.toJavaArray(serde.pythonToJava(pickles, True))
        frame = compat.JAVA_FRAMES.from_java(
            session._jsparkSession.applySchemaToPythonRDD(arrays.rdd(), struct.json()), session)
        frame._schema = struct
        return frame

    def _rows(self, session: Any, data: Any, schema: Any, verifies: bool) -> tuple[list[Any], Any]:
        """The rows as pyspark would pickle them, and their schema. Raises if it has to do that."""
        import pandas as pd

        from . import pandas_columns as columns
        is_given = type(schema) is find(TYPES + "StructType")
        columns.require(type(data) is pd.DataFrame and not data.empty and data.columns.is_unique
                        and data.columns.nlevels == 1)
        columns.require(type(session.sparkContext._unbatched_serializer)
                        is find("pyspark.serializers:CPickleSerializer"))
        if is_given:
            columns.require(all(map(self._is_simple, schema.fields)))
            moves = [field.dataType.typeName() == "timestamp" for field in schema.fields]
        else:
            schema = list(map(str, data.columns)) if schema is None else schema
            columns.require(type(schema) is list and len(set(schema)) == len(schema)
                            and all(type(name) is str for name in schema))
            moves = [isinstance(dtype, pd.DatetimeTZDtype) for dtype in data.dtypes]
            if any(moves) and find("pyspark.sql.utils:is_timestamp_ntz_preferred")():
                moves = [False] * len(moves)
        columns.require(len(schema) == data.shape[1])

        zones = any(moves) and (session._jconf.sessionLocalTimeZone(),
                                find(PANDAS_TYPES + "_get_local_timezone")())
        values = [columns.Values(self._move_times(series, *zones) if zones and move else series)
                  for (_, series), move in zip(data.items(), moves)]
        examples = columns.example_rows(values)
        struct = schema if is_given else session._inferSchemaFromList(examples, names=schema)
        if is_given and verifies:
            verify = find(TYPES + "_make_type_verifier")(struct)
            for row in examples:
                verify(row)

        def internal(column: Any, kind: Any) -> Any:
            if kind.typeName() == "string" and not column.is_text:
                return map(find(TYPES + "_create_converter")(kind), column.all)
            return map(kind.toInternal, column.all) if kind.needConversion() else column.all
        # The maps run row by row, as pyspark does, since mktime goes by its last call where a
        # clock shows a time twice.
        return list(zip(*map(internal, values, (field.dataType for field in struct)))), struct


PANDAS_COLUMNS = PandasColumns()
