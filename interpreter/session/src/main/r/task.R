# Runs the worker script of SparkR or sparklyr that is its first argument. What the user's function
# prints, and reports on how it failed or spent its time, go to files that the executor's TaskOutput
# reads. A process runs one task.

local(envir = new.env(parent = baseenv()), {
  folder <- Sys.getenv("ENVSPARK_OUTPUT")
  arguments <- commandArgs(trailingOnly = TRUE)

  load_part <- function(name, into) {
    source <- unz(file.path(dirname(folder), "envspark-modules.zip"), paste0(name, ".R"))
    on.exit(close(source))
    eval(parse(text = readLines(source), keep.source = FALSE), into)
    into
  }
  for (part in c("json", "task_calls", "task_failure", "task_profile", "task_stack")) {
    load_part(part, environment())
  }

  # What each library's worker is like:
  #   hooks           by the names of its functions: whether one `fits` what is expected of it, and
  #                   how to `wrap` it with the `tools`
  #   failure         the words in Spark's report of a task whose worker has failed
  #   own_stop        a name in call stacks
  #   forking_script  sources a worker for each task
  #   before_fork     does in that script what each worker would otherwise do again
  #   last_words      the name that is in the step of the script which lets the task end
  libraries <- lapply(c(SparkR = "sparkr_compat", sparklyr = "sparklyr_compat"), function(name) {
    load_part(name, new.env(parent = baseenv()))$task
  })
  of_libraries <- function(part) do.call(c, unname(lapply(libraries, `[[`, part)))
  hooks <- of_libraries("hooks")
  tools <- list(watch = watch, call_user = call_user, report = report_failure, load_part = load_part)
  # The name of the library whose script this is, once one of its hooks has been set.
  running <- NULL
  is_forking <- basename(arguments[[1]]) %in% of_libraries("forking_script")

  # See ReportFiles for the kinds. The executor must never see half a report.
  write_report <- function(kind, lines, bytes = raw()) {
    path <- report_path(kind)
    draft <- file(paste0(path, "~"), "wb")
    tryCatch(finally = close(draft), {
      writeLines(lines, draft, useBytes = TRUE)
      writeBin(bytes, draft)
    })
    file.rename(paste0(path, "~"), path)
  }
  report_path <- function(kind) file.path(folder, sprintf("p%d.%s", Sys.getpid(), kind))

  # A report that cannot be written is no reason to fail the task.
  finish <- function() try({
    report_profile()
    report_slowest()
    if (is_forking) note_packages()
  })

  defined_name <- function(step) {
    if (is.call(step) && identical(step[[1]], quote(`<-`)) && is.name(step[[2]])) as.character(step[[2]]) else ""
  }

  set_hook <- function(step) {
    name <- defined_name(step)
    if (!name %in% names(hooks)) return()
    own <- get(name, globalenv())
    if (!is.function(own) || !hooks[[name]]$fits(own)) {
      resume_compiling()
    } else {
      assign(name, do.call(hooks[[name]]$wrap, list(own, tools)), globalenv())
      running <<- names(Filter(function(library) name %in% names(library$hooks), libraries))
    }
  }

  run <- function(script) {
    start_profile()
    steps <- parse(script, keep.source = FALSE)
    if (!is_forking) {
      pause_compiling()
      if (all(names(libraries$sparklyr$hooks) %in% vapply(steps, defined_name, ""))) {
        # sparklyr would have tibble say "New names:" for each row that it reads.
        options(rlib_name_repair_verbosity = "quiet")
      } else {
        resume_compiling()
      }
    }
    last_words <- of_libraries("last_words")
    tryCatch(
      for (step in steps) {
        if (any(last_words %in% all.names(step))) finish()
        eval(step, globalenv())
        set_hook(step)
      },
      error = function(error) {
        report_failure(error)
        # R would write the error's call into the log, and a call by do.call holds its data.
        stop(conditionMessage(error), call. = FALSE)
      })
    invisible(finish())
  }

  if (is_forking) {
    for (part in c("task_packages", "task_keeping")) load_part(part, environment())
    start_keeping()
    # The daemon calls this before each fork, and each second while it has workers. It must not fail.
    wait <- function(...) {
      ready <- socketSelect(...)
      for (prepare in of_libraries("before_fork")) try(prepare(tools))
      try(keep_noted())
      ready
    }
    # sys.source would set options, which every task would then see.
    eval(parse(arguments[[1]], keep.source = FALSE),
         list2env(list(source = run, socketSelect = wait), parent = globalenv()))
  } else {
    assign("commandArgs", function(trailingOnly = FALSE) arguments[-1], globalenv())
    run(arguments[[1]])
  }
})
