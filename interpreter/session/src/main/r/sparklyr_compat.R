# Every use of sparklyr that is private or differs by version, and every patch of it. See compat.R.

PACKAGE <- "sparklyr"
capabilities <- list()

SOCKETS <- c("backend", "monitoring", "gateway")
ENDED <- "The Spark driver has ended."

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

# A notebook's Spark also serves its other languages. A program's is its own.
is_shared <- TRUE

# Makes spark_connect(method = "envspark") connect to the driver that `gateway()` describes.
register_method <- function(gateway) {
  open_connection <- function(x, method, master, config, ...) {
    # At an error or an interrupt sparklyr cancels all jobs, unless it thinks that it is doing so already.
    state <- list2env(list(cancelling_all_jobs = is_shared, is_envsparks = TRUE))
    if (is_shared && !has("cancel")) config$sparklyr.cancellable <- FALSE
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

# Has Ctrl-C cancel the jobs and spark_disconnect stop Spark, as they do for sparklyr's own connections.
own_spark <- function() {
  is_shared <<- FALSE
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
  tryCatch(close(suppressWarnings(open_socket(gateway))), error = function(error) stop(ENDED, call. = FALSE))
  number <- as.integer(connection$backend)
  close(getConnection(number))
  opened <- list(open_socket(gateway))
  while (as.integer(opened[[1]]) < number) opened <- c(list(open_socket(gateway)), opened)
  lapply(opened[-1], close)
  # Kept, or R would close it as unused.
  connection$state$reopened <- opened[[1]]
  connection$state$status <- list()
}

capabilities$answers <- list(
  name = "give each sparklyr call its own answer after an interrupt",
  without = "After a cancel, restart R, or calls may get the answers of earlier ones.",
  probe = function() {
    takes("core_invoke_method", "sc", "static", "object", "method", "return_jobj_ref", "...")
    mentions("core_invoke_method_impl", "core_handle_known_errors(sc, msg)")
  })

# An interrupt or a time limit leaves a call's answer unread, and each later call would get that of the
# one before. sparklyr looks for this, but not if R has let go of a Java object meanwhile. So the next
# call, which may be in the user's clean-up code, first has `recover` run.
watch_calls <- function(recover) {
  is_owed <- FALSE
  is_watched <- function(sc) isTRUE(sc$state$is_envsparks) && !isTRUE(sc$state$use_monitoring)
  invoke <- replace_function("core_invoke_method", function(sc, static, object, method, return_jobj_ref, ...) {
    if (!is_watched(sc)) return(invoke(sc, static, object, method, return_jobj_ref, ...))
    list(object, method, ...) # These may make calls of their own.
    if (is_owed) suspendInterrupts(recover())
    is_owed <<- TRUE
    answer <- invoke(sc, static, object, method, return_jobj_ref, ...)
    is_owed <<- FALSE
    answer
  })
  # An error of Spark's is an answer too, and a new connection would lose the job group.
  on_error <- replace_function("core_handle_known_errors", function(sc, msg) {
    if (is_watched(sc)) is_owed <<- FALSE
    on_error(sc, msg)
  })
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
    if (n > 0 && length(values) == 0) stop(ENDED, call. = FALSE)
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

capabilities$sending <- list(
  name = "send large frames to a busy driver",
  without = "copy_to can hang if the driver pauses for a second while it receives the rows.",
  probe = function() stopifnot(sends_by_write_bin(internal("write_bin_args"))))

sends_by_write_bin <- function(own) has_steps(own, list(quote(writeBin(con, backend))))

# R drops the rest of a write that has to wait, after the socket's timeout of a second or at a signal
# of the profiler, and both sides then wait for ever. These writes are too small to have to wait.
sending_whole <- function(own) {
  send <- function(bytes, socket) {
    most <- 2^15
    if (length(bytes) <= most || !inherits(socket, "sockconn")) return(writeBin(bytes, socket))
    for (first in seq(1, length(bytes), most)) {
      while (!socketSelect(list(socket), write = TRUE, timeout = 1)) NULL
      writeBin(bytes[first:min(first + most - 1, length(bytes))], socket)
    }
  }
  with_steps(own, list(quote(writeBin(con, backend))), list(quote(envspark_send(con, backend))),
             list(envspark_send = send))
}

send_whole <- function() replace_function("write_bin_args", sending_whole(internal("write_bin_args")))

# Whether each of these calls is in the function's code exactly once.
has_steps <- function(own, steps) {
  count <- function(code, step) {
    if (identical(code, step)) 1 else sum(vapply(Filter(is.call, as.list(code)), count, 0, step))
  }
  all(vapply(steps, function(step) count(body(own), step), 0) == 1)
}

# The function with `new` calls in the place of the `old` ones. Those can use the `helpers`.
with_steps <- function(own, old, new, helpers) {
  change <- function(code) {
    found <- Position(function(step) identical(code, step), old)
    if (!is.na(found)) return(new[[found]])
    for (at in which(vapply(as.list(code), is.call, TRUE))) code[[at]] <- change(code[[at]])
    code
  }
  body(own) <- change(body(own))
  environment(own) <- list2env(helpers, parent = environment(own))
  own
}

capabilities$copying <- list(
  name = "copy frames to Spark by column",
  without = "copy_to, and each job on its table, is slower.",
  probe = function() {
    takes("spark_serialize_rds", "sc", "df", "columns", "repartition")
    takes("spark_data_translate_columns", "df")
    mentions("spark_serialize_rds", "serialize(x, connection = NULL, version = 2L, xdr = TRUE)",
             "spark_data_build_types(sc, columns)", '"org.apache.spark.sql.SQLUtils", "createDataFrame"')
    # CopiedRows does what the jar does, and no probe can see that.
    stopifnot(utils::packageVersion(PACKAGE)[, 1:2] == "1.9")
  })

copy_by_column <- function() {
  own <- replace_function("spark_serialize_rds", function(sc, df, columns, repartition) {
    partitions <- if (isTRUE(repartition > 0)) as.integer(repartition) else if (isTRUE(repartition <= 0)) 1L
    # sparklyr has another jar for Spark 3, which builds its rows otherwise.
    known <- isTRUE(sc$state$is_envsparks) && sparklyr::spark_version(sc) >= "4" && isTRUE(partitions > 0) &&
      nrow(df) > 0 && length(df) > 0 && !anyDuplicated(names(df)) &&
      identical(columns, internal("spark_data_translate_columns")(df)) &&
      all(vapply(df, is_simple_column, TRUE, nrow(df)))
    if (!known) return(own(sc, df, columns, repartition))
    serialized <- lapply(unname(as.list(df)), function(column) {
      as_vector <- switch(class(column)[[1]], Date = as.integer, POSIXct = as.double, factor = ,
                          ordered = as.character, identity)
      serialize(as_vector(column), NULL, version = 2L)
    })
    schema <- internal("spark_data_build_types")(sc, columns)
    rows <- sparklyr::invoke_static(sc, driver_class("CopiedRows"), "parallelize", sparklyr::spark_context(sc),
                                    nrow(df), serialized, partitions, schema)
    sparklyr::invoke_static(sc, "org.apache.spark.sql.SQLUtils", "createDataFrame", sparklyr::spark_session(sc),
                            sparklyr::invoke(rows, "rdd"), schema)
  })
}

is_simple_column <- function(column, rows) {
  classes <- list(NULL, "Date", c("POSIXct", "POSIXt"), "factor", c("ordered", "factor"))
  typeof(column) %in% c("logical", "integer", "double", "character") && length(column) == rows &&
    all(names(attributes(column)) %in% c("class", "levels", "tzone")) &&
    any(vapply(classes, identical, TRUE, oldClass(column))) && (is.object(column) || is.null(attributes(column)))
}

capabilities$naming <- list(
  name = "find a table's columns without a query",
  without = "copy_to, tbl and spark_apply each take a little longer.",
  probe = function() {
    takes("spark_tbl_sql", "src", "from", "...")
    mentions("spark_tbl_sql", "tbl_sql(subclass = \"spark\", src = src, from = process_tbl_name(from), ...)")
    stopifnot("vars" %in% names(formals(dbplyr::tbl_sql)))
  })

# sparklyr analyses one query and runs another for the names, and copy_to has that done twice.
name_columns_directly <- function() {
  is_plain <- function(names) is.character(names) && !is.object(names) && all(grepl("^[A-Za-z_][A-Za-z0-9_]*$", names, perl = TRUE))
  own <- replace_function("spark_tbl_sql", function(src, from, ...) {
    sc <- src$con
    names <- if (isTRUE(sc$state$is_envsparks) && ...length() == 0 && is_plain(from) && length(from) == 1) {
      # For a table that is missing, sparklyr's own way gives the error.
      tryCatch(error = function(error) NULL, unlist(sparklyr::invoke(
        sparklyr::spark_session(sc), "%>%", list("table", from), list("columns"))))
    }
    if (is_plain(names) && !anyDuplicated(tolower(names))) own(src, from, vars = names) else own(src, from, ...)
  })
}

capabilities$collecting <- list(
  name = "collect frames by column",
  without = "collect is slower, most of all for dates.",
  probe = function() {
    takes("readDateArray", "con", "n")
    mentions("readDateArray", "do.call(c, lapply(seq(n), function(x) readDate(con)))")
    mentions("readDate", "n <- readInt(con)", 'as.Date(n, origin = "1970-01-01")', "sparklyr.collect.datechars")
    stopifnot(has_steps(internal("readString"), FIND_ZERO), has_steps(internal("sdf_collect_static"), COLLECT))
    # SparklyrColumns does what the jar does, and no probe can see that.
    stopifnot(utils::packageVersion(PACKAGE)[, 1:2] == "1.9")
  })

# This makes a text of each byte, and all texts of a column come as one.
FIND_ZERO <- list(quote(is.element("00", raw)))
COLLECT <- list(quote(invoke_static(sc, "sparklyr.Utils", "collect", sdf, separator$regexp, impl)))

# R works out sparklyr's `own` answer only if it is needed.
collect_columns <- function(sc, frame, separator, impl, own) {
  known <- isTRUE(sc$state$is_envsparks) && sparklyr::spark_version(sc) >= "4" && identical(impl, "row-wise")
  columns <- if (known) sparklyr::invoke_static(sc, driver_class("SparklyrCollect"), "collect", frame, separator)
  if (is.null(columns)) return(own)
  lapply(columns, function(column) {
    if (is.raw(column)) readBin(column, "double", length(column) / 8, endian = "big") else column
  })
}

collect_by_column <- function() {
  own <- replace_function("readDateArray", function(con, n = 1) {
    if (n == 0 || !isFALSE(getOption("sparklyr.collect.datechars", FALSE))) return(own(con, n))
    .Date(as.double(internal("readInt")(con, n)))
  })
  find_zero <- quote(length(grepRaw(as.raw(0), raw, fixed = TRUE)) > 0)
  replace_function("readString", with_steps(internal("readString"), FIND_ZERO, list(find_zero), list()))
  collect <- bquote(envspark_collect(sc, sdf, separator$regexp, impl, .(COLLECT[[1]])))
  replace_function("sdf_collect_static", with_steps(internal("sdf_collect_static"), COLLECT, list(collect),
                                                    list(envspark_collect = collect_columns)))
}

capabilities$rows <- list(
  name = "move the rows of spark_apply by column",
  without = "spark_apply is many times slower.",
  probe = function() {
    stopifnot(has_steps(internal("spark_worker_apply"), ROW_STEPS))
    takes("core_invoke_method", "sc", "static", "object", "method", "return_jobj_ref", "...")
  })

# The steps of sparklyr's worker that handle one row at a time. All others stay as they are.
ROW_STEPS <- expression(
  fetch = worker_invoke(context, groups_func),
  find_bind = core_get_package_function("dplyr", "bind_rows"),
  find_tibble = core_get_package_function("tibble", "as_tibble"),
  bind = do.call(bind_rows, lapply(data, function(x) { as_tibble(x, .name_repair = "universal") })),
  divide = lapply(seq_len(nrow(all_results)), function(i) as.list(all_results[i, ])),
  send = worker_invoke(context, "setResultArraySeq", all_data))

# `rows` has the functions of sparklyr_rows.R.
applying_by_column <- function(own, rows) {
  worker <- environment(own)
  create <- function(sc, class, ...) worker$worker_invoke_new(sc, class, ...)
  invoke <- function(sc, object, method, ...) worker$core_invoke_method(sc, FALSE, object, method, FALSE, ...)
  refer <- function(sc, object, method, ...) worker$core_invoke_method(sc, FALSE, object, method, TRUE, ...)
  serializer <- function(sc) create(sc, "sparklyr.Serializer", create(sc, "sparklyr.JVMObjectTracker"))

  # Stands in for the rows with the first row of each group, which is all that the later steps look at.
  fetch <- function(sc, config, context, method, grouped) {
    wrapped <- !grouped && config$spark_version >= "4"
    known <- (grouped || method == "getSourceArraySeq") &&
      !config$single_binary_column && isFALSE(getOption("sparklyr.collect.datechars", FALSE)) &&
      requireNamespace("dplyr", quietly = TRUE)
    if (!known) return(NULL)
    # The JVM's answer has no length before it, so it is fetched as one raw vector.
    buffer <- create(sc, "java.io.ByteArrayOutputStream")
    invoke(sc, serializer(sc), "writeObject", create(sc, "java.io.DataOutputStream", buffer),
           refer(sc, context, method))
    groups <- rows$read_groups(invoke(sc, buffer, "toByteArray"), grouped, wrapped)
    if (is.null(groups)) return(NULL)
    frames <<- lapply(groups, function(columns) tibble::new_tibble(
      `names<-`(columns, paste0("V", seq_along(columns))), nrow = length(columns[[1]])))
    first <- lapply(groups, function(columns) lapply(columns, function(column) {
      if (is.na(column[[1]]) && !is.nan(column[[1]])) NA else column[[1]]
    }))
    if (grouped) lapply(first, function(row) list(list(row))) else if (wrapped) list(first) else first
  }
  frames <- NULL
  taken <- 0
  next_frame <- function() {
    taken <<- taken + 1
    on.exit(frames[taken] <<- list(NULL))
    dplyr::bind_rows(frames[[taken]])
  }
  send <- function(sc, context, bytes) {
    input <- create(sc, "java.io.DataInputStream", create(sc, "java.io.ByteArrayInputStream", bytes))
    invoke(sc, context, "setResultArraySeq", refer(sc, serializer(sc), "readObject", input))
  }

  by_column <- list(fetch = fetch, has_frames = function() !is.null(frames), next_frame = next_frame,
                    write = rows$write_rows, send = send, or = function(a, b) if (is.null(a)) b else a)
  # sparklyr's own step goes where OWN stands.
  new <- Map(function(code, step) do.call(substitute, list(code, list(OWN = step))), expression(
    fetch = by_column$or(by_column$fetch(sc, config, context, groups_func, grouped), OWN),
    # sparklyr lists all installed packages for these, twice for each group.
    find_bind = if (by_column$has_frames()) dplyr::bind_rows else OWN,
    find_tibble = if (by_column$has_frames()) tibble::as_tibble else OWN,
    # It would print a note on names for each row.
    bind = if (by_column$has_frames()) by_column$next_frame() else suppressMessages(OWN),
    divide = by_column$or(by_column$write(all_results), OWN),
    send = if (is.raw(all_data)) by_column$send(sc, context, all_data) else OWN), ROW_STEPS)
  with_steps(own, ROW_STEPS, new, list(by_column = by_column))
}

capabilities$tasks <- list(
  name = "see spark_apply call its function",
  without = "What it prints, and its error, stay in the executor's log. Write 'logs' in a session cell.",
  # The script in sparklyr's jar is made of these same functions.
  probe = function() for (name in c("spark_worker_execute_closure", "worker_log_error")) {
    stopifnot(task$hooks[[name]]$fits(internal(name)))
  })

# For task.R, which describes the parts.
task <- list(
  failure = "sparklyr worker rscript failure",
  own_stop = "originalStop",
  hooks = list(
    write_bin_args = list(fits = sends_by_write_bin, wrap = function(own, tools) sending_whole(own)),
    spark_worker_apply = list(
      fits = function(own) has_steps(own, ROW_STEPS),
      wrap = function(own, tools) {
        applying_by_column(own, tools$load_part("sparklyr_rows", new.env(parent = baseenv())))
      }),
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
