"""Everyday work in pyspark, which times itself. It runs unchanged with and without envspark."""
import os
import re
import statistics
import time

import numpy
import pandas
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

SCALE = int(os.environ.get("SCALE", "1"))
spark = SparkSession.builder.getOrCreate()
sc = spark.sparkContext
chance = numpy.random.default_rng(int(os.environ.get("SEED", "1")))


def timed(name, work, runs=1):
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"FIGURE {name}, s = {statistics.median(seconds)}", flush=True)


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


time.sleep(8)  # Somebody is typing.
timed("the first SQL query",
      lambda: spark.sql("select id % 7 k, count(*) from range(1000) group by k").collect())
timed("a later SQL query",
      lambda: spark.sql("select id % 5 k, sum(id) from range(1000) group by k").collect(), 5)
timed("1000 column expressions", lambda: [F.col("id") + n for n in range(1000)], 3)
for size, rows, copies, runs in (("few rows", 100, 1, 5), ("many rows", 1_000_000 * SCALE, 1, 1),
                                 ("200 columns", 10_000, 50, 1)):
    timed(f"toPandas, {size}", frame(rows, copies).toPandas, runs)
    local = table(rows * 3 // 10, copies)
    timed(f"createDataFrame, {size}", lambda: spark.createDataFrame(local).count(), runs)
print("FIGURE peak memory of Python and the driver, MB =",
      peak_megabytes("self") + peak_megabytes(sc._jvm.java.lang.ProcessHandle.current().pid()))

ids = spark.range(1_000_000, numPartitions=4)
timed("a Python UDF", lambda: ids.select(F.sum(F.udf(lambda n: n + 1, "long")("id"))).collect(), 5)
timed("an RDD's map", lambda: sc.range(4_000_000, numSlices=4).map(lambda n: n + 1).sum(), 5)
groups = ids.groupBy(F.col("id") % 500)
timed("applyInPandas", lambda: groups.applyInPandas(lambda rows: rows[:1], "id long").count(), 3)
