# Everyday work in sparklyr, which times itself. It runs unchanged with and without envspark.

source(file.path(Sys.getenv("EVERYDAY"), "common.R"))
library(sparklyr)
settings <- c(settings, sparklyr.apply.packages = FALSE, sparklyr.connect.enablehivesupport = FALSE,
              sparklyr.connect.timeout = 180)
connection <- spark_connect("local[2]", config = c(spark_config(), settings))

frame <- NULL
for (size in names(SIZES)) {
  local <- some_rows(SIZES[[size]][[1]], SIZES[[size]][[2]])
  runs <- max(3, SIZES[[size]][[3]])
  timed(paste("copy_to,", size), function() frame <<- copy_to(connection, local, "rows", overwrite = TRUE), runs)
  timed(paste("collect,", size), function() collect(frame), runs, size == "many rows")
}
# Plain sparklyr would take many minutes for all the rows.
for (rows in c(100, 500)) {
  frame <- copy_to(connection, some_rows(rows, 1), "rows", overwrite = TRUE)
  timed(sprintf("spark_apply, %d rows", rows), function() sdf_nrow(spark_apply(frame, function(rows) rows)))
}
peak_memory(invoke(invoke(invoke_new(connection, "java.io.File", "/proc/self"), "getCanonicalFile"), "getName"))
