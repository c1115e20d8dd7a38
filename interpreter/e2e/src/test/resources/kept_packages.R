# Tasks whose packages SparkR's daemon has kept must see what a fresh R sees, after each of their steps.
# Needs a SparkR session and dplyr. Prints "kept packages: equal".

local({
  stopifnot(spark.lapply(1, function(unused) is.null(getOption("topLevelEnvironment")))[[1]])
  set.seed(30)
  sample <- base::sample
  installed <- function(names) Filter(function(name) nzchar(system.file(package = name)), names)
  packages <- installed(c("broom", "cli", "dplyr", "generics", "glue", "pillar", "purrr", "R6", "rlang", "splines",
                          "stringr", "tibble", "tidyr", "tidyselect", "utf8", "vctrs", "withr"))
  loads <- lapply(packages, function(name) bquote(getNamespaceName(loadNamespace(.(name)))))
  uses <- expression(
    suppressMessages(library(dplyr)),
    as.data.frame(dplyr::summarise(dplyr::group_by(mtcars, cyl), mpg = mean(mpg))),
    # What this gives depends on whether tibble is loaded.
    class(structure(list(a = 1:2), class = c("tbl_df", "tbl", "data.frame"), row.names = 1:2)[, 1]),
    format(tibble::tibble(a = c(1.5, NA), b = c("x", "y"))),
    class(vctrs::vec_c(glue::glue("a"), "b")),
    dplyr::mutate(mtcars, a = absent),
    absent::f(),
    loadNamespace("glue", versionCheck = list(op = ">=", version = package_version("99.0"))),
    {
      set.seed(1)
      c(runif(1), nchar(getNamespaceName("pillar")), runif(1))
    },
    setHook(packageEvent("vctrs", "onLoad"), function(...) cat("vctrs has been loaded\n")))
  if ("broom" %in% packages) uses <- c(uses, quote(as.list(broom::tidy(lm(mpg ~ wt, mtcars)))))
  usual <- replicate(8, sample(c(sample(loads, 3), sample(as.list(uses), 4))), simplify = FALSE)
  # After each of these, R must load some packages itself, beside the copies that are out of sight.
  unusual <- lapply(expression(
    options(callr.condition_handler_cli_message = "mine"),
    { loadNamespace("rlang"); Sys.setenv(CLI_TICK_TIME = "7") },
    registerS3method("format", "tbl", function(x, ...) "mine"),
    { loadNamespace("glue"); unloadNamespace("glue") }), function(first) c(first, as.list(uses[c(2, 4:6)])))
  cases <- c(usual, unusual, list(as.list(uses)))

  play <- function(steps) {
    real <- character()
    own <- base::registerS3methods
    unlockBinding("registerS3methods", baseenv())
    assign("registerS3methods", envir = baseenv(), function(info, package, env) {
      real <<- c(real, package)
      own(info, package, env)
    })
    look <- function() {
      loaded <- loadedNamespaces()
      methods <- lapply(loaded, function(name) paste(name, names(asNamespace(name)[[".__S3MethodsTable__."]])))
      list(loaded = loaded, methods = unlist(methods), search = search(), globals = names(globalenv()),
           options = paste(names(options()), vapply(options(), class, "", USE.NAMES = FALSE)),
           hooks = names(.userHooksEnv), libraries = vapply(.dynLibs(), `[[`, "", "name"))
    }
    threads <- function() length(list.files("/proc/self/task"))
    start <- look()
    first_threads <- threads()
    seen <- lapply(steps, function(step) {
      said <- character()
      printed <- utils::capture.output(value <- withCallingHandlers(
        tryCatch(eval(step, globalenv()), error = function(e) c(conditionMessage(e), deparse(conditionCall(e)))),
        packageStartupMessage = function(m) said <<- c(said, conditionMessage(m))))
      if (identical(step[[1]], quote(suppressMessages))) value <- NULL
      now <- look()
      # A package sets a hook for another or not, by whether that is loaded.
      now$hooks <- now$hooks[!sub("^UserHook::(.*)::onLoad$", "\\1", now$hooks) %in% now$loaded]
      list(value = value, printed = printed, said = said, threads = threads() - first_threads,
           new = Map(function(now, start) sort(setdiff(now, start), method = "radix"), now, start))
    })
    list(seen = seen, real = real, at_start = intersect(start$loaded, c("rlang", "cli", "generics")))
  }
  environment(play) <- globalenv()

  files <- c(tempfile(), tempfile())
  saveRDS(list(play, cases, .libPaths()), files[[1]])
  oracle <- paste("f <- commandArgs(TRUE); x <- readRDS(f[[1]]); .libPaths(x[[3]]); suppressMessages(library(SparkR));",
                  "invisible(loadNamespace('tools'));",
                  "run <- function(case) parallel::mccollect(parallel::mcparallel(x[[1]](case), mc.set.seed = FALSE))[[1]];",
                  "saveRDS(lapply(x[[2]], run), f[[2]])")
  stopifnot(system2(file.path(R.home("bin"), "Rscript"), shQuote(c("-e", oracle, files)), stderr = FALSE) == 0)
  fresh <- readRDS(files[[2]])
  unlink(files)

  # No task may find what an earlier one has left in a package.
  draws <- SparkR::spark.lapply(1:4, function(i) {
    for (name in packages) loadNamespace(name)
    stopifnot(is.null(attr(asNamespace("dplyr"), "left")), !exists(".Random.seed", globalenv()))
    data <- asNamespace("dplyr")
    attr(data, "left") <- TRUE
    runif(1)
  })
  stopifnot(!anyDuplicated(draws))

  warm <- SparkR::spark.lapply(cases, play)
  for (at in seq_along(cases)) {
    stopifnot(length(fresh[[at]]$real) > 0, length(warm[[at]]$at_start) == 0)
    if (!identical(warm[[at]]$seen, fresh[[at]]$seen)) {
      stop("Case ", at, " differs: ", paste(all.equal(warm[[at]]$seen, fresh[[at]]$seen), collapse = "\n"))
    }
  }
  took_fast_path <- vapply(warm, function(result) length(result$real) == 0, TRUE)
  # An executor that had none of the first tasks loads its packages once.
  stopifnot(mean(took_fast_path[seq_along(usual)]) > 0.5, !took_fast_path[length(usual) + seq_along(unusual)])
  cat("kept packages: equal\n")
})
