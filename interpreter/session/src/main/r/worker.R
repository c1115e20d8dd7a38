# Answers the session's requests, one at a time. Its names stay out of the user's workspace.

local(envir = new.env(parent = baseenv()), {
  if (!l10n_info()[["UTF-8"]]) suppressWarnings(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
  worker <- environment()
  folder <- Sys.getenv("ENVSPARK_WORKER")
  packageVersion <- utils::packageVersion
  in_zeppelin <- Sys.getenv("ENVSPARK_HOST") == "ZEPPELIN"
  for (part in c("json", "channel", "console", "debugger", "html", "parameters", "saving",
                 "settings", "sharing", "values", "z")) {
    sys.source(file.path(folder, paste0(part, ".R")), worker)
  }
  client <- Sys.getenv("ENVSPARK_CLIENT")
  compat <- new.env(parent = baseenv())
  for (part in c("compat.R", paste0(client, "_compat.R"))) sys.source(file.path(folder, part), compat)
  # sparkr.R or sparklyr.R, which define the same functions.
  spark <- new.env(parent = worker)
  sys.source(file.path(folder, paste0(client, ".R")), spark)
  Sys.unsetenv(c("ENVSPARK_WORKER", "ENVSPARK_CLIENT", "ENVSPARK_HOST"))
  options(device = open_plot)

  may_attach <- FALSE
  helpers <- attach(NULL, name = "envspark")
  helpers$display <- helpers$z.show <- display
  helpers$View <- view
  define_zeppelin_names(helpers)
  helpers$readline <- function(prompt = "") ask("Input", prompt = prompt, password = FALSE)
  helpers$envspark_parameter <- parameter
  helpers$z.put <- z_put
  helpers$z.get <- z_get
  helpers$z.failedInput <- z_failed_input
  start_debugger(helpers)
  helpers$install.packages <- function(pkgs, lib, repos = getOption("repos"), ...) {
    files <- endsWith(pkgs, ".tar.gz")
    places <- ifelse(grepl("://", pkgs), pkgs,
                     paste0("file://", utils::URLencode(normalizePath(pkgs, mustWork = FALSE))))
    pkgs[files] <- paste(sub("(_.*)?[.]tar[.]gz$", "", basename(pkgs)), "@", places)[files]
    if (is.null(repos)) repos <- getOption("repos")
    repos[repos == "@CRAN@"] <- utils::getCRANmirrors(local.only = TRUE)$URL[[1]]
    lines <- c(sprintf("--repos %s", repos), pkgs)
    follow(ask("Install", tool = "cran", remove = FALSE, words = I(lines), folder = getwd()))
  }
  helpers$remove.packages <- function(pkgs, ...) {
    follow(ask("Install", tool = "conda", remove = TRUE, words = I(paste0("r-", tolower(pkgs))),
               folder = getwd()))
  }
  spark$start()

  # A change comes as a new prefix, in which all that has been loaded is the same.
  prefix <- Sys.getenv("CONDA_PREFIX")
  follow <- function(environment) {
    if (environment$prefix != prefix) {
      moved <- function(paths) sub(prefix, environment$prefix, paths, fixed = TRUE)
      # R always searches these too, and would find removed packages there.
      for (name in c(".Library", ".Library.site")) {
        unlockBinding(name, baseenv())
        assign(name, moved(get(name)), baseenv())
        lockBinding(name, baseenv())
      }
      paths <- moved(.libPaths())
      # Packages built from source lie here, and the folder may be new.
      built <- file.path(dirname(.Library), "site-library")
      .libPaths(append(paths, built, match(.Library, paths, nomatch = 1) - 1))
      do.call(Sys.setenv, environment$variables)
      prefix <<- environment$prefix
      spark$plan_again()
    }
    invisible()
  }

  # Does the work of a cell, which may use Spark and can be cancelled.
  execute <- function(request, work) {
    if (!is.null(spark$application()) && spark$application() != request$application) spark$let_go()
    follow(request$environment)
    may_attach <<- TRUE
    on.exit({
      may_attach <<- FALSE
      send("Flushed", structure(list(), names = character()), to = "err")
    })
    status <- tryCatch(allowInterrupts(work), interrupt = function(signal) {
      fail("Interrupt", "", traceback = I("Cancelled. Your variables are kept."))
    })
    # R never returns to its top level here, so a limit would run on and fail a later cell.
    setTimeLimit()
    try(send_plots())
    list(status = status)
  }

  answer <- function(request) {
    switch(request$type,
           Execute = {
             row_limit <<- request$content$limit
             table_file <<- request$content$saveTo
             execute(request$content, run_cell(request$content$code))
           },
           Receive = execute(request$content, receive_variables(request$content)),
           Export = export_variables(request$content),
           ListLoaded = loaded_files(),
           Complete = tryCatch(complete(request$content$code), error = function(e) NULL),
           # Anything else, such as the message that follows a cancel's signal, uses up a signal
           # that came too late for its cell.
           tryCatch(allowInterrupts(Sys.sleep(0)), interrupt = function(signal) NULL))
  }

  suspendInterrupts(while (!is.null(request <- receive())) {
    reply <- answer(request)
    if (!is.null(request$id)) send("Reply", reply, request$id)
  })
  # The rest of this file is for the debugger alone. See debugger.R.
  quit("no")
})
