"""Stands in for the modules of pyspark and py4j, with the internals that the worker uses.

test_fallbacks.py renames one of those at a time, as a new release might.
"""
import os
from unittest import mock

__version__ = "9.9.9"
CALL_COMMAND_NAME = "c\n"


class Py4JError(Exception):
    pass


class Py4JJavaError(Py4JError):
    pass


class CapturedException(Exception):
    def __init__(self, text, stackTrace=None):
        super().__init__(text)
        self._stackTrace = stackTrace


class JavaGateway:
    def __init__(self):
        self.set_gateway_client(mock.Mock())
        self.jvm = mock.Mock()
        getattr(self.jvm, "envspark.driver.sql.LiveSettings").json.return_value = "[]"
        getattr(self.jvm, "envspark.driver.sql.Tables").json.return_value = '{"rows": []}'

    def set_gateway_client(self, client):
        self._gateway_client = client

    def close(self, keep_callback_server):
        pass


class GatewayClient:
    def send_command(self, command):
        pass


class GatewayConnection:
    pass


class ClientServerConnection:
    def __init__(self, java_client):
        self.java_client = java_client


class JavaClient:
    def _get_connection(self):
        self.deque.remove(self.get_thread_connection())


def launch_gateway():
    assert os.environ["PYSPARK_GATEWAY_PORT"] and os.environ["PYSPARK_GATEWAY_SECRET"]
    return JavaGateway()


class SparkConf(dict):
    def __init__(self, _jvm=None, _jconf=None):
        pass


class SparkContext:
    _active_spark_context = _gateway = _jvm = None

    def __init__(self, master=None, appName=None, pyFiles=None, environment=None, conf=None,
                 gateway=None, jsc=None):
        assert not SparkContext._active_spark_context, "Only one context may run."
        SparkContext._gateway, SparkContext._jvm = gateway, gateway.jvm
        self._do_init(jsc)

    def _do_init(self, jsc):
        self._jsc, self._accumulatorServer, self._pickled_broadcast_vars = jsc, None, []
        SparkContext._active_spark_context = self

    def stop(self):
        self._jsc = self._accumulatorServer = None


class SparkSession:
    _instantiatedSession = _activeSession = None

    class Builder:
        def __init__(self):
            self._options = {}

        def config(self, key, value):
            self._options[key] = value
            return self

        def getOrCreate(self):
            return SparkSession._instantiatedSession

    def __init__(self, context):
        self.sparkContext, self._jvm = context, context._jvm
        SparkSession._instantiatedSession = self

    def sql(self, sqlQuery):
        return DataFrame("first plan", self)


class SQLContext:
    def __init__(self, context, session):
        pass


class DataFrame:
    def __init__(self, jdf, session):
        self._jdf, self._sc, self.sparkSession = jdf, session.sparkContext, session

    @property
    def rdd(self):
        return self._lazy_rdd

    def createOrReplaceTempView(self, name):
        pass

    def show(self):
        return "text"

    def __getattr__(self, name):
        raise AttributeError(name)


class CloudPickleSerializer:
    pass


class UserDefinedFunction:
    func = _judf_placeholder = None

    @property
    def _judf(self):
        return self._judf_placeholder or self._create_judf(self.func)

    def _wrapped(self, wrapper):
        wrapper.evalType, wrapper._unwrapped = 100, self


class UDFRegistration:
    def register(self, name, udf):
        self.sparkSession._jsparkSession.registerPython(name, udf)


class TaskContext:
    _stageId = _partitionId = _attemptNumber = _taskAttemptId = None

    def begin(self, attempt):
        self._taskAttemptId, self._stageId, self._partitionId = 70 + attempt, 3, 0
        self._attemptNumber = attempt

    def stageId(self):
        return self._stageId

    def partitionId(self):
        return self._partitionId

    def attemptNumber(self):
        return self._attemptNumber

    def taskAttemptId(self):
        return self._taskAttemptId
