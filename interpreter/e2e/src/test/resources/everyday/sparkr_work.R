# Everyday work in SparkR, which times itself. It runs unchanged with and without envspark.

source(file.path(Sys.getenv("EVERYDAY"), "common.R"))
library(SparkR)
invisible(sparkR.session("local[2]", sparkConfig = settings, enableHiveSupport = FALSE))

frame <- NULL
for (size in names(SIZES)) {
  local <- some_rows(SIZES[[size]][[1]], SIZES[[size]][[2]])
  runs <- SIZES[[size]][[3]]
  timed(paste("createDataFrame,", size), function() count(frame <<- cache(createDataFrame(local))), runs)
  timed(paste("collect,", size), function() collect(frame), runs)
  timed(paste("dapply,", size), function() count(dapply(frame, function(rows) rows, schema(frame))), runs)
  timed(paste("gapply,", size), runs = runs, function() {
    collect(gapply(frame, "c1", function(key, rows) data.frame(key, mean(rows$c2)), "c1 int, mean double"))
  })
}
timed("spark.lapply of 20 models", runs = 3, first_too = TRUE, function() {
  spark.lapply(1:20, function(n) broom::tidy(stats::lm(mpg ~ wt, datasets::mtcars[-n, ])))
})
own <- sparkR.callJMethod(sparkR.newJObject("java.io.File", "/proc/self"), "getCanonicalFile")
peak_memory(sparkR.callJMethod(own, "getName"))
