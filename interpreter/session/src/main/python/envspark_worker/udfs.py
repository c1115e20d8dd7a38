"""Brings pyspark's UDFs and DataFrames up to date, which hold what they were first sent with."""
from __future__ import annotations

import contextlib
from typing import Any

import envspark_compat as compat
from pyspark.sql import DataFrame

from .channel import say
from .origins import DEFINES
from .references import instances
from .spark import Attachment


class Udfs:
    def __init__(self, spark: Attachment) -> None:
        self._spark = spark
        # By their names in SQL, each with the session that it was registered in.
        self._registered: dict[str, tuple[Any, Any]] = {}
        self._defined: set[str] = set()
        if compat.WATCH_DEFINITIONS.available:
            compat.WATCH_DEFINITIONS.watch(self._see_function, self._see_view, self._see_sql)

    def _see_function(self, name: str, session: Any, udf: Any) -> None:
        self._defined.add(name.lower())
        self._registered[name.lower()] = (session, compat.RENEW_UDFS.unwrapped(udf))

    def _see_view(self, name: str) -> None:
        self._defined.add(name.lower())

    def _see_sql(self, text: str) -> None:
        self._defined.update(map(str.lower, DEFINES.findall(text)))

    def take_defined(self) -> set[str]:
        """The views and SQL functions that any code has made since the last call."""
        defined, self._defined = self._defined, set()
        return defined

    def renewable(self) -> list[Any]:
        """Before a reload: the UDFs that can be pickled again with no other change than its.

        A UDF keeps the notebook's variables as they were at its first use, so one whose variables
        have changed since is left as it is. What is left is later named as out of date.
        """
        found = []
        for udf in instances(compat.RENEW_UDFS.udf_class()) if compat.RENEW_UDFS.available else ():
            # One may be of an application that has ended, or hold what can no longer be pickled.
            with contextlib.suppress(Exception):
                if compat.RENEW_UDFS.is_as_sent(udf, self._spark.session()):
                    found.append(udf)
        return found

    def renew(self, udfs: list[Any]) -> set[int | str]:
        """After the reload. Returns the ids of the renewed ones, and their names in SQL."""
        renewed: set[int | str] = set()
        for udf in udfs:
            with contextlib.suppress(Exception):
                compat.RENEW_UDFS.pickle_again(udf)
                renewed.add(id(udf))
        for name, (session, udf) in self._registered.items():
            with contextlib.suppress(Exception):
                if id(udf) in renewed and session.catalog.functionExists(name):
                    compat.RENEW_UDFS.register_again(udf, name, session)
                    renewed.add(name)
        return renewed

    def plan_again(self) -> None:
        """A DataFrame that has been collected would use its shuffles and broadcasts again."""
        session = self._spark.session()
        if session is None:
            return
        for capability in (compat.WATCH_DEFINITIONS, compat.PLAN_AGAIN):
            if not capability.available:
                say(capability.excuse())
        for frame in instances(DataFrame) if compat.PLAN_AGAIN.available else ():
            if compat.PLAN_AGAIN.is_of(frame, session.sparkContext):
                again = compat.JAVA_FRAMES.driver(session, "StaleResults").plannedAgain(
                    compat.JAVA_FRAMES.to_java(frame))
                if again is not None:
                    compat.PLAN_AGAIN.replace_plan(frame, again)
