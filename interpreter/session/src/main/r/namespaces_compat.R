# What task_packages.R uses that is private in R or in a package, and what it knows of packages.

is_known_r <- function() {
  code <- paste(deparse(body(loadNamespace)[1:8], width.cutoff = 500L), collapse = "\n")
  grepl("(?s)package <- .*dynGet\\(\"__NameSpacesLoading__\".*getRegisteredNamespace", code, perl = TRUE) &&
    all(c("lib.loc", "partial", "versionCheck") %in% names(formals(loadNamespace)))
}

# Has loadNamespace call `listener` before it looks for a package that is not loaded. That gets the
# package, the libraries to look in, a function that tells whether a version will do, and the packages
# whose loading has led to it, the innermost first. A wrapper around loadNamespace would show in its errors.
before_each_load <- function(listener) {
  own <- patched <- dynGet
  tell <- function(frame) {
    if (isNamespaceLoaded(frame$package)) return()
    accepts <- function(version) {
      check <- frame$versionCheck
      !frame$partial && (is.null(check$op) || do.call(check$op, list(numeric_version(version), check$version)))
    }
    listener(frame$package, c(frame$libpath, frame$lib.loc), accepts, own("__NameSpacesLoading__", NULL))
  }
  body(patched) <- bquote({
    if (identical(x, "__NameSpacesLoading__")) .(tell)(parent.frame())
    .(body(own))
  })
  unlockBinding("dynGet", baseenv())
  assign("dynGet", compiler::cmpfun(patched), baseenv())
  lockBinding("dynGet", baseenv())
}

register <- function(package, namespace) .Internal(registerNamespace(package, namespace))
unregister <- function(package) .Internal(unregisterNamespace(package))

methods_table <- function(package) .getNamespace(package)[[".__S3MethodsTable__."]]

# Unlike assign, this does not read the values that R loads at their first use.
copy_bindings <- function(from, names, to = new.env(parent = emptyenv())) {
  .Internal(importIntoEnv(to, names, from, names))
  to
}

all_hooks <- function() as.list(.userHooksEnv, all.names = TRUE)

set_all_hooks <- function(hooks) {
  rm(list = names(.userHooksEnv), envir = .userHooksEnv)
  list2env(hooks, .userHooksEnv)
}

# The package of which this is the name of the hook for loading, if it is one.
awaited_package <- function(hook) sub("^UserHook::(.*)::onLoad$", "\\1", hook)

# R would go on using its copy of a package's code, even once the files have been replaced.
forget_files <- function(path) {
  for (file in Sys.glob(file.path(path, c("R", "data"), "*.rdb"))) .Internal(lazyLoadDBflush(file))
}

# Whether loading the package at this path runs native code, an .onLoad, or the set-up of S4 classes.
runs_code <- function(path) {
  index <- readRDS(file.path(path, "R", paste0(basename(path), ".rdx")))
  length(readRDS(file.path(path, "Meta", "nsInfo.rds"))$dynlibs) > 0 ||
    any(grepl("^[.](onLoad$|__[A-Z]__)", names(index$variables)))
}

# These do run code as they load. It only sets up the package itself, sets options, and registers S3
# methods at once or by a hook, and it keeps nothing that belongs to one process.
SAFE_TO_FORK <- c("backports", "broom", "cli", "dplyr", "glue", "lifecycle", "magrittr", "pillar", "purrr",
                  "rlang", "splines", "stringi", "tibble", "tidyr", "utf8", "vctrs", "withr")

# A fork has none of its parent's threads. For each package that starts one, this gets the namespace,
# stops if the version is unknown, and returns what starts the thread again.
THREADS <- list(cli = function(namespace) {
  start <- quote(.Call(clic_start_thread, pkgenv, clienv$tick_time, clienv$speed_time))
  stopifnot(any(vapply(as.list(body(namespace$.onLoad)), identical, TRUE, start)))
  function() {
    assign("load_time", Sys.time(), namespace$clienv)
    eval(start, list(pkgenv = namespace), namespace)
  }
})
