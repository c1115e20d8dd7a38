"""Every use of pyspark and py4j that is private or differs by version, and every patch of them.

Each is a small Capability, whose probe tells whether this version has what it needs. The probes
only look at classes and code objects, so they need no JVM and take no time to speak of. Code that
uses a capability first asks whether it is ``available``, and otherwise does what ``without`` says.

The notebook's worker, the executors' task.py and envspark_program.py import this. Run as a program,
it prints a line for each capability. Those for pandas are in envspark_worker/pandas_compat.py.
"""
from __future__ import annotations

import copy
import functools
import gc
import importlib
import inspect
import itertools
import logging
import os
import re
import sys
from traceback import FrameSummary
from types import CellType, FrameType, FunctionType, SimpleNamespace
from typing import Any, Callable, Iterable

# The classes of envspark's driver that Python calls.
DRIVER_CLASSES = {name: "envspark.driver.sql." + name for name in (
    "LiveSettings", "PandasColumns", "Queries", "SavedRows", "StaleResults", "Tables")}
# The methods of a DataFrame that make a view.
MAKES_VIEW = re.compile(r"create\w*TempView|registerTempTable")


class Unavailable(Exception):
    """Names cause and remedy, so IPython shows it without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class Capability:
    # What envspark does with it, to follow "cannot".
    name: str
    # What the user gets without it, and the remedy.
    without: str
    # Whether only executors use it, so that a notebook need not import what its probe does.
    on_executors = False

    def probe(self) -> None:
        """Raises if something is missing."""
        raise NotImplementedError

    @functools.cached_property
    def available(self) -> bool:
        try:
            self.probe()
            return True
        except Exception:  # An unknown version can fail in any way.
            return False

    def excuse(self) -> str:
        return f"With pyspark {version()}, envspark cannot {self.name}. {self.without}"

    def require(self) -> None:
        if not self.available:
            raise Unavailable(self.excuse())


def find(path: str) -> Any:
    """As in ``module:Class.member``. Properties and other descriptors are not run."""
    module, _, names = path.partition(":")
    return functools.reduce(inspect.getattr_static, names.split("."),
                            importlib.import_module(module))


def expect(found: Iterable[Any], *wanted: str) -> None:
    if missing := set(wanted).difference(found):
        raise LookupError(missing)


def mentions(function: Any, *words: str) -> None:
    """Checks that its code has these attributes, parameters or texts."""
    if isinstance(function, property):
        function = function.fget
    elif isinstance(function, functools.cached_property):
        function = function.func
    code = inspect.unwrap(function).__code__
    expect(code.co_names + code.co_varnames + code.co_consts, *words)


def wrap(owner: Any, method: str, around: Callable[..., Any]) -> None:
    """``around`` gets the original method, and then the arguments of each call."""
    own = getattr(owner, method)

    @functools.wraps(own)
    def wrapped(*values: Any, **named: Any) -> Any:
        return around(own, *values, **named)
    setattr(owner, method, wrapped)


def version() -> str:
    return str(getattr(importlib.import_module("pyspark"), "__version__", "of an unknown version"))


def first_unfit_pandas() -> int:
    """The first major version of pandas that pyspark.pandas cannot use."""
    return 2 if version().startswith(("3.3.", "3.4.")) else 3


def frame_class() -> Any:
    """From Spark 4 on, the methods of DataFrame are those of a subclass."""
    try:
        return find("pyspark.sql.classic.dataframe:DataFrame")
    except ImportError:
        return find("pyspark.sql:DataFrame")


def driver_class(jvm: Any, name: str) -> Any:
    return getattr(jvm, DRIVER_CLASSES[name])


class Attach(Capability):
    name = "attach Python to the application"
    without = "Python cells cannot use Spark. Use SQL or R cells, or another Spark."
    _VARIABLES = ("PYSPARK_GATEWAY_PORT", "PYSPARK_GATEWAY_SECRET")

    def probe(self) -> None:
        mentions(find("pyspark.java_gateway:launch_gateway"), *self._VARIABLES)
        mentions(find("pyspark:SparkConf.__init__"), "_jvm", "_jconf")
        mentions(find("pyspark:SparkContext.__init__"), "gateway", "jsc", "conf")
        mentions(find("pyspark:SparkContext.stop"), "_jsc")

    def gateway(self, port: int, secret: str) -> Any:
        SPARE_CONNECTIONS.apply()
        os.environ.update(zip(self._VARIABLES, (str(port), secret)))
        try:
            return find("pyspark.java_gateway:launch_gateway")()
        finally:
            for name in self._VARIABLES:
                del os.environ[name]

    def java_context(self, gateway: Any) -> Any:
        jvm = gateway.jvm
        return jvm.JavaSparkContext(jvm.org.apache.spark.SparkContext.getOrCreate())

    def settings(self, gateway: Any, java_context: Any) -> Any:
        return find("pyspark:SparkConf")(_jvm=gateway.jvm, _jconf=java_context.getConf())

    def context(self, gateway: Any) -> tuple[Any, Any]:
        """A SparkContext around the one that the driver has, and its SparkConf."""
        java_context = self.java_context(gateway)
        settings = self.settings(gateway, java_context)
        context = find("pyspark:SparkContext")(gateway=gateway, jsc=java_context, conf=settings)
        return context, settings

    def is_stopped(self, context: Any) -> bool:
        return context._jsc is None


class AttachAtFirstUse(Capability):
    name = "wait for Python's first use of Spark"
    without = "Every Python cell starts Spark, so give its settings in a session cell."
    # Whatever reaches for Spark without spark or sc, such as a library, reads one of these.
    _STATE = {"pyspark:SparkContext": ("_active_spark_context", "_gateway", "_jvm"),
              "pyspark.sql:SparkSession": ("_instantiatedSession", "_activeSession")}

    def probe(self) -> None:
        for owner, names in self._STATE.items():
            expect(vars(find(owner)), *names)

    def set_state(self, value_of: Callable[[str], Any]) -> None:
        """Sets the class attributes in which pyspark keeps the running Spark."""
        for owner, names in self._STATE.items():
            for name in names:
                setattr(find(owner), name, value_of(name))


class Detach(Capability):
    name = "move Python to a new application"
    without = "After an application has ended, Python needs 'restart' in a session cell."

    def probe(self) -> None:
        ATTACH_AT_FIRST_USE.require()
        mentions(find("pyspark:SparkContext.stop"), "_accumulatorServer")
        mentions(find("py4j.java_gateway:JavaGateway.close"), "keep_callback_server")

    def close(self, context: Any) -> None:
        """Ends Python's side only. SparkContext.stop would call a driver that may be gone."""
        if context._accumulatorServer:
            context._accumulatorServer.shutdown()
        context._gateway.close(keep_callback_server=True)


class BuilderSettings(Capability):
    name = "read the settings of SparkSession.builder"
    without = "Only its SQL settings are applied. Give the others in a session cell."

    def probe(self) -> None:
        mentions(find("pyspark.sql:SparkSession.Builder.config"), "_options")

    def intercept(self, around: Callable[[Callable[[], Any], dict[str, Any] | None], Any]) -> None:
        """``around`` gets pyspark's own getOrCreate, and the settings if they can be read."""
        kind = find("pyspark.sql:SparkSession.Builder")

        def get_or_create(own: Any, builder: Any) -> Any:
            options = dict(builder._options) if self.available else None
            if options and "spark.remote" in options:  # Spark Connect, which is not the notebook's.
                return own(builder)
            # Before Spark 3.4 all builders share one dictionary, which would outlive the
            # application.
            vars(kind).get("_options", {}).clear()
            return around(lambda: own(builder), options)
        wrap(kind, "getOrCreate", get_or_create)


class ContextSettings(Capability):
    name = "read the settings of SparkContext()"
    without = "It finds Spark running, as in the pyspark shell. Use sc, and a session cell."

    def probe(self) -> None:
        mentions(find("pyspark:SparkContext._do_init"), "_jsc")
        mentions(find("pyspark:SparkContext.__init__"),
                 "master", "appName", "conf", "environment", "pyFiles", "gateway")

    def intercept(self, existing: Callable[[dict[str, Any]], Any],
                  around_conf: Callable[..., None]) -> None:
        """SparkContext(...) then gives the context that ``existing`` finds for its arguments."""
        kind = find("pyspark:SparkContext")
        signature = inspect.signature(kind.__init__)

        def new(wanted: type, *values: Any, **named: Any) -> Any:
            given = signature.bind(None, *values, **named).arguments
            is_new = wanted is not kind or given.get("gateway")
            return object.__new__(wanted) if is_new else existing(given)

        def init(own: Any, context: Any, *values: Any, **named: Any) -> None:
            if "_jsc" not in vars(context):
                own(context, *values, **named)

        kind.__new__ = staticmethod(new)
        wrap(kind, "__init__", init)
        kind.getOrCreate = classmethod(lambda _, conf=None: kind(conf=conf))
        wrap(find("pyspark:SparkConf"), "__init__", around_conf)


def context_settings(arguments: dict[str, Any]) -> dict[str, str]:
    """The settings among the arguments of SparkContext()."""
    settings = dict(arguments["conf"].getAll()) if arguments.get("conf") else {}
    for name, key in (("master", "spark.master"), ("appName", "spark.app.name")):
        if arguments.get(name):
            settings[key] = arguments[name]
    for name, value in (arguments.get("environment") or {}).items():
        settings["spark.executorEnv." + name] = value
    return settings


class StartContexts(Capability):
    name = "start Spark for a program"
    without = "In place of 'envspark exec', use 'envspark submit'."
    _UDFS = {"pyspark.sql.udf:UserDefinedFunction": "_judf_placeholder",
             "pyspark.sql.udtf:UserDefinedTableFunction": "_judtf_placeholder"}

    def probe(self) -> None:
        ATTACH.require()
        mentions(find("pyspark:SparkContext.__init__"), "master", "appName", "environment")
        mentions(find("pyspark:SparkContext._ensure_initialized").__func__,
                 "launch_gateway", "_gateway", "_jvm", "_active_spark_context")
        mentions(find("pyspark:SparkConf.__init__"), "loadDefaults")
        mentions(find("pyspark.sql.udf:UserDefinedFunction._judf"), "_judf_placeholder")

    def intercept(self, java_context: Callable[[dict[str, str]], Any],
                  gateway: Callable[[dict[str, str]], Any], properties: dict[str, str],
                  on_context: Callable[[Any], None]) -> None:
        """The first two get the program's settings. ``properties`` collects the JVM's."""
        kind = find("pyspark:SparkContext")
        if not self.available:
            return wrap(kind, "__init__", lambda *_, **__: self.require())
        signature = inspect.signature(kind.__init__)

        def init(own: Any, *values: Any, **named: Any) -> None:
            given = signature.bind(*values, **named).arguments
            is_plain = given.get("gateway") or given.get("jsc") or kind._active_spark_context
            # Under spark-submit the JVM has started the program, and has its own Spark.
            if not is_plain and "PYSPARK_GATEWAY_PORT" not in os.environ:
                self._forget_sent_udfs()
                context = java_context({key: str(value)
                                        for key, value in context_settings(given).items()})
                given.update(jsc=context, conf=ATTACH.settings(kind._gateway, context))
            own(**given)
            on_context(given["self"])

        def init_conf(own: Any, conf: Any, loadDefaults: bool = True, *values: Any,
                      **named: Any) -> None:
            # Between two contexts, the JVM's defaults are the settings of the one that has ended.
            is_wanted = values or named or kind._active_spark_context
            own(conf, loadDefaults and bool(is_wanted), *values, **named)

        def launch(own: Any, conf: Any = None, *values: Any, **named: Any) -> Any:
            if "PYSPARK_GATEWAY_PORT" in os.environ:
                return own(conf, *values, **named)
            return gateway(context_settings({"conf": conf}))

        def set_property(_: type, key: str, value: str) -> None:
            properties[key] = value
            if kind._jvm:
                kind._jvm.java.lang.System.setProperty(key, value)

        wrap(kind, "__init__", init)
        wrap(find("pyspark:SparkConf"), "__init__", init_conf)
        wrap(importlib.import_module(kind.__module__), "launch_gateway", launch)
        kind.setSystemProperty = classmethod(set_property)

    def _forget_sent_udfs(self) -> None:
        """A module's UDF outlives a context, but keeps that one's Python and objects in its JVM."""
        if find("pyspark:SparkContext")._gateway:
            fields = {getattr(sys.modules.get(module), name, None): field
                      for path, field in self._UDFS.items() for module, name in [path.split(":")]}
            for udf in gc.get_referrers(*filter(None, fields)):
                if type(udf) in fields:
                    setattr(udf, fields[type(udf)], None)

    def use(self, gateway: Any) -> None:
        kind = find("pyspark:SparkContext")
        kind._gateway, kind._jvm = gateway, gateway and gateway.jvm

    def leave(self, gateway: Any) -> None:
        gateway.close(keep_callback_server=True)
        self.use(None)

    def answers(self, gateway: Any) -> bool:
        try:
            return bool(gateway.jvm.java.lang.System.nanoTime())
        except (find("py4j.protocol:Py4JError"), OSError):
            return False

    def start(self, gateway: Any, settings: dict[str, str]) -> Any:
        """Another context in this JVM, with these settings over those of its first."""
        conf = gateway.jvm.SparkConf()
        for key, value in settings.items():
            conf.set(key, value)
        return gateway.jvm.JavaSparkContext(conf)


class PipeVariables(Capability):
    name = "give RDD.pipe the environment's variables"
    without = "With a local master, pass env=os.environ to it."

    def probe(self) -> None:
        expect(list(inspect.signature(find("pyspark:RDD.pipe")).parameters)[1:3], "command", "env")

    def intercept(self, around: Callable[..., Any]) -> None:
        wrap(find("pyspark:RDD"), "pipe", around)


class AddedMethods(Capability):
    name = "add other notebooks' methods to pyspark"
    without = "In place of df.display(), use display(df), and of sc.install_pypi_package(), %pip."

    def probe(self) -> None:
        expect(vars(frame_class()), "show", "__getattr__")

    def add_to_context(self, *methods: Callable[..., Any]) -> None:
        for method in methods:
            setattr(find("pyspark:SparkContext"), method.__name__, method)

    def add_to_frames(self, name: str, method: Callable[..., Any]) -> None:
        """A frame that has a column of this name still gives the column."""
        def member(frame: Any) -> Any:
            return frame[name] if name in frame.columns else functools.partial(method, frame)
        setattr(frame_class(), name, property(member))

    def replace_show(self, show: Callable[..., None]) -> Callable[[], None]:
        """Returns what undoes it."""
        kind = frame_class()
        own, kind.show = kind.show, show
        return lambda: setattr(kind, "show", own)


class ThreadCalls(Capability):
    name = "tell the driver which cell a thread works for"
    without = "A thread's jobs count as those of the running cell, and are cancelled with it."
    _CALL = "c\n"

    def probe(self) -> None:
        expect([find("py4j.protocol:CALL_COMMAND_NAME")], self._CALL)
        mentions(find("py4j.java_gateway:JavaGateway.set_gateway_client"), "_gateway_client")
        mentions(find("py4j.java_gateway:JavaMember.__call__"), "send_command")
        find("py4j.java_gateway:GatewayClient.send_command")

    def label(self, gateway: Any, cell_of_thread: Callable[[str], int | None]) -> None:
        """Adds the calling thread's cell, if it has one, to each method call that py4j sends.

        ``cell_of_thread`` is given the method's name, and may refuse the call.
        """
        client = gateway._gateway_client
        send = client.send_command

        def send_with_cell(command: str, *values: Any, **named: Any) -> Any:
            # A call's lines are its kind, the object, the method, and then the arguments.
            method = "".join(command.split("\n", 3)[2:3])
            cell = cell_of_thread(method) if command.startswith(self._CALL) else None
            if cell is not None:
                # The driver's PythonThreadCall reads this.
                command = f"envspark\n{cell}\n{command[len(self._CALL):]}"
            return send(command, *values, **named)
        client.send_command = send_with_cell


class SpareConnections(Capability):
    name = "keep a cancel away from other threads' connections"
    without = "After a cancel, check what other threads have written meanwhile."

    def probe(self) -> None:
        mentions(find("py4j.clientserver:ClientServerConnection.__init__"), "java_client")
        mentions(find("py4j.clientserver:JavaClient._get_connection"),
                 "get_thread_connection", "deque")

    def apply(self) -> None:
        """At a KeyboardInterrupt py4j calls shutdown_socket on its own and each idle connection.

        That has the JVM close every connection. A thread that is waiting for an append would then
        send it again, and one that is just beginning a call would fail.
        """
        def close_if_own(connection: Any, *_: int) -> None:
            client = connection.java_client
            if connection is client.get_thread_connection():
                connection.close()
            else:
                client.deque.appendleft(connection)  # py4j has taken it from the other end.

        if self.available:
            find("py4j.clientserver:ClientServerConnection").shutdown_socket = close_if_own
            # Without pinned threads, an idle connection is nobody's.
            find("py4j.java_gateway:GatewayConnection").shutdown_socket = (
                lambda connection, *_: connection.close())


class JavaFrames(Capability):
    name = "pass DataFrames between Python and the driver"
    without = ("In place of display() and z.show(), use .show() or .toPandas(). In place of "
               "_sqldf, use spark.sql().")

    def probe(self) -> None:
        ATTACH.require()
        mentions(frame_class().__init__, "jdf", "_jdf")
        mentions(find("pyspark.sql:SparkSession.__init__"), "_jvm")

    def driver(self, session: Any, name: str) -> Any:
        """One of DRIVER_CLASSES."""
        self.require()
        return driver_class(session._jvm, name)

    def to_java(self, frame: Any) -> Any:
        return frame._jdf

    def from_java(self, java_frame: Any, session: Any) -> Any:
        return frame_class()(java_frame, session)


def is_udf(value: Any) -> bool:
    """Also for the plain function that ``udf()`` puts around one. WatchDefinitions probes that."""
    return (type(value) is FunctionType and "evalType" in vars(value)
            or type(value).__name__ in ("UserDefinedFunction", "UserDefinedTableFunction"))


class WatchDefinitions(Capability):
    name = "see which UDFs and views a notebook makes"
    without = ("Those from before an edit or an install may give old results. Make them again, or "
               "run 'restart' in a session cell.")

    def probe(self) -> None:
        mentions(find("pyspark.sql.udf:UserDefinedFunction._wrapped"), "evalType")
        mentions(find("pyspark.sql:UDFRegistration.register"), "name", "sparkSession")
        mentions(find("pyspark.sql:SparkSession.sql"), "sqlQuery")
        mentions(vars(frame_class())["createOrReplaceTempView"], "name")

    def watch(self, on_function: Callable[[str, Any, Any], None], on_view: Callable[[str], None],
              on_sql: Callable[[str], None]) -> None:
        """Each is called after a success. ``on_function`` gets the name, session and UDF."""
        def register(own: Any, registration: Any, name: str, *values: Any, **named: Any) -> Any:
            udf = own(registration, name, *values, **named)
            on_function(name, registration.sparkSession, udf)
            return udf

        def telling(listener: Callable[[str], None], first: str) -> Callable[..., Any]:
            def around(own: Any, owner: Any, /, *values: Any, **named: Any) -> Any:
                result = own(owner, *values, **named)
                listener(values[0] if values else named[first])
                return result
            return around

        wrap(find("pyspark.sql:UDFRegistration"), "register", register)
        wrap(find("pyspark.sql:SparkSession"), "sql", telling(on_sql, "sqlQuery"))
        for method in filter(MAKES_VIEW.fullmatch, list(vars(frame_class()))):
            wrap(frame_class(), method, telling(on_view, "name"))


class RenewUdfs(Capability):
    name = "send UDFs again after an edit"
    without = "A cell names those that hold old code as out of date. Define them again."
    _UDF = "pyspark.sql.udf:UserDefinedFunction"

    def probe(self) -> None:
        JAVA_FRAMES.require()
        mentions(find(self._UDF + "._judf"), "_judf_placeholder", "_create_judf", "func")
        mentions(find(self._UDF + "._wrapped"), "_unwrapped")
        mentions(find("pyspark.sql:UDFRegistration.register"), "_jsparkSession", "registerPython")
        mentions(find("pyspark:SparkContext._do_init"), "_pickled_broadcast_vars")
        find("pyspark.serializers:CloudPickleSerializer")

    def udf_class(self) -> Any:
        return find(self._UDF)

    def unwrapped(self, udf: Any) -> Any:
        return vars(udf).get("_unwrapped", udf)

    def is_as_sent(self, udf: Any, session: Any) -> bool:
        """Whether it has not been sent yet, or would be pickled just as it was then."""
        if udf._judf_placeholder is None:
            return True
        serializer = find("pyspark.serializers:CloudPickleSerializer")()
        try:
            pickle = serializer.dumps((udf.func, udf.returnType))
        finally:
            # Pickling notes the broadcasts that it meets, for the next function that is sent.
            session.sparkContext._pickled_broadcast_vars.clear()
        return bool(pickle == JAVA_FRAMES.driver(session, "StaleResults").commandOf(udf._judf))

    def pickle_again(self, udf: Any) -> None:
        if udf._judf_placeholder is not None:
            udf._judf_placeholder = udf._create_judf(udf.func)

    def register_again(self, udf: Any, name: str, session: Any) -> None:
        session._jsparkSession.udf().registerPython(name, udf._judf)


class PlanAgain(Capability):
    name = "plan DataFrames again after a change"
    without = ("One that has been collected may give its old results. Make it again, or run "
               "'restart' in a session cell.")

    def probe(self) -> None:
        JAVA_FRAMES.require()
        mentions(frame_class().__init__, "_sc")
        rdd = inspect.getattr_static(frame_class(), "rdd")
        if not isinstance(rdd, functools.cached_property):  # Before Spark 4.
            mentions(rdd, "_lazy_rdd")

    def is_of(self, frame: Any, context: Any) -> bool:
        return vars(frame).get("_sc") is context

    def replace_plan(self, frame: Any, java_frame: Any) -> None:
        frame._jdf = java_frame
        vars(frame).pop("rdd", None)
        vars(frame)["_lazy_rdd"] = None


class ReadErrors(Capability):
    name = "find the cause in pyspark's errors"
    without = "A failed query shows Python's whole traceback."

    def probe(self) -> None:
        mentions(self._captured().__init__, "stackTrace")

    def _captured(self) -> Any:
        try:
            return find("pyspark.errors.exceptions.captured:CapturedException")
        except ImportError:  # Before Spark 3.4.
            return find("pyspark.sql.utils:CapturedException")

    def is_converted(self, error: BaseException | None) -> bool:
        """Whether pyspark has made it from an exception of the JVM."""
        return self.available and isinstance(error, self._captured())

    def jvm_trace(self, error: BaseException | None) -> str:
        """Of a converted error."""
        return str(getattr(error, "_stackTrace", getattr(error, "stackTrace", None)) or error)

    def on_this_machine(self, frames: list[FrameSummary]) -> list[FrameSummary]:
        """Spark 4.1 adds the executor's frames to a traceback, after the frame that raises it."""
        return list(itertools.takewhile(
            lambda frame: "/pyspark/errors/exceptions/" not in frame.filename, frames))


class QuietLogs(Capability):
    name = "keep pyspark from logging the errors that it raises"
    without = "A failed query is also printed as JSON."
    _LOGGERS = ("DataFrameQueryContextLogger", "SQLQueryContextLogger")

    def probe(self) -> None:
        if self._logger_class():
            mentions(find("pyspark.errors:PySparkException._log_exception"), *self._LOGGERS)

    def _logger_class(self) -> Any:
        try:
            return find("pyspark.logger:PySparkLogger")
        except ImportError:  # Before Spark 4, which logs none.
            return None

    def silence_py4j(self) -> None:
        # py4j logs each cancel and each lost connection with a traceback, and then raises it too.
        # It uses both the root logger and its own.
        logging.root.addFilter(lambda record: "/py4j/" not in record.pathname)
        logging.getLogger("py4j").setLevel(logging.CRITICAL)

    def silence(self) -> None:
        self.silence_py4j()
        for name in self._LOGGERS if self.available and self._logger_class() else ():
            self._logger_class().getLogger(name).disabled = True


class WatchTasks(Capability):
    name = "see a Python task begin"
    without = "What a UDF prints stays in the executor's log. Write 'logs' in a session cell."
    _FIELDS = ("_stageId", "_partitionId", "_attemptNumber", "_taskAttemptId")

    def probe(self) -> None:
        for field in self._FIELDS:
            expect(vars(find("pyspark:TaskContext")), field)
            mentions(find("pyspark:TaskContext." + field[1:]), field)

    def watch(self, on_task: Callable[[Any], None]) -> None:
        """Calls ``on_task`` with the TaskContext each time that the worker has filled it in."""
        filled = set()

        def fill(field: str, task: Any, value: int) -> None:
            vars(task)[field] = value
            filled.add(field)
            if len(filled) == len(self._FIELDS):
                filled.clear()
                on_task(task)

        def watched(field: str) -> property:
            return property(lambda task: vars(task).get(field), functools.partial(fill, field))

        for field in self._FIELDS:
            setattr(find("pyspark:TaskContext"), field, watched(field))

    def spark_reads_stdout(self) -> bool:
        """Spark 4.1's own capture of a worker's logs, where that is on, reads them from there."""
        return "PYSPARK_SPARK_SESSION_UUID" in os.environ


def is_sparks(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("pyspark.")


def cells_of(function: Any) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or ()))


def hide_own_frames(error: BaseException) -> None:
    """For a bare ``raise`` to follow. Before Python 3.11, that brings its own frame back."""
    rest, trace, entries = None, error.__traceback__, []
    while trace:
        entries.append(trace)
        trace = trace.tb_next
    for entry in reversed(entries):
        entry.tb_next = rest
        if not str(entry.tb_frame.f_globals.get("__name__")).startswith("envspark_"):
            rest = entry
    error.__traceback__ = rest


def wrap_unseen(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """Like ``wrap``, but Spark's report of an error does not show envspark's frames."""
    own = getattr(owner, name)

    def wrapped(*values: Any, **named: Any) -> Any:
        try:
            return around(own, *values, **named)
        except BaseException as error:
            hide_own_frames(error)
            raise
    setattr(owner, name, wrapped)


class WatchCalls(Capability):
    name = "see the calls of a task's Python functions"
    without = ("z.failedInput() and profile=true do not work for Python, and %debug stays on the "
               "driver. Catch the error in the function, and print its input.")
    on_executors = True
    # By the first of these that is in the name of the UDF's type. See Calls.udf for the kinds.
    _KINDS = {"STATE": "other", "ARROW_BATCHED": "arrow row", "BATCHED": "row", "WINDOW": "window",
              "GROUPED": "group", "SCALAR": "batch", "MAP": "batch"}
    _KEYS = ("key_series", "key_series_list", "key_batch", "left_key_series", "right_key_series",
             "left_key_table", "right_key_table")

    def probe(self) -> None:
        WATCH_TASKS.require()
        mentions(find("pyspark.worker:main"), "read_command", "read_udfs", "profiler")
        mentions(find("pyspark.worker:read_single_udf"), "read_command", "chain", "eval_type")
        mentions(find("pyspark.util:fail_on_stopiteration")(print), "args", "kwargs")
        expect(vars(find("pyspark.worker:PythonEvalType")), "SQL_BATCHED_UDF")
        find("pyspark.cloudpickle:CloudPickler")

    def watch(self, begin: Callable[[], Any]) -> None:
        """Tells the Calls that ``begin`` gives for each task about that task's functions."""
        worker = importlib.import_module("pyspark.worker")
        types = {number: name for name, number in vars(worker.PythonEvalType).items()
                 if name.startswith("SQL_")}
        signature = inspect.signature(worker.read_single_udf)
        now = SimpleNamespace(calls=None, kind=None)

        def read_udfs(own: Any, *values: Any, **named: Any) -> Any:
            now.calls = begin()
            return self._watched(now, own(*values, **named))

        def read_single_udf(own: Any, *values: Any, **named: Any) -> Any:
            given = signature.bind(*values, **named).arguments
            name = types.get(given["eval_type"], "")
            now.kind = next((kind for word, kind in self._KINDS.items() if word in name), "other")
            if given.get("profiler"):  # Spark's own profilers must get the user's very function.
                now.kind, now.calls.may_profile = "other", False
            try:
                return own(*values, **named)
            finally:
                now.kind = None

        def read_command(own: Any, *values: Any, **named: Any) -> Any:
            command = own(*values, **named)
            if now.kind:
                return (now.calls.udf(command[0], now.kind), *command[1:])
            if not (isinstance(command, tuple) and len(command) == 4):  # A table function.
                return command
            now.calls = begin()
            return self._watched(now, command, is_rdd=True)

        def guard(own: Any, function: Any) -> Any:
            is_flat_map = "from_iterable" in sys._getframe(2).f_code.co_names
            return (self._remembering(own, function, now.calls.flat_map(function))
                    if is_flat_map and now.calls else own(function))

        def chain(first: Any, second: Any) -> Any:
            def chained(*args: Any) -> Any:
                between = first(*args)
                return second(between)
            return chained

        for around in (read_udfs, read_single_udf, read_command):
            wrap_unseen(worker, around.__name__, around)
        wrap(importlib.import_module("pyspark.util"), "fail_on_stopiteration", guard)
        setattr(worker, "chain", chain)

    def _remembering(self, guard: Any, f: Any, call: Any) -> Any:
        """In place of pyspark's wrapper, whose frame is gone by the time that a generator fails."""
        def wrapper(*args: Any) -> Any:
            call.arguments = args
            try:
                return f(*args)
            except StopIteration as error:
                return guard((_ for _ in ()).throw)(error)
        return wrapper

    def _watched(self, now: Any, command: Any, is_rdd: bool = False) -> Any:
        function, profiler, reader, writer = command
        calls = now.calls
        reader, has_batches = self._noting_batches(reader, calls.note_batch)
        if is_rdd:
            whole = CellType(function)
            for at, stage in enumerate(self._stages(whole)):
                calls.stages.append(stage.cell_contents)
                if cell := self._partition_function(stage):
                    cell.cell_contents = calls.partitions(cell.cell_contents,
                                                          has_batches and at == 0)
            function = whole.cell_contents
        calls.may_profile &= not profiler

        def run(_: Any, process: Callable[[], None]) -> None:
            try:
                calls.run(functools.partial(profiler.profile, process) if profiler else process)
            finally:
                now.calls = None  # An idle worker must hold no rows.

        # Spark gives a profiler the whole of the task's work, and tells the JVM its end afterwards.
        runner = SimpleNamespace(profile=None)
        wrap_unseen(runner, "profile", run)
        return calls.producer(function), runner, reader, writer

    def _stages(self, cell: CellType) -> list[CellType]:
        """The functions of the transformations that a task runs in a row, from first to last."""
        function = cell.cell_contents
        if is_sparks(function) and getattr(function, "__name__", "") == "pipeline_func":
            cells = cells_of(function)
            if {"prev_func", "func"} <= cells.keys():
                return self._stages(cells["prev_func"]) + self._stages(cells["func"])
        return [cell]

    def _partition_function(self, cell: CellType | None) -> CellType | None:
        """Where a stage holds the user's function, if that takes a whole partition."""
        while cell and is_sparks(function := cell.cell_contents):
            passes_on = getattr(function, "__qualname__", "").endswith(
                (".mapPartitions.<locals>.func", ".foreachPartition.<locals>.func"))
            cell = cells_of(function).get("f") if passes_on else None
        return cell

    def _noting_batches(self, reader: Any, note: Callable[..., Any]) -> tuple[Any, bool]:
        """A reader of pickled batches that has ``note`` load each one, and whether it is such."""
        inner = getattr(reader, "serializer", None)
        if (type(reader).__name__ not in ("BatchedSerializer", "AutoBatchedSerializer")
                or inner is None or not type(inner).__name__.endswith("PickleSerializer")):
            return reader, False
        reader = copy.copy(reader)
        reader.serializer = copy.copy(inner)
        reader.serializer.loads = functools.partial(note, inner.loads)
        return reader, True

    def is_plumbing(self, frame: FrameType) -> bool:
        return str(frame.f_globals.get("__name__")).startswith(("pyspark.", "envspark_"))

    def call_in(self, frame: FrameType) -> tuple[Any, tuple[Any, ...], dict[str, Any]] | None:
        """The function, arguments and keywords, if this frame of pyspark's calls it for a row."""
        name, names = frame.f_code.co_name, frame.f_locals
        if name == "chained" and "between" in names:
            return names["second"], (names["between"],), {}
        if name == "chained":
            return names["first"], names["args"], {}
        if name == "wrapper" and "f" in names and "args" in names:
            return names["f"], names["args"], names.get("kwargs", {})
        if "f" in names and isinstance(names.get("kv"), tuple):  # mapValues and flatMapValues.
            return names["f"], names["kv"][1:2], {}
        return None

    def converted_in(self, frame: FrameType) -> tuple[Any, ...] | None:
        """The arguments, if this frame converts what a plain UDF has returned for them."""
        names = frame.f_locals
        has_keywords = getattr(names.get("func"), "__name__", "") == "func"
        return names.get("a") if "toInternal" in names and not has_keywords else None

    def reads_input(self, frame: FrameType) -> bool:
        return frame.f_code.co_name in ("load_stream", "arrow_to_pandas")

    def group_key(self, frames: Iterable[FrameType]) -> tuple[Any, ...] | None:
        """pyspark has it even where the user's function takes none."""
        for frame in frames:
            if frame.f_code.co_name == "wrapped" and self.is_plumbing(frame):
                for name in self._KEYS:
                    found = frame.f_locals.get(name, ())
                    columns = getattr(found, "columns", found)
                    if len(columns) and len(columns[0]):
                        return tuple(getattr(column, "iloc", column)[0] for column in columns)
        return None

    def pickler(self, file: Any) -> Any:
        """One that can also save the functions and classes of cells."""
        return importlib.import_module("pyspark.cloudpickle").CloudPickler(file, protocol=5)


ATTACH = Attach()
ATTACH_AT_FIRST_USE = AttachAtFirstUse()
DETACH = Detach()
BUILDER_SETTINGS = BuilderSettings()
CONTEXT_SETTINGS = ContextSettings()
START_CONTEXTS = StartContexts()
PIPE_VARIABLES = PipeVariables()
ADDED_METHODS = AddedMethods()
THREAD_CALLS = ThreadCalls()
SPARE_CONNECTIONS = SpareConnections()
JAVA_FRAMES = JavaFrames()
WATCH_DEFINITIONS = WatchDefinitions()
RENEW_UDFS = RenewUdfs()
PLAN_AGAIN = PlanAgain()
READ_ERRORS = ReadErrors()
QUIET_LOGS = QuietLogs()
WATCH_TASKS = WatchTasks()
WATCH_CALLS = WatchCalls()
ALL = [value for value in globals().values() if isinstance(value, Capability)]


def probe_all() -> dict[Capability, bool]:
    """The worker calls this first, before it or the user's code has patched anything."""
    return {capability: capability.available for capability in ALL if not capability.on_executors}


def describe(capabilities: Iterable[Capability]) -> None:
    # If this fails, the fault is not that of a capability.
    importlib.import_module("pyspark")
    for one in capabilities:
        print(one.name, "available" if one.available else "missing", one.without, sep="\t")


if __name__ == "__main__":
    describe(ALL)
