"""Runs under envspark exec: sessions in turn each get their own settings, and no others."""
import os
import signal
import threading
import time

from pyspark import SparkContext
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql.functions import udf

PARTITIONS = "spark.sql.shuffle.partitions"


@udf
def python_of_task():
    import sys
    return sys.executable


def check(spark, master, partitions):
    assert spark.sparkContext.master == master
    assert spark.conf.get(PARTITIONS) == partitions
    python = spark.range(0, 1, 1, 1).select(python_of_task()).first()[0]
    assert python.startswith(os.environ["CONDA_PREFIX"]) == (master != "yarn"), python
    try:
        spark.table("earlier")
        raise AssertionError("a view has outlived its session")
    except AnalysisException:
        spark.range(1).createTempView("earlier")
    return spark._jvm.java.lang.ProcessHandle.current().pid()


def local(name, partitions):
    return SparkSession.builder.master("local[1]").appName(name).config(PARTITIONS, partitions)


try:
    SparkSession.builder.master("spark://example.org:7077").getOrCreate()
except Exception as refusal:
    print(refusal)

with local("first", 3).getOrCreate() as spark:
    first = check(spark, "local[1]", "3")
with local("second", 4).getOrCreate() as spark:
    assert check(spark, "local[1]", "4") == first, "the JVM was not kept"
    assert spark.sparkContext.appName == "second"
    program = os.getpid()
    try:
        spark.sparkContext.range(1).foreach(
            lambda _: (os.kill(program, signal.SIGINT), time.sleep(120)))
        raise AssertionError("Ctrl-C was ignored")
    except KeyboardInterrupt:
        assert spark.sparkContext.range(3).count() == 3
        jobs = spark.sparkContext.statusTracker()
        assert "FAILED" in [jobs.getJobInfo(job).status for job in jobs.getJobIdsForGroup()]
    # A call that has no job to cancel, like a write that is being planned, is over before the
    # program goes on.
    java = spark._jvm.java.util.concurrent
    call = java.CompletableFuture().completeOnTimeout(1, 1500, java.TimeUnit.MILLISECONDS)
    try:
        threading.Timer(0.2, os.kill, [program, signal.SIGINT]).start()
        call.join()
        raise AssertionError("Ctrl-C was ignored")
    except KeyboardInterrupt:
        assert call.isDone()
    try:
        threading.Timer(0.2, os.kill, [program, signal.SIGINT]).start()
        spark.streams.awaitAnyTermination()
    except KeyboardInterrupt:
        print("left the streams")

spark = SparkSession.builder.config("spark.driver.memory", "600m").getOrCreate()
check(spark, "yarn", "7")
assert spark._jvm.java.lang.Runtime.getRuntime().maxMemory() <= 600 << 20
assert os.environ["PYSPARK_PYTHON"] == "./environment/bin/python"
try:
    SparkContext()
    raise AssertionError("two contexts at once")
except ValueError:
    pass

child = os.fork()
if child == 0:  # It keeps the pipes open.
    time.sleep(300)
    os._exit(0)
print(spark.sparkContext.applicationId, "child", child, flush=True)
os.kill(os.getpid(), signal.SIGKILL)
