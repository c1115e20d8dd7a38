# Everyday work in sparklyr, which times itself. It runs unchanged with and without envspark.

source(file.path(Sys.getenv("EVERYDAY"), "common.R"))
library(sparklyr)
connection <- spark_connect("yarn", config = c(spark_config(), settings, sparklyr.apply.packages = FALSE))

for (size in names(SIZES)) {
  local <- some_rows(SIZES[[size]][[1]], SIZES[[size]][[2]])
  runs <- SIZES[[size]][[3]]
  timed(paste("copy_to,", size), function() frame <<- copy_to(connection, local, "rows", overwrite = TRUE), runs)
  timed(paste("collect,", size), function() collect(frame), runs)
  # Plain sparklyr would take minutes for all the rows.
  some <- utils::head(frame, 10000 * SCALE)
  timed(paste("spark_apply,", size), function() sdf_nrow(spark_apply(some, function(rows) rows)), runs)
}
peak_memory(invoke(invoke(invoke_new(connection, "java.io.File", "/proc/self"), "getCanonicalFile"), "getName"))
