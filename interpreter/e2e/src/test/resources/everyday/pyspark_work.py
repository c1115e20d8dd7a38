"""Everyday work in pyspark, which times itself. It runs with and without envspark."""
import contextlib
import importlib
import os
import re
import statistics
import sys
import time

import numpy
import pandas
from pyspark import cloudpickle
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

SCALE = int(os.environ.get("SCALE", "1"))
MEMORY = {"spark.driver.memory": f"{SCALE * 600}m"} if SCALE > 1 else {}
spark = SparkSession.builder.config(map=MEMORY).getOrCreate()
sc = spark.sparkContext
chance = numpy.random.default_rng(int(os.environ.get("SEED", "1")))


def timed(name, work, runs, average=statistics.median):
    """Prints the average, and returns the time of the first run."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    report(name + ", s", average(seconds))
    return seconds[0]


def report(name, figure):
    print(f"FIGURE {name} = {figure}", flush=True)


def frame(rows, copies):
    columns = [(F.col("id") * 7 % 1000, F.rand(copy), F.concat(F.lit("user-"), "id"),
                F.col("id") % 3 == 0) for copy in range(copies)]
    return spark.range(rows).select(
        *(column.alias(f"c{at}") for at, column in enumerate(sum(columns, ()))))


def table(rows, copies):
    columns = [(chance.integers(0, 1000, rows), chance.normal(size=rows),
                chance.choice(["Oslo", "Rome", "Kyoto"], rows), chance.random(rows) < 0.5)
               for _ in range(copies)]
    return pandas.DataFrame({f"c{at}": column for at, column in enumerate(sum(columns, ()))})


def peak_megabytes(process):
    with open(f"/proc/{process}/status") as status:
        return int(re.search(r"VmHWM:\s+(\d+)", status.read())[1]) / 1024


def udf_job(function=lambda n: n + 1, rows=1_000_000):
    numbers = spark.range(rows, numPartitions=4)
    return numbers.select(F.sum(F.udf(function, "long")("id"))).collect()


def failing_job():
    with contextlib.suppress(Exception):
        udf_job(lambda n: 1 // (n - 1000))


def save_and_read():
    frame(1000, 1).write.mode("overwrite").saveAsTable("everyday")
    spark.table("everyday").count()


def first_batch():
    rows = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 1000).load()
    rows.writeStream.format("noop").trigger(once=True).start().awaitTermination()


def edit(folder):
    """The next cell uses the module. Each text is longer, so that no old bytecode passes for it."""
    edits.append(-time.perf_counter())
    with open(folder + "/edited.py", "w") as module:
        module.write(f"def answer(_):\n    return {'1' * len(edits)}\n")


def use_edit(folder, is_envsparks):
    if not is_envsparks:  # addPyFile cannot replace a module, so its code goes with each task.
        sys.path.append(folder)
        cloudpickle.register_pickle_by_value(importlib.reload(importlib.import_module("edited")))
    answer = importlib.import_module("edited").answer
    assert sc.range(1, numSlices=1).map(answer).collect() == [int("1" * len(edits))]
    edits[-1] += time.perf_counter()


def trivial():
    """The benchmark makes a hundred cells of this."""
    ends.append(time.perf_counter())
    return len(ends)


def report_trivial():
    report("a trivial cell, ms", 1000 * statistics.median(numpy.diff(ends)))


def time_notebook(is_envsparks):
    """What has a syntax of its own in envspark's notebooks, beside the way to it in pyspark."""
    shell = get_ipython()  # noqa: F821
    shown = frame(1000, 5)
    timed("showing 1000 rows", lambda: display(  # noqa: F821
        shown if is_envsparks else shown.limit(1000).toPandas().style), 5)
    for size, rows in (("few rows", 30), ("many rows", 30_000)):
        given = shell.user_ns["given"] = table(rows, 1)
        shell.user_ns["least"] = 500
        if is_envsparks:
            def query():
                return shell.run_line_magic("sql", "select count(*) from :given where c0 > :least")
        else:
            def query():
                return spark.sql("select count(*) from {given} where c0 > :least", {"least": 500},
                                 given=spark.createDataFrame(given)).collect()
        timed(f"SQL on a pandas frame, {size}", query, 5)


# The driver has a block manager too.
while sc.master == "yarn" and sc._jsc.sc().getExecutorMemoryStatus().size() < 3:
    time.sleep(0.1)
os.sync()  # Or the work would pay for writing out what the start has unpacked.
time.sleep(8)  # Somebody is typing.
timed("the first SQL query",
      lambda: spark.sql("select id % 7 k, count(*) from range(1000) group by k").collect(), 1)
timed("a later SQL query",
      lambda: spark.sql("select id % 5 k, sum(id) from range(1000) group by k").collect(), 7)
timed("1000 column expressions", lambda: [F.col("id") + n for n in range(1000)], 5)
for size, rows, copies, runs in (("few rows", 100, 1, 7),
                                 ("many rows", 1_000_000 * SCALE, 1, 3 if SCALE == 1 else 1),
                                 ("200 columns", 10_000, 50, 1)):
    first = timed(f"toPandas, {size}", lambda: frame(rows, copies).toPandas(), runs)
    local = table(rows * 3 // 10, copies)
    back = timed(f"createDataFrame, {size}", lambda: spark.createDataFrame(local).count(), runs)
    if size == "many rows":
        report("toPandas, many rows, the first time, s", first)
        report("createDataFrame, many rows, the first time, s", back)
report("peak memory of Python and the driver, MB",
       peak_megabytes("self") + peak_megabytes(sc._jvm.java.lang.ProcessHandle.current().pid()))

timed("a Python UDF", udf_job, 5)
timed("an RDD's map", lambda: sc.range(4_000_000, numSlices=4).map(lambda n: n + 1).sum(), 5)
groups = spark.range(1_000_000, numPartitions=4).groupBy(F.col("id") % 500)
timed("applyInPandas", lambda: groups.applyInPandas(lambda rows: rows[:1], "id long").count(), 5)
# HDFS's client pauses for 0.4 s in about every second call, so a median would be a toss-up.
timed("saving and reading a table", save_and_read, 30, statistics.mean)
spark.sql("drop table everyday")
timed("a UDF that fails", failing_job, 5)
timed("a stream's first batch", first_batch, 7)
ends, edits = [], []
