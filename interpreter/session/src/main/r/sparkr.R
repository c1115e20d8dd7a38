# Attaches SparkR to the session's driver, at the moment that a cell first touches Spark.

state <- NULL
gateway <- NULL
own_session <- NULL
# Every use of Spark reads one of these.
triggers <- c(".sparkRCon", ".sparkRjsc", ".sparkRsession")

start <- function() {
  if (!nzchar(system.file(package = "SparkR"))) {
    send("stream", list(name = "stderr", text = paste(
      "envspark: this R cannot reach Spark. Add r-sparkr to the environment,",
      "or use a SPARK_HOME that has R/lib/SparkR.\n")))
    return()
  }
  # Spark 4 warns that SparkR is deprecated.
  suppressWarnings(suppressPackageStartupMessages(library(SparkR)))
  state <<- SparkR:::.sparkREnv
  own_session <<- SparkR::sparkR.session
  replace_export("SparkR", "sparkR.session", session)
  for (name in c("dapplyInternal", "gapplyInternal")) count_columns_in(name)
  makeActiveBinding("spark", function() if (may_attach) get(".sparkRsession", state), helpers)
  let_go()
}

# Spark would fail on the row with an ArrayIndexOutOfBoundsException.
count_columns_in <- function(name) {
  own <- get(name, asNamespace("SparkR"))
  utils::assignInNamespace(name, ns = "SparkR", function(x, func, schema) {
    if (is.null(schema)) return(own(x, func, schema))
    if (is.character(schema)) schema <- SparkR::structType(schema)
    # SparkR sends a function with what it finds from its environment up to the global one.
    own(x, schema = schema, eval(quote(function(...) {
      result <- computeFunc(...)
      if (is.data.frame(result) && nrow(result) > 0 && ncol(result) != wanted) {
        stop(sprintf("The function returned %d column(s), and its schema has %d.", ncol(result), wanted))
      }
      result
    }), list2env(list(computeFunc = func, wanted = length(schema$fields())), parent = globalenv())))
  })
}

forget <- function() rm(list = intersect(triggers, ls(state, all.names = TRUE)), envir = state)

let_go <- function() {
  if (is.null(state)) return()
  if (!is.null(gateway)) try(close(state$.sparkRCon), silent = TRUE)
  gateway <<- NULL
  forget()
  lapply(triggers, function(name) makeActiveBinding(name, function(value) connect(name), state))
}

# In the place of sparkR.session, which would find Spark running and drop its settings.
session <- function(master = "", appName = "", sparkHome = NULL, sparkConfig = list(),
                    sparkJars = "", sparkPackages = "", enableHiveSupport = NA, ...) {
  named <- list(spark.master = master, spark.app.name = appName, spark.jars = sparkJars,
                spark.jars.packages = sparkPackages,
                spark.sql.catalogImplementation = if (isTRUE(enableHiveSupport)) "hive" else "")
  settings <- Filter(function(value) any(nzchar(value)), named)
  details <- need_spark("SPARKR", utils::modifyList(settings, c(as.list(sparkConfig), list(...))))
  if (!identical(details$application, application())) {
    let_go()
    connect(".sparkRsession", details)
  }
  get(".sparkRsession", state)
}

connect <- function(wanted, details = need_spark("SPARKR")) {
  if (!may_attach) stop("Spark has not started")
  force(details)
  forget()
  Sys.setenv(EXISTING_SPARKR_BACKEND_PORT = details$port, SPARKR_BACKEND_AUTH_SECRET = details$secret)
  on.exit({
    Sys.unsetenv(c("EXISTING_SPARKR_BACKEND_PORT", "SPARKR_BACKEND_AUTH_SECRET"))
    if (is.null(gateway)) let_go()
  })
  # It warns even where only the last digit of the versions differs.
  if (startsWith(details$version, format(packageVersion("SparkR")[, 1:2]))) quietly <- suppressWarnings
  else quietly <- identity
  quietly(suppressMessages(own_session(enableHiveSupport = FALSE)))
  gateway <<- details
  get(wanted, state)
}

application <- function() gateway$application

# The answer to the interrupted call would be taken for that of the next.
after_interrupt <- function() {
  if (is.null(gateway)) return()
  close(state$.sparkRCon)
  SparkR:::connectBackend("localhost", gateway$port, 6000, gateway$secret)
}

# A frame that has been collected would use again what its functions gave with the old packages.
plan_again <- function() {
  for (name in if (!is.null(gateway)) ls(globalenv(), all.names = TRUE)) try(silent = TRUE, {
    frame <- if (!bindingIsActive(name, globalenv())) get(name, globalenv())
    if (inherits(frame, "SparkDataFrame")) {
      again <- SparkR:::callJStatic("envspark.driver.sql.StaleResults", "plannedAgain", frame@sdf)
      if (!is.null(again)) frame@sdf <- again
      assign(name, frame, globalenv())
    }
  })
}

view_of <- function(value) {
  if (!inherits(value, "SparkDataFrame")) return(NULL)
  name <- new_view_name()
  SparkR:::callJMethod(value@sdf, "createGlobalTempView", name)
  name
}

frame_of <- function(view) {
  if (is.null(state)) refuse("it is a Spark frame. Add r-sparkr to the environment.")
  SparkR::tableToDF(paste0(SparkR::sparkR.conf("spark.sql.globalTempDatabase", "global_temp"), ".", view))
}

table <- function(value, limit) {
  if (inherits(value, "SparkDataFrame")) {
    from_json(SparkR:::callJStatic("envspark.driver.sql.Tables", "json", value@sdf, as.integer(limit)))
  }
}

report <- function(error) {
  if (grepl("\n\tat ", conditionMessage(error), fixed = TRUE)) conditionMessage(error)
}
