"""Has one JVM load the classes that drivers, application masters and executors need."""
from pyspark.sql import SparkSession
from pyspark.sql.functions import udf

builder = SparkSession.builder.config("spark.authenticate", "true")

# An unmanaged application master runs in the driver's JVM.
builder.config("spark.yarn.unmanagedAM.enabled", "true")
builder.config("spark.scheduler.minRegisteredResourcesRatio", "0")
# Spark by itself has no UiFilterWait, and its UI's start on YARN fails now and then.
builder.master("yarn").config("spark.ui.enabled", "false").getOrCreate().stop()

spark = builder.master("local[1]").config("spark.ui.enabled", "true").getOrCreate()
spark.sparkContext.range(2).sum()
spark.range(2).select(udf(str)("id").alias("n")).write.parquet("/tmp/load-classes")
spark.read.parquet("/tmp/load-classes").cache().createTempView("numbers")
spark.sql("select n, count(*) from numbers group by n order by n").show()
spark.stop()
