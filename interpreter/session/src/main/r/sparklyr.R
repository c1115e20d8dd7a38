# Connects sparklyr to the session's driver, at the moment that a cell first uses sc.

connection <- NULL
gateway <- NULL
own_connect <- NULL

start <- function() {
  suppressPackageStartupMessages(library(sparklyr))
  # Copying a frame would print a note for each of its rows.
  options(rlib_name_repair_verbosity = "quiet")
  compat$probe_all()
  if (compat$has("attach")) compat$register_method(function() gateway)
  own_connect <<- compat$replace_export("spark_connect", connect_with)
  compat$replace_export("spark_install", function(...) {
    say("spark_install() has downloaded nothing, since the notebook has its Spark.")
    invisible()
  })
  makeActiveBinding("sc", function() if (may_attach) connect(), helpers)
}

# In the place of spark_connect, which would start a second Spark without the environment.
connect_with <- function(master = "", spark_home = NULL, method = "shell", app_name = "",
                         version = NULL, config = list(), ...) {
  if (method != "shell") return(own_connect(master = master, method = method, config = config, ...))
  compat$need("attach")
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
  compat$need("attach")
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
  compat$disconnect(connection)
  connection <<- gateway <<- NULL
}

application <- function() gateway$application

# The answer to the interrupted call would be taken for that of the next.
after_interrupt <- function() if (!is.null(connection)) compat$reconnect(connection, gateway)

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

call_driver <- function(class, method, table, ...) {
  sparklyr::invoke_static(sparklyr::spark_connection(table), compat$driver_class(class), method,
                          sparklyr::spark_dataframe(table), ...)
}

table <- function(value, limit) {
  if (inherits(value, "tbl_spark")) from_json(call_driver("Tables", "json", value, as.integer(limit)))
}

keep_rows <- function(value, limit, file) {
  if (inherits(value, "tbl_spark")) call_driver("SavedRows", "keep", value, as.integer(limit), file)
  value
}

# For the errors in which the session can find a cause. sparklyr has wrapped their lines.
report <- function(error) {
  text <- gsub("\\s+", " ", sub("\\s*Run .sparklyr::spark_last_error.*", "", conditionMessage(error)))
  if (grepl("sparklyr worker rscript failure|external type|(Path|File \\S+) does not exist", text)) text
}
