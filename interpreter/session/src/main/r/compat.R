# What sparkr_compat.R and sparklyr_compat.R share. Each of those has every use of its library that
# is private or differs by version, and every patch of it, as a list of capabilities. A capability
# has a `name`, which follows "cannot", says what the user gets `without` it, and has a `probe`, which
# stops if this version lacks something. Probes need no JVM.
#
# `Rscript compat.R sparkr_compat.R` prints a line for each capability, for the doctor.

# One of the classes of envspark's driver that R calls, such as Tables.
driver_class <- function(name) paste0("envspark.driver.sql.", name)

internal <- function(name) get(name, asNamespace(PACKAGE), inherits = FALSE)

# Stops unless the code of this function of the library has all the words.
mentions <- function(name, ...) {
  code <- paste(deparse(body(internal(name)), width.cutoff = 500L), collapse = "\n")
  stopifnot(vapply(c(...), grepl, TRUE, code, fixed = TRUE))
}

takes <- function(name, ...) stopifnot(identical(names(formals(internal(name))), c(...)))

# By the capabilities' keys. Empty until the library has been loaded and probed.
available <- logical()

probe_all <- function() {
  passes <- function(capability) !inherits(try(capability$probe(), silent = TRUE), "try-error")
  available <<- vapply(capabilities, passes, TRUE)
}

has <- function(key) isTRUE(available[key])

excuse <- function(key) {
  sprintf("With %s %s, envspark cannot %s. %s", PACKAGE, utils::packageVersion(PACKAGE),
          capabilities[[key]]$name, capabilities[[key]]$without)
}

need <- function(key) if (!has(key)) stop(excuse(key), call. = FALSE)

# Puts a function in the place of one of the library's, and returns that.
replace_function <- function(name, replacement) {
  own <- internal(name)
  attached <- intersect(paste0("package:", PACKAGE), search())
  for (place in Filter(function(place) exists(name, place, inherits = FALSE),
                       c(asNamespace(PACKAGE), lapply(attached, as.environment)))) {
    unlockBinding(name, place)
    assign(name, replacement, envir = place)
    lockBinding(name, place)
  }
  own
}

if (sys.nframe() == 0) {
  source(commandArgs(trailingOnly = TRUE))
  # If this fails, the fault is not that of a capability.
  loadNamespace(PACKAGE)
  probe_all()
  for (key in names(capabilities)) {
    writeLines(paste(capabilities[[key]]$name, if (has(key)) "available" else "missing",
                     capabilities[[key]]$without, sep = "\t"))
  }
}
