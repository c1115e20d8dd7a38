# Takes the settings that code gives SparkR's and sparklyr's own ways of starting Spark to the session.

# A list as a JSON object of texts, which it is even when empty.
as_texts <- function(values) {
  texts <- lapply(values, function(value) {
    text <- if (is.logical(value)) tolower(value)
    else format(value, scientific = FALSE, trim = TRUE, justify = "none")
    paste(text, collapse = ",")
  })
  structure(texts, names = as.character(names(values)))
}

need_spark <- function(client, settings = list()) {
  ask("NeedSpark", client = client, settings = as_texts(settings), use = TRUE)
}
