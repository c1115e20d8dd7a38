# Connects sparklyr to the session's driver, at the moment that a cell first uses sc.

connection <- NULL
gateway <- NULL
own_connect <- NULL

start <- function() {
  suppressPackageStartupMessages(library(sparklyr))
  intercept()
  makeActiveBinding("sc", function() if (may_attach) connect(), helpers)
}

# A program under envspark exec needs only this. See program.R.
intercept <- function() {
  # Copying a frame would print a note for each of its rows.
  options(rlib_name_repair_verbosity = "quiet")
  compat$probe_all()
  if (compat$has("attach")) compat$register_method(function() gateway)
  if (compat$has("end")) compat$notice_end()
  if (compat$has("reports")) compat$keep_reports()
  if (compat$has("answers")) compat$watch_calls(recover)
  if (compat$has("sending")) compat$send_whole()
  if (compat$has("copying")) compat$copy_by_column()
  if (compat$has("naming")) compat$name_columns_directly()
  if (compat$has("collecting")) compat$collect_by_column()
  own_connect <<- compat$replace_function("spark_connect", connect_with)
  compat$replace_function("spark_install", function(...) {
    say("spark_install() has downloaded nothing, since envspark has a Spark already.")
    invisible()
  })
}

# The settings for spark-submit's options, which sparklyr takes as sparklyr.shell.NAME.
FLAGS <- c(
  archives = "spark.archives", "deploy-mode" = "spark.submit.deployMode",
  "driver-class-path" = "spark.driver.extraClassPath", "driver-cores" = "spark.driver.cores",
  "driver-java-options" = "spark.driver.extraJavaOptions", "driver-memory" = "spark.driver.memory",
  "executor-cores" = "spark.executor.cores", "executor-memory" = "spark.executor.memory",
  files = "spark.files", jars = "spark.jars", keytab = "spark.kerberos.keytab", name = "spark.app.name",
  "num-executors" = "spark.executor.instances", packages = "spark.jars.packages",
  principal = "spark.kerberos.principal", queue = "spark.yarn.queue",
  repositories = "spark.jars.repositories")

# Spark's settings in a sparklyr config, without those that sparklyr itself puts there.
settings_in <- function(config) {
  config <- config[!names(config) %in% compat$OWN_SETTINGS & !vapply(config, identical, TRUE, "")]
  keys <- as.character(names(config))
  settings <- config[startsWith(keys, "spark.")]
  for (pair in config[["sparklyr.shell.conf"]]) settings[[sub("=.*", "", pair)]] <- sub("^[^=]*=", "", pair)
  for (key in setdiff(keys[startsWith(keys, "sparklyr.shell.")], "sparklyr.shell.conf")) {
    setting <- FLAGS[sub("sparklyr.shell.", "", key, fixed = TRUE)]
    if (is.na(setting)) stop(key, " is not supported. Give Spark's own setting in its place.", call. = FALSE)
    settings[[setting]] <- config[[key]]
  }
  settings
}

# In the place of spark_connect, which would start a second Spark without the environment.
connect_with <- function(master = "", spark_home = NULL, method = "shell", app_name = "",
                         version = NULL, config = sparklyr::spark_config(), ...) {
  if (method != "shell") return(own_connect(master = master, method = method, config = config, ...))
  compat$need("attach")
  settings <- settings_in(config)
  if (nzchar(master)) settings$spark.master <- sub("^yarn-client$", "yarn", master)
  if (nzchar(app_name)) settings$spark.app.name <- app_name
  details <- need_spark("SPARKLYR", settings)
  if (!identical(details$application, application())) let_go()
  connect(details, utils::modifyList(sparklyr::spark_config(), config))
}

is_connected <- function() !is.null(connection) && sparklyr::connection_is_open(connection)

connect <- function(details = need_spark("SPARKLYR"), config = sparklyr::spark_config()) {
  compat$need("attach")
  if (!is_connected()) {
    gateway <<- details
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

recover <- function() if (is_connected()) compat$reconnect(connection, gateway)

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
