# The worker's end of the protocol in envspark.launch.protocol: JSON lines in, frames out.
# Only base R.

requests <- file("/dev/fd/3", "r", raw = TRUE)
# Not stdout(), which a cell may have sent to a sink.
frames <- list(out = file("/dev/fd/1", "wb", raw = TRUE), err = file("/dev/fd/2", "wb", raw = TRUE))
mark <- paste0("\036", Sys.getenv("ENVSPARK_FRAME"))
Sys.unsetenv("ENVSPARK_FRAME")

send <- function(type, content, id = NULL, to = "out") {
  bytes <- charToRaw(to_json(list(type = type, content = content, id = id)))
  # A frame stays under the 4096 bytes that a pipe takes in one piece.
  starts <- seq(1, length(bytes), by = 4000)
  suspendInterrupts(for (start in starts) {
    end <- min(start + 3999, length(bytes))
    flags <- paste0(if (start == 1) "[" else "-", if (end == length(bytes)) "]" else "-")
    writeBin(c(charToRaw(paste0(mark, flags)), bytes[start:end], as.raw(10)), frames[[to]])
    flush(frames[[to]])
  })
}

say <- function(...) send("stream", list(name = "stderr", text = paste0("envspark: ", paste(...), "\n")))

# The next message, or NULL once the session is gone.
receive <- function() {
  line <- suspendInterrupts(readLines(requests, n = 1, encoding = "UTF-8"))
  if (length(line) == 1) suspendInterrupts(from_json(line))
}

loaded_files <- function() {
  packages <- lapply(setdiff(loadedNamespaces(), "base"), getNamespaceInfo, "path")
  libraries <- grep("/", readLines("/proc/self/maps"), value = TRUE, fixed = TRUE)
  list(files = I(c(file.path(packages, "DESCRIPTION"), unique(sub("^[^/]*", "", libraries)))))
}

questions <- 0

# Asks the session something, and waits for its answer.
ask <- function(question, ...) {
  number <- questions <<- questions + 1
  send(question, list(number = number, ...))
  repeat {
    answer <- receive()
    if (is.null(answer)) quit("no")
    if (answer$type == "ListLoaded") send("Reply", loaded_files(), answer$id)
    # A cancel comes as a signal too, which takes effect here.
    Sys.sleep(0)
    if (identical(answer$content$number, number)) break
  }
  if (!is.null(answer$content$failure)) stop(answer$content$failure, call. = FALSE)
  if (answer$content$cancelled) stop("Cancelled.", call. = FALSE)
  answer$content$value
}
