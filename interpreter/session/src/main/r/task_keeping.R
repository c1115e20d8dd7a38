# A part of task.R: how the daemon records the loading of a package. See task_packages.R.

keep_noted <- function() {
  if (is.null(notes)) return()
  if (file.exists(notes)) {
    waiting <<- setdiff(c(waiting, readLines(notes, warn = FALSE)), tried)
    unlink(notes)
  }
  if (length(waiting) == 0) return()
  # To compile this code would take longer than to run it.
  level <- compiler::enableJIT(0)
  on.exit(compiler::enableJIT(level))
  # The daemon loads this as its first worker ends, and a namespace that is loaded later may be in no record.
  loadNamespace("tools")
  end <- Sys.time() + MOST_SECONDS
  expected <<- settings()
  while (length(waiting) && Sys.time() < end) {
    package <- waiting[[1]]
    waiting <<- waiting[-1]
    tried <<- c(tried, package)
    # The task's own load will show what is wrong with a package.
    refuse <- function(condition) NULL
    if (length(kept) < MOST_KEPT && !isNamespaceLoaded(package)) {
      kept[[package]] <<- tryCatch(record_load(package), error = refuse, warning = refuse, message = refuse)
    }
  }
  # Otherwise each fork would collect this garbage, and copy the memory that holds it.
  if (length(waiting) == 0) gc(full = FALSE)
}

# What no record has a place for.
process_state <- function() {
  list(settings()[-1], search(), getwd(), names(globalenv()), getAllConnections(),
       list.files("/proc/self/fd"), list.files(tempdir(), all.files = TRUE))
}

count_threads <- function() length(list.files("/proc/self/task"))

# Loads the package with only those in sight that it needs, and stops if it cannot be kept.
record_load <- function(package) {
  installed <- installation(package)
  stopifnot(package %in% namespaces$SAFE_TO_FORK || !namespaces$runs_code(installed$path))
  process <- process_state()
  threads <- count_threads()
  before <- list(loaded = loadedNamespaces(), options = options(), hooks = namespaces$all_hooks(),
                 libraries = .dynLibs(), globals = names(globalenv()))
  recording <<- list2env(list(package = package, tables = list(), needs = list(), is_whole = TRUE))
  on.exit(undo_load(before))
  for (name in before$loaded) save_table(name)
  namespaces$set_all_hooks(list())
  namespace <- loadNamespace(package)

  thread <- namespaces$THREADS[[package]]
  stopifnot(recording$is_whole, identical(process_state(), process), count_threads() == threads + length(thread))
  others <- kept[names(recording$needs)]
  of_others <- function(part) do.call(c, unname(lapply(others, `[[`, part)))
  is_new <- function(values, old) !vapply(values, function(value) any(vapply(old, identical, TRUE, value)), TRUE)
  now <- options()
  old <- c(of_others("options"), before$options)
  list(namespace = namespace, installation = installed, needs = recording$needs, saw = loadedNamespaces(),
       methods = new_methods(namespace, others), hooks = namespaces$all_hooks(),
       options = now[!mapply(identical, now, old[names(now)])],
       libraries = unclass(.dynLibs())[is_new(.dynLibs(), c(before$libraries, of_others("libraries")))],
       start_thread = if (!is.null(thread)) thread(namespace))
}

on_recorded_load <- function(package) {
  if (package == recording$package) return()
  record <- kept[[package]]
  if (is.null(record)) {
    # The package that asks may catch the error.
    recording$is_whole <- FALSE
    stop(package, " is not kept")
  }
  for (name in names(record$needs)) loadNamespace(name)
  stopifnot(is_free(record$methods))
  reveal(package, record)
  save_table(package)
  recording$needs[[package]] <- record$namespace
}

save_table <- function(owner) {
  table <- namespaces$methods_table(owner)
  recording$tables[[owner]] <- namespaces$copy_bindings(table, names(table))
}

# The S3 methods that the load has registered for the generics of other packages, by those packages.
new_methods <- function(namespace, others) {
  declared <- getNamespaceInfo(namespace, "S3methods")
  declared <- paste(declared[, 1], declared[, 2], sep = ".")
  Filter(length, sapply(names(recording$tables), simplify = FALSE, function(owner) {
    table <- namespaces$methods_table(owner)
    old <- c(names(recording$tables[[owner]]), unlist(lapply(others, function(other) names(other$methods[[owner]]))))
    # One that has replaced another counts too, so that is_free leaves this package to R.
    namespaces$copy_bindings(table, union(setdiff(names(table), old), intersect(declared, old)))
  }))
}

undo_load <- function(before) {
  for (owner in names(recording$tables)) {
    table <- namespaces$methods_table(owner)
    saved <- recording$tables[[owner]]
    rm(list = setdiff(names(table), names(saved)), envir = table)
    namespaces$copy_bindings(saved, names(saved), table)
  }
  for (name in setdiff(loadedNamespaces(), before$loaded)) {
    namespaces$forget_files(getNamespaceInfo(name, "path"))
    namespaces$unregister(name)
  }
  added <- setdiff(names(options()), names(before$options))
  options(sapply(added, function(name) NULL, simplify = FALSE))
  options(before$options[!mapply(identical, before$options, options()[names(before$options)])])
  namespaces$set_all_hooks(before$hooks)
  .dynLibs(before$libraries)
  # Forks must not share a .Random.seed.
  rm(list = setdiff(names(globalenv()), before$globals), envir = globalenv())
  recording <<- NULL
}
