# Has SparkR or sparklyr, in a program under envspark exec, start Spark through envspark. This gives
# sparkr.R or sparklyr.R what worker.R gives them in a notebook. `folder` and `client` are set.
# The Java package envspark.launch.program describes the other side.

program <- environment()
packageVersion <- utils::packageVersion
may_attach <- TRUE
say <- function(...) message("envspark: ", paste(...))

# The pipe to the `envspark attach` process, which ends, with its Spark, when this process does.
launcher <- NULL

start_launcher <- function() {
  ended <- tempfile("envspark-ended")
  script <- shQuote(file.path(dirname(dirname(folder)), "attach"))
  # In a session of its own, since Ctrl-C is the program's to handle.
  apart <- if (nzchar(Sys.which("setsid"))) "setsid"
  command <- paste("trap '' INT;", apart, script, "; true 2>/dev/null >", shQuote(ended))
  list(input = pipe(command, "w"), ended = ended, pid = Sys.getpid())
}

is_running <- function() {
  !is.null(launcher) && launcher$pid == Sys.getpid() && !file.exists(launcher$ended)
}

tell <- function(line) {
  writeLines(line, launcher$input)
  flush(launcher$input)
}

program_name <- function() {
  script <- grep("^--file=", commandArgs(), value = TRUE)
  if (length(script)) basename(sub("^--file=", "", script[[1]])) else "R"
}

ask <- function(question, client, settings, use) {
  if (!is_running()) launcher <<- start_launcher()
  file <- tempfile("envspark-answer")
  on.exit(if (file.exists(file)) unlink(file) else {
    if (is_running()) tell("") # Gives the start up.
    try(close(launcher$input), silent = TRUE)
    launcher <<- NULL
  })
  tell(to_json(list(client = client, settings = settings, start = use, answer = file,
                    name = program_name(), pid = Sys.getpid(), folder = getwd())))
  while (!file.exists(file)) {
    if (!is_running()) stop("Spark did not start. The cause is on stderr.", call. = FALSE)
    Sys.sleep(0.01)
  }
  answer <- from_json(readLines(file, encoding = "UTF-8"))
  if (!is.null(answer$failure)) stop(answer$failure, call. = FALSE)
  answer
}

for (part in c("json.R", "settings.R")) sys.source(file.path(folder, part), program)
compat <- new.env(parent = baseenv())
for (part in c("compat.R", paste0(client, "_compat.R"))) sys.source(file.path(folder, part), compat)
spark <- new.env(parent = program)
sys.source(file.path(folder, paste0(client, ".R")), spark)
spark$intercept()
if (client == "sparklyr") compat$own_spark()
