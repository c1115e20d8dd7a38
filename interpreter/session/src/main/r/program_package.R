# The code of the R package that every R loads under envspark exec. It only waits for SparkR or
# sparklyr to be loaded, and then runs program.R.

.onLoad <- function(library, name) {
  folder <- file.path(library, name)
  lapply(c("SparkR", "sparklyr"), function(package) {
    intercept <- function(...) {
      program <- list2env(list(folder = folder, client = tolower(package)), parent = baseenv())
      sys.source(file.path(folder, "program.R"), program)
    }
    # A profile is read before the default packages are loaded.
    if (isNamespaceLoaded(package)) intercept()
    setHook(packageEvent(package, "onLoad"), intercept)
  })
}
