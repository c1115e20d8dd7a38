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
  disconnect()
  internal("connectBackend")("localhost", gateway$port, 6000, gateway$secret)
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
  last_words = "TIMING_DATA",
  hooks = list(compute = list(
    fits = function(own) {
      identical(names(formals(own)), c("mode", "partition", "serializer", "deserializer", "key",
                                       "colNames", "computeFunc", "inputData"))
    },
    wrap = function(own, tools) {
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
