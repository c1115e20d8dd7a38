"""toPandas and createDataFrame against pyspark's own, on seeded frames. It needs ``spark``.

A user's Arrow setting, even "false", gives pyspark's own way, which is the oracle here.
"""
import contextlib
import datetime
import decimal
import os
import random
import time
from unittest import mock

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

ARROW = "spark.sql.execution.arrow.pyspark.enabled"
ZONES = ["UTC", "America/New_York", "Europe/London", "Australia/Lord_Howe", "Asia/Kathmandu"]
# In seconds: changes of these zones' clocks, the epoch, and the years 1910 and 2035.
INSTANTS = [1615705200, 1636264800, 1616893200, 1635642000, 1617462000, 0, -1890000000, 2060000000]
TEXTS = ["", "a", "nan", "None", "é\0", "日本語", "😀", "x" * 300]
FLOATS = [0.0, -0.0, 0.1, float("nan"), float("inf"), -1e30, 5e-324]


@contextlib.contextmanager
def setting(session, key, value):
    session.conf.set(key, value)
    try:
        yield
    finally:
        session.conf.unset(key)


@contextlib.contextmanager
def zones(session, system, of_session):
    try:
        with mock.patch.dict(os.environ, TZ=system or ""), \
                setting(session, "spark.sql.session.timeZone", of_session):
            if not system:
                del os.environ["TZ"]
            time.tzset()
            yield
    finally:
        time.tzset()


def outcome(action):
    try:
        return action()
    except Exception as error:
        # The first line of py4j's names the Java object that was called.
        text = str(getattr(error, "java_exception", error))
        return "failed", type(error).__name__, text.split("\n")[0]


def described(frame):
    return (repr(frame.index), repr(frame.columns), list(map(repr, frame.dtypes)),
            [list(map(repr, series.tolist())) for _, series in frame.items()])


def first_difference(ours, theirs):
    if isinstance(ours, (list, tuple)) and isinstance(theirs, (list, tuple)):
        for one, other in zip(ours, theirs):
            if one != other:
                return first_difference(one, other)
    return ours, theirs


def compare(session, action, owner, plain_step, is_fast, label):
    """pyspark's own way always calls ``plain_step``. A fault may be found on either way."""
    with mock.patch.object(owner, plain_step, autospec=True,
                           side_effect=getattr(owner, plain_step)) as step:
        ours = outcome(action)
        was_fast = not step.called
        with setting(session, ARROW, "false"):
            theirs = outcome(action)
        assert step.called, label
    assert ours == theirs, (label, first_difference(ours, theirs))
    assert was_fast == is_fast or plain_step != "collect" and ours[0] == "failed", label
    return ours[0] != "failed"


def check_to_pandas(frame, is_fast=True):
    return compare(frame.sparkSession, lambda: described(frame.toPandas()), type(frame), "collect",
                   is_fast, frame.schema.simpleString())


def check_from_pandas(session, data, schema=None, is_fast=True, **named):
    def action():
        # For a time that a clock shows twice, glibc's answer depends on the call before.
        time.mktime((2021, 1, 1, 0, 0, 0, 0, 0, -1))
        frame = session.createDataFrame(data, schema, **named)
        # Spark's own text for each value, which Python's conversions cannot blur.
        rows = frame.select(F.to_json(F.struct("*")), F.spark_partition_id(), F.rand(1))
        return frame.schema.json(), frame.rdd.getNumPartitions(), rows.collect()
    return compare(session, action, SparkSession, "_convert_from_pandas", is_fast,
                   (data.dtypes.to_dict(), schema))


def micros(rng):
    return (rng.choice(INSTANTS) + rng.randint(-7200, 7200)) * 10**6 + rng.choice([0, 1, 999999])


def whole(rng, bits):
    return rng.choice([-2**(bits - 1), 2**(bits - 1) - 1, 0, rng.getrandbits(bits - 1)])


def spark_frame(session, rng, count):
    """Each type with no nulls, some and only nulls. Values go in as texts, for Spark to read."""
    makers = {
        "cast(? as boolean)": lambda: rng.choice(["true", "false"]),
        **{f"cast(? as {name})": lambda bits=bits: whole(rng, bits)
           for name, bits in (("byte", 8), ("short", 16), ("int", 32), ("long", 64))},
        **{f"cast(? as {name})": lambda: rng.choice(FLOATS) for name in ("float", "double")},
        "?": lambda: rng.choice(TEXTS),
        "cast(unhex(?) as string)": lambda: rng.choice(["eda080", "c0af", "f09f98", "41ff42"]),
        "cast(? as decimal(38, 18))": lambda: rng.choice(["0", "1e-7", "-1e-18", "1e19", "2.5"]),
        "cast(? as decimal(5, 0))": lambda: rng.randint(-99999, 99999),
        "date_from_unix_date(cast(? as int))": lambda: rng.choice([-719162, -141430, 0, 2932896]),
        "timestamp_micros(cast(? as long))": lambda: micros(rng),
        "cast(timestamp_micros(cast(? as long)) as timestamp_ntz)": lambda: micros(rng)}
    columns = [(sql, share) for sql in makers for share in (0, 0.3, 1)]
    rows = [[None if rng.random() < share else str(makers[sql]()) for sql, share in columns]
            for _ in range(count)]
    texts = pd.DataFrame(rows, columns=[f"c{at}" for at in range(len(columns))], dtype=object)
    frame = session.createDataFrame(texts, ", ".join(name + " string" for name in texts))
    return frame.selectExpr(*(f"{sql.replace('?', f'c{at}')} as `n é{at % 40}`"
                              for at, (sql, _) in enumerate(columns)))


def pandas_frame(rng, count):
    """A frame, and a schema that fits it."""
    def column(make, dtype, share=0.0):
        return pd.Series([None if at and rng.random() < share else make() for at in range(count)],
                         dtype=dtype)

    def moment():
        # Noon is a time that no clock skips.
        return pd.Timestamp(micros(rng), unit="us").replace(hour=12)

    instants = column(lambda: pd.Timestamp(micros(rng), unit="us", tz="UTC"), None, 0.2)
    columns = [
        ("boolean", column(lambda: rng.random() < 0.5, bool)),
        ("boolean", column(lambda: rng.random() < 0.5, object, 0.3)),
        ("byte", column(lambda: whole(rng, 8), "int8")),
        ("int", column(lambda: whole(rng, 32), object, 0.3)),
        ("long not null", column(lambda: whole(rng, 64), "int64")),
        ("long", column(lambda: rng.getrandbits(32), "uint32")),
        ("double", column(lambda: whole(rng, 32), "Int64", 0.3).astype("Float64")),
        ("float", column(lambda: rng.choice(FLOATS), "float32")),
        ("string", column(lambda: rng.choice(FLOATS), "float64", 0.3)),
        ("string", column(lambda: rng.random() < 0.5, bool)),
        ("string", column(lambda: rng.choice(TEXTS), "str", 0.3)),
        ("string", column(lambda: rng.choice(TEXTS), "category", 0.3)),
        ("string", column(lambda: rng.choice([*TEXTS, "\ud800"]), object, 0.3)),
        ("date", column(lambda: datetime.date.fromordinal(rng.randint(1, 3652059)), object, 0.3)),
        ("timestamp", column(moment, "datetime64[ns]", 0.3) + pd.Timedelta(1, "ns")),
        ("timestamp", column(moment, "datetime64[us]").dt.as_unit("s")),
        ("timestamp_ntz", instants.dt.tz_localize(None)),
        ("timestamp", instants.dt.tz_convert("Asia/Tokyo"))]
    rng.shuffle(columns)
    data = pd.concat([series for _, series in columns], axis="columns")
    data.index = [rng.randrange(5) for _ in range(count)]
    return data, ", ".join(f"c{at} {kind}" for at, (kind, _) in enumerate(columns))


def check_generated(session, seed):
    rng = random.Random(seed)
    with zones(session, rng.choice([None, *ZONES]), rng.choice(ZONES)):
        frame = spark_frame(session, rng, 150)
        assert check_to_pandas(frame)
        assert check_to_pandas(frame.limit(seed % 3))
        data, schema = pandas_frame(rng, (3, 1100, 60)[seed % 3])
        assert check_from_pandas(session, data, schema if seed % 2 else None)


def check_edges(session):
    numbers = session.range(0, 3000, 1, 3)
    assert check_to_pandas(numbers.selectExpr("rand(1)", "repeat('é', id % 2 * 40)").sample(.5, 1))
    # Rows come in blocks, which tasks make unless the plan has its own way to collect.
    many = session.range(0, 9000, 1, 2).selectExpr(
        "nullif(id % 7, 1) n", "if(id % 5 = 0, null, repeat('a', id % 3)) s", "id / 3bd d")
    for frame in (many, many.limit(4096), many.where("n > 5 and d > 2000"), many.orderBy("s", "d"),
                  many.groupBy("s").count().orderBy("s").limit(2), many.where("n = 9").distinct(),
                  session.range(0, 9, 1, 1).selectExpr("repeat(id, 1000000)")):
        assert check_to_pandas(frame)
    # Equal columns compress to less than this limit as rows, but not as columns.
    settings, limit = session.sparkContext._jsc.sc().conf(), "spark.driver.maxResultSize"
    settings.set(limit, "300k")
    try:
        assert check_to_pandas(session.range(0, 5000, 1, 1).selectExpr(*["rand(1)"] * 12))
    finally:
        settings.remove(limit)
    assert check_to_pandas(session.sql("select repeat('ab', 70000), date'1582-10-10'"))
    assert check_to_pandas(session.sql("select array(1), named_struct('a', 1)"), is_fast=False)
    with zones(session, "America/New_York", "Europe/London"):
        for value, works in (("timestamp'1700-01-01'", True), ("timestamp'2200-07-01'", True),
                             ("timestamp'2262-03-01'", True), ("timestamp'9999-01-01'", False),
                             ("date'+10000-01-01'", False)):
            assert check_to_pandas(session.range(0, 30, 1, 1).selectExpr(value)) == works
        skipped = pd.DataFrame({"t": pd.date_range("2021-03-28", periods=30, freq="10min")})
        assert not check_from_pandas(session, skipped, "t timestamp")
        assert check_from_pandas(session, skipped)
        with setting(session, "spark.sql.timestampType", "TIMESTAMP_NTZ"):
            assert check_from_pandas(session, skipped)
    with pd.option_context("future.infer_string", False):
        assert check_to_pandas(session.sql("select 'a'"), is_fast=False)

    runs = session.sparkContext.statusTracker()
    session.sparkContext.setJobGroup("pandas_frames", "")
    failing = session.range(0, 1, 1, 1).selectExpr("cast(raise_error('No.') as int)")
    before = len(runs.getJobIdsForGroup("pandas_frames"))
    ours = outcome(failing.toPandas)
    with setting(session, ARROW, "false"):
        theirs = outcome(failing.toPandas)
    assert ours[:2] == theirs[:2] and "No." in ours[2], (ours, theirs)
    while len(jobs := runs.getJobIdsForGroup("pandas_frames")) < before + 2:
        time.sleep(0.01)
    names = {runs.getStageInfo(runs.getJobInfo(job).stageIds[0]).name for job in jobs}
    assert len(jobs) == before + 2 and len(names) == 1 and __file__ in names.pop(), jobs

    def one(values, dtype=object):
        return pd.DataFrame({"a": pd.Series(values, dtype=dtype)})
    for data, schema in ((one([1, 128, 2]), "a byte"), (one([1, None]), "a int not null"),
                         (one([1, 2]), "a double"), (one([None, None]), None),
                         (one([1, 2.5]), None), (one([], "int64"), None), (one([1]), ["a", "b"])):
        assert not check_from_pandas(session, data, schema, is_fast=False)
    for data in (one([[1], [2]]), one([decimal.Decimal(1)]), one([1], "timedelta64[s]")):
        check_from_pandas(session, data, is_fast=False)
    assert check_from_pandas(session, one([1, 300]), "a byte", verifySchema=False)
    assert check_from_pandas(session, one([b"a", None]), ["b"])
    assert check_from_pandas(session, one(np.array([1, 2**64 - 1], "uint64"), "uint64"))


def check_all(seeds):
    session = spark.range(0).sparkSession  # noqa: F821
    try:
        for seed in seeds:
            check_generated(session, seed)
        check_edges(session)
    finally:
        for key in ("spark.jobGroup.id", "spark.job.description", "spark.job.interruptOnCancel"):
            session.sparkContext.setLocalProperty(key, None)
    print(f"{len(seeds)} seeds give equal frames")


check_all(range(int(os.environ.get("SEEDS", 3))))
