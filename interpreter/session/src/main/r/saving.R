# Keeps the table that a cell with saveAs shows, with its types. See envspark.driver.sql.SavedRows.

# Where the running cell's table goes. Empty without saveAs.
table_file <- ""

# Returns what to show: for a frame of SparkR, the very rows that were kept.
keep_table <- function(value, limit) {
  if (!nzchar(table_file)) return(value)
  if (inherits(value, "SparkDataFrame")) {
    return(SparkR:::dataFrame(SparkR:::callJStatic("envspark.driver.sql.SavedRows", "keep", value@sdf,
                                                   as.integer(limit), table_file)))
  }
  if (inherits(value, "tbl_spark")) {
    sparklyr::invoke_static(sparklyr::spark_connection(value), "envspark.driver.sql.SavedRows", "keep",
                            sparklyr::spark_dataframe(value), as.integer(limit), table_file)
  } else if (is.data.frame(value)) {
    refusal <- if (file.size(table_file) > 0) "its cell showed several tables. Save a cell that shows one."
    else write_shared(value, table_file)$refusal
    if (nzchar(refusal)) write_shared(refusal, table_file)
  }
  value
}
