# Every use of sparklyr that is private or differs by version, and every patch of it. See compat.R.

PACKAGE <- "sparklyr"
capabilities <- list()

SOCKETS <- c("backend", "monitoring", "gateway")

# What spark_config() has by itself, for a Spark that sparklyr starts.
OWN_SETTINGS <- c("spark.env.SPARK_LOCAL_IP.local", "spark.sql.shuffle.partitions.local",
                  "spark.sql.legacy.utcTimestampFunc.enabled")

capabilities$attach <- list(
  name = "attach sparklyr to the application",
  without = "sparklyr cells cannot use Spark. Use R cells, or another r-sparklyr.",
  probe = function() {
    mentions("spark_connect", "spark_connect_method(")
    mentions("as_spark_method", "spark_method_")
    mentions("core_invoke_socket", "sc$backend", "sc$monitoring")
    internal("new_spark_gateway_connection")
  })

# Makes spark_connect(method = "envspark") connect to the driver that `gateway()` describes.
register_method <- function(gateway) {
  open_connection <- function(x, method, master, config, ...) {
    # On any error sparklyr would cancel all jobs, those of other languages too. This stops it.
    state <- list2env(list(cancelling_all_jobs = TRUE, is_envsparks = TRUE))
    if (!has("cancel")) config$sparklyr.cancellable <- FALSE
    internal("new_spark_gateway_connection")(c(
      list(master = master, method = "gateway", app_name = gateway()$name, config = config,
           state = state, home_version = numeric_version(sub("-.*", "", gateway()$version))),
      sapply(SOCKETS, function(name) open_socket(gateway()), simplify = FALSE)))
  }
  registerS3method("spark_connect_method", "spark_method_envspark", open_connection,
                   asNamespace(PACKAGE))
}

open_socket <- function(gateway) {
  # sparklyr polls: a read that gives up each second lets R notice a cancel.
  socket <- socketConnection("127.0.0.1", gateway$port, blocking = TRUE, open = "wb", timeout = 1)
  writeBin(charToRaw(gateway$secret), socket)
  class(socket) <- c(class(socket), "shell_backend")
  socket
}

# Has spark_disconnect stop Spark, as it does for sparklyr's own connections. A notebook's is shared.
stop_at_disconnect <- function() {
  own <- replace_function("spark_disconnect", function(sc, ...) {
    if (inherits(sc, "spark_connection") && isTRUE(sc$state$is_envsparks) && sparklyr::connection_is_open(sc)) {
      try(sparklyr::invoke(sparklyr::spark_context(sc), "stop"), silent = TRUE)
    }
    own(sc, ...)
  })
}

disconnect <- function(connection) {
  for (socket in connection[SOCKETS]) try(close(socket), silent = TRUE)
}

# Every table holds a copy of sc with the socket's number in it, so the new socket must get that
# number: R takes the lowest that is free.
reconnect <- function(connection, gateway) {
  number <- as.integer(connection$backend)
  close(getConnection(number))
  opened <- list(open_socket(gateway))
  while (as.integer(opened[[1]]) < number) opened <- c(list(open_socket(gateway)), opened)
  lapply(opened[-1], close)
  # Kept, or R would close it as unused.
  connection$state$reopened <- opened[[1]]
  connection$state$status <- list()
}

capabilities$end <- list(
  name = "notice that the driver has ended",
  without = "A call to a driver that has died waits until it is cancelled.",
  probe = function() {
    takes("read_bin_wait", "con", "what", "n", "endian")
    mentions("read_bin_wait", "sc$state$use_monitoring", "sc$monitoring", "sc$backend")
  })

# sparklyr takes a closed socket for a slow one, and would wait for thirty days.
notice_end <- function() {
  own <- replace_function("read_bin_wait", function(con, what, n, endian = NULL) {
    if (!isTRUE(con$state$is_envsparks)) return(own(con, what, n, endian))
    socket <- if (isTRUE(con$state$use_monitoring)) con$monitoring else con$backend
    while (!socketSelect(list(socket), timeout = 1)) NULL
    values <- readBin(socket, what, n, endian = if (is.null(endian)) .Platform$endian else endian)
    if (n > 0 && length(values) == 0) stop("The Spark driver has ended.", call. = FALSE)
    values
  })
}

capabilities$cancel <- list(
  name = "keep sparklyr from cancelling the jobs of other cells",
  without = paste("Its setting sparklyr.cancellable is turned off. If it ignores that, an error in a",
                  "sparklyr cell cancels all running jobs."),
  probe = function() mentions("core_invoke_cancel_running", "sc$state$cancelling_all_jobs"))

capabilities$reports <- list(
  name = "see which task of a local spark_apply has failed",
  without = "After a crash of R, the error may speak of the input of an earlier failure.",
  probe = function() takes("core_handle_known_errors", "sc", "msg"))

# With a local master, sparklyr puts the end of a log that we do not have in the place of Spark's report.
keep_reports <- function() {
  own <- replace_function("core_handle_known_errors", function(sc, msg) {
    if (!isTRUE(sc$state$is_envsparks)) own(sc, msg)
  })
}

capabilities$tasks <- list(
  name = "see spark_apply call its function",
  without = "What it prints, and its error, stay in the executor's log. Write 'logs' in a session cell.",
  # The script in sparklyr's jar is made of these same functions.
  probe = function() for (name in names(task$hooks)) stopifnot(task$hooks[[name]]$fits(internal(name))))

# For task.R, which describes the parts.
task <- list(
  failure = "sparklyr worker rscript failure",
  own_stop = "originalStop",
  hooks = list(
    spark_worker_execute_closure = list(
      fits = function(own) {
        names <- names(formals(own))
        identical(utils::tail(names, 1), "partition_index") && all(c("df", "grouped_by") %in% names) &&
          sum(all.names(body(own)) == "do.call") == 1
      },
      wrap = function(own, tools) {
        # Its one do.call is that of the user's function.
        call_closure <- function(closure, arguments) {
          rows <- parent.frame()$df
          by <- unlist(parent.frame()$grouped_by)
          # That do.call would work out an argument that is code.
          arguments <- do.call(list, arguments, envir = parent.frame())
          tools$call_user(closure, arguments, nrow(rows), if (length(by)) lapply(.subset(rows, by), `[[`, 1))
        }
        environment(own) <- list2env(list(worker_log = function(...) NULL, do.call = call_closure),
                                     parent = globalenv())
        function(...) tools$watch(...elt(...length()), own(...))
      }),
    # sparklyr catches what goes wrong around the function, and only logs it.
    worker_log_error = list(
      fits = function(own) identical(names(formals(own)), "..."),
      wrap = function(own, tools) function(...) {
        # Its call stack has the rows in it.
        if (startsWith(paste0(..1), "collected callstack")) return(invisible())
        tools$report(simpleError(paste0(...)))
        own(...)
      })))
