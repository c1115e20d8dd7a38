# Runs a cell as R's console would, with tables and plots sent to the session.

plots <- file.path(tempdir(), "envspark-plots")
row_limit <- 1

open_plot <- function(...) {
  dir.create(plots, showWarnings = FALSE, recursive = TRUE)
  grDevices::png(file.path(plots, paste0(length(dir(plots)) + 1000, "-%04d.png")),
                 width = getOption("repr.plot.width", 7), height = getOption("repr.plot.height", 5),
                 units = "in", res = 96, type = "cairo")
}

base64 <- function(bytes) {
  padding <- -length(bytes) %% 3
  groups <- colSums(matrix(as.integer(c(bytes, raw(padding))), 3) * c(65536, 256, 1))
  digits <- rbind(groups %/% 262144, groups %/% 4096 %% 64, groups %/% 64 %% 64, groups %% 64)
  text <- c(LETTERS, letters, 0:9, "+", "/")[digits + 1]
  text[length(text) + 1 - seq_len(padding)] <- "="
  paste(text, collapse = "")
}

send_plots <- function() {
  # Only our own devices: the user may be drawing into a file over several cells.
  for (device in grDevices::dev.list()) {
    if (isTRUE(startsWith(as.character(attr(.Devices[[device]], "filepath")), plots))) {
      grDevices::dev.off(device)
    }
  }
  for (file in dir(plots, full.names = TRUE)) {
    image <- base64(readBin(file, "raw", file.size(file)))
    send("display_data", list(data = list("image/png" = image, "text/plain" = "<Plot>")))
    unlink(file)
  }
}

# One item of a list column. Brackets and quotes tell 1:3 from the text "1, 2, 3".
item_text <- function(item, depth = 1) {
  if (is.null(item)) return("null")
  if (!is.null(dim(item))) {
    return(paste0("<", class(item)[[1]], " ", paste(dim(item), collapse = " x "), ">"))
  }
  if (!is.atomic(item) && (!is_list_column(item) || depth > 5)) {
    return(paste0("<", class(item)[[1]], ">"))
  }
  shown <- utils::head(item, 100)
  texts <- if (is.list(item)) vapply(shown, item_text, "", depth + 1)
  else if (is.character(item)) encodeString(shown, quote = "\"")
  else cell_texts(shown)
  if (is.atomic(item) && length(item) == 1 && is.null(names(item))) return(paste(texts))
  if (!is.null(names(item))) texts <- paste0(names(shown), ": ", texts, recycle0 = TRUE)
  if (length(item) > length(shown)) texts <- c(texts, paste("...", length(item), "in all"))
  sprintf(if (is.null(names(item))) "[%s]" else "{%s}", paste(texts, collapse = ", "))
}

# Not a list that stands for something else, such as a time or a model.
is_list_column <- function(x) is.list(x) && (all(oldClass(x) == "AsIs") || inherits(x, "list"))

cell_texts <- function(column) {
  if (!is.null(dim(column))) {
    parts <- lapply(as.data.frame(column), cell_texts)
    return(do.call(paste, c(unname(parts), sep = ", ")))
  }
  if (is_list_column(column)) {
    return(vapply(column, function(item) if (is.null(item)) NA_character_ else item_text(item), ""))
  }
  if (is.list(column)) return(format(column))
  texts <- as.character(column)
  # That would write 100000 as 1e+05, and drop the digits after the fifteenth.
  if (is.double(column) && all(oldClass(column) == "AsIs")) {
    numbers <- unclass(column)[is.finite(column)] + 0
    whole <- numbers == round(numbers) & abs(numbers) < 1e16
    texts[is.finite(column)] <- ifelse(whole, sprintf("%.0f", numbers), number_texts(numbers))
  }
  texts
}

frame_table <- function(frame, limit) {
  shown <- as.data.frame(frame)[seq_len(min(limit, nrow(frame))), , drop = FALSE]
  columns <- lapply(shown, cell_texts)
  if (is.character(attr(frame, "row.names"))) columns <- c(list(" " = rownames(shown)), columns)
  rows <- lapply(seq_len(nrow(shown)), function(i) I(unname(vapply(columns, `[`, "", i))))
  list(columns = I(as.character(names(columns))), rows = rows, more = nrow(frame) > limit)
}

# Shows a data frame, or the first rows of a Spark frame, as a table, and draws HTML. Prints
# anything else.
display <- function(value, limit = row_limit) {
  if (draw_html(value)) return(invisible(NULL))
  value <- keep_table(value, limit)
  table <- if (is.data.frame(value)) frame_table(value, limit) else spark$table(value, limit)
  if (is.null(table)) print(value)
  else send("display_data", list(data = list("application/vnd.envspark.table+json" = table)))
  invisible(NULL)
}

# Stands in for utils::View, which needs a window system.
view <- function(x, title) {
  if (!missing(title)) cat(title, "\n", sep = "")
  display(if (is.atomic(x) && length(x) > 0) as.data.frame(x) else x)
}

describe <- function(kind, condition) {
  call <- conditionCall(condition)
  known <- !is.null(call) && !identical(call, quote(eval(expression, frame)))
  paste0(kind, if (known) paste(" in", deparse(call, nlines = 1)), ": ", conditionMessage(condition))
}

run_expression <- function(expression, frame = globalenv()) {
  result <- withVisible(eval(expression, frame))
  if (!result$visible || draw_html(result$value)) return()
  if (is.data.frame(result$value)) display(result$value)
  else if (isS4(result$value)) methods::show(result$value)
  else eval(quote(base::print(x)), list(x = result$value), globalenv())
}

to_stderr <- function(text, restart) {
  send("stream", list(name = "stderr", text = text))
  tryInvokeRestart(restart)
}

fail <- function(name, text, ...) {
  send("error", list(ename = name, evalue = text, ...))
  "error"
}

run_cell <- function(code) {
  expressions <- tryCatch(parse(text = code, keep.source = TRUE), error = identity)
  if (inherits(expressions, "error")) {
    text <- paste("Error:", conditionMessage(expressions))
    return(fail("Error", text, traceback = I(text)))
  }
  tryCatch({
    withCallingHandlers(
      withRestarts(for (expression in expressions) run_expression(expression),
                   envspark_end_cell = function() NULL),
      message = function(note) to_stderr(conditionMessage(note), "muffleMessage"),
      warning = function(note) {
        if (getOption("warn") %in% 0:1) {
          to_stderr(paste0(describe("Warning", note), "\n"), "muffleWarning")
        }
      })
    "ok"
  }, error = function(error) {
    report <- spark$report(error)
    text <- describe("Error", error)
    if (is.null(report)) fail("Error", text, traceback = I(text))
    else fail("Error", text, spark = report, traceback = list())
  })
}

complete <- function(code) {
  line <- sub("(?s).*\n", "", code, perl = TRUE)
  utils:::.assignLinebuffer(line)
  utils:::.assignEnd(nchar(line))
  token <- utils:::.guessTokenFromLine()
  utils:::.completeToken()
  before <- iconv(substr(code, 1, nchar(code) - nchar(token)), "UTF-8", "UTF-16BE", toRaw = TRUE)
  list(matches = I(utils:::.retrieveCompletions()), cursor_start = length(before[[1]]) %/% 2)
}
