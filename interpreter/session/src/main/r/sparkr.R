# Attaches SparkR to the session's driver, at the moment that a cell first touches Spark.

gateway <- NULL
own_session <- NULL
first_submit_args <- Sys.getenv("SPARKR_SUBMIT_ARGS")

start <- function() {
  if (!nzchar(system.file(package = "SparkR"))) {
    say("this R cannot reach Spark. Add r-sparkr to the environment, or use a SPARK_HOME that has",
        "R/lib/SparkR.")
    return()
  }
  # Spark 4 warns that SparkR is deprecated.
  suppressWarnings(suppressPackageStartupMessages(library(SparkR)))
  intercept()
  makeActiveBinding("spark", function() if (may_attach) compat$spark_session(), helpers)
  let_go()
}

# A program under envspark exec needs only this. See program.R.
intercept <- function() {
  compat$probe_all()
  own_session <<- compat$replace_function("sparkR.session", session)
  if ("sparkR.init" %in% getNamespaceExports("SparkR")) compat$replace_function("sparkR.init", init)
  if (compat$has("attach")) compat$watch_calls(recover)
  if (compat$has("results")) compat$check_results(checked_function)
  delayedAssign("rows", load_rows())
  if (compat$has("create")) compat$create_by_column(rows)
  if (compat$has("collect")) compat$collect_by_column(rows)
}

load_rows <- function() {
  rows <- new.env(parent = baseenv())
  sys.source(file.path(folder, "sparkr_rows.R"), rows)
  rows
}

# The user's function of dapply or gapply, with a plain error for each result that would fail its
# task with a riddle. A column of the wrong type fails only where it is read, so it is left to Spark.
checked_function <- function(func, schema) {
  arrow <- compat$uses_arrow()
  names <- vapply(schema$fields(), function(field) field$name(), "")
  # SparkR sends a function with what it finds from its environment up to the global one.
  sent <- list2env(list(envspark_function = func, columns = names, by_row = !arrow), parent = globalenv())
  eval(envir = sent, quote(function(...) {
    result <- envspark_function(...)
    if (by_row && is.null(dim(result)) && length(result) > 0) {
      stop(sprintf("The function returned a value of class %s. Return a data.frame.", class(result)[[1]]))
    }
    if (!is.data.frame(result) || nrow(result) == 0) return(result)
    if (ncol(result) != length(columns)) {
      stop(sprintf("The function returned %d column(s), and its schema has %d.", ncol(result), length(columns)))
    }
    plain <- c("integer", "numeric", "character", "logical", "raw", "list", "Date", "POSIXct", "POSIXlt")
    at <- Position(function(column) is.null(dim(column)) && !class(column)[[1]] %in% plain, result)
    if (by_row && !is.na(at)) {
      kind <- class(result[[at]])[[1]]
      remedy <- switch(kind, factor = , ordered = "as.character()", AsIs = "unclass()",
                       "as.numeric() or as.character()")
      stop(sprintf("Column %s has the class %s, which SparkR cannot return. Convert it with %s.",
                   columns[[at]], kind, remedy))
    }
    result
  }))
}

let_go <- function() {
  if (!compat$has("attach")) return()
  if (!is.null(gateway)) try(compat$disconnect(), silent = TRUE)
  gateway <<- NULL
  compat$attach_at_first_use(connect)
}

# In the place of sparkR.session, which would find Spark running and drop its settings.
session <- function(master = "", appName = "", sparkHome = NULL, sparkConfig = list(),
                    sparkJars = "", sparkPackages = "", enableHiveSupport = NA, ...) {
  compat$need("attach")
  if (!Sys.getenv("SPARKR_SUBMIT_ARGS") %in% c("", "sparkr-shell", first_submit_args)) {
    stop("SPARKR_SUBMIT_ARGS is not supported. Remove it, and give its options as sparkConfig.",
         call. = FALSE)
  }
  named <- list(spark.master = master, spark.app.name = appName, spark.jars = sparkJars,
                spark.jars.packages = sparkPackages,
                spark.sql.catalogImplementation = if (isTRUE(enableHiveSupport)) "hive" else "")
  settings <- Filter(function(value) any(nzchar(value)), named)
  details <- need_spark("SPARKR", utils::modifyList(settings, c(as.list(sparkConfig), list(...))))
  if (!identical(details$application, application())) {
    let_go()
    connect(details)
  }
  compat$spark_session()
}

# In the place of sparkR.init, the older form of sparkR.session, which gives the context.
init <- function(master = "", appName = "", sparkHome = NULL, sparkEnvir = list(),
                 sparkExecutorEnv = list(), sparkJars = "", sparkPackages = "") {
  variables <- as.list(sparkExecutorEnv)
  names(variables) <- sprintf("spark.executorEnv.%s", names(variables))
  started <- session(master, appName, sparkHome, c(as.list(sparkEnvir), variables), sparkJars,
                     sparkPackages)
  SparkR::sparkR.newJObject("org.apache.spark.api.java.JavaSparkContext",
                            SparkR::sparkR.callJMethod(started, "sparkContext"))
}

connect <- function(details = need_spark("SPARKR")) {
  if (!may_attach) stop("Spark has not started")
  force(details)
  on.exit(if (is.null(gateway)) let_go())
  # It warns even where only the last digit of the versions differs.
  if (startsWith(details$version, format(packageVersion("SparkR")[, 1:2]))) quietly <- suppressWarnings
  else quietly <- identity
  compat$attach_to(details, function() quietly(suppressMessages(own_session(enableHiveSupport = FALSE))))
  gateway <<- details
}

application <- function() gateway$application

recover <- function() {
  if (is.null(gateway)) return()
  if (compat$has("reconnect")) compat$reconnect(gateway) else let_go()
}

call_driver <- function(class, method, frame, ...) {
  java_frame <- compat$to_java(frame)
  SparkR::sparkR.callJStatic(compat$driver_class(class), method, java_frame, ...)
}

# A frame that has been collected would use again what its functions gave with the old packages.
plan_again <- function() {
  if (is.null(gateway)) return()
  if (!compat$has("frames")) return(say(compat$excuse("frames")))
  for (name in ls(globalenv(), all.names = TRUE)) try(silent = TRUE, {
    frame <- if (!bindingIsActive(name, globalenv())) get(name, globalenv())
    again <- if (inherits(frame, "SparkDataFrame")) call_driver("StaleResults", "plannedAgain", frame)
    if (!is.null(again)) assign(name, compat$with_plan(frame, again), globalenv())
  })
}

view_of <- function(value) {
  if (!inherits(value, "SparkDataFrame")) return(NULL)
  java_frame <- compat$to_java(value)
  name <- new_view_name()
  SparkR::sparkR.callJMethod(java_frame, "createGlobalTempView", name)
  name
}

frame_of <- function(view) {
  if (is.null(own_session)) refuse("it is a Spark frame. Add r-sparkr to the environment.")
  compat$need("attach")
  SparkR::tableToDF(paste0(SparkR::sparkR.conf("spark.sql.globalTempDatabase", "global_temp"), ".", view))
}

table <- function(value, limit) {
  if (inherits(value, "SparkDataFrame")) from_json(call_driver("Tables", "json", value, as.integer(limit)))
}

# Returns the very rows that it has kept.
keep_rows <- function(value, limit, file) {
  if (!inherits(value, "SparkDataFrame")) return(value)
  compat$from_java(call_driver("SavedRows", "keep", value, as.integer(limit), file))
}

# For the errors of the JVM, in which the session can find a cause. Some come without their trace.
report <- function(error) {
  if (grepl("\n\tat |^Error in \\w+ : analysis error - ", conditionMessage(error))) conditionMessage(error)
}
