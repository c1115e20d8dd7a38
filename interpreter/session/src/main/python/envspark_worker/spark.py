"""Attaches pyspark to the session's driver, at the moment that a cell first touches Spark."""
from __future__ import annotations

import contextlib
import importlib
import json
import os
import signal
import threading
import warnings
import zipfile
from typing import Any, Iterator
from urllib.parse import unquote, urlparse

import envspark_compat as compat
from py4j.protocol import Py4JError
from pyspark import SparkContext
from pyspark.sql import SparkSession, SQLContext

from . import lookups_compat, submit_args, threads
from .channel import Channel, Message


class Attachment:
    def __init__(self, channel: Channel, namespace: dict[str, Any]) -> None:
        self._channel = channel
        self._namespace = namespace
        self._lock = threading.RLock()
        self._application = ""
        self._has_left_one = False
        self._objects: dict[str, Any] = {}
        self._job_properties: dict[str, str | None] = {}
        self._looking = threading.local()
        self._modules = ""
        # PYSPARK_SUBMIT_ARGS, as the session was last told of it.
        self._submit_args = ""
        # All that the last application had set, which a SparkConf may have been copied from.
        self._inherited: set[tuple[str, str]] = set()
        self._stand_ins = {"spark": StandIn(self, "spark", SparkSession),
                           "sc": StandIn(self, "sc", SparkContext),
                           "sqlContext": StandIn(self, "sqlContext", SQLContext)}
        self._set_state(lazy=True)
        compat.QUIET_LOGS.silence()

    def names(self) -> dict[str, Any]:
        return self._objects or self._stand_ins

    def session(self) -> Any:
        """None unless it is attached to a Spark that has not been stopped."""
        is_live = self._objects and not compat.ATTACH.is_stopped(self._objects["sc"])
        return self._objects["spark"] if is_live else None

    @property
    def may_attach(self) -> bool:
        return not (getattr(self._looking, "only", False) or threads.only_looks())

    @contextlib.contextmanager
    def only_looking(self) -> Iterator[None]:
        """Keeps this thread from starting Spark, as for completion and help."""
        before = getattr(self._looking, "only", False)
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
        has_new_modules = modules not in ("", self._modules)
        if self._objects or not all(capability.available for capability in self._needs()):
            return
        if not compat.ATTACH_AT_FIRST_USE.available or (
                has_new_modules and not compat.DETACH.available):
            self.attach()
        elif has_new_modules:
            # Attaching puts them on the path. It is no use of Spark, so settings can still come.
            with self._lock:
                self._connect(self._ask({}, use=False))
                self._let_go()
            self._modules = modules

    def _needs(self) -> list[compat.Capability]:
        """What it takes to attach now."""
        return [compat.ATTACH, compat.DETACH] if self._has_left_one else [compat.ATTACH]

    def leave_unless(self, application: str) -> None:
        if self._application and application != self._application:
            self._let_go()

    def _label_jobs(self) -> None:
        # The driver may have died just now, which the cell's own first call will report.
        with contextlib.suppress(Py4JError, OSError):
            if self.session():
                for key, value in self._job_properties.items():
                    self._objects["sc"].setLocalProperty(key, value)

    def _let_go(self) -> None:
        """Of an application that the session no longer has. Variables stay."""
        self._swap(self._objects, self._stand_ins)
        if compat.DETACH.available:
            compat.DETACH.close(self._objects["sc"])
        self._application, self._objects, self._has_left_one = "", {}, True
        self._set_state(lazy=True)

    def attach(self) -> dict[str, Any]:
        threads.refuse_if_cancelled()
        with self._lock:
            if not self._objects:
                self._connect(self._ask(self._submit_settings()))
            return self._objects

    def start(self, options: dict[str, Any]) -> dict[str, Any]:
        """For a builder or its like, which brings settings, and replaces a stopped context."""
        texts = {key: str(value).lower() if isinstance(value, bool) else str(value)
                 for key, value in options.items() if value is not None}
        settings = {key: value for key, value in texts.items()
                    if (key, value) not in self._inherited}
        threads.refuse_if_cancelled()
        with self._lock:
            if self._objects and not self.session():
                compat.DETACH.require()  # Before a new application is started in vain.
            settings = {**self._submit_settings(), **settings}
            if settings or not self.session():
                details = self._ask(settings)
                if self._objects and details["application"] != self._application:
                    self._let_go()
                if not self._objects:
                    self._connect(details)
            return self._objects

    def end_cell(self) -> None:
        """Options that come too late for the running Spark are applied where they can, or named."""
        if self.session() and submit_args.text() != self._submit_args:
            self.start({})

    def _submit_settings(self) -> dict[str, str]:
        """A running Spark is told of each value of the variable once."""
        if threads.hidden_purpose():  # The next cell is still to tell it.
            return {}
        told, self._submit_args = self._submit_args, submit_args.text()
        if self.session() and told == self._submit_args:
            return {}
        return submit_args.settings(self._submit_args)

    def _ask(self, settings: dict[str, str], use: bool = True) -> Any:
        self._require_needs()
        return self._channel.ask("NeedSpark", client="PYSPARK", settings=settings, use=use)

    def _require_needs(self) -> None:
        for capability in self._needs():
            capability.require()

    def _connect(self, details: Message) -> None:
        self._require_needs()
        self._set_state(lazy=False)
        try:
            gateway = compat.ATTACH.gateway(details["port"], details["secret"])
            self._objects = connect(gateway, details["executorPython"])
        except BaseException:
            self._set_state(lazy=True)
            raise
        self._application = details["application"]
        self._inherited = {(key, value) for key, value in settings_of(gateway)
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
        if compat.ATTACH_AT_FIRST_USE.available:
            compat.ATTACH_AT_FIRST_USE.set_state(lambda name: Trigger(self, name) if lazy else None)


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
        if self._attachment.may_attach:
            return repr(self._real())
        return f"<{self._kind.__name__}>"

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


def settings_of(gateway: Any) -> list[list[str]]:
    pairs: list[list[str]] = json.loads(compat.driver_class(gateway.jvm, "LiveSettings").json())
    return pairs


def add_python_in_jars(context: SparkContext, jars: str) -> None:
    """spark-submit does this for packages such as GraphFrames only if it starts Python itself."""
    for uri in filter(None, jars.split(",")):
        path = unquote(urlparse(uri).path)
        with zipfile.ZipFile(path) as jar:
            if any(name.endswith((".py", ".pyc")) for name in jar.namelist()):
                context.addPyFile(path)


def connect(gateway: Any, executor_python: str) -> dict[str, Any]:
    os.environ["PYSPARK_PYTHON"] = executor_python
    if compat.THREAD_CALLS.available:
        compat.THREAD_CALLS.label(gateway, threads.cell_of_call)
        lookups_compat.remember(gateway)
    on_interrupt = signal.getsignal(signal.SIGINT)
    context, settings = compat.ATTACH.context(gateway)
    if threading.current_thread() is threading.main_thread():
        # pyspark's own handler would cancel every job, streaming queries too.
        signal.signal(signal.SIGINT, on_interrupt)
    if settings.get("spark.jars.packages"):
        add_python_in_jars(context, settings.get("spark.repl.local.jars") or "")
    session = SparkSession(context)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        return {"sc": context, "spark": session, "sqlContext": SQLContext(context, session)}
