"""Attaches pyspark to the session's driver, at the moment that a cell first touches Spark."""
from __future__ import annotations

import contextlib
import importlib
import json
import logging
import os
import signal
import threading
import warnings
import zipfile
from typing import Any, Iterator
from urllib.parse import unquote, urlparse

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession, SQLContext

from . import threads
from .channel import Channel, Message

try:
    from pyspark.logger import PySparkLogger
except ImportError:  # Before Spark 4.
    PySparkLogger = None

# Whatever reaches for Spark without the names below, such as a library, reads one of these.
PYSPARK_STATE = [(SparkContext, "_active_spark_context"), (SparkContext, "_gateway"),
                 (SparkContext, "_jvm"), (SparkSession, "_instantiatedSession"),
                 (SparkSession, "_activeSession")]


class Attachment:
    def __init__(self, channel: Channel, namespace: dict[str, Any]) -> None:
        self._channel = channel
        self._namespace = namespace
        self._lock = threading.RLock()
        self._application = ""
        self._objects: dict[str, Any] = {}
        self._job_properties: dict[str, str | None] = {}
        self._looking = threading.local()
        self._modules = ""
        # All that the last application had set, which a SparkConf may have been copied from.
        self._inherited: set[tuple[str, str]] = set()
        self._stand_ins = {"spark": StandIn(self, "spark", SparkSession),
                           "sc": StandIn(self, "sc", SparkContext),
                           "sqlContext": StandIn(self, "sqlContext", SQLContext)}
        self._set_state(lazy=True)
        # py4j logs each cancel and each lost connection with a traceback, and then raises it too.
        # It uses both the root logger and its own.
        logging.root.addFilter(lambda record: "/py4j/" not in record.pathname)
        logging.getLogger("py4j").setLevel(logging.CRITICAL)
        # Spark 4 logs an analysis error as JSON with the JVM's trace, and raises it too.
        if PySparkLogger:
            for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
                PySparkLogger.getLogger(name).disabled = True

    def names(self) -> dict[str, Any]:
        return self._objects or self._stand_ins

    def context(self) -> Any:
        """None unless it is attached."""
        return self._objects.get("sc")

    @property
    def may_attach(self) -> bool:
        return not getattr(self._looking, "only", False)

    @contextlib.contextmanager
    def only_looking(self) -> Iterator[None]:
        """Keeps this thread from starting Spark, as for completion and help."""
        before = not self.may_attach
        self._looking.only = True
        try:
            yield
        finally:
            self._looking.only = before

    def begin_cell(self, application: str, pool: str | None, modules: str) -> None:
        """``modules`` names an application that brings Python code, which the cell may import."""
        self.leave_unless(application)
        # A pool that the user's own code chose stays until a paragraph names one.
        had_pool = self._job_properties.get("spark.scheduler.pool")
        self._job_properties = {"spark.scheduler.pool": pool} if pool or had_pool else {}
        self._label_jobs()
        if modules not in ("", self._modules) and not self._objects:
            # Attaching puts them on the path. It is no use of Spark, so settings can still come.
            with self._lock:
                self._connect(self._ask({}, use=False))
                self._let_go()
            self._modules = modules

    def leave_unless(self, application: str) -> None:
        if self._application and application != self._application:
            self._let_go()

    def _label_jobs(self) -> None:
        # The driver may have died just now, which the cell's own first call will report.
        with contextlib.suppress(Py4JError, OSError):
            if self._objects and self._objects["sc"]._jsc is not None:
                for key, value in self._job_properties.items():
                    self._objects["sc"].setLocalProperty(key, value)

    def _let_go(self) -> None:
        """Of an application that the session no longer has. Variables stay."""
        self._swap(self._objects, self._stand_ins)
        context = self._objects["sc"]
        if context._accumulatorServer:
            context._accumulatorServer.shutdown()
        context._gateway.close(keep_callback_server=True)
        self._application, self._objects = "", {}
        self._set_state(lazy=True)

    def attach(self) -> dict[str, Any]:
        threads.refuse_if_cancelled()
        with self._lock:
            if not self._objects:
                self._connect(self._ask({}))
            return self._objects

    def start(self, options: dict[str, Any]) -> dict[str, Any]:
        """For a builder or its like, which brings settings, and replaces a stopped context."""
        texts = {key: str(value).lower() if isinstance(value, bool) else str(value)
                 for key, value in options.items() if value is not None}
        settings = {key: value for key, value in texts.items()
                    if (key, value) not in self._inherited}
        threads.refuse_if_cancelled()
        with self._lock:
            if settings or not self._objects or self._objects["sc"]._jsc is None:
                details = self._ask(settings)
                if self._objects and details["application"] != self._application:
                    self._let_go()
                if not self._objects:
                    self._connect(details)
            return self._objects

    def _ask(self, settings: dict[str, str], use: bool = True) -> Any:
        return self._channel.ask("NeedSpark", client="PYSPARK", settings=settings, use=use)

    def _connect(self, details: Message) -> None:
        self._set_state(lazy=False)
        try:
            self._objects = connect(details)
        except BaseException:
            self._set_state(lazy=True)
            raise
        self._application = details["application"]
        self._inherited = {(key, value) for key, value in settings_of(self._objects["sc"])
                           if not key.startswith("spark.sql.") or key.endswith(".extensions")}
        self._swap(self._stand_ins, self._objects)
        self._label_jobs()

    def _swap(self, old: dict[str, Any], new: dict[str, Any]) -> None:
        for name, value in new.items():
            current = self._namespace.get(name)
            # The name may be the user's by now, unless it holds one of Spark's own objects.
            if current is old[name] or type(current) in (SparkSession, SparkContext):
                self._namespace[name] = value

    def _set_state(self, lazy: bool) -> None:
        for owner, name in PYSPARK_STATE:
            setattr(owner, name, Trigger(self, name) if lazy else None)


class Trigger:
    """A class attribute of pyspark that attaches when it is read."""

    def __init__(self, attachment: Attachment, name: str) -> None:
        self._attachment = attachment
        self._name = name

    def __get__(self, instance: Any, owner: type) -> Any:
        if not self._attachment.may_attach:
            return None
        self._attachment.attach()
        return getattr(owner, self._name)


class StandIn:
    """Holds the place of spark or sc until it is first used."""

    def __init__(self, attachment: Attachment, name: str, kind: type) -> None:
        vars(self).update(_attachment=attachment, _name=name, _kind=kind)

    def _real(self) -> Any:
        return self._attachment.attach()[self._name] if self._attachment.may_attach else self._kind

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._kind

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._real(), name)
        return what_it_gives(value) if isinstance(value, property) else value

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._real(), name, value)

    def __dir__(self) -> list[str]:
        return dir(self._kind)

    def __repr__(self) -> str:
        return repr(self._real())

    def __enter__(self) -> Any:
        return self._real().__enter__()

    def __exit__(self, *failure: Any) -> Any:
        return self._real().__exit__(*failure)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._real().__reduce_ex__(protocol)


def what_it_gives(attribute: property) -> Any:
    """For completion without Spark: an empty object of the class that a property returns."""
    kind = getattr(attribute.fget, "__annotations__", {}).get("return")
    for module in ("", ".sql", ".sql.streaming", ".sql.conf", ".sql.udf"):
        if isinstance(kind, str):
            kind = getattr(importlib.import_module("pyspark" + module), kind.strip("'"), kind)
    is_sparks = isinstance(kind, type) and kind.__module__.startswith("pyspark")
    return object.__new__(kind) if is_sparks else None  # type: ignore[arg-type]


def settings_of(context: SparkContext) -> list[list[str]]:
    pairs: list[list[str]] = json.loads(context._jvm.envspark.driver.sql.LiveSettings.json())
    return pairs


def add_python_in_jars(context: SparkContext, jars: str) -> None:
    """spark-submit does this for packages such as GraphFrames only if it starts Python itself."""
    for uri in filter(None, jars.split(",")):
        path = unquote(urlparse(uri).path)
        with zipfile.ZipFile(path) as jar:
            if any(name.endswith((".py", ".pyc")) for name in jar.namelist()):
                context.addPyFile(path)


def connect(details: dict[str, Any]) -> dict[str, Any]:
    os.environ["PYSPARK_PYTHON"] = details["executorPython"]
    os.environ["PYSPARK_GATEWAY_PORT"] = str(details["port"])
    os.environ["PYSPARK_GATEWAY_SECRET"] = details["secret"]
    try:
        gateway = launch_gateway()
    finally:
        del os.environ["PYSPARK_GATEWAY_PORT"], os.environ["PYSPARK_GATEWAY_SECRET"]
    threads.guard(gateway._gateway_client)
    on_interrupt = signal.getsignal(signal.SIGINT)
    jvm = gateway.jvm
    java_context = jvm.JavaSparkContext(jvm.org.apache.spark.SparkContext.getOrCreate())
    settings = SparkConf(_jvm=jvm, _jconf=java_context.getConf())
    context = SparkContext(gateway=gateway, jsc=java_context, conf=settings)
    if threading.current_thread() is threading.main_thread():
        # pyspark's own handler would cancel every job, streaming queries too.
        signal.signal(signal.SIGINT, on_interrupt)
    if settings.get("spark.jars.packages"):
        add_python_in_jars(context, settings.get("spark.repl.local.jars") or "")
    session = SparkSession(context)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        return {"sc": context, "spark": session, "sqlContext": SQLContext(context, session)}
