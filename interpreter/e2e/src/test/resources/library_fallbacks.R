# Rscript library_fallbacks.R FOLDER_OF_THE_WORKER CLIENT FUNCTION WORD CODE
# Starts the R worker's side of SparkR or sparklyr with no session, once WORD has been renamed in one
# FUNCTION of the library, as a new release might. Prints the missing capabilities and what CODE says.

arguments <- as.list(commandArgs(trailingOnly = TRUE))
names(arguments) <- c("folder", "client", "name", "word", "code")
load_into <- function(place, name) sys.source(file.path(arguments$folder, paste0(name, ".R")), place)

compat <- new.env()
load_into(compat, "compat")
load_into(compat, paste0(arguments$client, "_compat"))
spark <- new.env()
load_into(spark, arguments$client)

namespace <- suppressWarnings(loadNamespace(compat$PACKAGE))
text <- gsub(arguments$word, "renamed", deparse(namespace[[arguments$name]]), fixed = TRUE)
unlockBinding(arguments$name, namespace)
assign(arguments$name, eval(parse(text = text), namespace), namespace)

helpers <- new.env()
may_attach <- TRUE
say <- function(...) writeLines(paste(...))
need_spark <- function(...) stop("Spark was asked for.")

# What a function of dapply gives or says, where its schema has the columns a and b.
returning <- function(result) {
  compat$replace_function("sparkR.conf", function(...) "false")
  fields <- lapply(c("a", "b"), function(name) list(name = function() name))
  spark$checked_function(function(rows) result, list(fields = function() fields))(NULL)
}

invisible(spark$start())
writeLines(paste0("missing: ", toString(names(which(!compat$available))), "."))
for (step in parse(text = arguments$code)) {
  writeLines(tryCatch(toString(eval(step)), error = conditionMessage))
}
