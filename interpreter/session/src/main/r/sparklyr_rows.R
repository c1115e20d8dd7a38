# Reads and writes the rows of spark_apply by column, where sparklyr's worker takes one value at a
# time. Each function returns NULL for what it does not know, and sparklyr's own code then runs.
#
# A value is a letter for its type and then its bytes, and a null is the letter n alone. A text has
# its length before it. A list is the letter l, a length, and that many values.

WIDTHS <- c(n = 0L, b = 4L, i = 4L, D = 4L, d = 8L, t = 8L, c = 4L)
LIST <- charToRaw("l")
NOTHING <- charToRaw("n")
LIST_BYTES <- 5L

# The bytes of a value by its letter's code plus one, without the characters of a text.
SIZES <- replace(rep(NA_integer_, 256), utf8ToInt(paste(names(WIDTHS), collapse = "")) + 1L, WIDTHS + 1L)

as_bytes <- function(values) writeBin(values, raw(), endian = "big", useBytes = TRUE)
list_start <- function(length) c(LIST, as_bytes(as.integer(length)))

# The places of the `widths` bytes that follow each of the places `after`.
places <- function(after, widths) sequence(rep_len(widths, length(after)), after + 1L)

numbers_after <- function(bytes, after, what, width) {
  readBin(bytes[places(after, width)], what, length(after), endian = "big")
}

list_length <- function(bytes, at) if (bytes[at] == LIST) numbers_after(bytes, at, "integer", 4L) else NA

# A list of groups, each of which is a list of columns. Where rows are not `grouped`, there is one.
# sparklyr puts each group into a list of its own, and each row too if they are `wrapped`.
read_groups <- function(bytes, grouped, wrapped) {
  # The worker does not compile by itself, and for many values it pays.
  if (length(bytes) > 5e5) find_values <- compiler::cmpfun(find_values)
  count <- list_length(bytes, 1L)
  if (is.na(count) || count == 0) return(NULL)
  groups <- vector("list", if (grouped) count else 1L)
  at <- if (grouped) 1L + LIST_BYTES else 1L
  for (group in seq_along(groups)) {
    if (grouped && !identical(list_length(bytes, at), 1L)) return(NULL)
    found <- find_values(bytes, at + grouped * LIST_BYTES, if (wrapped) list_start(1))
    if (is.null(found)) return(NULL)
    columns <- lapply(seq_len(nrow(found$starts)), function(column) read_column(bytes, found$starts[column, ]))
    if (any(vapply(columns, is.null, TRUE))) return(NULL)
    groups[[group]] <- columns
    at <- found$end
  }
  if (at == length(bytes) + 1) groups
}

# Where each value of the list of rows at `at` starts, with a row of the matrix for each column.
find_values <- function(bytes, at, around_row) {
  rows <- list_length(bytes, at)
  at <- at + LIST_BYTES
  columns <- list_length(bytes, at + length(around_row))
  if (!isTRUE(rows > 0 && columns > 0)) return(NULL)
  row_start <- c(around_row, list_start(columns))
  gap <- length(row_start)
  sizes <- SIZES
  starts <- matrix(0L, columns, rows)
  for (row in seq_len(rows)) {
    at <- at + gap
    for (column in seq_len(columns)) {
      starts[column, row] <- at
      letter <- as.integer(bytes[at])
      size <- sizes[letter + 1L]
      if (is.na(size)) return(NULL)
      if (letter == 99L) { # The code of c.
        size <- size + as.integer(bytes[at + 4L]) + 256L * (as.integer(bytes[at + 3L]) +
          256L * (as.integer(bytes[at + 2L]) + 256L * as.integer(bytes[at + 1L])))
      }
      at <- at + size
    }
  }
  if (all(bytes[places(starts[1, ] - gap - 1L, gap)] == row_start)) list(starts = starts, end = at)
}

read_column <- function(bytes, starts) {
  present <- bytes[starts] != NOTHING
  # With nothing but nulls, sparklyr has no type either.
  if (!any(present)) return(rep(NA, length(starts)))
  starts <- starts[present]
  letter <- bytes[starts[[1]]]
  if (any(bytes[starts] != letter)) return(NULL)
  integers <- function() numbers_after(bytes, starts, "integer", 4L)
  doubles <- function() numbers_after(bytes, starts, "double", 8L)
  values <- switch(rawToChar(letter),
    b = as.logical(integers()), i = integers(), D = .Date(as.double(integers())), d = doubles(),
    t = as.POSIXct(doubles(), origin = "1970-01-01"), c = read_texts(bytes, starts + 4L, integers()))
  if (all(present)) values else values[replace(cumsum(present), !present, NA)]
}

read_texts <- function(bytes, after, sizes) {
  # Indexes take four times the memory of the bytes, so a long column is read in parts.
  parts <- lapply(parts_of(sizes), function(part) {
    # The byte after each text becomes the zero that ends it.
    text <- bytes[places(after[part], sizes[part] + 1L)]
    text[cumsum(sizes[part] + 1L)] <- as.raw(0)
    if (sum(text == as.raw(0)) == length(part)) readBin(text, "character", length(part))
  })
  if (any(vapply(parts, is.null, TRUE))) return(NULL)
  `Encoding<-`(unlist(parts), "UTF-8")
}

# Divides the indexes of the sizes into runs of about a megabyte.
parts_of <- function(sizes) {
  last <- cumsum(rle(cumsum(as.double(sizes)) %/% 2^20)$lengths)
  Map(seq.int, c(1L, utils::head(last, -1) + 1L), last)
}

letter_of <- function(column) {
  if (is.null(attributes(column))) {
    return(switch(typeof(column), logical = "b", integer = "i", double = "d", character = "c", NA))
  }
  if (!all(names(attributes(column)) %in% c("class", "tzone")) || !is.numeric(unclass(column))) return(NA)
  if (identical(class(column), c("POSIXct", "POSIXt"))) return("t")
  # sparklyr warns of a day that is no integer of R's.
  if (identical(class(column), "Date") && all(abs(unclass(column)) < .Machine$integer.max, na.rm = TRUE)) "D" else NA
}

# The bytes of a list of the frame's rows.
write_rows <- function(frame) {
  known <- identical(class(frame), "data.frame") || identical(class(frame), c("tbl_df", "tbl", "data.frame"))
  if (!known || length(frame) == 0 || any(lengths(frame) != nrow(frame))) return(NULL)
  letters <- unlist(lapply(frame, letter_of), use.names = FALSE)
  if (anyNA(letters)) return(NULL)
  columns <- Map(function(column, letter) {
    switch(letter, c = enc2utf8(column), t = as.double(column), unclass(column))
  }, unname(as.list(frame)), letters)
  sizes <- Reduce(`+`, Map(value_sizes, columns, letters), as.double(LIST_BYTES))
  if (sum(sizes) >= .Machine$integer.max - 1000) return(NULL)
  parts <- lapply(parts_of(sizes), function(part) {
    write_part(lapply(columns, `[`, part), letters, as.integer(sizes[part]))
  })
  unlist(c(list(list_start(nrow(frame))), parts))
}

# NaN is a value, where NA is a null.
is_present <- function(column) !is.na(column) | is.nan(column)

value_sizes <- function(column, letter) {
  1L + is_present(column) * (WIDTHS[[letter]] + if (letter == "c") text_sizes(column) else 0L)
}

# The JVM wants a zero after each text.
text_sizes <- function(texts) nchar(texts, "bytes", keepNA = FALSE) + 1L

write_part <- function(columns, letters, sizes) {
  bytes <- raw(sum(sizes))
  after <- cumsum(sizes) - sizes
  bytes[places(after, LIST_BYTES)] <- list_start(length(columns))
  after <- after + LIST_BYTES
  for (at in seq_along(columns)) {
    letter <- letters[[at]]
    present <- is_present(columns[[at]])
    values <- columns[[at]][present]
    starts <- after[present] + 1L
    bytes[after + 1L] <- NOTHING
    bytes[starts] <- charToRaw(letter)
    numbers <- switch(letter, c = text_sizes(values), d = , t = values, as.integer(values))
    bytes[places(starts, WIDTHS[[letter]])] <- as_bytes(numbers)
    if (letter == "c") bytes[places(starts + 4L, numbers)] <- as_bytes(values)
    after <- after + value_sizes(columns[[at]], letter)
  }
  bytes
}
