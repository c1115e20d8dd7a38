# JSON, in base R alone.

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
