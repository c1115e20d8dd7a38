# A part of task.R: spares the workers that a daemon forks the time of loading packages.
#
#   1. A task notes which packages it has loaded.
#   2. The daemon loads each of those, records what that changed, and undoes it. The namespace is then
#      *kept*: it is in memory, but R knows neither it nor its S3 methods, options and hooks.
#   3. When a later task loads the package, its fork makes the recorded changes instead.
#
# So a task starts with nothing loaded, and sees each change at the moment that it would in a fresh
# worker. No code of a task runs in the daemon. Wherever the record may not hold, R loads as usual.

MOST_KEPT <- 60
# Spark gives a worker ten seconds to connect.
MOST_SECONDS <- 2

# The records by package, and the packages that the daemon has tried or has yet to try.
kept <- list()
tried <- character()
waiting <- character()
# The file in which tasks note their packages. It is NULL with an R that is not known.
notes <- NULL
# The packages of this task, each after those that it needs.
noted <- character()
# A record serves a task once, since a package that is unloaded and loaded again must start afresh.
asked_for <- character()
# The settings under which the records hold.
expected <- NULL
# What the daemon knows of the load that it is recording.
recording <- NULL
revealing <- FALSE

namespaces <- load_part("namespaces_compat", new.env(parent = baseenv()))

start_keeping <- function() {
  if (!namespaces$is_known_r()) return()
  notes <<- file.path(dirname(folder), sprintf("envspark-packages-%d", Sys.getpid()))
  unlink(notes)
  namespaces$before_each_load(on_load)
}

# All that a package may read as it loads. Each worker has a port of its own.
settings <- function() {
  variables <- unclass(Sys.getenv())
  list(options(), variables[!names(variables) %in% c("SPARKR_WORKER_PORT", "_R_NS_LOAD_")],
       Sys.getlocale(), .libPaths())
}

# Tells one installation of the package from another.
installation <- function(package, libraries = NULL) {
  files <- file.path(if (is.null(libraries)) .libPaths() else libraries, package, "Meta", "package.rds")
  file <- files[file.exists(files)][1]
  list(path = dirname(dirname(file)), time = file.mtime(file))
}

on_load <- function(package, libraries, accepts, loading) {
  if (!is.null(recording)) return(on_recorded_load(package))
  if (!package %in% tried) noted <<- unique(c(setdiff(noted, loading), package, loading))
  record <- kept[[package]]
  if (is.null(record) || package %in% asked_for) return()
  asked_for <<- c(asked_for, package)
  if (!accepts(getNamespaceVersion(record$namespace))) return()
  if (!identical(record$installation, installation(package, libraries))) return()
  if (!revealing) {
    if (!identical(settings(), expected)) return()
    revealing <<- TRUE
    on.exit(revealing <<- FALSE)
  }
  for (name in names(record$needs)) {
    if (!identical(loadNamespace(name, c(libraries, .libPaths())), record$needs[[name]])) return()
  }
  if (!is_free(record$methods)) return()
  reveal(package, record)
  if (length(record$options)) expected[[1]] <<- options()
  run_hooks(package, record)
}

# R has its own rules and messages for a method that replaces another.
is_free <- function(methods) {
  all(vapply(names(methods), function(owner) {
    isNamespaceLoaded(owner) && !any(names(methods[[owner]]) %in% names(namespaces$methods_table(owner)))
  }, TRUE))
}

reveal <- function(package, record) {
  namespaces$register(package, record$namespace)
  for (owner in names(record$methods)) {
    methods <- record$methods[[owner]]
    namespaces$copy_bindings(methods, names(methods), namespaces$methods_table(owner))
  }
  .dynLibs(c(.dynLibs(), record$libraries))
  options(record$options)
}

# Packages do things for one another by hooks, so these depend on what else this task has loaded.
run_hooks <- function(package, record) {
  run <- function(hooks, name) for (hook in hooks) try(hook(name, getNamespaceInfo(name, "path")))
  if (!is.null(record$start_thread)) record$start_thread()
  for (name in names(record$hooks)) {
    setHook(name, record$hooks[[name]])
    other <- namespaces$awaited_package(name)
    if (!other %in% record$saw && isNamespaceLoaded(other)) run(record$hooks[[name]], other)
  }
  run(getHook(packageEvent(package, "onLoad")), package)
}

note_packages <- function() {
  new <- setdiff(noted, tried)
  noted <<- character()
  if (!is.null(notes) && length(new)) cat(paste0(new, "\n", collapse = ""), file = notes, append = TRUE)
}
