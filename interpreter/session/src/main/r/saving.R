# Keeps the table that a cell with saveAs shows, with its types. See the driver's SavedRows.

# Where the running cell's table goes. Empty without saveAs.
table_file <- ""

# Returns what to show: for a frame of SparkR, the very rows that were kept.
keep_table <- function(value, limit) {
  if (!nzchar(table_file)) return(value)
  if (!is.data.frame(value)) return(spark$keep_rows(value, limit, table_file))
  refusal <- if (file.size(table_file) > 0) "its cell showed several tables. Save a cell that shows one."
  else write_shared(value, table_file)$refusal
  if (nzchar(refusal)) write_shared(refusal, table_file)
  value
}
