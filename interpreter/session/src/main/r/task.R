# Runs the worker script of SparkR or sparklyr that is its first argument. What the user's function
# prints, and its error with its call stack, go to files that the executor's TaskOutput reads.

local(envir = new.env(parent = baseenv()), {
  folder <- Sys.getenv("ENVSPARK_OUTPUT")
  arguments <- commandArgs(trailingOnly = TRUE)
  output <- NULL
  OWN <- "your function"

  describe <- function(call) {
    # A call by do.call holds the function and its data themselves.
    if (is.function(call[[1]]) || identical(call[[1]], quote(computeFunc))) return(OWN)
    strtrim(deparse(call, width.cutoff = 200L, nlines = 1L), 100)
  }

  reported <- FALSE
  report <- function(error, calls = list()) {
    if (reported) return()
    reported <<- TRUE
    calls <- vapply(calls, describe, "")
    calls <- calls[cumsum(startsWith(calls, "withCallingHandlers(work,")) > 0]
    calls <- calls[cumsum(calls == OWN) > 0]
    calls <- calls[cumsum(grepl("^(\\.handleSimpleError|originalStop)\\(", calls)) == 0]
    # A check that the driver has put around the function is called the same.
    calls <- calls[!duplicated(calls) | calls != OWN]
    writeLines(c(paste("Error:", conditionMessage(error)),
                 if (length(calls)) c("Call stack:", sprintf("  %d: %s", seq_along(calls), calls))),
               file.path(folder, paste0(Sys.getpid(), ".error")), useBytes = TRUE)
  }

  watch <- function(partition, work) {
    if (is.null(output)) {
      task <- if (partition >= 0) partition else paste("in process", Sys.getpid())
      output <<- file(file.path(folder, sprintf("p%d~task %s", Sys.getpid(), task)), "a")
    }
    sink(output)
    sink(output, type = "message")
    on.exit({
      sink(type = "message")
      sink()
    })
    withCallingHandlers(
      work,
      warning = function(signal) {
        # R would hold it back until a top level that a worker never comes to.
        if (getOption("warn") %in% 0:1) {
          cat("Warning: ", conditionMessage(signal), "\n", sep = "", file = output)
          flush(output)
          tryInvokeRestart("muffleWarning")
        }
      },
      error = function(error) report(error, utils::head(sys.calls(), -1)))
  }

  # By name, for the libraries' functions that call the user's.
  wrappers <- list(
    compute = function(own) function(mode, partition, ...) watch(partition, own(mode, partition, ...)),
    spark_worker_execute_closure = function(own) {
      environment(own) <- list2env(list(worker_log = function(...) NULL), parent = globalenv())
      function(...) watch(...elt(...length()), own(...))
    },
    # sparklyr catches what goes wrong around the function, and only logs it.
    worker_log_error = function(own) function(...) {
      report(simpleError(paste0(...)))
      own(...)
    })

  run <- function(script) {
    for (step in parse(script, keep.source = FALSE)) {
      withCallingHandlers(eval(step, globalenv()), error = report)
      name <- if (is.call(step) && identical(step[[1]], quote(`<-`))) deparse(step[[2]])[[1]] else ""
      if (name %in% names(wrappers)) {
        assign(name, do.call(wrappers[[name]], list(get(name, globalenv()))), globalenv())
      }
    }
  }

  if (basename(arguments[[1]]) == "daemon.R") {
    # It forks, and sources a worker's script for each task.
    sys.source(arguments[[1]], list2env(list(source = run), parent = globalenv()), keep.source = FALSE)
  } else {
    assign("commandArgs", function(trailingOnly = FALSE) arguments[-1], globalenv())
    run(arguments[[1]])
  }
})
