# Passes values to the notebook's other languages, and takes theirs.

# What z.put was given, each with its file. R gets back the very value, even one that cannot cross.
kept <- new.env()

call_z <- function(method, ...) ask("Z", method = method, arguments = list(...))

# As the protocol's Shared.
write_shared <- function(value, file) {
  refusal <- tryCatch({
    write_value(value, file, spark$view_of)
    ""
  }, error = conditionMessage)
  if (nzchar(refusal)) file.create(file)
  list(file = file, refusal = refusal)
}

read_shared <- function(name, shared) {
  tryCatch({
    if (nzchar(shared$refusal)) refuse(shared$refusal)
    read_value(shared$file, spark$frame_of)
  }, refusal = function(e) stop(name, " cannot go to R: ", conditionMessage(e), call. = FALSE))
}

z_put <- function(name, value) {
  force(value)
  shared <- write_shared(value, call_z("file"))
  # Zeppelin's other interpreters get this.
  plain <- if (in_zeppelin) {
    tryCatch(structure(to_json(value), class = "envspark_json"), error = function(e) NULL)
  }
  call_z("put", name, plain, shared$file, shared$refusal)
  kept[[paste0("z", name)]] <- list(file = shared$file, value = value)
  invisible()
}

z_get <- function(name) {
  shared <- call_z("get", name)
  own <- kept[[paste0("z", name)]]
  if (is.null(shared)) NULL
  else if (identical(own$file, shared$file)) own$value
  else read_shared(name, shared)
}

# The report's first line is for the driver. task_failure.R writes it.
z_failed_input <- function() {
  path <- call_z("failedInput", "R")
  on.exit(unlink(path))
  bytes <- readBin(path, "raw", file.size(path))
  # The debugger begins by printing the call, and one by do.call holds all the rows.
  if (is.null(getOption("deparse.max.lines"))) options(deparse.max.lines = 1)
  report <- rawConnection(bytes)
  on.exit(close(report), add = TRUE)
  seek(report, grepRaw("\n", bytes, fixed = TRUE))
  unserialize(report)
}

export_variables <- function(request) {
  names <- Filter(function(name) exists(name, globalenv(), inherits = FALSE), names(request$files))
  values <- lapply(names, function(name) write_shared(get(name, globalenv()), request$files[[name]]))
  list(values = structure(values, names = as.character(names)))
}

# Sets all the variables or, if one is refused, none.
receive_variables <- function(request) {
  tryCatch({
    list2env(Map(read_shared, names(request$values), request$values), globalenv())
    "ok"
  }, error = function(e) fail("Error", conditionMessage(e), traceback = I(conditionMessage(e))))
}

new_view_name <- function() paste0("envspark_", basename(tempfile("")))
