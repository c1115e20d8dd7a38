# What the two scripts of R's everyday work share.

SCALE <- as.integer(Sys.getenv("SCALE", "1"))
set.seed(as.integer(Sys.getenv("SEED", "1")))
# Without envspark, the executors must be told where their R is.
settings <- Filter(nzchar, list(spark.r.command = Sys.getenv("PLAIN_RSCRIPT")))

timed <- function(name, work, runs = 1, first_too = FALSE) {
  seconds <- vapply(seq_len(runs), function(run) system.time(work())[["elapsed"]], 0)
  cat(sprintf("FIGURE %s, s = %f\n", name, stats::median(seconds)))
  if (first_too) cat(sprintf("FIGURE %s, the first time, s = %f\n", name, seconds[[1]]))
}

some_rows <- function(rows, copies) {
  columns <- lapply(seq_len(copies), function(copy) list(
    base::sample(20L, rows, TRUE), stats::rnorm(rows), base::sample(c("Oslo", "Rome", "Kyoto"), rows, TRUE),
    stats::runif(rows) < 0.5))
  stats::setNames(data.frame(do.call(c, columns)), paste0("c", seq_len(4 * copies)))
}

# The rows, the copies of four columns, and the runs.
SIZES <- list("100 rows" = c(100, 1, 7), "many rows" = c(100000 * SCALE, 1, 1), "100 columns" = c(2000, 25, 1))

peak_memory <- function(driver) {
  peak <- function(process) {
    as.numeric(gsub("\\D", "", grep("VmHWM", readLines(sprintf("/proc/%s/status", process)), value = TRUE)))
  }
  cat(sprintf("FIGURE peak memory of R and the driver, MB = %f\n", (peak("self") + peak(driver)) / 1024))
}
