# A part of task.R: reports an error with its call stack, and the input on which it happened.

MOST_MB <- 50
reported <- FALSE

report_failure <- function(error) {
  if (reported) return()
  reported <<- TRUE
  if (!is.null(failure)) error <- failure$error
  # Nothing that goes wrong here may take the place of the user's error.
  stack <- tryCatch(stack_lines(utils::head(failure$calls, -1)), error = function(e) NULL)
  log <- paste(c(paste("Error:", conditionMessage(error)), stack), collapse = "\n")
  try(writeLines(log, file.path(folder, paste0(Sys.getpid(), ".error")), useBytes = TRUE))
  if (!is.null(current)) try(report_input(log))
  finish()
}

# The report has the `log` too, so that the notebook shows the error of the very input that it keeps.
report_input <- function(log) {
  input <- input_text(current)
  bytes <- tryCatch(saved_input(current$arguments), error = identity)
  hint <- if (is.raw(bytes)) {
    paste0("The function failed on ", input, ". z.failedInput() gives its arguments. To step through ",
           "it here, run: debugonce(f); do.call(f, z.failedInput())")
  } else {
    paste0("The function failed on ", input, ". That input was not fetched: ", conditionMessage(bytes))
  }
  header <- list(language = "R", error = libraries[[running]]$failure, log = log, hint = hint,
                 kept = is.raw(bytes))
  write_report("input.failed", to_json(header), if (is.raw(bytes)) bytes else raw())
}

saved_input <- function(arguments) {
  most <- MOST_MB * 2^20
  # Short strings take several times as much in memory. A far larger input is not even copied.
  bytes <- if (utils::object.size(arguments) <= 8 * most) {
    tryCatch(serialize(arguments, NULL), error = function(e) {
      stop("it cannot be serialized (", conditionMessage(e), ").")
    })
  }
  if (is.null(bytes) || length(bytes) > most) stop("it is larger than the limit of ", MOST_MB, " MB.")
  bytes
}

input_text <- function(call) {
  if (is.null(call$rows)) return("one element of the list")
  rows <- paste(format(call$rows, big.mark = ","), if (call$rows == 1) "row" else "rows")
  if (length(call$key)) paste0("the group ", key_text(call$key), ", of ", rows) else paste("a batch of", rows)
}
