# Writes and reads SparkR's rows a whole column at a time, where SparkR takes one value at a time.
# Each function returns NULL for what it cannot do exactly as SparkR does, and SparkR then does it.
#
# A value is a byte for its type, and then its big-endian bytes: "i" integer, "b" logical, "d" double,
# "t" time, "c" string, "D" date as a string, and "n" null, which has no bytes. A string begins with its
# length. R ends a string with a zero byte, and the JVM does not.

TYPES <- vapply(c(i = "i", b = "b", d = "d", t = "t", c = "c", D = "D", n = "n", l = "l", r = "r"),
                utf8ToInt, 0L)

# By the type's byte: how many bytes follow it, not counting a string's characters.
WIDTHS <- replace(rep(NA_integer_, 255), TYPES[1:7], c(4L, 4L, 8L, 8L, 4L, 4L, 0L))

# With fewer rows, or with longer values on average, SparkR is as fast.
FEWEST_ROWS <- 8
LONGEST_MEAN <- 500

# Indexes take four times the memory of the bytes that they move, so rows are written in blocks.
BLOCK_BYTES <- 2^22

# R would compile these functions anew in each task, which takes longer than running them.
without_compiling <- function(work) {
  level <- compiler::enableJIT(0)
  on.exit(compiler::enableJIT(level))
  work
}

big_endian <- function(numbers) writeBin(numbers, raw(), endian = "big")

# Writing

# The columns of a frame whose class changes nothing about how its rows are taken.
columns_of <- function(frame) {
  usual <- is.data.frame(frame) && all(class(frame) %in% c("data.frame", "tbl", "tbl_df", "spec_tbl_df"))
  if (usual && length(frame) > 0 && nrow(frame) >= FEWEST_ROWS) unname(as.list(frame))
}

# A column's `type`, its `values` in the form that is written, which are `null`, and their `sizes`.
to_write <- function(column) {
  if (!is.null(dim(column)) || isS4(column)) return(NULL)
  kind <- paste(c(oldClass(column), typeof(column)), collapse = " ")
  type <- switch(kind, integer = "i", logical = "b", double = "d", character = "c",
                 `Date double` = , `Date integer` = "D",
                 `POSIXct POSIXt double` = , `POSIXct POSIXt integer` = "t", return(NULL))
  values <- as.vector(unclass(column))
  values <- switch(type, b = as.integer(values), t = as.double(values), c = enc2utf8(values),
                   D = date_texts(values), values)
  if (is.null(values)) return(NULL)
  # NaN becomes null too. A missing time is written as it is.
  null <- is.na(values) & type != "t"
  sizes <- rep(1L + WIDTHS[[TYPES[[type]]]], length(values))
  if (is.character(values)) sizes <- sizes + nchar(values, "bytes") + 1L
  sizes[null] <- 1L
  list(type = TYPES[[type]], values = values, null = null, sizes = sizes)
}

date_texts <- function(days) {
  distinct <- unique(days)
  known <- distinct[!is.na(distinct)]
  # The text of a fraction, or of a year that has not four digits, can depend on the other dates.
  if (any(known != floor(known) | known < -354285 | known > 2932896)) return(NULL)
  c("NA", format(.Date(known), "%Y-%m-%d"))[match(days, known, nomatch = 0L) + 1L]
}

# A list of raw vectors. Each row is its size, its number of values, and the values.
write_rows <- function(columns) {
  if (length(columns) == 0 || any(lengths(columns) != length(columns[[1]]))) return(NULL)
  columns <- lapply(columns, to_write)
  if (any(vapply(columns, is.null, TRUE))) return(NULL)
  sizes <- Reduce(function(sum, column) sum + column$sizes, columns, 8)
  if (mean(sizes) > LONGEST_MEAN * length(columns) || max(sizes) > BLOCK_BYTES) return(NULL)
  last <- cumsum(rle(cumsum(sizes) %/% BLOCK_BYTES)$lengths)
  Map(function(from, to) write_block(columns, from:to, as.integer(sizes[from:to])),
      c(1L, last[-length(last)] + 1L), last)
}

write_block <- function(columns, rows, sizes) {
  bytes <- raw(sum(sizes))
  at <- cumsum(sizes) - sizes + 1L
  bytes[spans(at, 8L)] <- big_endian(as.vector(rbind(sizes - 4L, length(columns))))
  at <- at + 8L
  for (column in columns) {
    given <- !column$null[rows]
    sizes <- column$sizes[rows]
    values <- column$values[rows][given]
    bytes[at] <- as.raw(c(TYPES[["n"]], column$type))[given + 1L]
    from <- at[given] + 1L
    if (is.character(values)) {
      lengths <- sizes[given] - 5L
      bytes[spans(from, 4L)] <- big_endian(lengths)
      bytes[spans(from + 4L, lengths)] <- writeBin(values, raw(), useBytes = TRUE)
    } else {
      bytes[spans(from, WIDTHS[[column$type]])] <- big_endian(values)
    }
    at <- at + sizes
  }
  bytes
}

spans <- function(from, lengths) sequence.default(rep_len(lengths, length(from)), from)

# Reading

read_numbers <- function(bytes, what, count) readBin(bytes, what, count, endian = "big")

# From strings that each end with a zero byte.
read_strings <- function(bytes, count) {
  strings <- readBin(bytes, "character", count)
  Encoding(strings) <- "UTF-8"
  strings
}

read_days <- function(texts) {
  distinct <- unique(texts)
  as.double(as.Date(distinct, "%Y-%m-%d"))[match(texts, distinct)]
}

# Reads a task's input with `by_column`, or else with SparkR's own `by_value`. Long values would be in
# memory several times over, so a large input whose start has few rows goes to SparkR through a file.
read_input <- function(connection, width, by_column, by_value) {
  next_block <- function() readBin(connection, "raw", 2^18)
  block <- next_block()
  if (length(block) == 2^18 && length(row_starts(block, width)) * width * LONGEST_MEAN < length(block)) {
    again <- file("", "w+b")
    on.exit(close(again))
    while (length(block)) {
      writeBin(block, again)
      block <- next_block()
    }
    return(by_value(again))
  }
  blocks <- list(block)
  while (length(block <- next_block())) blocks[[length(blocks) + 1]] <- block
  blocks <- unlist(blocks)
  read <- if (length(blocks) <= 2^30) by_column(blocks, width)
  if (!is.null(read)) return(read)
  again <- rawConnection(blocks)
  on.exit(close(again))
  rm(blocks)
  by_value(again)
}

row_starts <- function(bytes, width) {
  grepRaw(c(as.raw(TYPES[["l"]]), big_endian(width)), bytes, fixed = TRUE, all = TRUE)
}

# The JVM's row is "l", its number of values, and the values. Rows have no size, so this takes each place
# that looks like the start of one, and walks all of those at once. The caller must check that each row
# `ends` where the next `starts`. If so, the guess was right.
walk_rows <- function(bytes, width) {
  starts <- row_starts(bytes, width)
  if (width == 0 || length(starts) < FEWEST_ROWS || starts[[1]] != 1) return(NULL)
  places <- vector("list", width)
  at <- starts + 5L
  for (column in seq_len(width)) {
    places[[column]] <- at
    types <- as.integer(bytes[at])
    sizes <- WIDTHS[pmax.int(types, 1L)]
    texts <- which(types == TYPES[["c"]] | types == TYPES[["D"]])
    lengths <- read_numbers(bytes[spans(at[texts] + 1L, 4L)], "integer", length(texts))
    if (anyNA(sizes) || anyNA(lengths) || any(lengths < 0 | lengths > length(bytes) - at[texts])) return(NULL)
    sizes[texts] <- sizes[texts] + lengths
    at <- at + 1L + sizes
  }
  if (at[[length(at)]] > length(bytes) + 1) return(NULL)
  list(starts = starts, ends = at, places = places)
}

# The `values` whose types are at these places, and which are `null`. Dates and times are bare numbers,
# which is what SparkR gives the functions of dapply and gapply.
read_column <- function(bytes, at) {
  types <- as.integer(bytes[at])
  null <- types == TYPES[["n"]]
  type <- unique(types[!null])
  if (length(type) == 0) return(list(values = rep(NA, length(at)), null = null))
  if (length(type) > 1) return(NULL)
  from <- at[!null] + 1L
  name <- intToUtf8(type)
  values <- read_numbers(bytes[spans(from, WIDTHS[[type]])],
                         if (name %in% c("d", "t")) "double" else "integer", length(from))
  if (name == "b") values <- as.logical(values)
  if (name %in% c("c", "D")) values <- cut_strings(bytes, from + 4L, values)
  if (name == "D" && !is.null(values) && anyNA(values <- read_days(values))) return(NULL)
  if (!is.null(values)) list(values = with_nulls(values, null), null = null)
}

cut_strings <- function(bytes, from, lengths) {
  text <- bytes[spans(from, lengths + 1L)]
  ends <- cumsum(lengths + 1L)
  text[ends] <- as.raw(1)
  if (length(grepRaw(as.raw(0), text, fixed = TRUE))) return(NULL)
  text[ends] <- as.raw(0)
  read_strings(text, length(from))
}

with_nulls <- function(values, null) {
  if (any(null)) values[replace(cumsum(!null), null, NA)] else values
}

read_columns <- function(bytes, places) {
  columns <- lapply(places, read_column, bytes = bytes)
  if (!any(vapply(columns, is.null, TRUE))) columns
}

# Some rows of columns that have been read. They stand in for SparkR's list of rows.
batch <- function(columns, from, to) {
  structure(list(columns = columns, from = from, to = to), class = "envspark_batch")
}

frame_of_batch <- function(batch, names) {
  rows <- batch$from:batch$to
  # To SparkR a null is a logical NA, which only the values beside it give another type.
  columns <- lapply(batch$columns, function(column) {
    if (all(column$null[rows])) rep(NA, length(rows)) else column$values[rows]
  })
  structure(columns, names = unlist(names), class = "data.frame", row.names = .set_row_names(length(rows)))
}

# The input of dapply.
read_batch <- function(bytes, width) {
  rows <- walk_rows(bytes, width)
  if (is.null(rows) || any(rows$ends != c(rows$starts[-1], length(bytes) + 1))) return(NULL)
  columns <- read_columns(bytes, rows$places)
  if (!is.null(columns)) batch(columns, 1L, length(rows$starts))
}

# The input of gapply, in which each group's rows are followed by "r" and its key, which is a row too.
read_groups <- function(bytes, width, read_key) {
  rows <- walk_rows(bytes, width)
  if (is.null(rows)) return(NULL)
  # A key with as many values as a row has been taken for one.
  kept <- rows$starts != c(-1L, rows$ends[-length(rows$ends)]) + 1L
  ends <- rows$ends[kept]
  following <- c(rows$starts[kept][-1], length(bytes) + 1L)
  last <- which(ends != following)
  if (!length(ends) %in% last || any(ends > following) || any(bytes[ends[last]] != TYPES[["r"]])) return(NULL)
  sizes <- following[last] - ends[last] - 1L
  source <- rawConnection(bytes[spans(ends[last] + 1L, sizes)])
  on.exit(close(source))
  keys <- tryCatch(error = function(error) NULL, lapply(cumsum(sizes), function(end) {
    key <- read_key(source)
    if (seek(source) == end) key else stop("This was no key.")
  }))
  columns <- if (!is.null(keys)) read_columns(bytes, lapply(rows$places, `[`, kept))
  if (is.null(columns)) return(NULL)
  list(keys = keys, data = Map(batch, list(columns), c(1L, last[-length(last)] + 1L), last))
}

# Collecting

# Turns a column that the driver's SparkrRows has packed into a few pieces, which c() joins to the same
# vector as it would the single values. That depends on the first value, and on whether there is a null.
unpack_column <- function(type, nulls, bytes) {
  null <- as.logical(nulls)
  count <- sum(!null)
  values <- switch(type,
                   i = read_numbers(bytes, "integer", count),
                   b = as.logical(bytes),
                   d = read_numbers(bytes, "double", count),
                   c = read_strings(bytes, count),
                   D = read_dates(read_strings(bytes, count)),
                   t = as.POSIXct(read_numbers(bytes, "double", count), origin = "1970-01-01"))
  values <- with_nulls(values, null)
  first <- match(TRUE, null)
  if (count == 0) return(list(rep(NA, length(null))))
  if (is.na(first)) return(list(values))
  Filter(length, list(values[seq_len(first - 1)], NA, values[-seq_len(first)]))
}

read_dates <- function(texts) {
  days <- read_days(texts)
  # A day that only Java's calendar has, such as 1500-02-29, is an error in SparkR too.
  if (anyNA(days)) as.Date(texts[is.na(days)][[1]])
  .Date(days)
}
