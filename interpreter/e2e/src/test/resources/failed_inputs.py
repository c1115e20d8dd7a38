"""Compares z.failedInput() with the input that is known to be bad. A cell runs this with %run -i.

Each function spoils its argument before it fails. It must then fail on the driver as it does on
the bad input itself. The cases for pandas and Arrow run where the environment has those.
"""
import contextlib
import functools
import importlib.util
import random
import threading

from pyspark.sql import functions as F

spark, sc, z = (globals()[name] for name in ("spark", "sc", "z"))
seed = globals().get("seed", 29)
chance = random.Random(seed)
SIZE = chance.randrange(120, 400)
BAD = chance.randrange(1, SIZE)
numbers = sc.parallelize(range(SIZE), 1).map(int)
ids = spark.range(SIZE, numPartitions=1)
checked = []


def outcome(function, arguments):
    try:
        result = function(*arguments, **getattr(arguments, "keywords", {}))
        return list(result) if hasattr(result, "__next__") else result
    except Exception as error:
        return type(error), str(error)


def fails(job, words="Traceback"):
    try:
        job()
    except Exception as error:
        assert words in str(error), str(error)
    else:
        raise AssertionError("The job has not failed.")


def check(name, function, job, expected, view=lambda *values: values):
    fails(lambda: job(function), f"bad {BAD}")
    got = view(*z.failedInput())
    assert got == expected, f"{seed}, {name}:\n{got}\n{expected}"
    assert outcome(function, z.failedInput()) == (ValueError, f"bad {BAD}"), (seed, name)
    checked.append(name)


def test(value):
    if value == BAD:
        raise ValueError(f"bad {value}")
    return value


def rebinds(x):
    x, was = None, x
    return test(was)


def pops(values):
    return test(values.pop())


def generates(x):
    x += 1
    yield test(x - 1)


def each(rows):
    for row in rows:
        yield test(row)


def second(a, b=0, c=1):
    c, was = None, c
    return test(was)


def udf(function, **options):
    return F.udf(function, "long", **options)


lists = [[0, n] for n in range(SIZE)]
check("map", rebinds, lambda f: numbers.map(f).mapPartitions(each).count(), (BAD,))
check("in place", pops, lambda f: sc.parallelize(lists, 1).filter(f).count(),
      ([0, BAD],))
check("flatMap", generates, lambda f: numbers.flatMap(f).count(), (BAD,))
check("mapValues", rebinds, lambda f: numbers.keyBy(str).mapValues(f).foreach(id), (BAD,))
check("keyBy", test, lambda f: numbers.keyBy(f).count(), (BAD,))
check("reduce", lambda a, b: a + rebinds(b), numbers.reduce, (sum(range(BAD)), BAD))
check("mapPartitions", each, lambda f: numbers.mapPartitions(f).count(), [BAD], list)
check("first mapPartitions", each,
      lambda f: sc.parallelize(list(range(SIZE)), 1).mapPartitions(f).count(), True,
      lambda rows: BAD in rows)
check("chained", rebinds,
      lambda f: ids.select(udf(abs)("id"), udf(f)(udf(lambda x: x + 1)("id"))).collect(), (BAD,))
check("array", pops, lambda f: ids.select(udf(f)(F.array(F.lit(0), "id"))).collect(), ([0, BAD],))
if spark.version >= "4":
    spark.udf.register("second", second, "long")
    check("keywords", second,
          lambda f: spark.sql(f"select second(7, c => id) from range(0, {SIZE}, 1, 1)").collect(),
          (7, 0, BAD))

fails(ids.select(F.udf(lambda x: "soon" if x == BAD else None, "date")("id")).collect)
assert z.failedInput() == (BAD,)
fails(ids.select(F.udf(lambda x: (1, 2, 3), "a int, b int")("id")).collect, "")
assert "no failed input" in outcome(z.failedInput, ())[1]
for make, reason in ((threading.Lock, "cannot be pickled"), (lambda: bytes(51 << 20), "50 MB")):
    fails(sc.range(1, numSlices=1).map(lambda _: make()).map(lambda _: 1 / 0).count)
    assert reason in outcome(z.failedInput, ())[1]

if importlib.util.find_spec("pandas") and importlib.util.find_spec("pyarrow"):
    from typing import Iterator

    import pandas as pd

    def spoils(*values):
        table = values[-1]
        column = list(table["id"] if table.ndim == 2 else table)
        with contextlib.suppress(ValueError):  # Some Sparks give read-only data.
            table.iloc[:] = -1
        if table.ndim == 2:
            table["x"] = 1
        return [test(value) for value in column] and table.iloc[:0]

    def series(s: pd.Series) -> pd.Series:
        kept = s.copy()
        spoils(s)
        return kept

    def total(s: pd.Series) -> int:
        return len(spoils(s))

    def batches(some: Iterator[pd.Series]) -> Iterator[pd.Series]:
        for s in some:
            yield series(s)

    def tables(some):
        return (spoils(table)[["id"]] for table in some)

    def arrow_tables(some):
        for batch in some:
            list(map(test, batch["id"].to_pylist()))
            yield batch

    def keyless(table):
        return spoils(table)[["id"]]

    def keyed(key, table):
        return keyless(table)

    def both(key, left, right):
        return keyless(right)

    ROWS = chance.randrange(7, 50)
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", ROWS)
    batch = [n for n in range(SIZE) if n // ROWS == BAD // ROWS]
    groups = ids.withColumn("k", F.col("id") % 5).groupBy("k")
    group = {"id": list(range(BAD % 5, SIZE, 5))}
    group["k"] = [BAD % 5] * len(group["id"])
    columns = functools.partial(pd.DataFrame.to_dict, orient="list")
    for f in (test, rebinds) if spark.version >= "3.5" else ():
        check("arrow", f, lambda f: ids.select(udf(f, useArrow=True)("id")).collect(), (BAD,))
    check("series", series, lambda f: ids.select(F.pandas_udf(f, "long")("id")).collect(), batch,
          list)
    check("iterator", batches, lambda f: ids.select(F.pandas_udf(f, "long")("id")).collect(),
          [batch], lambda some: list(map(list, some)))
    check("aggregate", total, lambda f: groups.agg(F.pandas_udf(f, "long")("id")).collect(),
          group["id"], list)
    check("mapInPandas", tables, lambda f: ids.mapInPandas(f, "id long").collect(),
          [{"id": batch}], lambda some: list(map(columns, some)))
    check("mapInArrow", arrow_tables, lambda f: ids.mapInArrow(f, "id long").collect(),
          [{"id": batch}], lambda some: [one.to_pydict() for one in some])
    check("keyless", keyless, lambda f: groups.applyInPandas(f, "id long").collect(), group,
          columns)
    check("keyed", keyed, lambda f: groups.applyInPandas(f, "id long").collect(),
          ((BAD % 5,), group), lambda key, table: (key, columns(table)))
    others = spark.range(0).withColumn("k", F.col("id")).groupBy("k")
    check("cogroup", both, lambda f: others.cogroup(groups).applyInPandas(f, "id long").collect(),
          ((BAD % 5,), 0, group), lambda key, left, right: (key, len(left), columns(right)))
    fails(groups.applyInPandas(lambda t: 1 if BAD in t["id"].values else t[["id"]], "id long")
          .collect)
    assert columns(*z.failedInput()) == group
    spark.conf.unset("spark.sql.execution.arrow.maxRecordsPerBatch")

print(len(checked), "inputs are right")
