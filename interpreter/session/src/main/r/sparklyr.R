# Connects sparklyr to the session's driver, at the moment that a cell first uses sc.

connection <- NULL
gateway <- NULL
own_connect <- NULL

start <- function() {
  suppressPackageStartupMessages(library(sparklyr))
  # Copying a frame would print a note for each of its rows.
  options(rlib_name_repair_verbosity = "quiet")
  registerS3method("spark_connect_method", "spark_method_envspark", open_connection,
                   asNamespace("sparklyr"))
  own_connect <<- sparklyr::spark_connect
  replace_export("sparklyr", "spark_connect", connect_with)
  makeActiveBinding("sc", function() if (may_attach) connect(), helpers)
}

open_socket <- function() {
  # sparklyr polls: a read that gives up each second lets R notice a cancel.
  socket <- socketConnection("127.0.0.1", gateway$port, blocking = TRUE, open = "wb", timeout = 1)
  writeBin(charToRaw(gateway$secret), socket)
  class(socket) <- c(class(socket), "shell_backend")
  socket
}

open_connection <- function(x, method, master, config, ...) {
  # On any error sparklyr would cancel all jobs, those of other languages too. This stops it.
  state <- list2env(list(cancelling_all_jobs = TRUE))
  sparklyr:::new_spark_gateway_connection(list(
    master = master, method = "gateway", app_name = gateway$name, config = config,
    state = state, home_version = numeric_version(sub("-.*", "", gateway$version)),
    backend = open_socket(), monitoring = open_socket(), gateway = open_socket()))
}

# In the place of spark_connect, which would start a second Spark without the environment.
connect_with <- function(master = "", spark_home = NULL, method = "shell", app_name = "",
                         version = NULL, config = list(), ...) {
  if (method != "shell") return(own_connect(master = master, method = method, config = config, ...))
  defaults <- sparklyr::spark_config()
  config <- config[!vapply(names(config), function(key) identical(config[[key]], defaults[[key]]), TRUE)]
  flags <- c("driver-memory" = "spark.driver.memory", "executor-memory" = "spark.executor.memory",
             "executor-cores" = "spark.executor.cores", "num-executors" = "spark.executor.instances",
             queue = "spark.yarn.queue", packages = "spark.jars.packages", jars = "spark.jars")
  keys <- as.character(names(config))
  flagged <- flags[sub("^sparklyr[.]shell[.]", "", keys)]
  names(config) <- keys <- ifelse(is.na(flagged), keys, flagged)
  settings <- config[startsWith(as.character(keys), "spark.")]
  if (nzchar(master)) settings$spark.master <- sub("^yarn-client$", "yarn", master)
  if (nzchar(app_name)) settings$spark.app.name <- app_name
  details <- need_spark("SPARKLYR", settings)
  if (!identical(details$application, application())) let_go()
  connect(details)
}

connect <- function(details = need_spark("SPARKLYR")) {
  if (is.null(connection) || !sparklyr::connection_is_open(connection)) {
    gateway <<- details
    config <- sparklyr::spark_config()
    # The application has its settings already, and executors have the packages.
    config <- config[!startsWith(names(config), "spark.")]
    config$sparklyr.apply.packages <- FALSE
    config$sparklyr.connect.enablehivesupport <- FALSE
    config$sparklyr.progress <- FALSE
    connection <<- own_connect(gateway$master, method = "envspark", config = config,
                               app_name = gateway$name)
  }
  connection
}

let_go <- function() {
  for (socket in connection[c("backend", "monitoring", "gateway")]) try(close(socket), silent = TRUE)
  connection <<- gateway <<- NULL
}

application <- function() gateway$application

# The answer to the interrupted call would be taken for that of the next. Every table holds a copy
# of sc with the socket's number in it, so the new socket must get that number: R takes the lowest
# that is free.
after_interrupt <- function() {
  if (is.null(connection)) return()
  number <- as.integer(connection$backend)
  close(getConnection(number))
  opened <- list(open_socket())
  while (as.integer(opened[[1]]) < number) opened <- c(list(open_socket()), opened)
  lapply(opened[-1], close)
  # Kept, or R would close it as unused.
  connection$state$reopened <- opened[[1]]
  connection$state$status <- list()
}

# Its tables are planned anew for each use.
plan_again <- function() NULL

view_of <- function(value) {
  if (!inherits(value, "tbl_spark")) return(NULL)
  name <- new_view_name()
  sparklyr::invoke(sparklyr::spark_dataframe(value), "createGlobalTempView", name)
  name
}

frame_of <- function(view) {
  session <- sparklyr::spark_session(connect())
  database <- sparklyr::invoke(sparklyr::invoke(session, "conf"), "get", "spark.sql.globalTempDatabase")
  sparklyr::sdf_register(sparklyr::invoke(session, "table", paste0(database, ".", view)))
}

table <- function(value, limit) {
  if (inherits(value, "tbl_spark")) {
    from_json(sparklyr::invoke_static(sparklyr::spark_connection(value), "envspark.driver.sql.Tables",
                                      "json", sparklyr::spark_dataframe(value), as.integer(limit)))
  }
}

report <- function(error) {
  text <- gsub("\\s+", " ", conditionMessage(error))
  if (grepl("sparklyr worker rscript failure", text, fixed = TRUE)) text
}
