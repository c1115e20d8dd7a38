"""Brings pyspark's UDFs and DataFrames up to date, which hold what they were first sent with."""
from __future__ import annotations

import contextlib
import functools
import gc
import importlib
from typing import Any, Callable

from pyspark.serializers import CloudPickleSerializer
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.udf import UDFRegistration, UserDefinedFunction

from .origins import DEFINES, MAKES_VIEW
from .spark import Attachment


def instances(kind: type) -> list[Any]:
    return [one for one in gc.get_objects() if issubclass(type(one), kind)]


class Udfs:
    def __init__(self, spark: Attachment) -> None:
        self._spark = spark
        # By their names in SQL, each with the session that it was registered in.
        self._registered: dict[str, tuple[Any, Any]] = {}
        self._defined: set[str] = set()
        register = UDFRegistration.register

        @functools.wraps(register)
        def remembering(registration: Any, name: str, *values: Any, **named: Any) -> Any:
            udf = register(registration, name, *values, **named)
            self._defined.add(name.lower())
            self._registered[name.lower()] = (
                registration.sparkSession, getattr(udf, "_unwrapped", udf))
            return udf
        UDFRegistration.register = remembering
        # From Spark 4 on, the methods are those of a subclass.
        with contextlib.suppress(ImportError):
            importlib.import_module("pyspark.sql.classic.dataframe")
        for kind in (DataFrame, *DataFrame.__subclasses__()):
            for method in filter(MAKES_VIEW.fullmatch, list(vars(kind))):
                self._watch(kind, method, "name", lambda name: [name])
        self._watch(SparkSession, "sql", "sqlQuery", DEFINES.findall)

    def _watch(self, kind: type, method: str, first: str,
               names_in: Callable[[str], list[str]]) -> None:
        own = getattr(kind, method)

        @functools.wraps(own)
        def watched(owner: Any, *values: Any, **named: Any) -> Any:
            result = own(owner, *values, **named)
            self._defined.update(map(str.lower, names_in(values[0] if values else named[first])))
            return result
        setattr(kind, method, watched)

    def take_defined(self) -> set[str]:
        """The views and SQL functions that any code has made since the last call."""
        defined, self._defined = self._defined, set()
        return defined

    def renewable(self) -> list[Any]:
        """Before a reload: the UDFs that can be pickled again with no other change than its.

        A UDF keeps the notebook's variables as they were at its first use, so one whose variables
        have changed since is left as it is.
        """
        found = []
        context = self._spark.context()
        for udf in instances(UserDefinedFunction):
            # One may be of an application that has ended, or hold what can no longer be pickled.
            with contextlib.suppress(Exception):
                if udf._judf_placeholder is None or (
                        CloudPickleSerializer().dumps((udf.func, udf.returnType))
                        == context._jvm.envspark.driver.sql.StaleResults.commandOf(udf._judf)):
                    found.append(udf)
        if context:
            context._pickled_broadcast_vars.clear()
        return found

    def renew(self, udfs: list[Any]) -> set[int | str]:
        """After the reload. Returns the ids of the renewed ones, and their names in SQL."""
        renewed: set[int | str] = set()
        for udf in udfs:
            with contextlib.suppress(Exception):
                if udf._judf_placeholder is not None:
                    udf._judf_placeholder = udf._create_judf(udf.func)
                renewed.add(id(udf))
        for name, (session, udf) in self._registered.items():
            with contextlib.suppress(Exception):
                if id(udf) in renewed and session.catalog.functionExists(name):
                    session._jsparkSession.udf().registerPython(name, udf._judf)
                    renewed.add(name)
        return renewed

    def plan_again(self) -> None:
        """A DataFrame that has been collected would use its shuffles and broadcasts again."""
        context = self._spark.context()
        for frame in instances(DataFrame) if context else ():
            if vars(frame).get("_sc") is context and context._jsc is not None:
                again = context._jvm.envspark.driver.sql.StaleResults.plannedAgain(frame._jdf)
                if again is not None:
                    frame._jdf = again
                    # Where the versions of pyspark keep its RDD.
                    vars(frame).pop("rdd", None)
                    vars(frame)["_lazy_rdd"] = None
