# A part of task.R: the text of a call stack, from the user's function inwards and without data.

OWN <- "your function"
MOST_CALLS <- 40

# These run calls that were put together from values, so a constant in one may be from a row.
CALL_MAKERS <- c("do.call", "eval", "evalq", "eval.parent", "exec", "eval_bare", "eval_tidy", "inject", "invoke")

stack_lines <- function(calls) {
  names <- vapply(calls, called_name, "")
  # The check in sparkr.R lies around the function, and is called the same.
  first <- max(0, which(names == "envspark_function"))
  if (first == 0) return(NULL)
  inner <- seq_along(calls) > first & cumsum(names %in% c(".handleSimpleError", of_libraries("own_stop"))) == 0
  calls <- calls[inner]
  made <- cumsum(c(FALSE, names[inner] %in% CALL_MAKERS)) > 0
  shown <- which(seq_along(calls) <= MOST_CALLS / 2 | seq_along(calls) > length(calls) - MOST_CALLS / 2)
  texts <- vapply(shown, function(at) {
    shorten(deparse(without_data(calls[[at]], made[[at]]), width.cutoff = 200L, nlines = 1L))
  }, "")
  c("Call stack:", sprintf("  %d: %s", c(1L, shown + 1L), c(OWN, texts)))
}

called_name <- function(call) {
  head <- call[[1]]
  if (is.call(head) && identical(head[[1]], quote(`::`))) head <- head[[3]]
  if (is.name(head)) as.character(head) else ""
}

# Puts ... in the place of each value that cannot have been written in the code.
without_data <- function(code, made) {
  if (is.name(code) || is.null(code)) return(code)
  if (is.function(code)) return(quote(FUN))
  if (is.call(code)) {
    if (identical(code[[1]], quote(`function`))) return(quote(FUN))
    return(as.call(lapply(as.list(unclass(code)), without_data, made)))
  }
  if (!made && is.atomic(code) && length(code) == 1 && is.null(attributes(code))) code else quote(...)
}

shorten <- function(text) if (nchar(text) > 100) paste0(substr(text, 1, 97), "...") else text
