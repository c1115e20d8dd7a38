# Runs the worker script of SparkR or sparklyr that is its first argument. What the user's function
# prints, and its error with its call stack, go to files that the executor's TaskOutput reads.

local(envir = new.env(parent = baseenv()), {
  folder <- Sys.getenv("ENVSPARK_OUTPUT")
  arguments <- commandArgs(trailingOnly = TRUE)
  output <- NULL
  OWN <- "your function"

  # What each library's worker is like. Its `hooks` are by the names of the functions that call the
  # user's: whether one `fits` what is expected of it, and how to `wrap` it. Its `users_function` and
  # `own_stop` are names in call stacks, and its `forking_script` sources a worker for each task.
  libraries <- lapply(c("sparkr_compat.R", "sparklyr_compat.R"), function(name) {
    source <- unz(file.path(dirname(folder), "envspark-modules.zip"), name)
    on.exit(close(source))
    compat <- new.env(parent = baseenv())
    eval(parse(text = readLines(source), keep.source = FALSE), compat)
    compat$task
  })
  of_libraries <- function(part) do.call(c, lapply(libraries, `[[`, part))
  hooks <- of_libraries("hooks")
  # The check in sparkr.R calls it by the second name.
  own_names <- c(of_libraries("users_function"), "envspark_function")

  describe <- function(call) {
    # A call by do.call holds the function and its data themselves.
    if (is.function(call[[1]]) || deparse(call[[1]])[[1]] %in% own_names) return(OWN)
    strtrim(deparse(call, width.cutoff = 200L, nlines = 1L), 100)
  }

  reported <- FALSE
  report <- function(error, calls = list()) {
    if (reported) return()
    reported <<- TRUE
    calls <- vapply(calls, describe, "")
    calls <- calls[cumsum(startsWith(calls, "withCallingHandlers(work,")) > 0]
    calls <- calls[cumsum(calls == OWN) > 0]
    calls <- calls[cumsum(sub("[(].*", "", calls) %in% c(".handleSimpleError", of_libraries("own_stop"))) == 0]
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

  run <- function(script) {
    for (step in parse(script, keep.source = FALSE)) {
      withCallingHandlers(eval(step, globalenv()), error = report)
      name <- if (is.call(step) && identical(step[[1]], quote(`<-`))) deparse(step[[2]])[[1]] else ""
      own <- if (name %in% names(hooks)) get(name, globalenv())
      if (is.function(own) && hooks[[name]]$fits(own)) {
        assign(name, do.call(hooks[[name]]$wrap, list(own, watch, report)), globalenv())
      }
    }
  }

  if (basename(arguments[[1]]) %in% of_libraries("forking_script")) {
    sys.source(arguments[[1]], list2env(list(source = run), parent = globalenv()), keep.source = FALSE)
  } else {
    assign("commandArgs", function(trailingOnly = FALSE) arguments[-1], globalenv())
    run(arguments[[1]])
  }
})
