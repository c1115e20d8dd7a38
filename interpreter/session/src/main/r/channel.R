# The worker's end of the protocol in envspark.launch.protocol: JSON lines in, frames out.
# Only base R.

requests <- file("/dev/fd/3", "r", raw = TRUE)
# Not stdout(), which a cell may have sent to a sink.
frames <- list(out = file("/dev/fd/1", "wb", raw = TRUE), err = file("/dev/fd/2", "wb", raw = TRUE))
mark <- paste0("\036", Sys.getenv("ENVSPARK_FRAME"))
Sys.unsetenv("ENVSPARK_FRAME")

json_strings <- function(x) {
  x <- iconv(enc2utf8(as.character(x)), "UTF-8", "UTF-8", sub = "byte")
  plain <- !grepl("[^ !#-[\\]-~]", x, perl = TRUE, useBytes = TRUE)
  x[!plain] <- vapply(x[!plain], function(text) {
    units <- readBin(iconv(text, "UTF-8", "UTF-16BE", toRaw = TRUE)[[1]], "integer",
                     2 * nchar(text), size = 2, signed = FALSE, endian = "big")
    escaped <- units < 32 | units > 126 | units == 34 | units == 92
    pieces <- intToUtf8(1:126, multiple = TRUE)[replace(units, escaped, NA)]
    paste(replace(pieces, escaped, sprintf("\\u%04x", units[escaped])), collapse = "")
  }, "")
  ifelse(is.na(x), "null", paste0("\"", x, "\""))
}

# With every digit, and no more than it takes.
number_texts <- function(x) {
  texts <- sprintf("%.15g", x)
  for (digits in c("%.16g", "%.17g")) {
    lossy <- which(as.double(replace(texts, !is.finite(x), NA)) != x)
    texts[lossy] <- sprintf(digits, x[lossy])
  }
  texts
}

# A named list is an object. A vector of one element is a scalar, unless it is wrapped in I().
to_json <- function(x) {
  if (is.null(x)) return("null")
  if (inherits(x, "envspark_json")) return(unclass(x))
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  items <- if (is.list(x)) vapply(x, to_json, "")
  else if (is.logical(x)) ifelse(is.na(x), "null", ifelse(x, "true", "false"))
  else if (is.numeric(x)) ifelse(is.finite(x), number_texts(as.double(unclass(x))), "null")
  else json_strings(x)
  if (is.list(x) && !is.null(names(x))) {
    return(paste0("{", paste(json_strings(names(x)), items, sep = ":", collapse = ","), "}"))
  }
  if (is.list(x) || length(x) != 1 || inherits(x, "AsIs")) {
    return(paste0("[", paste(items, collapse = ","), "]"))
  }
  items
}

unescape <- function(token) {
  text <- substr(token, 2, nchar(token) - 1)
  escapes <- gregexpr("\\\\(u[0-9a-fA-F]{4}|.)", text, perl = TRUE)
  named <- c(n = "\n", t = "\t", r = "\r", b = "\b", f = "\f")
  regmatches(text, escapes) <- list(vapply(regmatches(text, escapes)[[1]], function(escape) {
    letter <- substr(escape, 2, 2)
    if (letter == "u") intToUtf8(strtoi(substring(escape, 3), 16L))
    else if (letter %in% names(named)) named[[letter]] else letter
  }, ""))
  text
}

from_json <- function(text) {
  pattern <- "\"(?:[^\"\\\\]++|\\\\.)*+\"|[][{}]|[^][{}\",:\\s]++"
  tokens <- regmatches(text, gregexpr(pattern, text, perl = TRUE))[[1]]
  at <- 0
  value <- function() {
    token <- tokens[[at <<- at + 1]]
    if (startsWith(token, "\"")) return(unescape(token))
    if (!token %in% c("{", "[")) {
      return(switch(token, true = TRUE, false = FALSE, null = NULL, as.numeric(token)))
    }
    items <- list()
    while (!tokens[[at + 1]] %in% c("}", "]")) {
      key <- if (token == "{") value() else length(items) + 1
      items[key] <- list(value())
    }
    at <<- at + 1
    items
  }
  value()
}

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
