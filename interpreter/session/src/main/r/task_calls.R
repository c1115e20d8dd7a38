# A part of task.R: calls the user's function, and keeps track of its output, input and time.

output <- NULL

# Does the `work` with what it prints sent to the notebook, and notes where it fails.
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
  result <- withCallingHandlers(work, warning = print_warning, error = note_failure)
  # Code can signal an error and go on.
  failure <<- NULL
  result
}

# R would hold it back until a top level that a worker never comes to.
print_warning <- function(signal) {
  if (getOption("warn") %in% 0:1) {
    cat("Warning: ", conditionMessage(signal), "\n", sep = "", file = output)
    flush(output)
    tryInvokeRestart("muffleWarning")
  }
}

failure <- NULL

# The report is written once R has left these calls, since they may have used up its stack or memory.
note_failure <- function(error) failure <<- list(error = error, calls = sys.calls())

# The call that has not returned. R copies a value that the function changes, since this holds it too.
current <- NULL
users_function <- NULL
groups <- 0
slowest <- list(seconds = 0)

# To compile sparklyr's worker script takes longer than a small task, so R then compiles only while the
# user's function runs. This is the level that it gets, and NULL where compiling is left alone.
compiler_level <- NULL

pause_compiling <- function() compiler_level <<- compiler::enableJIT(0)

resume_compiling <- function() {
  if (!is.null(compiler_level)) compiler::enableJIT(compiler_level)
  compiler_level <<- NULL
}

# `rows` is NULL where the input is no frame, and `key` where it is no group. Call stacks and profiles
# know the function by its name here, which the check in sparkr.R and the executor's RCrash use too.
call_user <- function(envspark_function, arguments, rows = NULL, key = NULL) {
  users_function <<- envspark_function
  current <<- list(arguments = arguments, rows = rows, key = key)
  # A call by do.call would hold the rows themselves, for any traceback to print.
  places <- lapply(seq_along(arguments), function(at) call("[[", quote(arguments), at))
  names(places) <- names(arguments)
  start <- unclass(Sys.time())
  if (!is.null(compiler_level)) compiler::enableJIT(compiler_level)
  result <- eval(as.call(c(quote(envspark_function), places)))
  if (!is.null(compiler_level)) pause_compiling()
  if (length(key)) count_group(unclass(Sys.time()) - start)
  current <<- NULL
  result
}

count_group <- function(seconds) {
  groups <<- groups + 1
  if (seconds > slowest$seconds) slowest <<- list(seconds = seconds, rows = current$rows, key = current$key)
}

report_slowest <- function() {
  if (slowest$seconds < 1) return()
  write_report("slowest", to_json(list(seconds = slowest$seconds, rows = slowest$rows,
                                       key = key_text(slowest$key), groups = groups)))
  slowest <<- list(seconds = 0)
}

# Such as ("setosa", 3), with the columns' names where the library tells them.
key_text <- function(key) {
  texts <- vapply(key, function(value) {
    if (!is.atomic(value) || length(value) != 1) return(paste0("<", class(value)[[1]], ">"))
    if (is.character(value)) encodeString(value, quote = "\"") else format(value, digits = 15, scientific = 15)
  }, "")
  if (!is.null(names(key))) texts <- paste(names(key), "=", texts)
  paste0("(", shorten(paste(texts, collapse = ", ")), ")")
}
