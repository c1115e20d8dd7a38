# Every use of SparkR that is private or differs by version, and every patch of it. See compat.R.

PACKAGE <- "SparkR"
capabilities <- list()

# Every use of Spark reads one of these from SparkR's state.
STATE <- c(".sparkRCon", ".sparkRjsc", ".sparkRsession")
VARIABLES <- c("EXISTING_SPARKR_BACKEND_PORT", "SPARKR_BACKEND_AUTH_SECRET")

capabilities$attach <- list(
  name = "attach SparkR to the application",
  without = "R cells cannot use Spark. Use sparklyr cells, or another SparkR.",
  probe = function() {
    stopifnot(is.environment(internal(".sparkREnv")))
    mentions("sparkR.sparkContext", VARIABLES)
    mentions("sparkR.session", ".sparkRjsc", ".sparkRsession")
    mentions("invokeJava", ".sparkRCon")
  })

state <- function() internal(".sparkREnv")

forget <- function() rm(list = intersect(STATE, ls(state(), all.names = TRUE)), envir = state())

# Has SparkR's next use of Spark call `connect`, which must call `attach_to`.
attach_at_first_use <- function(connect) {
  forget()
  lapply(STATE, function(name) {
    makeActiveBinding(name, function(value) {
      connect()
      get(name, state())
    }, state())
  })
}

# Has `start_session`, which calls SparkR's own sparkR.session, find the driver and start none.
attach_to <- function(gateway, start_session) {
  forget()
  do.call(Sys.setenv, structure(list(gateway$port, gateway$secret), names = VARIABLES))
  on.exit(Sys.unsetenv(VARIABLES))
  start_session()
}

spark_session <- function() {
  need("attach")
  get(".sparkRsession", state())
}

disconnect <- function() close(state()$.sparkRCon)

capabilities$reconnect <- list(
  name = "keep SparkR's frames over a cancel",
  without = "After a cancel, make them again.",
  probe = function() takes("connectBackend", "hostname", "port", "timeout", "authSecret"))

reconnect <- function(gateway) {
  old <- state()$.sparkRCon
  internal("connectBackend")("localhost", gateway$port, 6000, gateway$secret)
  close(old)
}

# An interrupt or a time limit leaves a call's answer unread, and each later call would get that of the
# one before. So the next call, which may be in the user's clean-up code, first has `recover` run.
watch_calls <- function(recover) {
  is_out_of_step <- FALSE
  on_interrupt <- function(signal) is_out_of_step <<- TRUE
  on_error <- function(error) {
    limits <- gettext(c("reached elapsed time limit", "reached CPU time limit"), domain = "R")
    text <- conditionMessage(error)
    # The driver may close the connection of a call that a cancel interrupts, and R's signal may be late.
    if (isTRUE(text %in% limits) || isTRUE(startsWith(text, "No status is returned"))) is_out_of_step <<- TRUE
  }
  invokeJava <- replace_function("invokeJava", function(...) {
    if (is_out_of_step) {
      recover()
      is_out_of_step <<- FALSE
    }
    withCallingHandlers(invokeJava(...), interrupt = on_interrupt, error = on_error)
  })
}

capabilities$frames <- list(
  name = "pass SparkR's frames to the driver",
  without = paste("In place of display(), use head(). Pass a frame to another language as a view.",
                  "After an install, make frames again, or they may give their old results."),
  probe = function() {
    mentions("dapplyInternal", "x@sdf")
    stopifnot(names(formals(internal("dataFrame")))[[1]] == "sdf")
  })

to_java <- function(frame) {
  need("frames")
  frame@sdf
}

from_java <- function(java_frame) internal("dataFrame")(java_frame)

with_plan <- function(frame, java_frame) {
  frame@sdf <- java_frame
  frame
}

APPLIES <- c("dapplyInternal", "gapplyInternal")

capabilities$results <- list(
  name = "check what the functions of dapply and gapply return",
  without = "A result that does not fit the schema gets Spark's own error.",
  probe = function() for (name in APPLIES) takes(name, "x", "func", "schema"))

# `checked` gets the user's function and its structType, and returns the function to send.
check_results <- function(checked) {
  lapply(APPLIES, function(name) {
    own <- internal(name)
    utils::assignInNamespace(name, ns = PACKAGE, function(x, func, schema) {
      if (is.character(schema)) schema <- SparkR::structType(schema)
      own(x, if (is.null(schema)) func else checked(func, schema), schema)
    })
  })
}

# SparkR's form of rows has no version of its own, and sparkr_rows.R needs R 4.
knows_rows <- function() {
  version <- package_version(getNamespaceVersion(PACKAGE))
  stopifnot(version >= "3.3", version < "4.2", getRversion() >= "4.0")
  mentions("serializeRow", "writeList(rawObj, row)")
}

capabilities$create <- list(
  name = "send a data.frame to Spark by column",
  without = "createDataFrame is as slow as in plain SparkR.",
  probe = function() {
    knows_rows()
    takes("createDataFrame", "data", "schema", "samplingRatio", "numPartitions")
    takes("getSchema", "schema", "firstRow", "rdd")
    takes("getMaxAllocationLimit", "sc")
    mentions("createDataFrame", SQL_UTILS, "createDF", "getJavaSparkContext", "getSparkSession()",
             "dataFrame(sdf)")
  })

SQL_UTILS <- "org.apache.spark.sql.api.r.SQLUtils"

uses_arrow <- function() SparkR::sparkR.conf("spark.sql.execution.arrow.sparkr.enabled", "false") == "true"

# `rows` is sparkr_rows.R. Spark gets the very bytes that SparkR's worker would give it, with no worker.
create_by_column <- function(rows) {
  own <- replace_function("createDataFrame", function(data, schema = NULL, samplingRatio = 1,
                                                      numPartitions = NULL) {
    session <- internal("getSparkSession")()
    columns <- lapply(rows$columns_of(data), function(x) if (is.factor(x)) as.character(x) else x)
    slices <- if (is.null(numPartitions)) 1L else numPartitions
    usual <- length(columns) > 0 && is.numeric(slices) && isTRUE(slices %in% seq_len(nrow(data)))
    blocks <- if (usual && !uses_arrow()) rows$without_compiling(rows$write_rows(columns))
    context <- if (!is.null(blocks)) SparkR::sparkR.callJStatic(SQL_UTILS, "getJavaSparkContext", session)
    if (is.null(blocks) || !slices_evenly(context, blocks, prod(dim(data)), slices)) {
      blocks <- NULL
      return(own(data, schema, samplingRatio, numPartitions))
    }
    schema <- internal("getSchema")(if (is.null(schema)) names(data) else schema, lapply(columns, `[[`, 1))
    stopifnot(class(schema) == "structType")
    rdd <- SparkR::sparkR.callJStatic(driver_class("SparkrRows"), "parallelize", context, blocks,
                                      as.integer(slices))
    from_java(SparkR::sparkR.callJStatic(SQL_UTILS, "createDF", rdd, schema$jobj, session))
  })
}

# SparkR limits the size of a call. It also cuts other partitions if a slice of its list of rows would be
# larger than that limit in R's memory, where a value takes less than 1000 bytes beside its text.
slices_evenly <- function(context, blocks, values, slices) {
  limit <- internal("getMaxAllocationLimit")(context)
  bytes <- sum(as.double(lengths(blocks)))
  bytes < limit && (slices == 1 || 2 * bytes + 1000 * values < limit * slices)
}

capabilities$collect <- list(
  name = "collect a SparkR frame by column",
  without = "collect is as slow as in plain SparkR.",
  probe = function() {
    knows_rows()
    takes("callJStatic", "className", "methodName", "...")
    code <- deparse(methods::getMethod(internal("collect"), "SparkDataFrame"), width.cutoff = 500L)
    for (words in c("dfToCols", "length(listCols[[1]])", "do.call(c, col)")) {
      stopifnot(any(grepl(words, code, fixed = TRUE)))
    }
  })

# SparkR's collect asks the JVM for a list of values for each column, takes its length, and joins it with
# c(). It gets a few long pieces instead, and does the rest as ever.
collect_by_column <- function(rows) {
  registerS3method("length", "envspark_pieces", function(x) attr(x, "rows"), baseenv())
  own <- replace_function("callJStatic", function(className, methodName, ...) {
    if (!identical(methodName, "dfToCols") || className != SQL_UTILS) return(own(className, methodName, ...))
    lapply(own(driver_class("SparkrRows"), "collect", ...), function(column) {
      if (length(column) == 1) return(column[[1]])
      structure(do.call(rows$unpack_column, column), class = "envspark_pieces", rows = length(column[[2]]))
    })
  })
}

capabilities$apply <- list(
  name = "read and write the rows of dapply and gapply by column",
  without = "They are as slow as in plain SparkR.",
  probe = function() {
    knows_rows()
    takes("readMultipleObjects", "inputCon")
    takes("readMultipleObjectsWithKeys", "inputCon")
    takes("writeRowSerialize", "outputCon", "rows")
    # What this makes of lists, such as their row names, depends on the version of R.
    bound <- rbind.data.frame(list(NA, .Date(1), "a"), list(1L, .Date(2), NA), list(2L, NA, "b"))
    stopifnot(identical(unname(as.list(bound)), list(c(NA, 1L, 2L), c(1, 2, NA), c("a", NA, "b"))),
              .row_names_info(bound) == -3)
  })

# In a task's process. Returns a function like the worker script's `compute`, which takes what the patched
# readers give, and gives what the patched writer takes.
apply_by_column <- function(compute, load_part) {
  force(compute)
  patch <- function(...) patch_worker(load_part)
  if (isNamespaceLoaded(PACKAGE)) patch() else setHook(packageEvent(PACKAGE, "attach"), patch)
  function(mode, partition, serializer, deserializer, key, colNames, computeFunc, inputData) {
    if (inherits(inputData, "envspark_batch")) {
      inputData <- rows$without_compiling(rows$frame_of_batch(inputData, colNames))
      deserializer <- "byte"
    }
    by_column <- !is.null(rows) && mode > 0 && serializer == "row"
    # As "byte", a frame goes in and comes out as it is.
    output <- compute(mode, partition, if (by_column) "byte" else serializer, deserializer, key, colNames,
                      computeFunc, inputData)
    if (!by_column) return(output)
    blocks <- rows$without_compiling(rows$write_rows(rows$columns_of(output)))
    if (is.null(blocks)) split(output, seq(nrow(output))) else structure(blocks, class = "envspark_blocks")
  }
}

# The functions of sparkr_rows.R, once SparkR has been patched to use them.
rows <- NULL
is_probed <- FALSE

patch_worker <- function(load_part) {
  if (is_probed) return()
  is_probed <<- TRUE
  load_part("compat", environment(patch_worker))
  if (inherits(try(capabilities$apply$probe(), silent = TRUE), "try-error")) return()
  rows <<- load_part("sparkr_rows", new.env(parent = baseenv()))
  patch_reader("readMultipleObjects", rows, rows$read_batch)
  patch_reader("readMultipleObjectsWithKeys", rows, function(bytes, width) {
    rows$read_groups(bytes, width, internal("readObject"))
  })
  own <- replace_function("writeRowSerialize", function(outputCon, rows) {
    if (!inherits(rows, "envspark_blocks")) return(own(outputCon, rows))
    for (block in rows) writeBin(block, outputCon)
  })
}

patch_reader <- function(name, rows, by_column) {
  own <- replace_function(name, function(inputCon) {
    # The worker script's mode is 0 for an RDD, whose function gets the list of rows itself.
    if (!isTRUE(globalenv()$mode > 0)) return(own(inputCon))
    rows$without_compiling(rows$read_input(inputCon, length(globalenv()$colNames), by_column, own))
  })
}

capabilities$tasks <- list(
  name = "see a SparkR task call its function",
  without = "What it prints stays in the executor's log, and its error has no call stack or input.",
  probe = function() {
    script <- parse(system.file("worker", "worker.R", package = PACKAGE), keep.source = FALSE)
    definition <- Find(function(step) identical(as.list(step)[2], list(quote(compute))), script)
    stopifnot(task$hooks$compute$fits(eval(definition[[3]])))
  })

# For task.R, which describes the parts.
task <- list(
  failure = "R unexpectedly exited",
  forking_script = "daemon.R",
  before_fork = function(tools) patch_worker(tools$load_part),
  last_words = "TIMING_DATA",
  hooks = list(compute = list(
    fits = function(own) {
      identical(names(formals(own)), c("mode", "partition", "serializer", "deserializer", "key",
                                       "colNames", "computeFunc", "inputData"))
    },
    wrap = function(own, tools) {
      own <- apply_by_column(own, tools$load_part)
      function(mode, partition, serializer, deserializer, key, colNames, computeFunc, inputData) {
        tools$watch(partition, own(mode, partition, serializer, deserializer, key, colNames,
                                   through(tools$call_user, mode, computeFunc), inputData))
      }
    })))

# Returns a function like `sent` that has `call_user` call the user's. Mode 1 is dapply's, 2 is
# gapply's, and 0 is that of an RDD, as in spark.lapply.
through <- function(call_user, mode, sent) {
  if (mode == 1) return(function(rows) call_user(sent, list(rows), nrow(rows)))
  if (mode == 2) return(function(key, rows) call_user(sent, list(key, rows), nrow(rows), key))
  if (!identical(all.names(body(sent)), c("{", "lapply", "part", "FUN"))) return(sent)
  each <- environment(sent)$FUN
  function(index, part) lapply(part, function(element) call_user(each, list(element)))
}
